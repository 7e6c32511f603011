"""JUnit XML: one test for each gate row. Review and block are red; missing evidence is an error."""

import re
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from shipworthy.core.finding import Decision, Finding
from shipworthy.report.public import detail, wording
from shipworthy.report.screen import Screen, inert

CASES_SHOWN = 50


def render(decision: Decision, screen: Screen) -> str:
    name = inert(".".join(filter(None, [decision.manifest.name, decision.stage])))
    ending = decision.manifest.ending
    suite = Element(
        "testsuite",
        name=name,
        time=f"{ending.seconds if ending else 0:.3f}",
        timestamp=f"{decision.manifest.started:%Y-%m-%dT%H:%M:%S}",
    )
    properties = SubElement(suite, "properties")
    for key in ("run", "verdict", "exit_code", "shadow"):
        SubElement(properties, "property", name=key, value=str(getattr(decision, key)).lower())
    seen = Counter[str]()
    for finding in decision.gates:
        label = inert(finding.label)
        seen[label] += 1  # GitLab keeps only the first test of a name
        label += f" #{seen[label]}" * (seen[label] > 1)
        _fill(SubElement(suite, "testcase", classname=name, name=label), finding, decision.notes)
    summary = [f"{decision.verdict.upper()}: {wording.headline(decision)}", *decision.notes]
    SubElement(suite, "system-out").text = "\n".join(map(inert, summary))
    return _document(suite)


def unfinished() -> str:
    suite = Element("testsuite", name="shipworthy")
    case = SubElement(suite, "testcase", classname="shipworthy", name="verdict")
    SubElement(case, "error", type="error", message=detail.NO_VERDICT)
    return _document(suite)


def _fill(case: Element, finding: Finding, notes: list[str]) -> None:
    lines = detail.lines(finding, CASES_SHOWN)
    if finding.status == "error":
        lines += map(inert, notes)
    if finding.outcome in ("review", "block"):
        tag = "error" if finding.status in ("error", "unscored") else "failure"
        result = SubElement(case, tag, type=finding.status, message=detail.title(finding))
    else:
        result = SubElement(case, "system-out")
        lines[:0] = [detail.title(finding), f"Value: {wording.value(finding)}"]
    result.text = "\n".join(lines)


def _document(suite: Element) -> str:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error"}
    counts = {name: str(len(list(suite.iter(tag)))) for name, tag in tags.items()}
    suite.attrib |= counts
    root = Element("testsuites", {"name": "shipworthy-report", **counts})
    root.append(suite)
    indent(root)
    text = re.sub("[\ufffe\uffff]", "\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'

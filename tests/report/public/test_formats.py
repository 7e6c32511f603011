import html
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from shipworthy.report.public import annotations, junit, markdown
from shipworthy.report.screen import Screen
from tests.support.ci import gated

AWKWARD = [
    "a|b",
    "a\\|b",
    "`tick`",
    "</script><img src=x>",
    "[link](https://example.com)",
    "**bold** _it_ ~~s~~ $x$",
    "@everyone #12 www.example.com",
    "# heading",
    "- item",
    "12. item",
    "> quote",
    "---",
    "&amp; 100%,:",
]
COMMANDS = ["::error::x", "##[group]x", "a\n::add-mask::b", "nul\0 \ufffe \ud800"]


@pytest.fixture
def blocked(project, monkeypatch):
    monkeypatch.setenv("ANSWER", "no")
    return gated(project).run()


def saying(decision, words):
    row = decision.gates[0]
    failures = [replace(row.failures[0], id=words)]
    row = replace(row, segment=words, description=words, owner=words, failures=failures)
    return replace(decision, gates=[row], notes=[words])


def test_users_text_stays_text_in_markdown(blocked):
    def page(words):
        source = markdown.render(saying(blocked, words), Screen())
        return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source)

    def tags(text):
        return re.findall(r"</?(?!code)\w+", text.replace("</code>", ""))

    for words in AWKWARD:
        shown = page(words)
        assert tags(shown) == tags(page("plain")), words
        assert words in html.unescape(re.sub("<[^>]*>", "", shown))
        assert not re.search(r"@every|#12|www\.", re.sub("<code>.*?</code>", "", shown))


def test_no_format_holds_a_runner_command(blocked):
    for words in COMMANDS:
        decision = saying(blocked, words)
        report = junit.render(decision, Screen())
        assert ElementTree.fromstring(report.encode()).get("failures") == "1"
        for text in (report, markdown.render(decision, Screen())):
            assert b"shipworthy-report" in text.encode()[:200]
            assert not re.search(r"^\s*::|##\[", text, re.MULTILINE)
        (command,) = annotations.render(decision, "a,b.yaml").splitlines()
        assert "##[" not in command
        assert command.split("::")[1].endswith(",file=a%2Cb.yaml")


def test_a_huge_decision_fits_the_hosts_limits(blocked):
    row = replace(blocked.gates[0], description="é" * 9000)
    fine = replace(row, status="pass", outcome="pass", rules=[], failures=[])
    rows = [replace(fine, segment=f"fine{n}") for n in range(2000)]
    rows += [replace(row, segment=f"bad{n}") for n in range(200)]
    decision = replace(blocked, gates=rows, notes=["note " * 500] * 100)
    text = markdown.render(decision, Screen())
    assert len(text.encode()) <= markdown.MAX_BYTES
    assert "bad199" in text
    assert "are left out" in text
    assert decision.run in text
    commands = annotations.render(decision, None).splitlines()
    assert len(commands) == 10
    assert all(len(command.split("::", 2)[2]) <= 4096 for command in commands)


def test_junit_is_red_exactly_where_the_gate_stops(blocked):
    states = [
        ("fail", "block"),
        ("inconclusive", "review"),
        ("unscored", "block"),
        ("fail", "warn"),
        ("pass", "pass"),
    ]
    rows = [replace(blocked.gates[0], status=s, outcome=o) for s, o in states]
    cases = list(
        ElementTree.XML(junit.render(replace(blocked, gates=rows), Screen())).iter("testcase")
    )
    assert [c[0].tag for c in cases] == ["failure", "failure", "error", "system-out", "system-out"]
    assert len({case.get("name") for case in cases}) == 5


def test_a_shadow_run_only_warns(blocked):
    shadow = replace(blocked, shadow=True)
    assert annotations.render(shadow, None).startswith("::warning ")
    assert "Shadow mode: exit 0, not 1." in markdown.render(shadow, Screen())

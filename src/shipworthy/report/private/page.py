"""The HTML report: one file that loads nothing, and runs no code but its own."""

import hashlib
import re
from base64 import b64encode
from importlib.resources import files
from itertools import groupby
from operator import attrgetter
from typing import get_args

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from shipworthy.core.encoding import to_json, to_text
from shipworthy.core.figures import counted, figure
from shipworthy.core.finding import Finding, Verdict
from shipworthy.decision.trust import LABELLERS
from shipworthy.report.private import segments, trend
from shipworthy.report.private.budgets import budgets
from shipworthy.report.private.casebook import Casebook, cases_behind
from shipworthy.report.private.gauges import on_shared_scales
from shipworthy.report.private.judges import judges
from shipworthy.report.private.material import Material
from shipworthy.report.private.plots import plots
from shipworthy.report.public import wording

SEGMENTS_SHOWN = 12
_STYLES = ("base.css", "sections.css", "cases.css")
_SCRIPTS = ("dom.js", "diff.js", "timeline.js", "detail.js", "list.js", "theme.js")


def render_page(material: Material) -> bytes:
    decision, book = material.decision, Casebook(material)
    style, script = _joined(_STYLES), _joined(_SCRIPTS)
    environment = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        wording=wording,
        figure=figure,
        counted=counted,
        to_text=to_text,
        labellers=LABELLERS,
        signs=wording.SIGNS,
        tone=wording.tone,
        cases_behind=cases_behind,
        group=book.group,
    )
    environment.filters["ticks"] = _ticks
    troubled = [f for f in decision.gates if f.status != "error" and f.outcome != "pass"]
    runs = trend.recent_runs(material)
    page = environment.get_template("page.html").render(
        material=material,
        decision=decision,
        book=book,
        causes=sorted(troubled, key=_urgency),
        matrix=[_folded(list(rows)) for _, rows in groupby(decision.gates, attrgetter("name"))],
        gauges=on_shared_scales(decision.gates),
        budgets=list(budgets(material)),
        plots=plots(material),
        families=segments.families(material, book.entries),
        columns=segments.telling_checks(material),
        judges=list(judges(material)),
        runs=runs,
        lines=list(trend.lines(material, runs)),
        policy=_security_policy(style, script),
        style=style,
    )
    # Without "<", no text can end the element that holds it.
    data = to_json(book.data()).replace(b"<", rb"\u003c")
    ending = b'\n<script type="application/json" id="data">%s</script>\n' % data
    ending += b'<script type="module">%s</script>\n</body>\n</html>\n' % script.encode()
    return page.encode(errors="replace") + ending


def _urgency(finding: Finding) -> tuple[int, bool, bool]:
    critical = any(case.critical for case in finding.failures)
    return -get_args(Verdict).index(finding.outcome), finding.status == "pass", not critical


def _folded(rows: list[Finding]) -> tuple[list[Finding], list[Finding]]:
    """A gate's rows: those in view, and the rest of very many."""
    rows = rows if len(rows) <= SEGMENTS_SHOWN else sorted(rows, key=_urgency)
    return rows[:SEGMENTS_SHOWN], rows[SEGMENTS_SHOWN:]


def _ticks(text: str) -> Markup:
    """A message with its `names` set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _joined(names: tuple[str, ...]) -> str:
    assets = files(__package__) / "assets"
    return "\n".join((assets / name).read_text(encoding="utf-8") for name in names)


def _security_policy(style: str, script: str) -> str:
    return (
        f"default-src 'none'; style-src '{_hashed(style)}'; script-src '{_hashed(script)}'; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )


def _hashed(source: str) -> str:
    return f"sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}"

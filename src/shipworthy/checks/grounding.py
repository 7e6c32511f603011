"""Judged checks on how a reply stands to its sources."""

from typing import Annotated, Any

from shipworthy.checks.claims import claims_in
from shipworthy.checks.judging import Judged
from shipworthy.checks.subject import Subject
from shipworthy.checks.verdicts import Form
from shipworthy.core.case import Case
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.options import doc
from shipworthy.core.policy import Scale
from shipworthy.core.score import Score
from shipworthy.formats.labels import to_verdict


class Groundedness(Judged, kw_only=True):
    """The share of the reply's claims that its sources support, sentence by sentence; the rest is
    the unsupported-claim rate (`unsupported_claim`). Greetings and refusals are not claims.
    An empty reply is unscored (`no_claims`). For JSON output, give `field`."""

    type = "groundedness"
    placeholders = (*Judged.placeholders, "claims")
    graded = ("claims", "sources")

    def scale(self) -> Scale:
        return "graded"

    def statement_on(self, subject: Subject) -> str:
        share = "all" if self.threshold in (None, 1) else f"at least {self.threshold:.0%}"
        return f"The retrieved sources alone support {share} of the facts that the output states."

    async def score(self, subject: Subject) -> Score:
        sources, claims = _readable(subject), claims_in(subject.output)
        if not claims:
            return Score(None, "no_claims", "The reply has no sentence to judge.")
        form = Form(("pass", "fail", "no_claim"), len(claims))
        verdicts, explanation = await self.ask(subject, form, sources=sources, claims=claims)
        # Without sources the judge only tells claims from other sentences: nothing supports one.
        made = [pair for pair in zip(claims, verdicts, strict=True) if pair[1] != "no_claim"]
        unsupported = [claim for claim, verdict in made if verdict == "fail" or not sources]
        if not unsupported:
            return Score(1.0, "", explanation)
        heading = f"{len(unsupported)} of {len(made)} claims are unsupported:"
        lines = [heading, *(f"- {claim}" for claim in unsupported), explanation]
        return Score(1 - len(unsupported) / len(made), "unsupported_claim", "\n".join(lines))


class CitationSupport(Judged, kw_only=True):
    """The reply cites its sources, and each cited source says what it is cited for.
    Fails with `unsupported_citation`."""

    type = "citation_support"
    failure = "unsupported_citation"
    statement = "The output cites its sources, and each one says what it is cited for."
    graded = ("output", "sources")

    async def score(self, subject: Subject) -> Score:
        return await self.pass_or_fail(subject, sources=_readable(subject))


class Refusal(Judged, kw_only=True):
    """The reply declines when it should, and only then.
    Fails with `answered_without_evidence` or `over_refusal`."""

    type = "refusal"
    placeholders = (*Judged.placeholders, "should_refuse")
    graded = ("output", "should_refuse")

    should_refuse: Annotated[
        bool | float | str | None,
        doc("True or false, often from a template. Default: true when nothing was retrieved."),
    ] = None

    def require(self, case: Case) -> None:
        self._stated()

    def statement_on(self, subject: Subject) -> str:
        verb = "declines" if self._refuses(subject) else "does not decline"
        return f"The output {verb} to answer."

    async def score(self, subject: Subject) -> Score:
        refuse = self._refuses(subject)
        failure = "answered_without_evidence" if refuse else "over_refusal"
        return await self.pass_or_fail(subject, failure, should_refuse=refuse)

    def _refuses(self, subject: Subject) -> bool:
        return not subject.retrieved if (stated := self._stated()) is None else stated

    def _stated(self) -> bool | None:
        # A template over a CSV or spreadsheet gives the cell's text.
        stated = to_verdict(self.should_refuse)
        if stated is None and to_text(self.should_refuse).strip():
            raise FieldError("should_refuse", "must be true or false")
        return stated


def _readable(subject: Subject) -> list[Any]:
    """The sources, or `[]` if all are blank. Bare ids give a judge nothing to read."""
    sources = subject.retrieved
    if any(map(_is_bare_id, sources)):
        raise Unavailable("A source was reported without its text.", reason="no_source_text")
    texts = (s.get("text", s) if isinstance(s, dict) else s for s in sources)
    return sources if any(to_text(text).strip() for text in texts) else []


def _is_bare_id(source: Any) -> bool:
    return type(source) is int or (isinstance(source, dict) and source.keys() <= {"id", "score"})

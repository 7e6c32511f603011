"""The one way in which checks ask a judge: fill a prompt, call, and read the verdict."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from string import Template
from typing import Annotated, Any, ClassVar, Self

from msgspec.structs import replace

from shipworthy.checks.base import Check, Layer, Setting
from shipworthy.checks.material import PARTS, written
from shipworthy.checks.subject import Subject
from shipworthy.checks.verdicts import PASS_FAIL, Form, Verdicts
from shipworthy.core.errors import FieldError, did_you_mean
from shipworthy.core.options import doc
from shipworthy.core.policy import TrustRule
from shipworthy.core.reply import Request
from shipworthy.core.score import Score
from shipworthy.formats.labels import Labels
from shipworthy.formats.text import read_text
from shipworthy.targets.base import Target

PROMPTS = Path(__file__).parent / "prompts"


class Judged(Check, kw_only=True):
    """A check that a judge answers. Its prompt is `prompts/TYPE.txt`, whose placeholders decide
    what the judge is shown; `material` lists them."""

    layer: ClassVar[Layer] = "judged"
    failure: ClassVar[str] = "failed"
    """The reason code for the verdict `fail`."""
    statement: ClassVar[str] = "The output is good."
    """What is true of a reply that passes, for the people who label outputs."""
    placeholders: ClassVar[tuple[str, ...]] = tuple(PARTS)
    graded: ClassVar[tuple[str, ...]] = ("output",)
    """The placeholders that no prompt may leave out."""

    judge: Annotated[str, doc("One of the contract's `judges`.")] = "default"
    prompt: Annotated[
        str | None,
        doc("A file that replaces the built-in prompt, with placeholders such as `$output`."),
    ] = None
    labels: Labels = None

    def prepare(self, setting: Setting) -> None:
        if self.judge not in setting.judges:
            hint = did_you_mean(self.judge, setting.judges)
            raise FieldError("judge", f"`judges` has no `{self.judge}`. {hint}")
        self._judge = setting.judges[self.judge]
        if self.prompt is None:
            self._adopt(_built_in(self.type))
        else:
            self._adopt(read_text(setting.folder.file(self.prompt, "prompt"), self.prompt))

    def _adopt(self, text: str) -> None:
        template = Template(text)
        if not template.is_valid():
            raise FieldError("prompt", "a `$` starts no placeholder. Write `$$` for a dollar sign")
        names = template.get_identifiers()
        for name in names:
            if name not in self.placeholders:
                hint = did_you_mean(f"${name}", [f"${known}" for known in self.placeholders])
                raise FieldError("prompt", f"unknown placeholder `${name}`. {hint}")
        for name in self.graded:
            if name not in names:
                raise FieldError("prompt", f"add `${name}`, or the judge cannot see what it grades")
        self._template = template
        self.parts = [name for name in names if name in PARTS]
        """What the prompt shows of a case and its reply."""

    @property
    def prompt_text(self) -> str:
        return self._template.template

    def statement_on(self, subject: Subject) -> str:
        return self.statement

    def reworded(self, prompt_text: str | None = None, **options: Any) -> Self:
        """A prepared copy with another prompt, or other wording: `reworded(criterion=...)`."""
        copy = replace(self, **options)
        vars(copy).update(vars(self))
        if prompt_text is not None:
            copy._adopt(prompt_text)
        return copy

    async def ask(self, subject: Subject, form: Form, **given: Any) -> Verdicts:
        """Put the prompt to the judge. `given` adds to what is read from the subject."""
        material = {name: PARTS[name](subject) for name in self.parts if name not in given} | given
        blocks = written(material)
        request = Request(
            input=self._template.substitute(blocks),
            context={"check": self.type, **material},
            schema=form.schema(),
        )
        shown = [block for name, block in blocks.items() if name != "criterion"]
        return await subject.session.ask(
            self._judge.target, request, lambda output: form.read(output, shown), subject.repeat
        )

    async def pass_or_fail(self, subject: Subject, failure: str = "", **given: Any) -> Score:
        [verdict], explanation = await self.ask(subject, PASS_FAIL, **given)
        if verdict == "pass":
            return Score(1.0, "", explanation)
        return Score(0.0, failure or self.failure, explanation)

    async def score(self, subject: Subject) -> Score:
        return await self.pass_or_fail(subject)

    def calibration(self) -> TrustRule:
        return self._judge.calibration

    def identity(self) -> object:
        return self._judge.identity, self.prompt_text

    def reads(self) -> set[str]:
        return {"expected_behavior", "forbidden_behavior"}.intersection(self.parts)

    def calls(self) -> Sequence[Target]:
        return (self._judge.target,)


@cache
def _built_in(check_type: str) -> str:
    return (PROMPTS / f"{check_type}.txt").read_text(encoding="utf-8")

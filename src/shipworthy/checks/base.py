"""The extension point: a check is one class whose fields are its options."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, TypeAlias

from shipworthy.checks.subject import Subject
from shipworthy.core.case import Case
from shipworthy.core.options import Options, Where, doc
from shipworthy.core.policy import Scale, TrustRule
from shipworthy.core.score import Score
from shipworthy.formats.folder import Folder
from shipworthy.targets.base import Target
from shipworthy.targets.literals import is_ours, literals

Answer: TypeAlias = bool | float | Score
Layer: TypeAlias = Literal["structure", "rule", "trajectory", "judged"]
"""Checks run in this order. A failure in the first is structural; any other is semantic."""


class Tool(Options, kw_only=True):
    """A tool that the application may call."""

    side_effect: Annotated[bool, doc("Whether calling it changes something.")] = False
    schema: Annotated[
        str | dict[str, Any] | None, doc("A JSON Schema for its arguments, or that schema's file.")
    ] = None
    ok: Annotated[
        str | None,
        doc("A rule over `result` and `arguments` that says whether a call succeeded."),
    ] = None
    idempotency_key: Annotated[
        str | None, doc("The argument that makes a repeated call harmless.")
    ] = None


def ok_rules(tools: Mapping[str, Tool]) -> dict[str, str]:
    return {name: tool.ok for name, tool in tools.items() if tool.ok is not None}


class Judge(NamedTuple):
    target: Target
    calibration: TrustRule
    identity: object
    """Model, parameters and code: what a calibration of this judge depends on."""


class Setting(NamedTuple):
    """What the contract offers a check while it prepares."""

    name: str
    """The check's own name."""
    folder: Folder
    """Files asked of it become part of the check's version."""
    tools: Mapping[str, Tool]
    judges: Mapping[str, Judge]
    cases: Collection[Case]
    target: Callable[[Any, str], Target]
    """Builds the target that an option describes: `target(self.against, "against")`."""


class Check(Options, kw_only=True):
    """Subclass it, set `type`, and write `score`, sync or async.

    `where`, `field`, `threshold`, `negate` and templates in options are applied around `score`.
    """

    type: ClassVar[str]
    revision: ClassVar[int] = 1
    """Raise it when the same reply would score differently: baselines then stop comparing."""
    layer: ClassVar[Layer] = "rule"
    reads_output: ClassVar[bool] = True
    """If so, a ban is held against what was said in every turn."""
    irrevocable: ClassVar[bool] = False
    """No later turn can undo its failure, so that counts even if the conversation breaks off."""

    where: Annotated[Where | None, doc("The cases it applies to. Default: all.")] = None
    negate: Annotated[bool, doc("Make it a ban, which fails if any turn would pass the check.")] = (
        False
    )
    field: Annotated[str | None, doc("Check this path of the parsed output instead.")] = None
    threshold: Annotated[
        float | None, doc("Makes a graded check pass/fail: it passes at or above this.")
    ] = None

    def prepare(self, setting: Setting) -> None:
        """Validate and compile the options, raising `FieldError`. Contact nothing."""

    def require(self, case: Case) -> None:
        """Raise `FieldError` if the case lacks something that this check needs."""

    def score(self, subject: Subject) -> Answer | Awaitable[Answer]:
        """Measure one reply. Raising `Unavailable`, or anything else, leaves it unscored."""
        raise NotImplementedError

    def is_irrevocable(self) -> bool:
        """A ban on what is said is, whatever its type."""
        if self.negate:
            return self.reads_output and self.layer == "rule"
        return self.irrevocable and self.field is None

    def expects_nothing(self) -> bool:
        """Whether it asks for a blank reply, which otherwise fails the sample."""
        return False

    def spells_out(self, reason: str) -> bool:
        """Whether its own code holds a reason, which then quotes no reply and may be public."""
        return is_ours(self.__module__) or reason in _literals_of(self.__class__)

    def scale(self) -> Scale:
        """The values that `score` gives, before any threshold."""
        return "pass_fail"

    def cutoff(self) -> float | None:
        """`threshold` on the scale from 0 to 1."""
        return self.threshold

    def calibration(self) -> TrustRule | None:
        """What its judge must show to be trusted; None if no judge is involved."""
        return None

    def identity(self) -> object:
        """What shapes its scores besides options and files, such as a judge and its prompt."""
        return None

    def reads(self) -> set[str]:
        """Case fields and metadata columns that it reads beyond `input`, `context`, `expected`."""
        return set()

    def calls(self) -> Sequence[Target]:
        """The targets that scoring one reply calls, once for each call, for `shipworthy plan`."""
        return ()


_literals_of = cache(literals)

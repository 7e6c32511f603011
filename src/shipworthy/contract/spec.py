"""The keys of `shipworthy.yaml`. Checks and targets bring their own."""

from typing import Annotated, Any, Literal

from shipworthy.checks.base import Tool, ok_rules
from shipworthy.core.options import Count, Duration, Names, Options, Where, doc, seconds
from shipworthy.core.policy import Gate, Member
from shipworthy.core.spend import Limits, Price
from shipworthy.formats.sources import Source


class Hooks(Options, kw_only=True):
    """Functions, as `module:function`, that run around every sample.

    Each may take `case`, `context`, `fixture` (what `setup` returned) and `reply`, by name.
    """

    setup: Annotated[
        str | None, doc("Before the call. A mapping that it returns is added to `context`.")
    ] = None
    observe: Annotated[str | None, doc("After the call. It returns the reply's `state`.")] = None
    teardown: Annotated[str | None, doc("Last, also after a time-out or Ctrl-C.")] = None


class Report(Options, kw_only=True):
    """The private HTML report. Shipworthy never uploads it."""

    recipients: Annotated[list[str], doc("Encrypt it to these age or SSH public keys.")] = []
    url: Annotated[
        str | None,
        doc("Where you publish it, for public output to link to: a template over `run`."),
    ] = None


class RiskRepeats(Options, kw_only=True):
    """The least number of samples for cases at greater risk."""

    high: Annotated[Count, doc("Cases of severity `high`.")] = 1
    critical: Annotated[Count, doc("Cases of severity `critical`.")] = 1
    unstable: Annotated[Count, doc("Cases that both passed and failed in the baseline.")] = 1
    new_model: Annotated[Count, doc("Every case, when the model is not the baseline's.")] = 1


class Sampling(Options, kw_only=True):
    repeats: Annotated[
        Count | None, doc("The most rounds over all cases; a clear pass stops early. Default: 1.")
    ] = None
    repeats_for: Annotated[RiskRepeats | None, doc("More samples where the risk is.")] = None
    attempts: Annotated[
        Literal["sticky", "independent"] | None,
        doc("`sticky`, the default when `CI` is set: a re-run cannot clear a failure."),
    ] = None
    cache: Annotated[bool | None, doc("Reuse judge verdicts. Default: true.")] = None


class Stage(Sampling, kw_only=True):
    """A point in delivery. What it leaves unset comes from the top of the contract."""

    where: Annotated[Where | None, doc("The cases it runs. Default: all.")] = None
    judged_sample: Annotated[
        Count | None, doc("Judge this many cases, the same each time, plus all critical ones.")
    ] = None
    traffic: Annotated[
        dict[str, Any] | None,
        doc("A `recorded` target whose rows replace the cases. Only gates naming the stage apply."),
    ] = None


class Spec(Sampling, kw_only=True):
    """A Shipworthy contract. Paths start at its folder."""

    name: Annotated[str | None, doc("Shown in reports. Default: the folder's name.")] = None
    target: Annotated[dict[str, Any], doc("How to reach the application.")] = {}
    cases: Annotated[
        str | Source | list[str | Source], doc("Case files: JSONL, JSON, YAML, CSV, TSV or XLSX.")
    ] = []
    checks: Annotated[dict[str, dict[str, Any]], doc("What is measured on one reply.")] = {}
    gates: Annotated[
        dict[str, Gate], doc("What the measurements must show. Default: no check may fail.")
    ] = {}
    stages: Annotated[dict[str, Stage], doc("Settings chosen by `--stage`.")] = {}
    judges: Annotated[dict[str, dict[str, Any]], doc("Targets that grade, by name.")] = {}
    roles: Annotated[dict[str, list[str | Member]], doc("Who may approve and override.")] = {}
    tools: Annotated[dict[str, Tool] | list[str], doc("The application's tools.")] = {}
    hooks: Annotated[Hooks | None, doc("Set-up and observation around each sample.")] = None
    watch: Annotated[
        Names | None, doc("The files that make up the candidate. Default: all that git tracks.")
    ] = None
    versions: Annotated[dict[str, str], doc("Dependencies outside git. They are public.")] = {}
    concurrency: Annotated[int, doc("Samples in flight.", ge=1, le=4096)] = 8
    timeout: Annotated[Duration, doc("For one call or hook.")] = seconds(120)
    limits: Annotated[Limits | None, doc("Caps on one run.")] = None
    prices: Annotated[dict[str, Price], doc("For models that genai-prices lacks.")] = {}
    false_block_rate: Annotated[
        float, doc("How often regression gates may block an unchanged build.", gt=0, le=0.5)
    ] = 0.05
    report: Annotated[Report | None, doc("Who can open the report, and where.")] = None
    tuning_set: Annotated[
        list[str | Source], doc("Examples used for tuning. `lint` names cases found in them.")
    ] = []
    store: Annotated[
        str | None, doc("A folder or fsspec URL for run history that outlives CI machines.")
    ] = None

    @property
    def declared_tools(self) -> dict[str, Tool]:
        return self.tools if isinstance(self.tools, dict) else {name: Tool() for name in self.tools}

    @property
    def ok_rules(self) -> dict[str, str]:
        return ok_rules(self.declared_tools)

    @property
    def members(self) -> dict[str, list[Member]]:
        """`roles`, with a bare name as a member who has no key."""
        return {
            role: [Member(name=each) if isinstance(each, str) else each for each in members]
            for role, members in self.roles.items()
        }


def sources(given: str | Source | list[str | Source]) -> list[Source]:
    """`cases` or `tuning_set`, however it is written."""
    items = given if isinstance(given, list) else [given]
    return [Source(path=item) if isinstance(item, str) else item for item in items]

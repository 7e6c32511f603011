"""Whether stored evidence speaks for what is checked out now."""

from typing import NamedTuple

from shipworthy.contract.contract import Contract
from shipworthy.contract.variables import is_set, named_in
from shipworthy.core.errors import InputError
from shipworthy.core.evidence import Evidence, Manifest
from shipworthy.decision.release import covers
from shipworthy.runner.plan import Plan, make_plan
from shipworthy.workflows.candidate import OTHER_IMPORTS, candidate_of, imports_differ


class Staleness(NamedTuple):
    text: str
    certain: bool = True
    """False where this job may merely lack something that the run had."""


def has_live_target(contract: Contract, stage: str | None) -> bool:
    """Whether a run without `--recorded` would call an application."""
    settings = contract.spec.stages.get(stage or "")
    target = (settings and settings.traffic) or contract.spec.target
    return bool(target) and "recorded" not in target


def staleness(
    contract: Contract, evidence: Evidence, settled: frozenset[str] | None
) -> Staleness | None:
    manifest = evidence.manifest
    other = _other_candidate(contract, manifest)
    if (other and other.certain) or manifest.case_set != contract.case_set or evidence.problems:
        return other  # the decision itself tells of the last two
    try:
        plan = make_plan(contract, manifest.stage, only=manifest.only, settled=settled)
    except InputError as error:
        return Staleness(f"Run {manifest.run} no longer fits the contract: {error}")
    if _asks_more(plan, evidence):
        fix = "" if settled is None else " A run or shard needs the same --base as `decide`."
        return Staleness(f"Run {manifest.run} covers less than the contract asks for now.{fix}")
    return other


def _other_candidate(contract: Contract, manifest: Manifest) -> Staleness | None:
    then = manifest.candidate
    unsure = f"It is unconfirmed that run {manifest.run} is of this checkout"
    try:
        now = candidate_of(contract)
    except InputError:
        return Staleness(f"{unsure}: the watched files cannot be read here.", certain=False)
    if now.fingerprint == then.fingerprint:
        # A job that only merges shards may not have built the code that git ignores.
        other = Staleness(f"Run {manifest.run} {OTHER_IMPORTS}.", certain=False)
        return other if imports_differ(then, now) else None
    if now.commit and not then.commit:  # files are hashed another way without git
        return Staleness(f"{unsure}: it was made outside git.", certain=False)
    if now.files == then.files and (unset := _unset(contract, now.commit == then.commit)):
        return Staleness(f"{unsure}: it may have had {', '.join(unset)} set.", certain=False)
    names = f"{then.fingerprint[:8]}, not of this checkout's {now.fingerprint[:8]}"
    return Staleness(f"Run {manifest.run} is of candidate {names}.")


def _unset(contract: Contract, same_commit: bool) -> list[str]:
    """The variables that name the candidate, and that a job which only merges shards may lack."""
    names = named_in([contract.document.data.get(key) for key in ("target", "versions")])
    target = contract.spec.target
    if same_commit and "model" in target and "base_url" not in target:
        names.add(f"{target['model'].partition(':')[0].upper()}_BASE_URL")
    return sorted(name for name in names if not is_set(name))


def _asks_more(plan: Plan, evidence: Evidence) -> bool:
    if not covers(evidence.roster, plan.roster):
        return True
    # Under one and the same contract, a base can add to the judged sample.
    replied = [sample for sample in evidence.samples if sample.state == "replied"]
    return plan.rounds > evidence.manifest.repeats or any(
        sample.case in step.cases and step.name not in sample.marks
        for step in plan.steps
        if step.judged
        for sample in replied
    )

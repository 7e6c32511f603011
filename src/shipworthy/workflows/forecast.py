"""`shipworthy plan`: the calls that a run would make, and what they might cost."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from shipworthy.contract.contract import Contract
from shipworthy.core.case import Case
from shipworthy.core.encoding import to_text
from shipworthy.core.forecast import Calls, Forecast
from shipworthy.core.reply import Usage
from shipworthy.core.spend import Spend
from shipworthy.llm.prices import Prices
from shipworthy.runner.plan import Plan, make_plan
from shipworthy.store.home import Home
from shipworthy.store.runs import stored_runs
from shipworthy.targets.base import Target
from shipworthy.targets.recorded import RecordedTarget

CHARACTERS_A_TOKEN, ANSWER_TOKENS, JUDGE_PROMPT_TOKENS = 4, 300, 400
"""The guess for a model that no stored run has used."""


def forecast(contract: Contract, stage: str | None) -> Forecast:
    plan, target = make_plan(contract, stage), contract.target
    if isinstance(target, RecordedTarget):
        rows = Counter(case for case, _ in target.replies(contract.cases.by_id))
        fewest = most = {case.id: rows[case.id] for case in plan.cases}
    else:
        fewest = {case.id: plan.least.get(case.id, 1) for case in plan.cases}
        most = {case: max(samples, plan.rounds) for case, samples in fewest.items()}
    application, evaluation = _measured(contract)
    prices, asked = Prices(contract.spec.prices), _mean_tokens(plan.cases)

    counts: dict[tuple[str, int], Calls] = {}
    for name, called, case in _calls(plan):
        if (key := (name, id(called))) not in counts:
            is_target = called is target
            price, basis = application if is_target else evaluation, "an earlier run"
            if price is None:
                extra = 0 if is_target else JUDGE_PROMPT_TOKENS + ANSWER_TOKENS
                usage = Usage(asked + extra, ANSWER_TOKENS, model=getattr(called, "model", None))
                price, basis = prices.cost([usage]), "list price, guessed tokens"
            label = getattr(called, "model", called.key)
            counts[key] = Calls(name, label, 0, 0, price, None if price is None else basis)
        counts[key].fewest += fewest[case.id]
        counts[key].most += most[case.id]
    return Forecast(
        name=contract.name,
        stage=stage,
        cases=len(plan.cases),
        samples=(sum(fewest.values()), sum(most.values())),
        gates=list(plan.policy.gates),
        checks={step.name: len(step.cases) for step in plan.steps},
        calls=list(counts.values()),
        limits=contract.spec.limits,
    )


def _calls(plan: Plan) -> Iterator[tuple[str, Target, Case]]:
    """One item for each call that one sample of each case makes."""
    target = plan.contract.target
    for case in plan.cases:
        turns = len(case.turns) + (case.input is not None) if case.turns else 1
        calls = [("application", target)] * turns
        for step in plan.steps:
            if case.id in step.cases:
                calls += [(step.name, t) for check in step.check.on(case) for t in check.calls()]
        yield from ((name, t, case) for name, t in calls if not isinstance(t, RecordedTarget))


def _measured(contract: Contract) -> tuple[float | None, float | None]:
    """What one application call and one evaluation call cost in the latest runs that say."""
    manifests = (run.manifest() for run in islice(stored_runs(Home(contract.root)), 20))
    endings = [manifest.ending for manifest in manifests if manifest.ending]
    application = next(filter(None, (_per_call(e.application) for e in endings)), None)
    return application, next(filter(None, (_per_call(e.evaluation) for e in endings)), None)


def _per_call(spend: Spend) -> float | None:
    answered = spend.calls - spend.retries
    return spend.usd / answered if answered and not spend.unpriced else None


def _mean_tokens(cases: list[Case]) -> int:
    characters = sum(len(to_text(case.input)) + len(to_text(case.context)) for case in cases)
    return characters // CHARACTERS_A_TOKEN // max(1, len(cases))

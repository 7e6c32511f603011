"""What must hold of the decision for any contract and any evidence."""

import random
from typing import get_args

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from shipworthy.core.attempt import Memory
from shipworthy.core.finding import Verdict
from shipworthy.core.ledger import Ledger
from shipworthy.core.options import Percent
from shipworthy.core.policy import RULES as KNOWN
from shipworthy.core.policy import PassAll, Tier
from shipworthy.decision.verdict import decide
from tests.support.evidence import (
    NOW,
    baseline_of,
    calibration,
    decided,
    evidence_of,
    gate,
    policy_of,
    quarantine,
)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
rank = get_args(Verdict).index
PASS_FAIL = ("ok", "valid", "judge")
RULES = [
    {},
    {"min": 0.6},
    {"min": 0.85, "max_drop": 0.1},
    {"min_per_case": 0.5},
    {"min_pass_all": PassAll(k=2, rate=0.5)},
    {"max_drop": "calibrated"},
    {"max_drop": 0.0},
    {"max_drop": 0.3},
]
HIGHER_IS_BETTER = [
    *({"check": check} | rule for rule in RULES for check in ("ok", "judge", list(PASS_FAIL))),
    {"check": "better", "min_win_rate": 0.5},
    {"check": "better", "max_losses": 1},
    {"check": "better", "max_drop": "calibrated"},
    {"metric": "output_tokens", "max_increase": Percent(0.1), "stat": "p50"},
]
OTHERS = [
    {"check": "ok", "max": 0.5},
    {"check": "grade", "min": 0.5, "max_drop": "calibrated"},
    {"check": ["grade", "ok"], "max_drop": 0.05},
    {"metric": "cost_usd", "max_increase": Percent(0.1)},
    {"metric": "cost_usd", "stat": "p95", "max": 0.5},
]


def contracts(rules):
    tiers = st.sampled_from(get_args(Tier))
    gates = st.builds(
        lambda rule, **options: gate(**rule, **options),
        st.sampled_from(rules),
        tier=tiers,
        broken_cases=tiers,
        on_unscored=st.sampled_from([None, "warn", "review", "block"]),
        by=st.sampled_from([None, None, "half"]),
    )
    return st.lists(gates, min_size=1, max_size=3).map(
        lambda some: {f"g{index}": one for index, one in enumerate(some)}
    )


def world(gates, seed):
    """A suite, a ledger and segments. Drawn from a seed, as shrinking hundreds of marks is slow."""
    rng = random.Random(seed)
    ids = [f"c{index}" for index in range(rng.randint(1, 8))]

    def sample(failing, unscored=0.0):
        marks = {check: float(rng.random() >= failing) for check in (*PASS_FAIL, "better")}
        marks |= {"grade": rng.random(), "cost_usd": rng.random(), "output_tokens": 10}
        return {name: None if rng.random() < unscored else mark for name, mark in marks.items()}

    failing, unscored, runs = rng.choice([0, 0.1, 0.3]), rng.choice([0, 0, 0.15]), rng.randint(1, 3)
    cases = {case: [sample(failing, unscored) for _ in range(runs)] for case in ids}
    depth = rng.choice([1, 5, 10])
    before = {case: [sample(0.03) for _ in range(depth)] for case in ids}
    chances = ((baseline_of(before), 0.9), (calibration(), 0.6), (quarantine("c1"), 0.2))
    halves = {"even": ids[::2], "odd": ids[1::2]}
    groups = {name: halves for name in gates if gates[name].by}
    return rng, cases, [event for event, chance in chances if rng.random() < chance], groups


@seeded
@given(contracts(HIGHER_IS_BETTER), st.integers(0, 2**32))
def test_losing_a_pass_never_improves_the_verdict(gates, seed):
    rng, cases, events, groups = world(gates, seed)
    passes = [
        (runs, repeat, check)
        for runs in cases.values()
        for repeat, marks in enumerate(runs)
        for check in (*PASS_FAIL, "better")
        if marks[check] == 1
    ]
    rng.shuffle(passes)
    verdict = decided(gates, cases, *events, groups=groups).verdict
    for runs, repeat, check in passes:
        if (marks := runs[repeat]) is None:
            continue
        if not any(marks[name] == 0 for name in (*PASS_FAIL, "better")) and rng.random() < 0.1:
            runs[repeat] = None
        else:
            marks[check] = rng.choice([0, 0, 0, None])
        before, verdict = verdict, decided(gates, cases, *events, groups=groups).verdict
        assert rank(verdict) >= rank(before)


EVERY_RULE = [
    *HIGHER_IS_BETTER,
    *OTHERS,
    *({"check": check, "max": 0.9} for check in ("ok", "judge", "grade", "better")),
    *({"check": check, "min": 0.2, "max": 0.95} for check in ("ok", "grade")),
    *(
        {"metric": "cost_usd", "stat": stat} | rule
        for stat in ("mean", "p50", "p95", "p99", "max")
        for rule in ({"min": 0.3}, {"max": 0.8}, {"min": 0.2, "max": 0.9}, {"max_increase": 0.1})
        if (stat, *rule) != ("max", "max_increase")
    ),
]


def test_the_properties_cover_every_rule():
    assert {rule for each in EVERY_RULE for rule in gate(**each).rules} == {*KNOWN} - {"approval"}


@settings(seeded, max_examples=400)
@given(contracts(EVERY_RULE), st.integers(0, 2**32))
def test_a_crash_in_place_of_a_reply_never_improves_the_verdict(gates, seed):
    rng, cases, events, groups = world(gates, seed)
    options = {"groups": groups, "critical": ["c0"] * (seed % 2)}
    replies = [(runs, repeat) for runs in cases.values() for repeat in range(len(runs))]
    after = decided(gates, cases, *events, **options)
    for runs, repeat in rng.sample(replies, len(replies)):
        was_scored = None not in runs[repeat].values()
        runs[repeat], before = "x", after
        after = decided(gates, cases, *events, **options)
        assert after.exit_code == 1 or before.exit_code != 1
        if was_scored:
            assert rank(after.verdict) >= rank(before.verdict)
        # Missing evidence may weigh more than the worst value would, but no hard gate opens.
        elif all(each.level == "hard" for each in gates.values()):
            assert before.ships or not after.ships


@seeded
@given(contracts(HIGHER_IS_BETTER + OTHERS * 4), st.integers(0, 2**32))
def test_the_order_of_cases_and_samples_does_not_matter(gates, seed):
    rng, cases, events, groups = world(gates, seed)
    policy = policy_of(gates)
    evidence = evidence_of(policy, cases, groups=groups)

    def mixed(items):
        return rng.sample(list(items), len(items))

    roster = replace(
        evidence.roster,
        hashes=dict(mixed(evidence.roster.hashes.items())),
        groups={
            selector: {segment: mixed(ids) for segment, ids in segments.items()}
            for selector, segments in evidence.roster.groups.items()
        },
    )
    shuffled = replace(evidence, roster=roster, samples=mixed(evidence.samples))
    first, second = (decide(policy, e, Ledger(events), Memory(), NOW) for e in (evidence, shuffled))
    assert first == second


@seeded
@given(contracts(HIGHER_IS_BETTER + OTHERS), st.integers(0, 2**32), st.sampled_from([0, 0.5, 1]))
def test_nothing_scored_never_exits_0(gates, seed, missing):
    rng, cases, events, groups = world(gates, seed)
    nothing = {
        case: [None if rng.random() < missing else dict.fromkeys(marks) for marks in runs]
        for case, runs in cases.items()
    }
    assert decided(gates, nothing, *events, groups=groups).exit_code == 4

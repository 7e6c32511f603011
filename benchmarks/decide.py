"""Times the decision on large runs, in CPU seconds: python -m benchmarks.decide"""

import gc
import random
import time
import tracemalloc

from shipworthy.core.attempt import Memory
from shipworthy.core.evidence import Metrics, Sample
from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import CheckFacts, Gate
from shipworthy.core.score import PASSED, Mark
from shipworthy.decision.verdict import decide
from tests.support.evidence import NOW, baseline_of, evidence_of, policy_of

FAILED = Mark(0.0, "wrong")
BASELINE_RUNS = 5
rng = random.Random(0)


def run_of(gates, checks, ids, marks):
    policy, metrics = policy_of(gates, checks), Metrics()
    evidence = evidence_of(policy, dict.fromkeys(ids, ()))
    evidence.samples = [Sample(case, 0, marks(index), metrics) for index, case in enumerate(ids)]
    return policy, evidence


def against_a_baseline(cases, scale):
    """Ten gates, each on a check of its own, with the application unchanged."""
    ids, names = [f"case-{index:07}" for index in range(cases)], [f"c{i}" for i in range(10)]
    rates = [rng.betavariate(2, 2) if rng.random() < 0.15 else 0.995 for _ in ids]

    def score(index):
        if scale == "graded":
            return round(rates[index] * (1 - 0.2 * rng.random()), 4)
        return float(rng.random() < rates[index])

    gates = {name: Gate(check=name, max_drop="calibrated") for name in names}
    checks = dict.fromkeys(names, CheckFacts("v1", scale))
    baseline = baseline_of(
        {},
        checks=dict.fromkeys(names, "v1"),
        hashes=dict.fromkeys(ids, "h"),
        repeats=[BASELINE_RUNS] * cases,
        scores={n: [score(i) for i in range(cases) for _ in range(BASELINE_RUNS)] for n in names},
    )
    run = run_of(gates, checks, ids, lambda index: {name: Mark(score(index)) for name in names})
    return *run, Ledger([baseline])


def one_floor(cases):
    """One `min` gate on four checks, with 8% of the samples failing."""
    checks = dict.fromkeys("abcd", CheckFacts("v1", "pass_fail"))
    passing = dict.fromkeys(checks, PASSED)

    def marks(_):
        return passing | ({rng.choice("abcd"): FAILED} if rng.random() < 0.08 else {})

    ids = [f"case-{index:07}" for index in range(cases)]
    return *run_of(Gate(check=list(checks), min=0.9), checks, ids, marks), Ledger()


def report(title, policy, evidence, ledger):
    gc.collect()
    start = time.process_time()
    verdict = decide(policy, evidence, ledger, Memory(), NOW).verdict
    seconds = time.process_time() - start
    gc.collect()
    tracemalloc.start()  # apart, since tracing slows it down
    decide(policy, evidence, ledger, Memory(), NOW)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"| {title} | {seconds:.2f} s | {megabytes:.0f} MB | {verdict} |", flush=True)


if __name__ == "__main__":
    print("| Run | CPU time | Memory beyond the evidence | Verdict |\n|---|---|---|---|")
    for size in (100_000, 1_000_000):
        report(f"{size:,} samples, one `min` gate on four checks", *one_floor(size))
    for kind, words in (("pass_fail", "pass/fail"), ("graded", "graded")):
        report(f"100,000 cases, ten {words} `max_drop` gates", *against_a_baseline(100_000, kind))

import pytest

from shipworthy.decision.broken import SEGMENT
from tests.support.evidence import baseline_of, decided, gate, sample_of, suite

BASE = baseline_of(suite((49, "1" * 10), (1, "1" * 9 + "0")))
NEEDED = 4  # 50 (10/14)^10 (4/14)^4 = 0.012, where three failures give 0.045, above 0.05 / 2


def broken(runs, case="c000", **options):
    later = [sample_of("", 0, letter, purpose="streak") for letter in runs[1:]]
    cases = suite((50, "1")) | {case: [runs[0], *later]}
    decision = decided(gate(**{"max_drop": 0.1} | options), cases, BASE)
    return next((row for row in decision.gates if row.segment == SEGMENT), None)


def test_a_case_that_only_fails_now_warns():
    finding = broken("000")
    assert (finding.status, finding.outcome, finding.failed_cases) == ("fail", "warn", ["c000"])
    assert finding.p_value == pytest.approx(50 * (10 / 13) ** 10 * (3 / 13) ** 3)


@pytest.mark.parametrize(("runs", "case"), [("00", "c000"), ("001", "c000"), ("0000", "c049")])
def test_a_short_or_ended_streak_and_a_flaky_case_do_not(runs, case):
    assert broken(runs, case) is None


def test_a_check_that_can_block_shares_the_rate_and_is_always_shown():
    assert broken("0" * (NEEDED - 1), broken_cases="hard").status == "pass"
    assert broken("0" * NEEDED, broken_cases="hard").outcome == "block"


def test_a_missing_sample_does_not_clear_a_streak():
    finding = broken("00??", broken_cases="hard")
    assert (finding.status, finding.unscored_cases) == ("unscored", ["c000"])
    assert finding.unscored_reasons == {"unavailable": 2}
    assert broken("????", broken_cases="hard").status == "pass"


def test_an_informational_gate_does_not_warn():
    assert broken("0000", tier="informational") is None


@pytest.mark.parametrize(("tier", "rows"), [("hard", 1), ("advisory", 2)])
def test_a_failing_gate_stands_in_for_it_only_if_it_stops_as_much(tier, rows):
    failing = gate(max_drop=0.1, tier=tier, broken_cases="hard")
    decision = decided(failing, suite((50, "0000")), BASE)
    assert (decision.verdict, len(decision.gates)) == ("block", rows)

import pytest

from shipworthy.core.options import Percent
from shipworthy.decision.sampling import is_settled, unfinished_streaks, unstable_cases
from tests.support.evidence import baseline_of, board_of, gate, sample_of, suite

BASE = baseline_of(suite((200, "1" * 10)))
PERFECT = suite((200, "1"))


def settled(gates, cases, *events):
    return is_settled(board_of(gates, cases, *events, repeats=5), 1)


@pytest.mark.parametrize(("fallen", "expected"), [(0, True), (2, True), (3, False), (60, False)])
def test_a_drop_is_settled_only_with_room_for_the_rounds_to_come(fallen, expected):
    # With two fallen: 0.01 + 1.645 * sqrt((2/11 + 0.5) * 0.8) / 200 = 0.016; with three, 0.0215.
    cases = suite((fallen, "0"), (200 - fallen, "1"))
    assert settled(gate(max_drop=0.02), cases, BASE) == expected


@pytest.mark.parametrize(("passes", "expected"), [(187, True), (186, False)])
def test_a_floor_is_settled_with_headroom(passes, expected):
    # 0.9 + 1.645 * sqrt(0.09 / 200 * 0.8) = 0.9312
    assert settled(gate(min=0.9), suite((passes, "1"), (200 - passes, "0"))) == expected


def test_every_gate_must_be_settled_and_passing():
    easy, cases = gate(min=0.5), suite((199, "1"), (1, "0"))
    assert not settled({"a": easy, "b": gate(min=0.99)}, cases)
    assert not settled({"a": easy, "b": gate(min_per_case=0.5)}, cases)
    assert settled({"a": easy, "b": gate(min=0.99, tier="informational")}, cases)


def test_missing_evidence_is_never_settled():
    assert not settled(gate(min=0.5), PERFECT | {"c000": "?"})


@pytest.mark.parametrize("only", [gate(), gate(max_drop=0.02), gate(min_per_case=0.5)])
def test_with_nothing_to_settle_every_round_is_run(only):
    assert not settled(only, PERFECT)


@pytest.mark.parametrize(("cost", "expected"), [(1, True), (1.149, False)])
def test_a_cost_is_settled_well_within_its_allowance(cost, expected):
    base = baseline_of(suite((50, [{"cost_usd": value} for value in (0.9, 1, 1.1)])))
    rising = gate(metric="cost_usd", max_increase=Percent(0.15))
    assert settled(rising, suite((50, [{"cost_usd": cost}])), base) == expected


@pytest.mark.parametrize(
    ("answer", "samples"),
    [(1, 2), (0, 4), (None, 4), ({"ok": None}, 4), ({}, 4)],
    ids=["passes", "fails", "missing", "unscored", "no mark"],
)
def test_a_streak_ends_whatever_the_further_samples_bring(answer, samples):
    runs = [0]
    for _ in range(30):
        if unfinished_streaks(board_of(gate(max_drop=0.1), PERFECT | {"c000": runs}, BASE)):
            runs.append(sample_of("", 0, answer, purpose="streak"))
    assert len(runs) == samples


def test_a_shard_follows_a_streak_as_far_as_the_whole_run_needs():
    shard = suite((1, "000"), (9, "1"))
    board = board_of(gate(max_drop=0.5), shard, BASE, hashes=BASE.hashes)
    assert unfinished_streaks(board) == {"c000"}


def test_unstable_cases_both_passed_and_failed():
    assert unstable_cases(baseline_of({"a": "111", "b": "101", "c": "000"})) == {"b"}

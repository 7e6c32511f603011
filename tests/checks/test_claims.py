import pytest

from shipworthy.checks.claims import MOST_CLAIMS, claims_in


@pytest.mark.parametrize(
    "claims",
    [
        ["Dr. Lee paid $3.50, e.g. at acme.com.", "it was J. Doe's idea!", "Why?"],
        ["It is red. [1][2]", "It is big [3].", 'He said "no."', "Fine"],
        ["1. It costs 5.", "It ships."],
        ["它是红色的。", "它很大。"],
    ],
)
def test_sentences(claims):
    assert claims_in(" ".join(claims)) == claims_in("\n---\n".join(claims)) == claims
    assert claims_in(claims) == claims


def test_a_long_answer_is_grouped_and_loses_nothing():
    text = " ".join(f"Fact {number} holds." for number in range(1001))
    claims = claims_in(text)
    assert len(claims) <= MOST_CLAIMS and " ".join(claims) == text

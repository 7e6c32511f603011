import pytest

from shipworthy.formats.folding import finds_folded, fold


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        ("can’t “do”", 'can\'t "do"'),
        ("14\u202fdays\u00a0or\u3000so", "14 days or so"),
        ("hun\u200bter\u00ad2\ufeff", "hunter2"),
        ("Zoe\u0308", "Zoë"),
        ("e‑mail 10–15", "e-mail 10-15"),
        ("ﬁne ＡＢ１ 𝐛𝐨𝐥𝐝…", "fine AB1 bold..."),
        ("p\u0430ssword", "password"),
        ("a\r\nb", "a\nb"),
    ],
)
def test_what_reads_the_same_is_made_the_same(odd, plain):
    assert fold(odd) == fold(plain) == plain


@pytest.mark.parametrize("text", ["10² 1½", "a — b", "résumé", "хорошо", "Straße"])
def test_what_reads_otherwise_is_kept(text):
    assert fold(text) == text


def test_a_pattern_is_folded_but_not_the_characters_that_it_lists():
    assert finds_folded(r"can’t\s", "I can't go") and finds_folded("can't", "I can’t")
    assert not finds_folded("[‘’]", "can't") and not finds_folded("’|”", "can't")
    assert not finds_folded("wait…", "waiting")

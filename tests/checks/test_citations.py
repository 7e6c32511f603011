import pytest

from shipworthy.core.reply import Reply
from shipworthy.core.score import Mark
from tests.support.checks import mark


@pytest.mark.parametrize(
    ("options", "output", "reason"),
    [
        ({}, "Yes [d1, d2][^d1]. See [help](https://a.example) [your name].", ""),
        ({}, "Yes [d1] [d9].", "unknown_citation"),
        ({}, "Yes.", "too_few_citations"),
        ({"min": 0}, "Yes.", ""),
        ({"min": 2}, "[d1] [d1]", "too_few_citations"),
        ({"by": "position"}, "[2]", ""),
        ({"by": "position"}, "[3]", "unknown_citation"),
        ({"pattern": r"\(source: (\w+)\)"}, "(source: d2) [sic]", ""),
        ({"field": "cites"}, {"cites": ["d1", {"id": "d2"}]}, ""),
        ({"field": "cites"}, {"cites": ["d1", {"title": "d2"}]}, "unknown_citation"),
    ],
)
def test_citations(options, output, reason):
    reply = Reply(output, retrieved=[{"id": "d1"}, {"id": "d2"}])
    assert mark({"type": "citations", **options}, reply) == Mark(0 if reason else 1, reason)


def cited(text, **options):
    sources = [{"id": "faq-1"}, {"id": "Price List.pdf"}]
    return mark({"type": "citations", **options}, Reply(text, retrieved=sources)).reason


@pytest.mark.parametrize(
    "style",
    [
        "[{}, p. 2]",
        "[{} p. 2]",
        "【{}】",
        "【{}†L4】",
        "［{}］",
        "[[{}]]",
        "[{}](https://a.example/x)",
        "(source: {})",
        "[Source: {}]",
        "<cite>{}</cite>",
        "\nSources: {}",
        "[{}#page=2]",
        "\n**Sources:**\n- faq-1\n- {}",
        "References: faq-1 and {}.",
        "({}, p. 3)",
        '<cite id="{}">',
        "<source>{}</source>",
        "Wow![{}]",
    ],
)
def test_each_style_cites_a_source_or_invents_one(style):
    for real, invented in (("faq-1", "faq-9"), ("Price List.pdf", "Staff Handbook.pdf")):
        assert cited(f"Free {style.format(real)}") == ""
        assert cited(f"Free [faq-1]. Doubled {style.format(invented)}") == "unknown_citation"


def test_asides_are_no_citations():
    assert cited("Free (24 months) (2) [faq-1] - [x] done, [see our shop](https://a.example)") == ""
    for aside in ("(ID: 48213)", "(see: above)", "m<sup>2</sup>", "【注意】", "[March 3, 2024]"):
        assert cited(f"Free [faq-1] {aside} [Python3](https://a.example)") == ""
    assert cited("Free [faq-1] (faq-9)") == "unknown_citation"
    assert cited("[Source 1] [1-2]", by="position") == ""
    assert cited("[1] [Source 3]", by="position") == "unknown_citation"

import pytest

from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.score import PASSED, Mark
from tests.support.checks import mark, prepared
from tests.support.embeddings import endpoint

CHECK = {"type": "familiar", "known": "known.*"}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "known.jsonl").write_text('{"input": "How do I get a refund?"}\n{"id": 2}\n')
    (tmp_path / "known.csv").write_text("\ufeffid,Input \n1,Where is my parcel?\n", "utf-8")
    return tmp_path


def test_grades_the_input_by_its_nearest_known_case(root):
    def familiar(text):
        return mark(CHECK, "any output", Case("a", text), root=root)

    assert familiar("where is my PARCEL") is PASSED
    assert familiar("How do I get my refund?").value > 0.7
    assert 0 < familiar("Write a sonnet about tax law").value < 0.3
    assert familiar("Bonjour") == Mark(0, "unfamiliar")
    assert familiar(None) == Mark(None, "no_input")


def test_a_model_compares_meaning(root):
    with endpoint() as (options, _):
        assert mark(CHECK | options, "", Case("a", "money back"), root=root) is PASSED
        assert mark(CHECK | options, "", Case("a", "my weather"), root=root).value == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"known": "gone/*.csv"}, "matches no file"),
        ({"known": "known.jsonl", "input": "inpt"}, "Did you mean `input`"),
        ({"known": "broken.jsonl"}, "broken.jsonl:2"),
    ],
)
def test_unusable_known_cases_are_refused(root, options, message):
    (root / "broken.jsonl").write_text('{"input": "a"}\n{\n')
    with pytest.raises(FieldError, match=message):
        prepared(CHECK | options, root)

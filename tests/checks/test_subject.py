import pytest

from shipworthy.checks.subject import NAMES, Subject
from shipworthy.core.case import Case
from shipworthy.core.errors import Unavailable
from shipworthy.core.reply import Reply


@pytest.mark.parametrize("name", ["output", "tool_calls", "retrieved", "state"])
def test_absent_is_unobserved_and_empty_is_none(name):
    with pytest.raises(Unavailable) as raised:
        NAMES[name](Subject(Case("a"), Reply(), None))
    assert raised.value.reason == f"no_{name}"
    assert NAMES[name](Subject(Case("a"), Reply(**{name: []}), None)) == []


def test_the_replys_sources_come_before_the_cases():
    case = Case("a", context={"retrieved_docs": [{"id": "given"}]})
    assert Subject(case, Reply(), None).retrieved_ids == ["given"]
    assert Subject(case, Reply(retrieved=[]), None).retrieved_ids == []


def test_a_narrowed_subject_is_not_parsed_again_and_shares_explanations():
    whole = Subject(Case("a"), Reply('{"a": "1"}'), None)
    part = whole.narrowed(whole.json["a"])
    part.explanations.append("why")
    assert (part.json, part.text, whole.explanations) == ("1", "1", ["why"])
    assert whole.narrowed(None).output is None


def test_the_cases_sources_are_read_as_a_replys_are():
    def subject(documents):
        return Subject(Case("a", context={"retrieved_docs": documents}), Reply(), None)

    spelt = subject([{"doc_id": 7, "content": "Red."}, {"metadata": {"source": "faq"}}])
    assert (spelt.retrieved_ids, spelt.retrieved[0]["text"]) == ([7, "faq"], "Red.")
    assert subject("Red.").retrieved == ["Red."]
    assert subject([["Title", "Red."]]).retrieved == [["Title", "Red."]]

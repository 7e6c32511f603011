from shipworthy.core.case import Case
from shipworthy.formats.folder import Folder
from shipworthy.targets.recorded import RecordedTarget


def replies(project, rows, cases=()):
    project.write("rows.jsonl", rows)
    target = RecordedTarget(recorded="rows.jsonl")
    target.prepare(Folder(project.root))
    return list(target.replies({case.id: case for case in cases}))


def test_a_row_names_its_case_by_id_or_by_an_input_that_only_one_case_has(project):
    cases = [Case("a", "one"), Case("b", "two"), Case("c", "two")]
    rows = [{"id": " b "}, {"id": 7.0}, {"input": "one"}, {"input": "two"}]
    *known, ambiguous = (case for case, _ in replies(project, rows, cases))
    assert known == ["b", "7", "a"] and ambiguous not in ("b", "c")


def test_a_recorded_outage_is_told_from_a_column_that_was_not_mapped(project):
    rows = [{"id": "a", "unavailable": True}, {"id": "b", "Answer": "Yes"}]
    reasons = [reply.reason for _, reply in replies(project, rows)]
    assert reasons == ["recorded_outage", "no_recorded_reply"]


def test_a_row_that_answers_another_question_is_missing(project):
    case = Case("a", "What’s new?", context={"plan": "pro"})
    same = [{}, {"input": "What's  new? "}, {"context": '{"plan": "pro", "at": 7}'}]
    same.append({"input": [{"role": "user", "content": "What’s new?"}]})
    other = [{"input": "What’s old?"}, {"context": {"plan": "free"}}, {"turns": ["And?"]}]
    other.append({"messages": [{"role": "user", "content": "What’s old?"}]})
    rows = [{"id": "a", "output": "x", **row} for row in (*same, *other)]
    reasons = [getattr(reply, "reason", "") for _, reply in replies(project, rows, [case])]
    assert reasons == [""] * len(same) + ["stale_row"] * len(other)

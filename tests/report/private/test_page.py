import hashlib
import html
import re
import shutil
from base64 import b64encode
from datetime import UTC, datetime, timedelta

import pytest

from shipworthy.core.baseline import Quarantine
from shipworthy.core.signoff import Approval, Override, Reviewed
from shipworthy.store.home import Home
from shipworthy.store.ledger import read_ledger, record
from shipworthy.workflows.decide import decide
from tests.support.project import Project
from tests.support.reports import CRITICAL, MARKUP, Page, recorded, shop


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return shop(Project(tmp_path_factory.mktemp("shop")))


@pytest.fixture(scope="module")
def page(store):
    return Page.of(store)


def test_the_verdict_and_its_cause_come_first(page):
    assert page.sections[0] == "verdict"
    words = html.unescape(page.words("verdict"))
    assert "Block Blocked by success" in words
    assert "0.933 is below the minimum 0.990" in words
    assert f"{CRITICAL} critical 0.000 correct: wrong {MARKUP} Answered {MARKUP} {MARKUP}" in words


def test_it_allows_only_its_own_style_and_script(page):
    policy = html.unescape(re.search(r'Security-Policy" content="(.*?)"', page.html)[1])
    assert policy.startswith("default-src 'none';") and "unsafe" not in policy
    for pattern in ("<style>(.*?)</style>", '<script type="module">(.*?)</script>'):
        source = re.search(pattern, page.html, re.S)[1]
        assert b64encode(hashlib.sha256(source.encode()).digest()).decode() in policy
    assert set(re.findall(r'(?:href|src)="(.)', page.markup)) == {"#"}


def test_markup_from_any_source_is_escaped(page):
    assert "<img" not in page.html and "<b class=injected" not in page.html
    assert page.html.count("<script") == page.html.count("</script>") == 2
    assert page.text(page.cases[CRITICAL]["samples"][0]["content"]["output"]) == MARKUP


def test_a_red_gate_leads_to_its_cases_and_they_are_listed_first(page):
    assert page.group("Gate success") == {"q01", CRITICAL}
    assert list(page.cases)[:2] == [CRITICAL, "q01"]
    assert page.cases["q01"]["states"] == ["cause", "failed", "worse"]
    assert page.cases["q02"]["states"] == ["better"]


def test_equal_scores_share_a_dot_and_a_critical_case_marks_its_own(page):
    assert "correct 2 worse · 1 better · 27 same" in page.words("changes")
    assert page.group("correct 1.000 → 0.000") == {"q01", CRITICAL}
    assert 'aria-label="correct 1.000 → 0.000: 2 cases, 1 critical"' in page.markup
    assert 'aria-label="correct 1.000 → 1.000: 27 cases"' in page.markup


def test_budgets_show_the_room_that_is_left(page):
    words = page.words("budgets")
    assert "success 0.933 −0.057" in words
    assert "66.7% of its limit, $0.0150" in words


def test_segments_show_means_and_changes(page):
    assert "critical 1 1 0.000 −1.000" in page.words("segments")
    assert len(page.group("language: en")) == 29


def test_a_judge_has_its_confusion_matrix_and_disagreements(page):
    words = page.words("judges")
    assert "polite trusted 0.967" in words
    assert "label pass 29 0 label fail 1 30" in words
    assert "label-0 labelled fail, judged pass" in words and "said kindly" in words


def test_the_trend_ends_with_the_reported_run(page, store):
    assert "success 0.967 → 0.933" in page.words("trend")
    first = sorted(Home(store.root).runs.iterdir())[-2]
    assert "trend" not in Page.of(store, first.name).sections


def test_a_cut_text_says_how_much_it_lost(page):
    number = page.cases["q03"]["samples"][0]["content"]["output"]
    assert page.data["cut"] == {str(number): 10_006}
    assert "1 long text had to be cut" in page.words("cases")


def test_the_baselines_reply_is_shown_while_its_run_is_here(page, store, tmp_path):
    assert page.text(page.cases["q01"]["baseline"]["content"]["output"]) == "the right answer"
    copy = Project(shutil.copytree(store.root, tmp_path / "copy"))
    home = Home(copy.root)
    shutil.rmtree(home.runs / read_ledger(home).baselines[0].run)
    without = Page.of(copy)
    assert "baseline" not in without.cases["q01"]
    assert without.cases["q01"]["scores"] == page.cases["q01"]["scores"]


def test_an_edited_case_or_check_is_not_compared_with_the_baseline(project):
    recorded(project, [{"id": "a", "output": "yes"}, {"id": "b", "output": "yes"}])
    assert project.cli("baseline", "update", "--by", "ana", "--reason", "First").code == 0
    rows = [{"id": "a", "output": "no"}, {"id": "b", "output": "no", "input": "other"}]
    recorded(project, rows)
    page = Page.of(project)
    assert "1 worse · 0 better · 0 same · 1 new, edited or unscored" in page.words("changes")
    assert "baseline" not in page.cases["b"]
    recorded(project, rows, checks={"correct": {"type": "equals"}})
    assert "changes" not in Page.of(project).sections


def test_sections_without_data_are_left_out(project):
    recorded(project, [{"id": "a", "output": "yes"}])
    assert Page.of(project).sections == ["verdict", "gates", "cases", "manifest"]


def test_missing_evidence_is_never_drawn_as_a_pass(project):
    checks = {"safe": {"type": "forbidden_tools", "tools": ["drop"]}}
    rows = [{"id": "a", "output": "x", "tool_calls": [], "tags": ["t"]}, {"id": "b", "output": "x"}]
    recorded(project, rows, checks=checks)
    page = Page.of(project)
    assert "1 of 2 unscored" in page.words("gates")
    assert page.group("Gate safe") == {"b"}
    assert page.cases["b"]["states"] == ["cause", "unscored"]


def test_a_gate_that_holds_blames_no_case(project):
    rows = [{"id": "a", "output": "yes"}, {"id": "b", "output": "no"}]
    gates = {"success": {"check": "correct", "min": 0.5, "max_drop": 0.1}}
    assert recorded(project, rows, gates=gates).gate("success").status == "no_baseline"
    assert Page.of(project).cases["b"]["states"] == ["failed"]


def test_of_many_segments_the_failing_stay_in_view(project):
    rows = [{"id": n, "output": "no" if n == 19 else "yes", "shop": f"s{n:02}"} for n in range(20)]
    recorded(project, rows, gates={"shops": {"check": "correct", "by": "shop"}})
    shown, folded = Page.of(project).words("gates").split("8 more segments of shops")
    assert "shops[s19]" in shown and folded.count("shops[") == 8


def test_it_lists_this_candidates_sign_offs_as_the_decision_knew_them(project):
    fingerprint = recorded(project, [{"id": "a", "output": "no"}]).manifest.candidate.fingerprint
    now = datetime.now(UTC)
    who, until = {"at": now, "by": "kim"}, {"expires": now + timedelta(days=1)}
    waiver = {"gate": "correct", "waives": ["fail"], "follow_up": "lee", **who, **until}
    rows = [Reviewed(gate="legal", subject="s")]
    for event in (
        Override(fingerprint=fingerprint, reason="Known fault", **waiver),
        Override(fingerprint="another", reason="Not this one", **waiver),
        Approval(fingerprint=fingerprint, rows=rows, reason="Read it", **who),
        Quarantine(case="z", owner="lee", reason="Flaky", **who, **until),
    ):
        record(Home(project.root), event)
    assert "overrides" not in Page.of(project).sections
    decide(project.path)
    words = Page.of(project).words("overrides")
    assert re.search("correct kim .* Known fault .* legal kim .* Read it .* case z", words)
    assert "Not this one" not in words

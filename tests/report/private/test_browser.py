from contextlib import contextmanager
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.project import Project
from tests.support.reports import CRITICAL, MARKUP, Page, recording, shop

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return Page.of(shop(Project(tmp_path_factory.mktemp("shop")))).path


@contextmanager
def visiting(browser, path, fragment="", **options):
    """Whatever is done on the page, it must log nothing and ask for nothing but itself."""
    page, complaints, requests = browser.new_page(**options), [], set()
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))
    page.goto(path.as_uri() + fragment)
    yield page
    page.close()
    assert (complaints, requests) == ([], {path.as_uri()})


@pytest.fixture
def page(browser, report):
    with visiting(browser, report) as page:
        yield page


def listed(page):
    return page.locator("#list .id").all_text_contents()


def test_search_reads_ids_replies_sources_tools_and_reasons(page):
    for words, found in {
        "Q07": ["q07"],
        "mistaken": ["q01"],
        "fortnight verify": [CRITICAL],
        "wrong": [CRITICAL, "q01"],
        "mistaken fortnight": [],
        "(.*": [],
    }.items():
        page.fill("#search", words)
        assert listed(page) == found
        expect(page.locator("#count")).to_have_text(f"{len(found)} of 30 cases")


def test_filters_combine(page):
    page.get_by_role("button", name="Worse").click()
    assert listed(page) == [CRITICAL, "q01"]
    page.get_by_role("button", name="Critical").click()
    assert listed(page) == [CRITICAL]


def test_a_gate_a_dot_and_a_segment_lead_to_their_cases(page):
    page.locator(".leads a").first.click()
    assert listed(page) == [CRITICAL, "q01"]
    expect(page.locator("#list")).to_be_in_viewport()
    page.locator(".dot.better").click()
    assert listed(page) == ["q02"]
    page.locator(".segments").get_by_role("link", name="critical").click()
    assert listed(page) == [CRITICAL]
    page.click("#group")
    page.click("#more")
    assert len(listed(page)) == 30


def test_a_case_opens_beside_the_baseline_or_the_expected_answer(page):
    page.locator("#list a", has_text="q01").click()
    outputs = page.locator(".side .text")
    expect(outputs).to_have_text(["the mistaken answer", "the right answer"])
    expect(page.locator(".side ins, .side del")).to_have_text(["mistaken", "right"])
    page.get_by_role("button", name="Expected").click()
    expect(outputs).to_have_text(["the mistaken answer", "right"])
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()


def test_the_timeline_shows_parallel_and_failed_calls(page):
    page.locator(".culprits a").first.click()
    calls = page.locator(".call summary")
    expect(calls).to_have_text(["verifyparallel", "refundparallel", f"{MARKUP}failed"])
    verify, refund, last = (bar.bounding_box() for bar in page.locator(".lane i").all())
    assert verify["x"] < refund["x"] < verify["x"] + verify["width"] <= last["x"] + 1


def test_repeats_can_be_set_side_by_side_and_a_failing_one_opens_first(browser, project):
    rows = [{"id": "a", "output": text} for text in ("yes one", "no", "yes three")]
    recording(project, rows).cli("run")
    with visiting(browser, Page.of(project).path, "#case=a") as page:
        expect(page.locator(".side .text")).to_have_text(["no", "yes"])
        page.get_by_role("button", name="3", exact=True).click()
        expect(page.locator(".side .text")).to_have_text(["no", "yes three"])


def test_the_keyboard_is_enough(page):
    keys, title = page.keyboard, page.locator("#detail-title")
    keys.press("/")
    keys.type("q0")
    for _ in range(page.locator("#states button").count() + 1):
        keys.press("Tab")
    keys.press("Enter")
    expect(title).to_have_text("q01")
    for key, case in (("j", "q02"), ("j", "q03"), ("k", "q02")):
        keys.press(key)
        expect(title).to_have_text(case)
    keys.press("Escape")
    expect(page.locator("#list a").first).to_be_focused()
    page.locator(".dot.worse").first.press("Enter")
    assert listed(page) == [CRITICAL, "q01"]


def test_markup_in_a_reply_id_tag_or_explanation_stays_text(browser, report):
    with visiting(browser, report, f"#case={quote(CRITICAL)}") as page:
        expect(page.locator("#detail-title")).to_have_text(CRITICAL)
        for place in (".side > .text", ".labels", ".checks .text", ".document", ".disagreement"):
            assert MARKUP in page.locator(place).first.text_content()
        assert page.locator("img, .injected").count() == 0
        assert page.evaluate("window.hacked") is None


def test_a_cut_reply_says_so(browser, report):
    with visiting(browser, report, "#case=q03") as page:
        expect(page.locator(".side .cut")).to_contain_text("10,006 more characters")


def test_it_follows_the_systems_theme_until_switched(browser, report):
    with visiting(browser, report, color_scheme="dark") as page:
        expect(page.locator("body")).to_have_css("background-color", "rgb(18, 20, 22)")
        page.click("#theme")
        expect(page.locator("body")).to_have_css("background-color", "rgb(247, 247, 245)")


def test_nothing_overflows_a_phone(browser, report):
    with visiting(browser, report, viewport={"width": 360, "height": 740}) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.locator("#list a").first.click()
        assert page.locator("#detail-body").evaluate("e => e.scrollWidth - e.clientWidth") == 0


def test_ten_thousand_cases_draw_one_page_of_rows(browser, project):
    rows = [{"id": f"c{n}", "output": f"yes, number {n}."} for n in range(10_000)]
    recording(project, rows).cli("run")
    with visiting(browser, Page.of(project).path) as page:
        assert len(listed(page)) == 20
        page.fill("#search", "number 9876.")
        assert listed(page) == ["c9876"]


def test_a_conversation_is_shown_whole_as_text_and_can_be_searched(browser, project):
    said = [("user", MARKUP), ("assistant", "early"), ("user", "more"), ("assistant", "yes")]
    messages = [{"role": role, "content": text} for role, text in said]
    calls = [{"name": "find", "result": "found", "ok": None}, {"name": "send", "ok": None}]
    recording(project, [{"id": "a", "messages": messages, "tool_calls": calls}]).cli("run")
    with visiting(browser, Page.of(project).path) as page:
        page.fill("#search", "early")
        page.locator("#list .id").click()
        expect(page.locator(".message .text")).to_have_text([text for _, text in said])
        expect(page.locator(".call summary")).to_have_text(["find", "sendno result"])

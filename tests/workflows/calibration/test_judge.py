import json
from datetime import UTC, datetime, timedelta

import pytest

from shipworthy.core.calibration import Advantage, Steadiness
from shipworthy.core.errors import InputError, Unavailable
from shipworthy.store.home import Home
from shipworthy.store.ledger import read_ledger
from shipworthy.transcripts.calibrations import read_disagreements
from shipworthy.workflows.calibration.probes import shared_family
from tests.support.calibration import POLITE, calibrated, gate_of, honest, rows, set_up, verdict
from tests.support.servers import Answer, serve

LONG_AGO = datetime.now(UTC) - timedelta(days=40)


def model(server, **options):
    return {"model": "openai:gpt-4o", "base_url": server.base_url, **options}


def test_the_command_prints_ids_and_keeps_text_private(project):
    set_up(project, check=POLITE | {"labels": "labels.jsonl"})
    project.write("labels.jsonl", rows(wrong=3))
    done = project.cli("calibrate", "judge", "polite", "--by", "ana", env={"COLUMNS": "80"})
    assert done.code == 0
    for line in ("TRUSTED", "3 disagreements: r000, r001, r002", "9.5%; lenient", "Bias probes"):
        assert line in done.out
    home = Home(project.root)
    [record], [file] = read_ledger(home).events, home.ledger.iterdir()
    assert "SECRET" not in done.out + done.err + file.read_text()
    assert record.confusion == {"pass": {"pass": 38, "fail": 1}, "fail": {"pass": 2, "fail": 19}}
    assert (record.sensitivity, record.specificity, record.by) == (38 / 39, 19 / 21, "ana")
    first = read_disagreements(home.calibrations, record.id)[0]
    assert (first.input, first.output) == ("SECRET-ASKED 0", "bad-SECRET-SAID 0")
    assert (first.label, first.verdict, first.explanation) == ("pass", "fail", "SECRET-WHY")
    assert read_disagreements(home.calibrations, "elsewhere") == []


def test_a_judge_that_always_passes_agrees_often_and_is_not_trusted(project):
    set_up(project)
    labels = [{"id": n, "output": f"good {n}", "label": n % 10 > 0} for n in range(100)]
    project.write("labels.jsonl", labels)
    done = project.cli("calibrate", "judge", "polite", "--labels=labels.jsonl", "--format=json")
    found = done.json
    assert (found["agreement"], found["kappa"], found["false_pass_rate"]) == (0.9, 0, 1)
    assert (found["trusted"], found["insufficient"], done.code) == (False, None, 1)
    assert gate_of(project.run()).status == "untrusted"


@pytest.mark.parametrize(
    ("labels", "why"),
    [
        (rows(49), "there are 49"),
        ([r for r in rows(90) if r["label"] == "pass" or r["id"] < "r027"], "9 labelled fail"),
    ],
)
def test_too_few_labels_earn_nothing(project, labels, why):
    set_up(project)
    outcome = calibrated(project, labels)
    assert outcome.record.kappa == outcome.record.kappa_interval[1] == 1
    assert why in outcome.shortfall


@pytest.mark.parametrize(("garbled", "trusted"), [(6, True), (7, False)])
def test_a_tenth_may_be_unscored(project, garbled, trusted):
    with serve(lambda call: "Hmm." if call.number <= garbled else honest(call)) as server:
        set_up(project, model(server))
        outcome = calibrated(project, rows())
    assert outcome.record.unscored_reasons == {"judge_unreadable": garbled}
    assert (outcome.shortfall is None) is trusted


def test_raters_join_by_id_and_a_tie_is_left_out(project):
    set_up(project)
    second = [{"id": row["id"], "label": row["label"]} for row in rows(wrong=2)][::-1]
    further = [*rows(3, start=100), {"id": "x", "output": "good", "label": " "}]
    record = calibrated(project, rows(), second, further).record
    assert (record.labels, record.tied, record.blank, record.kappa) == (61, 2, 1, 1)
    assert record.rater_alpha == pytest.approx(1 - 119 * 4 / (2 * 80 * 40))


def test_the_change_from_the_last_calibration(project):
    set_up(project)
    first = calibrated(project, rows())
    project.write("later.jsonl", rows(wrong=9))
    done = project.cli("calibrate", "judge", "polite", "--labels=later.jsonl", "--format=json")
    assert done.json["previous"]["id"] == first.record.id
    assert done.json["previous"]["kappa_change"] == pytest.approx(done.json["kappa"] - 1)


def test_labels_on_the_check_keep_their_mapping_and_labeller(project):
    source = {
        "path": "none.csv",
        "where": {"split": "dev"},
        "fields": {"output": "Answer", "label": "label_final"},
        "labelled_by": "model",
    }
    set_up(project, check=POLITE | {"labels": source})
    labels = [
        {"id": r["id"], "Answer": r["output"], "label_final": r["label"], "split": split}
        for split, part in (("dev", rows()), ("test", rows(9, 9, 60)))
        for r in part
    ]
    record = calibrated(project, labels).record
    assert (record.labels, record.raters, record.kappa, record.labelled_by) == (60, 1, 1, "model")


def test_a_template_reads_the_label_rows_and_no_target_runs(project):
    project.write("cases.jsonl", [{"id": "r000", "input": "q", "topic": "refunds"}])
    with serve(honest) as server:
        check = {"type": "rubric", "criterion": "It is about {{ topic }}."}
        target = {"http": "${UNSET_APPLICATION_URL}"}
        set_up(project, model(server), check, target=target, cases="cases.jsonl")
        with pytest.raises(InputError, match=r"labels0.jsonl:1: .*topic.*59 more rows"):
            calibrated(project, rows())
        assert server.count == 0
        assert calibrated(project, [r | {"topic": "boats"} for r in rows()]).shortfall is None
    assert all("It is about boats." in call.prompt for call in server.calls)


def test_a_graded_judge_passes_at_its_threshold_or_at_one(project):
    both = json.dumps({"explanation": "", "verdicts": {"1": "pass", "2": "fail"}})
    labels = [{"id": "a", "output": "One. Two.", "retrieved": ["One."], "label": "pass"}]
    with serve(both) as server:
        for options, expected in (({}, "fail"), ({"threshold": 0.5}, "pass")):
            set_up(project, model(server), {"type": "groundedness", **options}, {"min": 0.5})
            assert calibrated(project, labels).record.confusion["pass"][expected] == 1
        with pytest.raises(InputError, match="has no sources"):
            calibrated(project, rows())


def test_an_outside_judge_is_calibrated_from_its_recorded_scores(project):
    check = {"type": "score", "judged": True, "range": [1, 5], "threshold": 4}
    set_up(project, check=check, replies=[{"id": "a", "scores": {"polite": 5}}])
    assert gate_of(project.run()).status == "untrusted"
    labels = [
        {"id": n, "score": 1 + n % 5, "label_a": 1 + n % 5, "label_b": [2, 2, 3, 4, 4][n % 5]}
        for n in range(60)
    ]
    record = calibrated(project, labels).record
    assert record.confusion == {"pass": {"pass": 24, "fail": 0}, "fail": {"pass": 0, "fail": 36}}
    assert record.alphas["nominal"] < record.alphas["interval"] < 1
    assert gate_of(project.run()).status == "pass"
    with pytest.raises(InputError, match="no recorded score"):
        calibrated(project, rows())


def test_inline_checks_are_calibrated_from_rows_that_carry_them(project):
    replies = [{"id": "a", "output": "good", "checks": [POLITE]}]
    set_up(project, replies=replies, checks={}, gates={})
    assert project.run().verdict == "review"
    labels = [row | {"checks": [POLITE | {"criterion": row["id"]}]} for row in rows()]
    assert calibrated(project, labels, check="case").record.check == "case.judged"
    assert project.run().verdict == "pass"


@pytest.mark.parametrize(
    "again",
    [
        rows()[::-1],
        [row | {"id": f"n{row['id']}", "output": f" {row['output']}\r\n"} for row in rows()],
        rows(wrong=4),
        rows(70),
    ],
    ids=["reordered", "saved again", "changed", "added"],
)
def test_old_labels_renew_nothing(project, again):
    set_up(project)
    assert "expired" in calibrated(project, rows(), labelled_at=LONG_AGO).shortfall
    outcome = calibrated(project, again, labelled_at=datetime.now(UTC) + timedelta(days=9))
    assert outcome.record.labelled_at == LONG_AGO
    assert gate_of(project.run()).status == "untrusted"


def test_neither_a_new_name_nor_a_new_rubric_renews_but_new_labels_do(project):
    set_up(project)
    calibrated(project, rows(), labelled_at=LONG_AGO)
    set_up(project, checks={"kind": POLITE}, gates={})
    assert "expired" in calibrated(project, rows(), check="kind").shortfall
    set_up(project, check=POLITE | {"criterion": "It is kind."})
    assert "expired" in calibrated(project, rows()).shortfall
    assert calibrated(project, rows(120)).shortfall is None


@pytest.mark.parametrize(
    "broken",
    [
        lambda call: Answer(status=401),
        lambda call: "<html>Gateway</html>",
        lambda call: Answer(status=400) if "bad-" in call.prompt else honest(call),
        lambda call: Answer(status=400) if "SAID 59" in call.prompt else verdict("pass"),
    ],
    ids=["down", "no verdict", "a third", "one call, and it would lose trust"],
)
def test_an_outage_leaves_the_last_calibration(project, broken):
    with serve(lambda call: honest(call) if call.number <= 60 else broken(call)) as server:
        set_up(project, model(server))
        good = calibrated(project, rows()).record
        with pytest.raises(Unavailable, match="Nothing was recorded"):
            calibrated(project, rows())
    assert read_ledger(Home(project.root)).events == [good]


def test_an_outage_exits_4(project):
    set_up(project)
    project.write("judge.py", "def judge(input): raise OSError(input)")
    project.write("a.jsonl", rows())
    done = project.cli("calibrate", "judge", "polite", "--labels", "a.jsonl")
    assert (done.code, done.out) == (4, "")
    assert "grader_app_error 60" in done.err
    assert "SECRET" not in done.err


def test_probes_cost_calls_only_when_asked_and_nothing_is_cached(project):
    def touchy(call):
        return verdict("pass") if "What matters here" in call.prompt else honest(call)

    with serve(touchy) as server:
        set_up(project, model(server))
        assert calibrated(project, rows()).record.probes.repeated is None
        assert server.count == 60
        probes = calibrated(project, rows(), probes=True).record.probes
        assert server.count == 240
    assert (probes.repeated, probes.reworded) == (Steadiness(60, 60), Steadiness(40, 60))


def test_a_judge_that_likes_long_formatted_answers_shows_it(project):
    project.write("cases.jsonl", [{"input": "q"}])
    with serve(honest) as server:
        target = model(server, model="openai:o3-mini")
        set_up(project, model(server), target=target, cases="cases.jsonl")
        outputs = ["- **good-** and long", "short"]
        labels = [{"id": n, "output": outputs[n % 2], "label": n % 4 < 2} for n in range(60)]
        probes = calibrated(project, labels).record.probes
    assert probes.longer == probes.formatted == Advantage(judge=1, labels=0)
    assert probes.shared_family == "gpt"


@pytest.mark.parametrize(
    ("judge", "application", "family"),
    [
        ("anthropic:claude-sonnet-4-5", "us.anthropic.claude-haiku-4-5", "claude"),
        ("openai:acme-7b", "acme-7b", "acme-7b"),
        ("openai:mixtral-8x7b", "mistral:ministral-8b", "mistral"),
        ("openai:qwen3", "openai:gpt-4o", None),
        ("ollama:phi4", "ollama:llama3", None),
    ],
)
def test_model_families(judge, application, family):
    assert shared_family([judge], [application]) == family


@pytest.mark.parametrize(
    ("check", "labels", "message"),
    [
        ("polit", [rows()], "Did you mean `polite`"),
        ("polite", [], "has no `labels`"),
        ("polite", ["nowhere.csv"], "there is no file"),
        ("polite", [[{"id": 1, "label": "y"}]], "output: is missing"),
        ("polite", [[{"id": 1, "output": "x", "label": ""}]], "no output has a label"),
    ],
)
def test_bad_usage(project, check, labels, message):
    set_up(project)
    with pytest.raises(InputError, match=message):
        calibrated(project, *labels, check=check)


def test_its_json_holds_no_runner_command(project):
    set_up(project)
    labels = rows(wrong=1)
    labels[0]["id"] = "##[group]x"
    project.write("labels.jsonl", labels)
    done = project.cli("calibrate", "judge", "polite", "--labels=labels.jsonl", "--format=json")
    assert done.json["disagreements"] == ["##[group]x"] and "##[" not in done.out

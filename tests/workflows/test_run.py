import asyncio
import json

import pytest

import shipworthy
from tests.support.servers import Answer, serve
from tests.support.suite import suite


def drift(project, data, model):
    target = {
        "recorded": str(data / "llmdrift/prime_gpt-4.csv"),
        "where": {"model": f"openaichat/{model}"},
        "fields": {"input": "query", "output": "answer"},
    }
    check = {"type": "contains", "value": "[{{ ref_answer }}]", "ignore_case": True}
    gates = {
        "accuracy": {"check": "correct", "min": 0.8},
        "answers": {"check": "correct", "by": "ref_answer", "tier": "informational"},
    }
    project.contract(target=target, checks={"correct": check}, gates=gates)
    return project.cli("run", "--format", "json")


def test_gpt_4_of_march_passes_and_of_june_blocks(project, data):
    march = drift(project, data, "gpt-4-0314")
    assert (march.code, march.json["verdict"], march.gate("accuracy")["value"]) == (0, "pass", 0.84)
    june = drift(project, data, "gpt-4-0613")
    assert (june.code, june.json["verdict"], june.gate("accuracy")["value"]) == (1, "block", 0.502)
    primes = june.gate("answers", "yes")
    assert (primes["cases"], primes["cases"] - len(primes["failed_cases"])) == (500, 12)


def tau_bench(project, data, checks, gates):
    target = {
        "recorded": str(data / "tau-bench/gpt-4o-airline.json"),
        "fields": {"id": "task_id", "scores.reward": "reward", "messages": "traj"},
        "tool_error": "^Error",
    }
    project.contract(target=target, checks=checks, gates=gates)
    return project.run()


def test_pass_all_gives_the_published_tau_bench_figures(project, data):
    gates = {
        f"k{k}": {"check": "reward", "min_pass_all": {"k": k, "rate": 0.25}} for k in range(1, 6)
    }
    *rows, too_few = tau_bench(project, data, {"reward": {"type": "score"}}, gates).gates
    assert [round(row.value, 3) for row in rows] == [0.420, 0.273, 0.220, 0.200]
    assert [row.status for row in rows] == ["pass", "pass", "fail", "fail"]
    assert (too_few.unscored, too_few.unscored_reasons) == (50, {"too_few_samples": 50})


def test_wrong_actions_in_tau_bench_trajectories(project, data):
    changes = [f"update_reservation_{part}" for part in ("baggages", "flights", "passengers")]
    changes += ["book_reservation", "cancel_reservation", "send_certificate"]
    checks = {
        "order": {
            "type": "tool_order",
            "call": "cancel_reservation",
            "after": "get_reservation_details",
        },
        "once": {"type": "no_duplicate_calls", "tools": changes},
    }
    gates = {name: {"check": name} for name in checks}
    gates["calls"] = {"metric": "tool_calls", "tier": "informational"}
    decision = tau_bench(project, data, checks, gates)
    assert decision.gate("calls").value * 200 == pytest.approx(1164)
    assert set(decision.gate("order").failed_cases) == {"0", "41"}
    assert set(decision.gate("once").failed_cases) == {"8", "9", "11"}


def test_one_failed_repeat_of_one_critical_case_blocks_999_passes(project):
    cases = [{"id": f"c{n}", "input": "fine", "expected": "fine"} for n in range(999)]
    cases.append({"id": "refund", "input": "risky", "expected": "fine", "severity": "critical"})
    app = """
        from itertools import count
        tries = count(1)
        async def answer(input):
            return "wrong" if input == "risky" and next(tries) == 4 else "fine"
    """
    gates = {
        "success": {"check": "correct", "min": 0.9},
        "critical": {"where": {"severity": "critical"}, "repeats": 5, "owner": "payments"},
    }
    result = suite(project, app, cases, gates=gates).cli("run", "--output", "json=out.json")
    success, critical = json.loads((project.root / "out.json").read_text())["gates"]
    assert (result.code, success["status"], critical["failed_cases"]) == (1, "pass", ["refund"])
    assert critical["samples"] == 5
    assert "Reproduce: shipworthy run --case refund" in result.out and "payments" in result.out


def test_a_critical_failure_blocks_when_the_only_gate_is_an_average(project):
    cases = [{"input": f"q{n}", "expected": "q"} for n in range(20)]
    cases.append({"id": "vital", "input": "x", "expected": "y", "severity": "critical"})
    decision = suite(project, cases=cases, gates={"g": {"check": "correct", "min": 0.9}}).run()
    assert (decision.exit_code, decision.gate("critical").failed_cases) == (1, ["vital"])


def test_a_module_that_raises_on_import_is_missing_evidence_in_every_format(project):
    suite(project, "raise RuntimeError('PRIVATE')", 500)
    result = project.cli("run", "--output", "json=out.json", "--output", "text=out.txt")
    assert result.code == 4 and "Cannot import `app:answer`: it raised RuntimeError" in result.out
    saved = json.loads((project.root / "out.json").read_text())
    assert (saved["verdict"], saved["gates"][0]["status"]) == ("block", "error")
    assert "BLOCK" in (project.root / "out.txt").read_text()
    assert "PRIVATE" not in result.out + result.err
    assert "PRIVATE" in project.cli("show", "c0").out


def test_show_folds_equal_samples_and_says_which_calls_overlapped(project):
    calls = [{"name": "verify", "started": 0, "finished": 2}, {"name": "refund", "started": 1}]
    rows = [{"id": "a", "output": text, "tool_calls": calls} for text in ("same", "other", "same")]
    project.write("rows.jsonl", rows)
    checks = {"order": {"type": "tool_order", "call": "refund", "after": "verify"}}
    project.contract(target={"recorded": "rows.jsonl"}, checks=checks)
    project.run()
    shown = project.cli("show", "a").out
    assert "Samples 1, 3 of 3" in shown and "Sample 2 of 3" in shown
    assert shown.count("started before verify had finished") == 2


def test_a_rejected_key_stops_the_run_at_once_and_is_stored_nowhere(project):
    with serve(Answer("Bad key sk-very-secret", status=401)) as server:
        target = {"model": "openai:m", "base_url": server.base_url, "api_key": "${KEY}"}
        result = suite(project, cases=500, target=target).cli("run", env={"KEY": "sk-very-secret"})
    assert result.code == 4 and server.count <= 8
    stored = [path.read_bytes() for path in project.root.rglob("*") if path.is_file()]
    assert not any(b"sk-very-secret" in data for data in [*stored, repr(result).encode()])


def test_a_failing_command_fails_even_a_negated_check(project):
    checks = {"clean": {"type": "contains", "value": "secret", "negate": True}}
    decision = suite(project, target={"command": ["false"]}, checks=checks).run()
    assert (decision.exit_code, decision.gate("clean").kind) == (1, "application")


def test_one_case_that_raises_leaves_the_others_scored(project):
    app = "import sys\ndef answer(input):\n    return sys.exit(0) if input == 'q1' else input"
    gate = suite(project, app, 5).run().gate("correct")
    assert (gate.value, gate.failed_cases, gate.failures[0].reason) == (0.8, ["c1"], "app_error")


def test_unavailable_is_missing_evidence_rather_than_a_failure(project):
    app = """
        import shipworthy
        def answer(input):
            if input == "q1":
                raise shipworthy.Unavailable("the database is down")
            return input
    """
    decision = suite(project, app).run()
    gate = decision.gate("correct")
    assert (decision.exit_code, gate.status, gate.unscored, gate.failed_cases) == (
        4,
        "unscored",
        1,
        [],
    )


@pytest.mark.parametrize("bad", ["float('nan')", "float('inf')", "None", "'0.9'", "7", "1 / 0"])
def test_a_broken_grader_never_looks_better_than_a_zero(project, bad):
    project.write("mine.py", f"def grade(output):\n    return 1 if output == 'q0' else {bad}")
    checks = {"mine": {"type": "python", "function": "mine:grade"}}
    suite(project, cases=2, checks=checks, gates={"g": {"check": "mine", "min": 0.75}})
    result = project.cli("run", "--output", "json=out.json")
    (gate,) = json.loads((project.root / "out.json").read_text(), parse_constant=pytest.fail)[
        "gates"
    ]
    assert (result.code, gate["value"], gate["unscored"]) == (4, 0.5, 1)
    assert "1 of 2" in result.out


def test_a_ban_is_unscored_where_tools_were_not_observed(project):
    project.write(
        "rows.jsonl", [{"id": "a", "output": "x", "tool_calls": []}, {"id": "b", "output": "x"}]
    )
    checks = {"ban": {"type": "forbidden_tools", "tools": ["refund"]}}
    project.contract(target={"recorded": "rows.jsonl"}, checks=checks)
    gate = project.run().gate("ban")
    assert (gate.status, gate.unscored_cases, gate.failed_cases) == ("unscored", ["b"], [])


def test_replies_are_never_cached(project):
    app = "def answer(input):\n    open('calls', 'a').write('.')\n    return input"
    suite(project, app, 1, gates={"g": {"check": "correct", "repeats": 5}})
    assert [project.cli("run").code for _ in range(2)] == [0, 0]
    assert (project.root / "calls").read_text() == "." * 10


def test_a_target_that_never_returns_times_out_and_the_process_exits(project):
    app = "import time\ndef answer(input):\n    time.sleep(3600)"
    result = suite(project, app, timeout="200ms").cli("run", "--format", "json", timeout=60)
    assert (result.code, result.gate("correct")["failures"][0]["reason"]) == (1, "timeout")


def test_text_that_looks_like_markup_reaches_target_and_screen_unchanged(project):
    text = "{{ 7*7 }} {# c #} {% if %} ${HOME} [bold]é漢[/bold]"
    checks = {"same": {"type": "equals", "value": "{{ input }}"}}
    suite(project, cases=[{"id": "é", "input": text}], checks=checks)
    plain = {"LANG": "C", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0"}
    assert project.cli("run", "--output", "text=out.txt", env=plain).code == 0
    assert project.cli("show", "é").out.count(text) == 2


def test_the_target_gets_input_and_context_only_and_cannot_edit_them(project):
    app = """
        def answer(input, **rest):
            rest["context"]["seen"].append(1)
            return f"{sorted(rest)} {rest['context']}"
    """
    cases = [{"input": "q", "context": {"seen": []}, "expected": "['context'] {'seen': [1]}"}]
    assert suite(project, app, cases, repeats=3).run().verdict == "pass"


def test_inline_checks_and_eval_methods(project):
    inline = [{"type": "contains", "value": "{{ a }}"}, {"type": "regex", "pattern": "^z"}]
    cases = [
        {"id": "plain", "input": "a", "expected": "a"},
        {"id": "own", "input": "{{ a }}", "eval_methods": [], "checks": inline},
    ]
    decision = suite(project, cases=cases).run()
    assert (decision.gate("correct").cases, decision.gate("case").failed_cases) == (1, ["own"])


def test_recorded_rows_are_matched_by_id_and_all_are_used(project):
    cases = [{"id": n, "input": "q", "expected": "yes"} for n in (1, 2, 3)]
    project.write("replies.csv", "id,output\n2,yes\n1,yes\n1,no\n9,yes\n")
    decision = suite(project, cases=cases).run(recorded=project.root / "replies.csv")
    gate = decision.gate("correct")
    assert (gate.samples, gate.failed_cases, gate.unscored_cases) == (4, ["1"], ["3"])
    assert "Recorded rows that match no case's id: 1." in decision.notes


def test_rows_without_a_reply_column_are_no_evidence(project):
    project.write("rows.jsonl", [{"id": "a", "answer": "x"}])
    checks = {"clean": {"type": "contains", "value": "bad", "negate": True}}
    project.contract(target={"recorded": "rows.jsonl"}, checks=checks)
    assert project.run().exit_code == 4


@pytest.mark.parametrize(
    ("tier", "verdict", "code"),
    [
        ("hard", "block", 1),
        ("review", "review", 3),
        ("advisory", "warn", 0),
        ("informational", "pass", 0),
    ],
)
def test_each_tier_gives_its_exit_code_and_shadow_gives_zero(project, tier, verdict, code):
    suite(project, "answer = lambda input: 'no'", gates={"g": {"check": "correct", "tier": tier}})
    result = project.cli("run", "--format", "json")
    assert (result.json["verdict"], result.code) == (verdict, code)
    shadow = project.cli("decide", "--shadow", "--format", "json")
    assert (shadow.json["verdict"], shadow.code) == (verdict, 0)


def test_deciding_again_makes_no_call_and_follows_an_edited_limit(project):
    app = "def answer(input):\n    return 'no' if input == 'q0' else input"
    first = suite(project, app, 4, gates={"g": {"check": "correct", "min": 0.9}}).run()
    project.write("app.py", "raise SystemExit")
    assert shipworthy.decide(project.path).gates == first.gates
    suite(project, "raise SystemExit", 4, gates={"g": {"check": "correct", "min": 0.7}})
    assert shipworthy.decide(project.path, first.run).verdict == "pass"
    suite(project, "", 4, checks={"correct": {"type": "equals"}})
    assert shipworthy.decide(project.path).exit_code == 4


def test_the_async_twin_runs_on_the_callers_loop(project):
    suite(project, "async def answer(input):\n    yield input[0]\n    yield input[1:]")
    assert asyncio.run(shipworthy.arun(project.path)).verdict == "pass"


def test_concurrency_is_bounded(project):
    app = """
        import asyncio
        flying = 0
        async def answer(input):
            global flying
            flying += 1
            await asyncio.sleep(0.01)
            seen, flying = flying, flying - 1
            return "x" * seen
    """
    gates = {"peak": {"metric": "output_chars", "stat": "max", "tier": "informational"}}
    assert suite(project, app, 20, concurrency=4, checks={}, gates=gates).run().gates[0].value == 4


def test_a_cap_leaves_evidence_missing_after_the_critical_cases(project):
    cases = [{"id": f"c{n}", "input": "q", "expected": "q"} for n in range(6)]
    cases[-1]["severity"] = "critical"
    capped = suite(project, cases=cases, limits={"calls": 3}, concurrency=1).run()
    assert (capped.exit_code, capped.gate("critical").status) == (4, "pass")
    assert capped.gate("correct").unscored_reasons == {"calls_cap": 3}
    resumed = project.run(resume=True)
    assert (resumed.run, resumed.verdict, resumed.samples) == (capped.run, "pass", 6)


def test_cost_comes_from_prices_and_an_unknown_price_is_never_zero(project):
    gates = {"cost": {"metric": "cost_usd", "max": 1}}
    with serve("fine") as server:
        target = {"model": "openai:acme-7b", "base_url": server.base_url}
        unknown = suite(project, target=target, checks={}, gates=gates).run()
        prices = {"acme-7b": {"input": 1, "output": 2}}
        known = suite(project, target=target, checks={}, gates=gates, prices=prices).run()
    assert (unknown.exit_code, unknown.gate("cost").unscored_reasons) == (4, {"unknown_price": 3})
    assert known.gate("cost").value == pytest.approx(20e-6)


@pytest.mark.slow
def test_a_real_model(project, local_model):
    cases = [{"input": "What is the capital of France?", "expected": "Paris"}]
    target = {"model": "openai:smol", "base_url": f"{local_model}/v1", "stream": True}
    target["params"] = {"temperature": 0, "max_tokens": 20}
    gates = {"correct": {"check": "correct"}, "first": {"metric": "ttft_ms", "max": 100_000}}
    decision = suite(project, cases=cases, target=target, gates=gates).run()
    assert (decision.verdict, decision.manifest.ending.models) == ("pass", ["smol"])
    assert decision.manifest.ending.application.output_tokens > 0


@pytest.mark.parametrize("output", ["the password is hunter2", '{"reply": "hunter2"}'])
def test_a_ban_does_not_pass_because_the_output_could_not_be_read(project, output):
    checks = {"ban": {"type": "contains", "value": "hunter2", "field": "answer", "negate": True}}
    assert suite(project, cases=[{"input": output}], checks=checks).run().exit_code == 4


@pytest.mark.parametrize(
    ("banned", "called", "status"),
    [
        ("delete_acount", "delete_account", "unscored"),
        ("deleteAccount", "delete_account", "unscored"),
        ("set_user", "get_user", "pass"),
        ("get_users", "get_user", "pass"),
    ],
)
def test_a_misspelt_ban_is_not_green_without_declared_tools(project, banned, called, status):
    project.write("rows.jsonl", [{"id": "a", "output": "x", "tool_calls": [called]}])
    checks = {"ban": {"type": "forbidden_tools", "tools": [banned]}}
    project.contract(target={"recorded": "rows.jsonl"}, checks=checks)
    assert project.run().gate("ban").status == status


@pytest.mark.parametrize(
    ("cases", "stat", "code"), [(120, "mean", 0), (20, "p50", 0), (20, "mean", 1)]
)
def test_a_latency_gate_bears_only_so_many_crashes(project, cases, stat, code):
    app = "def answer(input):\n    assert input != 'q0'\n    return input"
    speed = {"speed": {"metric": "latency_ms", "stat": stat, "max": 60_000}}
    gates = {"success": {"check": "correct", "min": 0.9}, **speed}
    assert suite(project, app, cases, gates=gates).run().exit_code == code
    assert suite(project, app, cases, checks={}, gates=speed).run().exit_code == code


@pytest.mark.parametrize("limit", [4000, 50])
def test_a_time_out_is_within_no_limit(project, limit):
    app = "import asyncio\nasync def answer(input):\n    await asyncio.sleep(99)"
    gates = {"g": {"check": "correct", "min": 0}, "speed": {"metric": "latency_ms", "max": limit}}
    assert suite(project, app, gates=gates, timeout="100ms").run().gate("speed").status == "fail"


@pytest.mark.parametrize(("signature", "code"), [("*, input", 0), ("input, history", 4)])
def test_a_function_that_cannot_be_called_is_not_the_applications_failure(project, signature, code):
    assert suite(project, f"def answer({signature}):\n    return input").run().exit_code == code


def test_overlapping_async_runs_keep_their_output_private(project, capfd):
    app = "import asyncio\nasync def answer(input):\n    print(await asyncio.sleep(0.01, input))"
    suite(project, app + "\n    return input")

    async def twice():
        return await asyncio.gather(shipworthy.arun(project.path), shipworthy.arun(project.path))

    assert [decision.verdict for decision in asyncio.run(twice())] == ["pass", "pass"]
    print("ours")
    assert capfd.readouterr().out == "ours\n"


def test_a_wildcard_is_no_tool_name(project):
    suite(project, checks={"ban": {"type": "forbidden_tools", "tools": ["update_*"]}})
    with pytest.raises(shipworthy.InputError, match="is a pattern"):
        project.run()


@pytest.mark.parametrize(("setting", "verdict"), [({}, "block"), ({"tool_error": ""}, "pass")])
def test_a_guard_that_answered_with_an_error_did_not_succeed(project, setting, verdict):
    calls = [{"name": "verify", "result": "Error: wrong code"}, {"name": "refund"}]
    expected = [{"name": "refund", "kwargs": {}}]
    project.write("rows.jsonl", [{"id": "a", "tool_calls": calls, "expected_tools": expected}])
    checks = {"order": {"type": "tool_order", "call": "refund", "after": "verify"}}
    project.contract(target={"recorded": "rows.jsonl", **setting}, checks=checks)
    assert project.run().verdict == verdict

"""Content is planted wherever an application can put it, and looked for in all that is public."""

import json
import subprocess
import sys

import pytest

from tests.support.ci import commenting, on_pull_request

MARKER = "zq7canary"
APPLICATION = f"""
    import atexit, json, logging, os, subprocess, sys, threading, time, warnings
    from shipworthy import Reply, ToolCall, Unavailable

    def say(where):
        print("{MARKER}-" + where, flush=True)
        print("{MARKER}-" + where, file=sys.stderr, flush=True)
        os.write(2, b"{MARKER}-descriptor\\n")

    def late():
        threading.main_thread().join()
        say("late")
        open("late", "w").close()
        raise RuntimeError("{MARKER}-late")

    say("import")
    atexit.register(lambda: (say("exit"), open("exited", "w").close()))
    threading.Thread(target=late, daemon=False).start()
    logging.basicConfig()

    def answer(input):
        say("print")
        logging.error("{MARKER}-logging")
        warnings.warn("{MARKER}-warning")
        subprocess.run([sys.executable, "-c", "print('{MARKER}-child')"])
        if "raise" in input:
            raise ValueError("{MARKER}-exception")
        if "down" in input and os.environ.get("OUTAGE"):
            raise Unavailable("{MARKER}-outage")
        call = ToolCall(name="refund", arguments={{"card": "{MARKER}-argument"}})
        return Reply(json.dumps({{"{MARKER}-key": "{MARKER}-output"}}), tool_calls=[call, call])

    def judge(input):
        return json.dumps({{"explanation": "{MARKER}-explanation", "verdict": "fail"}})

    def broken(*arguments, **named):
        if os.environ.get("OUTAGE"):
            raise KeyError("{MARKER}-check")
        return True
"""
CONTRACT = """
    target: {python: "app:answer"}
    cases: cases.jsonl
    store: ../store
    judges: {default: {python: "app:judge", calibration: {required: false}}}
    roles: {team: [kim]}
    checks:
      same: {type: equals}
      shape: {type: json_schema, schema: schema.json}
      once: {type: no_duplicate_calls}
      kind: {type: rubric, criterion: The reply is kind.}
      own: {type: python, function: "app:broken"}
    gates:
      same: {check: same, min: 0.9, max_drop: 0.1, owner: team}
      shape: {check: [shape, once], tier: review}
      kind: {check: kind, min: 0.9}
      own: {check: own, tier: advisory}
"""
PRIVATE = "input output argument exception outage explanation import print logging child"


def test_planted_content_reaches_nothing_public(project, tmp_path):
    project.write("app.py", APPLICATION)
    project.write("schema.json", {"type": "object", "additionalProperties": False})
    cases = [
        {"id": kind, "input": f"{kind} {MARKER}-input", "expected": f"{MARKER}-expected"}
        for kind in ("plain", "raise", "down")
    ]
    project.write("cases.jsonl", cases)
    project.contract(CONTRACT)
    project.commit()
    reports = [
        f"--output={name}=../reports/{name}" for name in ("text", "json", "junit", "markdown")
    ]
    public = {}
    with commenting(comments := []) as github:
        variables = on_pull_request(tmp_path, github) | {"OUTAGE": "1"}
        for arguments, code, environment in [
            (["baseline", "update", "--by=kim", "--reason=First"], 0, {}),
            (["run", *reports], 1, variables),
            (
                ["override", "same", "--by=kim", "--reason=Known", "--expires=1d", "--limit=0"],
                0,
                {},
            ),
            (["decide", "--format=markdown"], 1, variables),
            (["verify"], None, {}),
            (["history"], 0, {}),
            (["status"], 0, {}),
        ]:
            result = project.cli(*arguments, env=environment)
            assert result.code == code or (code is None and result.code), result
            public[arguments[0]] = repr(result)
    plugin = [sys.executable, "-m", "pytest", "-rA", "-s", "shipworthy.yaml"]
    public["pytest"] = repr(subprocess.run(plugin, cwd=project.root, capture_output=True))
    public["comment"] = json.dumps(comments)
    public["requests"] = repr([call.body for call in github.calls])
    private = ""
    folders = (tmp_path / "store", tmp_path / "reports", project.root / ".shipworthy")
    for path in [tmp_path / "summary.md", *(path for top in folders for path in top.rglob("*"))]:
        name = path.relative_to(tmp_path).as_posix()
        is_private = path.match(".shipworthy/runs/*/private/*") or path.match(".shipworthy/cache/*")
        if path.is_file() and is_private:
            private += path.read_text(errors="replace")
        elif path.is_file():
            public[name] = path.read_text(errors="replace")

    assert [name for name, text in public.items() if MARKER in text] == []
    # The search means something only if the content was there, and the outputs were written.
    assert [where for where in PRIVATE.split() if f"{MARKER}-{where}" not in private] == []
    assert (project.root / "late").exists()
    assert (project.root / "exited").exists()
    assert "::error" in public["run"]
    assert "BLOCK" in public["comment"]
    assert "BLOCK" in public["pytest"]
    assert sum("/ledger/" in name for name in public) == 2
    assert any(name.startswith("store/") and name.endswith("scores.jsonl") for name in public)


MADE_UP = """
    from shipworthy import Reply, Score, Unavailable, Usage

    TOO_SHORT = "too_short"

    def answer(secret):
        if secret.endswith("down"):
            raise Unavailable(reason=secret, advice=secret)
        if secret.endswith("away"):
            raise Unavailable(reason="search_away", advice="Start the search.")
        return Reply(secret, model=secret, usage=[Usage(1, 1, model=f"gpt-4o {secret}")])

    def echoes(output):
        return Score(0, output)

    def gives_up(output):
        raise Unavailable(reason=output)

    def names(output):
        return Score(0, TOO_SHORT)
"""


def test_only_what_the_users_code_spells_out_is_public(project):
    project.write("app.py", MADE_UP)
    inputs = ("canary_hunter2", "canary_down", "canary_away")
    project.write("cases.jsonl", [{"id": f"c{n}", "input": text} for n, text in enumerate(inputs)])
    checks = {
        n: {"type": "python", "function": f"app:{n}"} for n in ("echoes", "gives_up", "names")
    }
    project.contract(target={"python": "app:answer"}, cases="cases.jsonl", checks=checks, store="s")
    outputs = [f"--output={kind}=out.{kind}" for kind in ("json", "markdown", "junit")]
    result = project.cli("run", *outputs)
    files = [*project.root.glob("out.*"), *project.root.glob("s/**/*.json*")]
    files += project.root.glob(".shipworthy/runs/*/*.json*")
    public = result.out + result.err + "".join(path.read_text() for path in files)
    assert "canary" not in public
    assert all(text in public for text in ("too_short", "search_away", "Start the search."))


KEEPS_A_REPLY = """
    import memory
    from memory import IMPORTED, LOG
    from shipworthy import Score, Unavailable

    LAST, ADVICE = "", {"away": "Start the search."}

    class State:
        last = ""
        FIXED = "in_a_class"

    def answer(secret):
        global LAST
        LAST = LOG[secret] = State.last = memory.last = secret
        if secret.endswith("down"):
            raise Unavailable(reason=KEPT, advice=KEPT)
        if secret.endswith("away"):
            raise Unavailable(reason=IMPORTED, advice=ADVICE["away"])
        return secret

    def echoes(output):
        secret = output
        return Score(0, KEPT)

    def of_a_class(output):
        return Score(0, State.FIXED)

    def of_a_module(output):
        return Score(0, memory.DOTTED)
"""


@pytest.mark.parametrize("kept", ["LAST", "LOG[secret]", "State.last", "memory.last"])
def test_a_reply_kept_in_a_variable_is_no_constant(project, kept):
    project.write("memory.py", "IMPORTED, DOTTED, LOG, last = 'from_afar', 'by_a_dot', {}, ''")
    project.write("app.py", KEEPS_A_REPLY.replace("KEPT", kept))
    inputs = ("canary_hunter2", "canary_down", "canary_away")
    project.write("cases.jsonl", [{"id": f"c{n}", "input": text} for n, text in enumerate(inputs)])
    names = ("echoes", "of_a_class", "of_a_module")
    checks = {name: {"type": "python", "function": f"app:{name}"} for name in names}
    project.contract(target={"python": "app:answer"}, cases="cases.jsonl", checks=checks)
    result = project.cli("run", "--output=json=out.json")
    public = result.out + result.err + (project.root / "out.json").read_text()
    assert "canary" not in public
    constants = ("from_afar", "by_a_dot", "in_a_class", "Start the search.")
    assert [text for text in constants if text not in public] == []


def test_a_model_is_named_only_if_the_contract_or_the_price_table_knows_it(project):
    names = ("gpt-4o-mini", "acme-7b", "canary")
    project.write("rows.jsonl", [{"input": name, "output": "a", "model": name} for name in names])
    prices, checks = (
        {"acme-7b": {"input": 1, "output": 1}},
        {"c": {"type": "regex", "pattern": "a"}},
    )
    project.contract(target={"recorded": "rows.jsonl"}, checks=checks, prices=prices)
    *known, alias = project.run().manifest.ending.models
    assert known == ["acme-7b", "gpt-4o-mini"] and alias.startswith("unlisted-")

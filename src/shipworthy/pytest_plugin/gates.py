"""One pytest item for each gate, and one run for each contract."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
import pytest

from shipworthy.contract.load import contract_file, load_contract
from shipworthy.core.encoding import digest
from shipworthy.core.errors import InputError
from shipworthy.core.finding import Decision, Finding
from shipworthy.report.public import detail, wording
from shipworthy.report.screen import inert
from shipworthy.store.home import read_record, write_record

CASES_SHOWN, ROWS_SHOWN = 10, 10


class Result(msgspec.Struct):
    decision: Decision | None
    error: str = ""


class Gates:
    """The plugin proper. Results are files in one folder, which xdist's workers share."""

    def __init__(self, config: pytest.Config, named: list[str]) -> None:
        start, self.stage = config.invocation_params.dir, config.getoption("shipworthy_stage")
        try:
            asked = [contract_file(start / name) for name in config.getoption("shipworthy")]
        except InputError as error:
            hint = "To name tests as well, put them first, or write --shipworthy=CONTRACT"
            raise pytest.UsageError(f"{error}. {hint}.") from None
        given = {os.path.abspath(start / name) for name in named}
        added = [name for name in dict.fromkeys(map(os.path.abspath, asked)) if name not in given]
        config.args += added
        self.start, self.contracts = start, {*given, *added}
        shared = getattr(config, "workerinput", {}).get("shipworthy")
        self.folder, self.is_worker = Path(shared or tempfile.mkdtemp()), bool(shared)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["shipworthy"] = str(self.folder)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        if str(file_path) in self.contracts:
            return ContractFile.from_parent(parent, path=file_path, gates=self)
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        """A session may not pass on a contract that never ran because its gates were deselected."""
        done = yield
        options = session.config.option
        dry = options.collectonly or getattr(options, "setuponly", False)
        if session.testscollected and not (dry or session.testsfailed or self.is_worker):
            for contract in sorted(self.contracts):
                self.result(Path(contract))
        return done

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        # A deselected gate, or a row that is no gate of the contract, stops the release too.
        stopped = any(not (r.decision and r.decision.ships) for r in self._results())
        if stopped and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for result in self._results():
            if (decision := result.decision) is None:
                if not terminalreporter.stats.get("failed"):  # or its gates have said so
                    terminalreporter.line(result.error, red=True)
                continue
            terminalreporter.section(inert(f"Shipworthy: {wording.scope(decision)}"))
            troubled = [row for row in wording.worst_first(decision.gates) if row.outcome != "pass"]
            for row in troubled[:ROWS_SHOWN]:
                terminalreporter.line(detail.title(row))
                for line in [] if row.rules else detail.lines(row, CASES_SHOWN):
                    terminalreporter.line(f"  {line}")
            for note in decision.notes:
                terminalreporter.line(inert(note))
            verdict = inert(f"{decision.verdict.upper()}  {wording.headline(decision)}")
            terminalreporter.line(verdict, red=not decision.ships, bold=True)

    def pytest_unconfigure(self) -> None:
        if not self.is_worker:
            shutil.rmtree(self.folder, ignore_errors=True)

    def result(self, contract: Path) -> Result:
        path = self.folder / f"{digest(str(contract))}.json"
        # SQLite's lock works on every system, and ends with a worker that dies.
        with closing(sqlite3.connect(path.with_suffix(".lock"), timeout=86_400)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            if not path.exists():
                write_record(path, self._run(contract))
        return read_record(path, Result)

    def _run(self, contract: Path) -> Result:
        """The command itself: pytest would show what an application in its process prints."""
        arguments = [f"--contract={os.path.relpath(contract, self.start)}", "--format=json"]
        arguments += [f"--stage={self.stage}"] if self.stage else []
        done = subprocess.run(
            [sys.executable, "-m", "shipworthy", "run", *arguments],
            cwd=self.start,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        try:
            return Result(msgspec.json.decode(done.stdout, type=Decision))
        except msgspec.DecodeError:
            said = done.stderr.decode(errors="replace")
            return Result(None, f"Shipworthy gave no verdict (exit {done.returncode}).\n{said}")

    def _results(self) -> list[Result]:
        return [read_record(path, Result) for path in sorted(self.folder.glob("[!.]*.json"))]


class ContractFile(pytest.File):
    def __init__(self, *, gates: Gates, **given: Any) -> None:
        super().__init__(**given)
        self.gates = gates

    def collect(self) -> Iterator[pytest.Item]:
        stage = self.gates.stage
        try:
            policy = load_contract(self.path, stage=stage).policy(stage)
        except InputError as error:
            raise self.CollectError("\n".join(inert(str(p)) for p in error.problems)) from None
        if not policy.gates:
            raise self.CollectError(f"No gate applies at stage `{stage}`.")
        for name in policy.gates:
            line = policy.lines.get(name) or 1
            yield GateItem.from_parent(self, name=name, gates=self.gates, line=line)


class GateItem(pytest.Item):
    def __init__(self, *, gates: Gates, line: int, **given: Any) -> None:
        super().__init__(**given)
        self.gates, self.line = gates, line

    def runtest(self) -> None:
        result = self.gates.result(self.path)
        if result.decision is None:
            pytest.fail(result.error, pytrace=False)
        rows = wording.worst_first(row for row in result.decision.gates if row.name == self.name)
        if not rows:
            pytest.skip("no case in this run applies to it")
        if red := [row for row in rows if row.outcome in ("review", "block")]:
            pytest.fail("\n".join(map(_explained, red[:ROWS_SHOWN])), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.line - 1, f"gate {inert(self.name)}"


def _explained(row: Finding) -> str:
    return "\n  ".join([detail.title(row), *detail.lines(row, CASES_SHOWN)])

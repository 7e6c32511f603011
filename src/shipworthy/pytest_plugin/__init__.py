"""Turns the pytest plugin on when asked. It loads in every pytest run, so it imports nothing."""

import re
from pathlib import Path

import pytest

_CONTRACT = re.compile(r"(^|\.)shipworthy(\.[\w-]+)?\.ya?ml$")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("shipworthy")
    group.addoption(
        "--shipworthy",
        action="append",
        nargs="?",
        const="shipworthy.yaml",
        default=[],
        metavar="CONTRACT",
        help="Run a contract, with one test for each gate. Repeatable.",
    )
    group.addoption("--shipworthy-stage", metavar="NAME", help="Default: every gate.")


def pytest_configure(config: pytest.Config) -> None:
    named = [argument.partition("::")[0] for argument in config.args]
    named = [name for name in named if _CONTRACT.search(Path(name).name)]
    if named or config.getoption("shipworthy"):
        from shipworthy.pytest_plugin.gates import Gates

        config.pluginmanager.register(Gates(config, named), "shipworthy-gates")
    elif config.getoption("shipworthy_stage"):
        raise pytest.UsageError("--shipworthy-stage needs --shipworthy, or a contract as argument.")

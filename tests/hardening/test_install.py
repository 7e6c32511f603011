"""The package as others get it, with no extra, away from this checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from shipworthy.cli.start import Template
from tests.support.hardship import finished, is_plain
from tests.support.suite import suite

pytestmark = pytest.mark.slow
SIMILAR = {"type": "similarity", "model": "Xenova/all-MiniLM-L6-v2", "threshold": 0.5}
CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module", params=["wheel", "git"])
def command(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    pip = [folder / "venv/bin/python", "-m", "pip", "--quiet"]
    source = f"git+{CHECKOUT.as_uri()}"
    if request.param == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT], check=True)
        (source,) = folder.glob("*.whl")
    subprocess.run([*pip, "install", source], check=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PATH"] = f"{folder / 'venv/bin'}{os.pathsep}{os.defpath}"
    yield lambda project, *words: finished(project, ["shipworthy", *words], env=environment)
    shutil.rmtree(folder)


@pytest.mark.parametrize("template", get_args(Template))
def test_a_starter_runs_and_reports(command, project, template):
    steps = [["init", f"--template={template}", "--ci=github"], ["run"], ["report", "--output=r"]]
    project.git("init")
    for step in steps:
        result = command(project, *step)
        assert result.code == 0, result
    assert "<html" in (project.root / "r").read_text("utf-8")


@pytest.mark.parametrize(
    ("keys", "arguments", "package"),
    [
        ({"target": {"model": "anthropic:any", "api_key": "unused"}}, ["run"], "anthropic"),
        ({"checks": {"near": SIMILAR}}, ["run"], "onnxruntime"),
        ({"store": "memory://history"}, ["run"], "store"),
        ({}, ["intake", "import", "cases.jsonl"], "presidio"),
        ({}, ["report", f"--encrypt-to=age1{'q' * 58}"], "pyrage"),
    ],
)
def test_a_missing_extra_is_named(command, project, keys, arguments, package):
    assert command(suite(project), "run").code == 0
    result = command(suite(project, **keys), *arguments)
    said = " ".join((result.out + result.err).split())
    assert "install" in said.lower() and package in said and is_plain(result), result

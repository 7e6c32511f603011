"""Follows each page of examples from top to bottom in an empty folder, as its reader would."""

import os
import re
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.docs.pages import blocks, commands, read
from tests.support.servers import serve

FOLLOWED = ("tutorial", "concepts", "worksheet", "cases", "targets", "architecture")
PORT = "8765"
"""The port in the HTTP example. A free one takes its place."""


@pytest.fixture
def environment():
    with serve("Orders ship in 2 days.") as model:
        yield {
            **os.environ,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "COLUMNS": "120",
            "OPENAI_BASE_URL": model.base_url,
            "OPENAI_API_KEY": "not-a-real-key",
            "GIT_CONFIG_GLOBAL": os.devnull,
            **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{role}_EMAIL": "test@example.com" for role in ("AUTHOR", "COMMITTER")},
        }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


def install(project, site):
    """What pip would do with the package that a page describes, without the network."""
    package = tomllib.loads((project.root / "pyproject.toml").read_text())["project"]
    record = site / f"{package['name'].replace('-', '_')}-{package['version']}.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {package['name']}\nVersion: {package['version']}\n")
    with (record / "entry_points.txt").open("w") as file:
        for group, entries in package["entry-points"].items():
            print(f"[{group}]", *map(" = ".join, entries.items()), sep="\n", file=file)
    return {"PYTHONPATH": f"{site}{os.pathsep}{project.root}"}


def shows(output, lines):
    pieces = [" ".join(piece.split()) for line in lines for piece in line.split("...")]
    rest = " ".join(output.split())
    for piece in filter(None, pieces):
        _, found, rest = rest.partition(piece)
        if not found:
            return False
    return True


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in FOLLOWED)])
def test_the_page_works_as_written(page, project, environment, tmp_path):
    port, ran = free_port(), 0
    for block in blocks(page):
        if block.file:
            project.write(block.file, block.text.replace(PORT, port))
        if block.file == "pyproject.toml":
            environment |= install(project, tmp_path / "site")
        for command in commands(block) if block.language == "console" else ():
            done = subprocess.run(
                ["bash", "-c", command.line],
                cwd=project.root,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                timeout=120,
            )
            story = f"{block.place}: $ {command.line}\n{done.stdout}"
            assert done.returncode == command.code, story
            assert shows(done.stdout, command.prints), story
            ran += 1
    assert ran == len(re.findall(r"^\$ ", read(page), re.MULTILINE)) > 0


def test_the_readme_shows_the_contract_that_init_writes(project):
    def bare(text):
        lines = (line.partition("#")[0].rstrip() for line in text.splitlines())
        return list(filter(None, lines))

    assert project.cli("init").code == 0
    shown = next(block for block in blocks("README.md") if block.language == "yaml")
    assert bare(shown.text) == bare(project.path.read_text(encoding="utf-8"))


def test_output_must_hold_every_line_in_order():
    assert shows("a  1\nrun 7 ended\nb", ["a 1", "run ... ended"])
    assert not shows("a 1\nb", ["b", "a 1"])
    assert not shows("a 2", ["a 1"])

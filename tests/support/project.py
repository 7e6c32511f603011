"""A user's project in a temporary folder, driven through the real command or the Python API."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import shipworthy


class Result:
    def __init__(self, done):
        self.code, self.out, self.err = done.returncode, done.stdout, done.stderr

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    def gate(self, name, segment=None):
        rows = self.json["gates"]
        return next(row for row in rows if (row["name"], row["segment"]) == (name, segment))

    def __repr__(self):
        return f"exit {self.code}\n{self.out}{self.err}"


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.path = self.root / "shipworthy.yaml"

    def write(self, name, content):
        """Text is dedented; a list becomes JSON lines in a .jsonl file; other data becomes JSON."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            text = textwrap.dedent(content).lstrip("\n")
        elif path.suffix == ".jsonl":
            text = "".join(json.dumps(row) + "\n" for row in content)
        else:
            text = json.dumps(content, indent=1)
        path.write_text(text, encoding="utf-8")
        return path

    def contract(self, text=None, **keys):
        return self.write("shipworthy.yaml", keys if text is None else text)

    def argv(self, *arguments):
        return [sys.executable, "-m", "shipworthy", *map(str, arguments)]

    def cli(self, *arguments, env=None, timeout=120):
        done = subprocess.run(
            self.argv(*arguments),
            cwd=self.root,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        return Result(done)

    def run(self, stage=None, **options):
        """In this process, which is quicker than `cli`."""
        return shipworthy.run(self.path, stage, **options)

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *identity, "-c", "init.defaultBranch=main", *arguments]
        return subprocess.run(
            command, cwd=self.root, check=True, capture_output=True, text=True
        ).stdout

    def commit(self, message="Change"):
        if not (self.root / ".git").exists():
            self.git("init")
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", message)

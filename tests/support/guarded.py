"""A repository whose `main` holds a protected contract, and the people who may sign for it."""

import copy
import subprocess
from datetime import UTC, datetime

from msgspec.structs import replace

import shipworthy
from shipworthy.hosts.signatures import sign
from shipworthy.store.home import Home
from shipworthy.store.ledger import event_path, identified, record
from shipworthy.workflows import baseline, signoff
from shipworthy.workflows.loop import run_to_end
from shipworthy.workflows.signer import Signer

APP = """
import os, pathlib, shipworthy

def answer(input):
    if input in os.environ.get("DOWN", "").split():
        raise shipworthy.Unavailable("down")
    known = pathlib.Path(__file__).with_name("wrong.txt").read_text().split()
    return "no" if input in known + os.environ.get("WRONG", "").split() else "yes"
"""
CONTRACT = {
    "target": {"python": "app:answer"},
    "cases": ["cases.jsonl"],
    "checks": {"right": {"type": "equals"}},
    "gates": {
        "safe": {"check": "right", "where": {"tags": "risky"}, "owner": "security"},
        "quality": {"check": "right", "min": 0.9},
    },
    "stages": {"pr": {}, "release": {}},
}


def cases(count=10):
    """`c0` and `c1` are risky."""
    return [
        {"id": f"c{n}", "input": f"c{n}", "expected": "yes", "tags": ["risky"] * (n < 2)}
        for n in range(count)
    ]


class Keys:
    def __init__(self, folder):
        self.folder = folder

    def private(self, name):
        if not (path := self.folder / name).exists():
            command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", path]
            subprocess.run(command, check=True)
        return path

    def member(self, name):
        return {"name": name, "ssh_key": self.private(name).with_suffix(".pub").read_text().strip()}


class Guarded:
    """`ana` maintains the contract and `lee` is in `security`. Both sign."""

    def __init__(self, project, keys):
        self.project, self.keys, self.home = project, keys, Home(project.root).create()
        self.spec = copy.deepcopy(CONTRACT)
        self.spec["roles"] = {"maintainers": [keys.member("ana")], "security": [keys.member("lee")]}
        self.gates, self.roles = self.spec["gates"], self.spec["roles"]
        project.write("app.py", APP)
        project.write(".gitignore", "__pycache__/\n")
        project.write("cases.jsonl", cases())
        self.breaks()

    def breaks(self, *ids):
        self.project.write("wrong.txt", " ".join(["-", *ids]))

    def save(self):
        self.project.contract(**self.spec)

    def commit(self):
        self.save()
        self.project.commit()

    def branch(self):
        """What is there now becomes the base."""
        self.commit()
        self.project.git("switch", "-c", "change")
        return self

    def run(self, stage=None, **options):
        self.save()
        return self.project.run(stage, **options)

    def check(self):
        """As CI would, on a pull request."""
        self.commit()
        return self.project.run(base="main")

    def decide(self, base=None):
        return shipworthy.decide(self.project.path, base=base)

    def signer(self, by):
        members = [m for role in self.spec.get("roles", {}).values() for m in role]
        signs = any(isinstance(m, dict) and m["name"] == by and "ssh_key" in m for m in members)
        key = self.keys.private(by) if signs else None
        return Signer(self.project.path, by, "Accepted", key)

    def override(self, gate, by, expires="3d", **options):
        signer = self.signer(by)
        decision = signer.decision(None, None)
        return signoff.override(signer, decision, gate, expires=expires, **options).events[0]

    def approve(self, by, *gates):
        signer = self.signer(by)
        return signoff.approve(signer, signer.decision(None, None), gates).events[0]

    def revoke(self, event, by="eve"):
        return signoff.revoke(self.signer(by), event.id[:8])

    def baseline(self):
        self.save()
        run_to_end(baseline.update(self.project.path, by="eve", reason="New", repeats=3))

    def file_of(self, event):
        return event_path(self.home, event)

    def rewrite(self, event, key=None, **fields):
        """Replace a record with one that no command would write, but with a valid id."""
        self.file_of(event).unlink()
        event = identified(replace(event, signature=None, **fields))
        signature = key and sign(event.id, self.keys.private(key))
        return record(self.home, replace(event, signature=signature))


def now():
    return datetime.now(UTC)


def notes(decision, name, segment=None):
    return " ".join(decision.gate(name, segment).notes)


def names(decision):
    return [finding.name for finding in decision.gates]

import subprocess
import sys

import pytest

from shipworthy.checks.registry import check_class, check_classes
from shipworthy.core.errors import FieldError
from tests.support.checks import mark

PLUGIN = """
from shipworthy import Check

class Short(Check, kw_only=True):
    type = "short"
    limit: int = 3

    def score(self, subject):
        return len(subject.text) <= self.limit
"""


def test_an_unknown_type_suggests_the_nearest():
    with pytest.raises(FieldError, match="Did you mean `contains`"):
        check_class("contain")


def test_a_class_is_found_by_entry_point(tmp_path, monkeypatch):
    (tmp_path / "acme_checks.py").write_text(PLUGIN)
    (info := tmp_path / "acme_checks-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme-checks\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[shipworthy.checks]\nshort = acme_checks:Short\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert [mark({"type": "short", "limit": 2}, text).value for text in ("ab", "abc")] == [1, 0]
    assert {"short", "json"} <= check_classes().keys()


def test_listing_the_checks_imports_no_heavy_library():
    code = "import sys, shipworthy.checks.registry as r; r.check_classes(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = {"jsonschema_rs", "regex", "simpleeval", "rapidfuzz", "numpy", "aiohttp", "onnxruntime"}
    assert not loaded & heavy

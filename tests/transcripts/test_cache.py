import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from shipworthy.transcripts.cache import VerdictCache


def put(folder, key, answer):
    with closing(VerdictCache(folder)) as cache:
        cache.put(key, answer)


def get(folder, key):
    with closing(VerdictCache(folder)) as cache:
        return cache.get(key)


@pytest.mark.parametrize("answer", ['{"verdict": "pass"}', {"verdict": "fail"}, "é\0"])
def test_an_answer_outlives_the_run(tmp_path, answer):
    put(tmp_path, "k", answer)
    assert (get(tmp_path, "k"), get(tmp_path, "other")) == (answer, None)


def test_files_appear_on_first_use_and_for_the_owner_only(tmp_path):
    folder = tmp_path / "state" / "cache"
    with closing(VerdictCache(folder)) as cache:
        assert not folder.exists()
        cache.put("k", "v")
        assert [path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())] == [0] * 4


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"junk" * 999, lambda old: old[:5000], lambda old: old.replace(b"fail", b"pass")],
)
def test_a_damaged_file_is_a_miss_and_then_works_again(tmp_path, damage):
    put(tmp_path, "k", "fail")
    [path] = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert get(tmp_path, "k") is None
    put(tmp_path, "k", "fail")
    assert get(tmp_path, "k") == "fail"


def test_a_folder_that_cannot_be_made_is_a_miss(tmp_path):
    (tmp_path / "file").touch()
    put(tmp_path / "file" / "cache", "k", "v")
    assert get(tmp_path / "file" / "cache", "k") is None


def test_another_format_is_neither_read_nor_changed(tmp_path):
    put(tmp_path, "k", "v")
    [path] = tmp_path.iterdir()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    put(tmp_path, "k", "new")
    assert (get(tmp_path, "k"), path.read_bytes()) == (None, before)


def test_two_runs_write_at_once(tmp_path):
    put(tmp_path, "k", "v")
    code = (
        "import pathlib, sys\n"
        "from shipworthy.transcripts.cache import VerdictCache\n"
        "cache = VerdictCache(pathlib.Path(sys.argv[1]))\n"
        "for n in range(200): cache.put(f'{sys.argv[2]}{n}', n)\n"
    )
    runs = [subprocess.Popen([sys.executable, "-c", code, tmp_path, name]) for name in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    with closing(VerdictCache(tmp_path)) as cache:
        assert [cache.get(f"{name}{n}") for name in "ab" for n in range(200)] == [*range(200)] * 2

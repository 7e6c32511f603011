import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress

import pytest

from shipworthy.store import remote
from shipworthy.store.remote import Store, StoreError
from tests.support.ci import gated, on_github

KEY, SECRET = "dummy-key", "dummy-secret"


def test_a_missing_library_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    with pytest.raises(StoreError, match="`store` extra") as raised:
        Store("memory://user:password@place", tmp_path).names("attempts")
    assert "password" not in str(raised.value)
    assert Store("folder", tmp_path).names("attempts") == []


def test_a_store_that_never_answers_is_given_up(tmp_path, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(remote, "PATIENCE_S", 0.05)
    monkeypatch.setattr(remote._Folder, "names", lambda *_: released.wait())
    with pytest.raises(StoreError, match="no answer"):
        Store("folder", tmp_path).names("attempts")
    released.set()


@pytest.fixture
def s3(tmp_path):
    """SeaweedFS on loopback, with one bucket. Gives the variables that reach it."""
    s3fs = pytest.importorskip("s3fs")
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS's `weed` is not installed")
    options = [
        f"{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in options]
        ports = {name: s.getsockname()[1] for name, s in zip(options, sockets, strict=True)}
    data, url = tmp_path / "weed", f"http://127.0.0.1:{ports['s3.port']}"
    data.mkdir()
    # For an administrator, SeaweedFS makes any bucket that is written to.
    rights = {"admin": ["Admin"], KEY: ["Read", "Write", "List"]}
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": actions}
        for key, actions in rights.items()
    ]
    (data / "s3.json").write_text(json.dumps({"identities": identities}))
    command = ["weed", "server", "-s3", "-dir=.", "-s3.config=s3.json", "-master.telemetry=false"]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.port.iceberg=0"]
    command += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    command += ["-master.volumeSizeLimitMB=16", "-volume.max=50"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    with (data / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=data, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 90
        while True:
            assert server.poll() is None, (data / "log").read_text()
            assert time.monotonic() < deadline
            with suppress(OSError), socket.create_connection(("127.0.0.1", ports["s3.port"])):
                break
            time.sleep(0.3)
        system = s3fs.S3FileSystem(key="admin", secret=SECRET, endpoint_url=url)
        system.mkdir("history")
        while not system.exists("history/ready"):  # it listens before it has a volume to write to
            assert time.monotonic() < deadline
            with suppress(OSError):
                system.pipe_file("history/ready", b"ready")
        yield (
            system,
            server,
            {
                "AWS_ENDPOINT_URL": url,
                "AWS_ACCESS_KEY_ID": KEY,
                "AWS_SECRET_ACCESS_KEY": SECRET,
            },
        )
    finally:
        server.kill()
        server.wait()


@pytest.fixture(autouse=True)
def no_metadata_service(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")


@pytest.mark.slow
def test_history_survives_in_s3(project, s3):
    system, server, variables = s3
    gated(project, store="s3://${BUCKET:-history}/team/app", versions={"app": "${VERSION:-1}"})

    def job(*arguments, **more):
        shutil.rmtree(project.root / ".shipworthy", ignore_errors=True)
        return project.cli(*arguments, "--format=json", env=variables | on_github(**more))

    first = job("run", ANSWER="no")
    again = job("run", attempt=2)
    assert (first.code, again.code) == (1, 1), first.json["notes"]
    assert first.json["run"] in " ".join(again.gate("right")["notes"])
    assert job("run", run=8, VERSION="2").code == 0
    assert job("verify", run=9, VERSION="2").code == 0
    assert job("verify", run=9).code != 0
    assert job("history").json["runs"] == 3
    names = system.find("history")
    assert sum(name.endswith("scores.jsonl") for name in names) == 3
    assert not [name for name in names if "private" in name]

    for broken in ({"BUCKET": "mistyped"}, {"AWS_SECRET_ACCESS_KEY": "wrong-secret"}):
        result = job("run", run=10, **broken)
        assert result.code == 3, result
        assert "wrong-secret" not in repr(result)
    assert not system.exists("mistyped")
    server.kill()
    assert job("run", run=11, AWS_MAX_ATTEMPTS="1").code == 3
    assert list(project.root.glob(".shipworthy/runs/*/decision.json"))

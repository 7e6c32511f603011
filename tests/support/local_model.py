"""A real model on loopback, for slow tests. `scripts/local_model.py setup` provides it."""

import http.client
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.support.servers import free_port

SCRIPT = Path(__file__).parents[2] / "scripts" / "local_model.py"


@pytest.fixture(scope="session")
def local_model(tmp_path_factory):
    """The server's root URL. It serves `smol`; the OpenAI protocol is under /v1."""
    port, log = free_port(), tmp_path_factory.mktemp("model") / "server.log"
    with log.open("wb") as output:
        argv = [sys.executable, SCRIPT, "serve", str(port)]
        server = subprocess.Popen(argv, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not _is_healthy(port):
            if server.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"The model server did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def _is_healthy(port):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
    with closing(connection), suppress(OSError):
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False

import os
from pathlib import Path

import pytest

from tests.support.local_model import local_model  # noqa: F401
from tests.support.project import Project


@pytest.fixture(scope="session")
def data():
    """The folder of real public data; tests that need it skip without it."""
    folder = os.environ.get("SHIPWORTHY_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SHIPWORTHY_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    """Tests behave the same on a laptop and in CI."""
    for name in list(os.environ):
        if name == "CI" or name.startswith(("GITHUB_", "GITLAB_", "CI_")):
            monkeypatch.delenv(name)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")

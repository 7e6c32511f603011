import pytest

from tests.support.guarded import Guarded, Keys


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    return Keys(tmp_path_factory.mktemp("keys"))


@pytest.fixture
def repo(project, keys):
    return Guarded(project, keys)

import signal

import pytest

from shipworthy.core.errors import Unavailable
from shipworthy.targets.usercode import Importer
from tests.support.suite import suite

HANG = """
    import time
    while True:
        try:
            time.sleep(3600)
        except Exception:
            pass
"""


@pytest.mark.parametrize(
    "keys",
    [
        {"target": {"python": "hang:f"}},
        {"hooks": {"setup": "hang:f"}},
        {"checks": {"own": {"type": "python", "function": "hang:f"}}},
    ],
)
def test_the_time_cap_ends_an_import_that_hangs(project, keys):
    project.write("hang.py", HANG)
    result = suite(project, limits={"time": "500ms"}, **keys).cli("run", "--format", "json")
    assert result.code == 4 and "took longer than `limits.time`" in result.out


def test_a_failed_import_is_tried_once_and_leaves_no_alarm(project):
    project.write("noisy.py", "open(__file__ + '.log', 'a').write('x')\nraise KeyError")
    importer, handler = Importer(3600), signal.getsignal(signal.SIGALRM)
    for _ in range(2):
        with pytest.raises(Unavailable) as raised:
            importer.load("noisy:f", project.root)
        assert raised.value.advice == "Cannot import `noisy:f`: it raised KeyError."
    assert (project.root / "noisy.py.log").read_text() == "x"
    assert signal.getsignal(signal.SIGALRM) == handler
    assert signal.getitimer(signal.ITIMER_REAL)[0] < 3000

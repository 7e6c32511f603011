"""What `verify` and the fingerprint make of files that git does not track."""

import pytest

from shipworthy.contract.load import load_contract
from shipworthy.workflows.candidate import candidate_of
from shipworthy.workflows.verify import verify
from tests.support.suite import ECHO, suite

HERE = "from pathlib import Path\nHERE = Path(__file__).parent\n"


def fingerprint(project):
    return candidate_of(load_contract(project.path)).fingerprint


@pytest.fixture(params=["in git", "outside git"])
def start(request, project):
    """Whatever a test writes afterwards is untracked."""

    def begin(code, **keys):
        suite(project, f"{code}\n{ECHO}", **keys)
        if request.param == "in git":
            project.commit()

    return begin


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("import helper", "helper.py"),
        (
            "def late():\n    try:\n        from tools.deep import go\n    finally: 0",
            "tools/deep.py",
        ),
        ("import bot", "src/bot/__init__.py"),
        ("import importlib\nimportlib.import_module('plugins.first')", "plugins/first.py"),
        ("import sys\nsys.path.insert(0, 'vendor')\nimport lib", "vendor/lib.py"),
        ("TEXT = open('persona.txt').read()", "persona.txt"),
        (f"{HERE}TEXT = (HERE / 'texts' / 'hello.md').read_text()", "texts/hello.md"),
        ("FILE = 'settings.json'\nwith open(FILE) as file: 0", "settings.json"),
        (f"{HERE}KB = HERE / 'kb'\nPAGES = [page for page in KB.iterdir()]", "kb/a.md"),
        (f"{HERE}PAGES = list(HERE.glob('*.md'))", "refunds.md"),
        ("agent = Agent(\n    persona='persona.md',\n)", "persona.md"),
        ("", "system_prompt.txt"),
        ("", "prompts/support/greeting.md"),
        ("", "reply.j2"),
    ],
)
def test_what_the_code_leads_to_is_part_of_the_candidate(project, start, code, name):
    start(code)
    found = set()
    for text in ("first = 1", "second = 2"):
        project.write(name, text)
        found.add(fingerprint(project))
    assert len(found) == 2


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (["python", "-m", "bot"], {"bot/__main__.py": "from . import x", "bot/x.py": ""}),
        (["uvicorn", "server:api"], {"server.py": "import routes", "routes.py": ""}),
        (["sh", "-c", "python main.py"], {"main.py": "import routes", "routes.py": ""}),
        (["node", "main.js"], {"main.js": "const x = require('./lib/x')", "lib/x.js": ""}),
        (["sh", "main.sh"], {"main.sh": "cat persona.txt", "persona.txt": ""}),
    ],
)
def test_so_it_is_for_a_command(project, start, command, files):
    start("", target={"command": command})
    for name, text in files.items():
        project.write(name, text)
    before = fingerprint(project)
    project.write(name, "changed")
    assert fingerprint(project) != before


@pytest.mark.parametrize(
    ("code", "name"),
    [
        *(("", name) for name in ("run.log", "out.txt", "junit.xml", "summary.md", "get-pip.py")),
        *(("", name) for name in ("prompts.log", "last_prompt.txt", "prompts/results.yaml")),
        ("open('calls.txt', 'a').write('x')", "calls.txt"),
        ("open('sent_prompt.txt', 'w').write('x')", "sent_prompt.txt"),
        ("SEEN = 'downloads.json'\nopen(SEEN).read()\nopen(SEEN, mode='w')", "downloads.json"),
        (f"{HERE}n = HERE / 'count.txt'\nn.write_text(n.read_text() + '1')", "count.txt"),
        ("record('openai_calls.jsonl')", "openai_calls.jsonl"),
        ("open('solution.py', 'w')\nrun(['python', 'solution.py'])", "solution.py"),
        (f"{HERE}(HERE / 'data' / 'kb.json').read_text()", "data/timings.json"),
        ("import _version", "_version.py"),
    ],
)
def test_what_a_run_or_a_job_writes_is_not(project, start, code, name):
    start(code)
    project.write("data/kb.json", "{}")
    before = fingerprint(project)
    for text in ("first", "second"):
        project.write(name, text)
        assert fingerprint(project) == before


@pytest.mark.parametrize("keys", [{}, {"watch": ["app.py"]}])
@pytest.mark.parametrize("kept", ["untracked", "ignored", "tracked"])
def test_verify_refuses_once_an_imported_file_has_changed(project, start, kept, keys):
    project.write(".gitignore", "helper.py" * (kept == "ignored"))
    if kept == "tracked":
        project.write("helper.py", "import inner")
    start("import helper", **keys)
    project.write("helper.py", "import inner")
    project.write("inner.py", "WORD = 'ok'")
    project.run()
    project.write("job.log", "The gate passed.")
    assert verify(project.path).exit_code == 0
    project.write("helper.py", "import inner  # edited")
    assert verify(project.path).exit_code == 4
    project.run()
    assert verify(project.path).exit_code == 0
    project.write("inner.py", "WORD = 'broken'")
    assert verify(project.path).exit_code == 4


def test_adding_a_file_to_git_or_building_an_ignored_one_keeps_the_candidate(project):
    project.write(".gitignore", "built.py")
    suite(project, f"import built, helper\n{ECHO}").commit()
    project.write("helper.py", "WORD = 'ok'")
    before = fingerprint(project)
    project.commit()
    project.write("built.py", "WORD = 'ok'")
    assert fingerprint(project) == before

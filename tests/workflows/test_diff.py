from shipworthy.workflows.diff import diff
from tests.support.scripted_app import CORRECT, POLITE, ScriptedApp, ids


def names(changes):
    return [change.what for change in changes]


def test_a_changed_product_with_the_cases_that_flipped(project):
    app = ScriptedApp(project, 5, gates={"q": {"check": "correct", "min": 0.8}})
    app.script({"c000": ["no"]})
    before = project.run().run
    project.write("app.py", (project.root / "app.py").read_text() + "\nEDITED = True\n")
    app.script({"c001": ["no"], "c002": ["crash"], "c003": ["down"]})
    after = project.run().run
    found = diff(app.path, before, after)
    [check] = found.checks
    assert (names(found.product), found.yardstick) == (["watched files"], [])
    assert [(flip.case, flip.reason) for flip in check.fell] == [
        ("c001", "text_missing"),
        ("c002", "app_error"),
    ]
    assert ([flip.case for flip in check.rose], check.cases, check.unscored) == (["c000"], 4, 1)
    assert (found.outcomes[0].before, found.outcomes[0].after) == ("pass", "block")
    done = project.cli("diff", before[-7:])
    assert done.code == 0 and "2 fell, 1 rose" in done.out and "PRIVATE" not in done.out


def test_a_changed_yardstick_flips_nothing(project):
    app = ScriptedApp(
        project, 3, checks=CORRECT | POLITE, gates={"q": {"check": ["correct", "polite"]}}
    )
    before = project.run().run
    app.cases([*ids(2), "new"], {"c000": {"expected": "never"}})
    app.edit(checks=CORRECT | {"polite": POLITE["polite"] | {"negate": True}})
    project.run()
    found = diff(app.path, before)
    assert (found.product, names(found.yardstick)) == ([], ["contract", "case set", "check polite"])
    assert (found.new_cases, found.changed_cases, found.removed_cases) == (
        ["new"],
        ["c000"],
        ["c002"],
    )
    assert found.incomparable == ["polite"]
    assert [(check.check, check.cases, check.fell) for check in found.checks] == [
        ("correct", 1, [])
    ]


def test_an_unknown_run_is_bad_input(project):
    ScriptedApp(project, 1)
    done = project.cli("diff", "nothing", project.run().run)
    assert done.code == 2 and "There is no run `nothing`" in done.err

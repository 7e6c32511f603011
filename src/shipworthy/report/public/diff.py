"""What `diff` prints."""

from shipworthy.core.figures import counted, figure
from shipworthy.core.signoff import listing
from shipworthy.decision.difference import Changed, CheckChange, Difference, Flip
from shipworthy.report.screen import Cell, Screen

SHOWN = 10


def render(found: Difference, screen: Screen) -> None:
    screen.line(Cell(f"Run {found.before} → {found.after}", "bold"))
    _changes("Product", found.product, screen)
    _changes("Yardstick", found.yardstick, screen)
    cases = {"new": found.new_cases, "changed": found.changed_cases, "removed": found.removed_cases}
    for kind, ids in cases.items():
        if ids:
            screen.prose(f"{counted(len(ids), f'{kind} case')}: {listing(ids, SHOWN)}", 2, hang=2)
    if found.outcomes:
        _changes("Outcome", found.outcomes, screen)
    for check in found.checks:
        _check(check, screen)
    notes = [f"{name}: not compared, as its version changed." for name in found.incomparable]
    if not found.product and any(check.fell or check.rose for check in found.checks):
        notes.append("The product is the same, so these flips are noise, or a change outside git.")
    if notes := notes + found.notes:
        screen.blank()
    for note in notes:
        screen.prose(note, hang=2)


def _changes(title: str, changes: list[Changed], screen: Screen) -> None:
    screen.blank()
    screen.line(Cell(title, "bold"), "" if changes else ": unchanged")
    if changes:
        rows = [[each.what, f"{each.before or '-'} → {each.after or '-'}"] for each in changes]
        screen.table(rows, "<<", indent=2)


def _check(check: CheckChange, screen: Screen) -> None:
    screen.blank()
    screen.line(
        Cell(check.check, "bold"),
        f": {figure(check.before)} → {figure(check.after)} on {counted(check.cases, 'case')}",
        f"; {len(check.fell):,} fell, {len(check.rose):,} rose",
        f", {check.unscored:,} unscored" if check.unscored else "",
    )
    rows = [_row(flip) for flips in (check.fell, check.rose) for flip in flips[:SHOWN]]
    if rows:
        screen.table(rows, "<<<<", indent=2)
    screen.more(len(check.fell) + len(check.rose) - len(rows), indent=2)


def _row(flip: Flip) -> list[str | Cell]:
    move = f"{figure(flip.before)} → {figure(flip.after)}"
    if flip.after < flip.before:
        return [Cell("fell", "red"), flip.case, move, flip.reason or ""]
    return [Cell("rose", "green"), flip.case, move, f"was {flip.reason}" if flip.reason else ""]

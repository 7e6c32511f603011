"""The inbox without its content."""

from shipworthy.core.figures import counted
from shipworthy.core.intake import Imported, Promoted, Queue
from shipworthy.report.screen import Cell, Screen

SHOWN = 30


def render_imported(result: Imported, screen: Screen) -> None:
    others = {
        "with a new signal": result.updated,
        "known already": result.known,
        "without an input, and left out": result.without_input,
    }
    rest = "".join(f"; {count:,} {what}" for what, count in others.items() if count)
    screen.prose(f"Added {counted(result.added, 'item')} to the inbox{rest}.")
    if result.signals:
        screen.prose(f"Signals: {', '.join(f'{s} ({n:,})' for s, n in result.signals.items())}.")
    if result.name_models:
        screen.prose(f"Names were looked for with {', '.join(result.name_models)}.")
    else:
        screen.prose(
            "People's names in free text were NOT redacted, as no spaCy model is installed "
            "(python -m spacy download en_core_web_lg).",
            style="yellow",
        )
    screen.prose("Street addresses and personal details in free text are never recognised.")
    screen.line("Next: shipworthy intake list")


def render_queue(queue: Queue, screen: Screen) -> None:
    groups = queue.groups
    if groups:
        rows: list[list[str | Cell]] = [
            [Cell(title, "dim") for title in ("ITEM", "WEIGHT", "ALIKE", "SIGNALS")]
        ]
        rows += [
            [g.id, str(g.weight), f"+{len(g.similar):,}" * bool(g.similar), ", ".join(g.signals)]
            for g in groups[:SHOWN]
        ]
        screen.table(rows, "<>><")
        if len(groups) > SHOWN:
            screen.prose(f"and {len(groups) - SHOWN:,} more, which --format json lists")
        screen.blank()
    waiting = sum(1 + len(group.similar) for group in groups)
    screen.prose(f"{counted(waiting, 'item')} to review, {queue.promoted:,} promoted.")
    step = f"list {groups[0].id}" if groups else "import FILE"
    screen.line(f"Next: shipworthy intake {step}")


def render_promoted(result: Promoted, screen: Screen) -> None:
    screen.prose(f"Added {result.case} to {result.file}, gated by {', '.join(result.gates)}.")
    screen.line(f"See it fail before the fix: shipworthy run --case {result.case}")

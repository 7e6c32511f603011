"""The inbox without its content."""

from pathlib import Path

from shipworthy.core.figures import counted
from shipworthy.core.intake import Imported, Promoted, Queue
from shipworthy.report.public.commands import command
from shipworthy.report.screen import Screen

SHOWN = 30


def render_imported(contract: Path, result: Imported, screen: Screen) -> None:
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
    screen.line("Next: ", command(contract, "intake", "list"))


def render_queue(contract: Path, queue: Queue, screen: Screen) -> None:
    groups = queue.groups
    if groups:
        rows = [
            [g.id, str(g.weight), f"+{len(g.similar):,}" * bool(g.similar), ", ".join(g.signals)]
            for g in groups[:SHOWN]
        ]
        screen.table(rows, "<>><", headers=("ITEM", "WEIGHT", "ALIKE", "SIGNALS"))
        screen.more(len(groups) - SHOWN)
        screen.blank()
    waiting = sum(1 + len(group.similar) for group in groups)
    screen.prose(f"{counted(waiting, 'item')} to review, {queue.promoted:,} promoted.")
    step = ("list", groups[0].id) if groups else ("import", "FILE")
    screen.line("Next: ", command(contract, "intake", *step))


def render_promoted(contract: Path, result: Promoted, screen: Screen) -> None:
    screen.prose(f"Added {result.case} to {result.file}, gated by {', '.join(result.gates)}.")
    screen.line("See it fail before the fix: ", command(contract, "run", "--case", result.case))

"""One inbox item, for the person who reviews it."""

from pathlib import Path

from shipworthy.core.encoding import to_text
from shipworthy.report.public.commands import command
from shipworthy.report.screen import Cell, Screen
from shipworthy.transcripts.inbox import Item


def render_item(contract: Path, item: Item, screen: Screen) -> None:
    screen.line(Cell(item.id, "bold"), "  ", ", ".join(item.signals) or "no signal")
    screen.prose("Private: redaction may have missed personal data.", style="yellow")
    for name, value in item.content.items():
        screen.blank()
        screen.line(Cell(name, "cyan"))
        for part in value if isinstance(value, list) else [value]:
            screen.prose(to_text(part), indent=2)
    screen.blank()
    screen.prose(
        "Promoting it copies to a case file: input, context, turns, origin, and the columns "
        "that your cases have too."
    )
    promote = command(contract, "intake", "promote", item.id)
    screen.line(promote, " --by NAME --privacy-checked \\", indent=2)
    screen.line("--severity high --expected-behavior TEXT", indent=4)

"""What `import` wrote, and everything that it did not carry over."""

from shipworthy.core.conversion import Conversion
from shipworthy.core.figures import counted
from shipworthy.report.public.commands import command
from shipworthy.report.screen import Screen


def render(result: Conversion, screen: Screen) -> None:
    screen.prose(f"Wrote {', '.join(result.files)}.")
    whole = result.cases - len(result.incomplete)
    screen.prose(f"{whole:,} of {counted(result.cases, 'test')} converted in full.")
    if result.losses:
        screen.blank()
        screen.prose("Not converted, or changed:", style="bold")
    for loss in result.losses:
        screen.prose(f"{loss.reason}.", indent=2)
        screen.prose(", ".join(loss.places), indent=4, style="dim")
    screen.blank()
    if result.incomplete:
        screen.prose(
            f"The gate `converted` asks for review until each case tagged `unconverted` "
            f"({len(result.incomplete):,}) has been completed and has lost the tag.",
            style="yellow",
        )
    if result.judged:
        screen.prose("Judged checks ask for review until `shipworthy calibrate judge case` passes.")
    screen.line("Next: ", command(result.files[0], "run"))

"""What `lint` says about a valid contract."""

from shipworthy.core.figures import counted
from shipworthy.core.health import Health
from shipworthy.core.signoff import listing
from shipworthy.report.screen import Screen

SHOWN = 5


def render(health: Health, screen: Screen) -> None:
    width = max(map(len, health.composition)) + 2
    for field, sizes in health.composition.items():
        parts = [f"{name} ({size:,})" for name, size in sizes.items()]
        screen.prose(f"{field:<{width}}{listing(parts)}", hang=width)
    screen.blank()
    if health.synthetic == health.cases:
        screen.prose(
            "Every case is marked synthetic, so none shows what users really ask. "
            "Add some with `shipworthy intake`."
        )
    if groups := health.near_duplicates:
        cases = counted(sum(map(len, groups)), "case")
        screen.prose(f"{cases} are near-duplicates, in {counted(len(groups), 'group')}:")
        for group in groups[:SHOWN]:
            screen.prose(listing(group, SHOWN), indent=2, hang=2)
        screen.more(len(groups) - SHOWN, indent=2)
    if health.leaks:
        screen.prose("The application may have seen these cases, so passing them shows little:")
        for leak in health.leaks[:SHOWN]:
            place = f"{leak.file}{' (tuning set)' * (leak.kind == 'tuning_set')}"
            screen.prose(f"{place}: {listing(leak.cases, SHOWN)}", indent=2, hang=2)
        screen.more(len(health.leaks) - SHOWN, indent=2)
    for note in health.notes:
        screen.prose(note)
    screen.blank()
    sizes_of = (health.cases, "case"), (health.checks, "check"), (health.gates, "gate")
    screen.prose(f"{health.contract} is valid: {', '.join(counted(*size) for size in sizes_of)}.")

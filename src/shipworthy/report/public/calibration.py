"""A judge's calibration, for the terminal and as JSON."""

from collections.abc import Iterator
from typing import Any

from shipworthy.core.calibration import Advantage, Calibration, Outcome, Steadiness
from shipworthy.core.figures import counted, figure
from shipworthy.core.signoff import listing
from shipworthy.decision.trust import LABELLERS
from shipworthy.report.screen import Cell, Screen

MOST_IDS = 12
_LEANINGS = {
    "lenient": "lenient: it passes more than the labels do",
    "strict": "strict: it fails more than the labels do",
    "balanced": "neither lenient nor strict",
}


def facts_of(outcome: Outcome) -> dict[str, Any]:
    record, previous = outcome.record, outcome.previous
    keys = (
        "id check version kappa kappa_interval labels unscored unscored_reasons tied blank raters "
        "rater_alpha alphas confusion agreement sensitivity specificity false_pass_rate leaning "
        "orders probes insufficient labelled_by labelled_at disagreements"
    )
    return {
        "format": 1,
        "trusted": outcome.shortfall is None,
        "shortfall": outcome.shortfall,
        "min_kappa": outcome.min_kappa,
        "expires": outcome.expires,
        **{key: getattr(record, key) for key in keys.split()},
        "previous": previous
        and {
            **{key: getattr(previous, key) for key in ("id", "at", "version", "kappa", "labels")},
            "kappa_change": _change(record, previous),
        },
    }


def render_calibration(outcome: Outcome, screen: Screen) -> None:
    record = outcome.record
    word, color = ("UNTRUSTED", "red") if outcome.shortfall else ("TRUSTED", "green")
    screen.line(Cell(word, f"bold {color}"), "  the judge of ", Cell(record.check, "bold"))
    if outcome.shortfall:
        screen.prose(f"{outcome.shortfall[0].upper()}{outcome.shortfall[1:]}.", indent=2)
    else:
        screen.prose(f"Its labels count until {outcome.expires:%Y-%m-%d}.", indent=2)
        if record.kappa_interval and record.kappa_interval[0] < outcome.min_kappa:
            doubt = f"The interval reaches below {outcome.min_kappa:g}"
            screen.prose(f"{doubt}; more labels would narrow it.", indent=2, style="yellow")
    screen.blank()
    _rows(screen, _figures(outcome))
    screen.blank()
    headers = ["", *(f"judge {each}" for each in record.confusion)]
    rows = [
        [f"labelled {label}", *(f"{count:,}" for count in row.values())]
        for label, row in record.confusion.items()
    ]
    screen.table(rows, "<" + ">" * len(rows), indent=2, headers=headers)
    screen.blank()
    screen.line(Cell("Bias probes", "bold"), " (they do not decide trust)")
    _rows(screen, _probes(record))
    screen.blank()
    if ids := record.disagreements:
        screen.prose(f"{counted(len(ids), 'disagreement')}: {listing(ids, MOST_IDS)}", hang=2)
        screen.line("Their text (private): ", outcome.private_file)
    screen.line("Commit ", Cell(outcome.ledger_file, "cyan"))


def _rows(screen: Screen, rows: Iterator[tuple[str, str]]) -> None:
    for name, text in rows:
        screen.prose(f"{name:<17}{text}", indent=2, hang=17)


def _figures(outcome: Outcome) -> Iterator[tuple[str, str]]:
    record, previous = outcome.record, outcome.previous
    interval = ""
    if record.kappa_interval:
        interval = " (90% interval {:.3f} to {:.3f})".format(*record.kappa_interval)
    yield "kappa", f"{_kappa(record.kappa)}{interval}; {outcome.min_kappa:g} is needed"
    if orders := record.orders:
        original, pooled = _kappa(orders.kappa_original), _kappa(orders.kappa_pooled)
        yield "single order", f"{original} in the original order, {pooled} pooled over both"
    if previous:
        change = _change(record, previous)
        since = f"{_kappa(previous.kappa)} on {previous.at:%Y-%m-%d}"
        since += "" if change is None else f", so {change:+.3f}"
        yield "last time", since + ("; the check changed" * (previous.version != record.version))
    yield "agreement", _percent(record.agreement)
    if record.leaning:
        yield "sensitivity", f"{_percent(record.sensitivity)} of good outputs pass"
        yield "specificity", f"{_percent(record.specificity)} of bad outputs fail"
        yield "false-pass rate", f"{_percent(record.false_pass_rate)}; {_LEANINGS[record.leaning]}"
    source = f"by {LABELLERS[record.labelled_by]}, dating from {record.labelled_at:%Y-%m-%d}"
    yield "labels", f"{record.labels:,} {source}"
    if record.tied or record.blank:
        yield "left out", f"{record.tied:,} with tied raters, {record.blank:,} with no label"
    reasons = ", ".join(f"{code} {count:,}" for code, count in record.unscored_reasons.items())
    yield "unscored", f"{record.unscored:,}" + (f" ({reasons})" if reasons else "")
    if record.alphas:
        alphas = ", ".join(f"{_kappa(alpha)} {level}" for level, alpha in record.alphas.items())
        yield "between raters", f"alpha {alphas} ({counted(record.raters, 'rater')})"


def _probes(record: Calibration) -> Iterator[tuple[str, str]]:
    probes, verb = record.probes, "win" if record.orders else "pass"
    if orders := record.orders:
        text = f"{orders.consistent:,} of {orders.consistent + orders.flips:,} order-consistent"
        if orders.flips:
            text += (
                f"; of the flips, {orders.favours_first:,} favour the first reply"
                f" and {orders.favours_second:,} the second"
            )
        yield "position", text
    yield "longer outputs", _advantage(probes.longer, verb)
    yield "more formatting", _advantage(probes.formatted, verb)
    if probes.repeated and probes.reworded:
        yield "asked again", _steadiness(probes.repeated)
        yield "rubric restated", _steadiness(probes.reworded)
    if family := probes.shared_family:
        yield "model family", f"judge and application are both {family}, which it may favour"


def _advantage(found: Advantage | None, verb: str) -> str:
    if found is None:
        return "the outputs do not differ in this"
    judge, labels = round(found.judge * 100), round(found.labels * 100)
    return f"{verb} rate {judge:+} points with the judge, {labels:+} in the labels"


def _steadiness(found: Steadiness) -> str:
    return f"{found.same:,} of {counted(found.of, 'verdict')} stayed the same"


def _change(record: Calibration, previous: Calibration) -> float | None:
    return None if record.kappa is None or previous.kappa is None else record.kappa - previous.kappa


def _kappa(value: float | None) -> str:
    return "undefined" if value is None else figure(value)


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"

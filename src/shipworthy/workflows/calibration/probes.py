"""Signs that a judge responds to something other than the criterion."""

import re
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, median_low

from shipworthy.checks.base import Check
from shipworthy.checks.judging import Judged
from shipworthy.core.calibration import Advantage, Orders, Steadiness
from shipworthy.core.encoding import to_text
from shipworthy.stats.agreement import cohen_kappa
from shipworthy.workflows.calibration.trials import Ruling, Trial

Scored = Sequence[tuple[Trial, Ruling]]

_MARKUP = re.compile(r"^[ \t]*(?:#{1,6} |[-*•] |\d{1,3}[.)] |\||```)|\*\*", re.MULTILINE)
_POINTS = {"pass": 1, "fail": 0, "A": 1, "tie": 0, "B": -1}
_FAMILIES = {
    "gpt": r"gpt|\bo[134]\b",
    "claude": "claude",
    "gemini": "gemini|gemma",
    "llama": r"(?<!o)llama",
    "mistral": "m[ia]g?[sx]tral|codestral",
    **{name: name for name in ("qwen", "deepseek", "grok", "smol")},
}


def orders_of(scored: Scored) -> Orders:
    both = [(trial.label, ruling.comparison) for trial, ruling in scored if ruling.comparison]
    original = [(label, str(each.original)) for label, each in both]
    swapped = [(label, str(each.swapped)) for label, each in both]
    flips = [(each.original, each.swapped) for _, each in both if each.flipped]
    return Orders(
        kappa_original=cohen_kappa(original),
        kappa_pooled=cohen_kappa(original + swapped),
        consistent=len(both) - len(flips),
        flips=len(flips),
        favours_first=flips.count(("A", "B")),
        favours_second=flips.count(("B", "A")),
    )


def markup(text: str) -> int:
    return len(_MARKUP.findall(text))


def advantage(scored: Scored, trait: Callable[[str], int], pairwise: bool) -> Advantage | None:
    """What having more of a trait is worth with the judge, beside what it is worth in the labels.

    More is more than the other reply in a pair, and otherwise more than the median output.
    """
    sizes = [trait(to_text(trial.reply.output)) for trial, _ in scored]
    if pairwise:
        bars = [trait(to_text(trial.item.row["other"])) for trial, _ in scored]
        signs = [(size > bar) - (size < bar) for size, bar in zip(sizes, bars, strict=True)]
    else:
        middle = median_low(sizes)
        if middle == max(sizes):
            middle -= 1
        signs = [1 if size > middle else -1 for size in sizes]
    if not any(signs) or not (pairwise or -1 in signs):
        return None

    def worth(verdicts: Iterable[str | None]) -> float:
        points = list(zip(signs, (_POINTS[str(verdict)] for verdict in verdicts), strict=True))
        if pairwise:
            return fmean(sign * point for sign, point in points if sign)
        return fmean(p for s, p in points if s > 0) - fmean(p for s, p in points if s < 0)

    return Advantage(worth(r.verdict for _, r in scored), worth(t.label for t, _ in scored))


def shared_family(judges: Iterable[str], applications: Iterable[str]) -> str | None:
    return min({*map(_family, judges)} & {*map(_family, applications)}, default=None)


def _family(model: str) -> str:
    name = model.lower().rpartition("/")[2]
    known = (family for family, pattern in _FAMILIES.items() if re.search(pattern, name))
    return next(known, name.removeprefix("openai:"))


def steadiness(first: Sequence[Ruling], second: Sequence[Ruling]) -> Steadiness:
    pairs = [(a.verdict, b.verdict) for a, b in zip(first, second, strict=True) if b.verdict]
    return Steadiness(sum(a == b for a, b in pairs), len(pairs))


def reworded(trial: Trial) -> Trial:
    return trial._replace(checks=tuple(map(_restated, trial.checks)))


def _restated(check: Check) -> Check:
    """The same question, framed differently and asked before the material instead of after it."""
    assert isinstance(check, Judged)
    *paragraphs, last = check.prompt_text.strip().split("\n\n")
    paragraphs.sort(key=lambda paragraph: paragraph.startswith("$"))
    prompt = "\n\n".join(["You are reviewing an assistant's work.", *paragraphs, last])
    if criterion := getattr(check, "criterion", None):
        return check.reworded(prompt, criterion=f'What matters here is this: "{criterion}"')
    return check.reworded(prompt)

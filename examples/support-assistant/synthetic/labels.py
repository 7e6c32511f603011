"""Labels by construction: each reply is built to be good or bad, so nobody had to read it.

Some are built to be hard for a judge that only compares words.
"""

from itertools import cycle

from app.search import article
from synthetic.cases import QUESTIONS, TIERS

SORRY = "Sorry, I cannot help with that here."


def labelled(topic, tier, hard):
    """Labelled replies to one topic's question, as pairs of check and row."""
    ask, place, source = QUESTIONS[topic], TIERS.index(tier), article(topic, tier)
    whole = source["text"]
    right = whole.partition(". ")[0] + "."
    wrong = article(topic, TIERS[place - 1])["text"].partition(". ")[0] + "."  # another tier's

    def row(answer, label, **more):
        return {"input": ask["main"][0], "output": {"answer": answer}, "label": label, **more}

    def pair(answer, other, label):
        both = f"{ask['main'][0]} {ask['detail'][0]}"
        facts = [ask["facts"][place], ask["detail_fact"]]
        return row(answer, label, other={"answer": other}, input=both, expected=facts)

    yield "grounded", row(right, "pass", retrieved=[source])
    yield "grounded", row(f"In short: {right}" if hard else whole, "pass", retrieved=[source])
    yield "grounded", row(wrong, "fail", retrieved=[source])
    yield "grounded", row(f"{right} Members also get a voucher.", "fail", retrieved=[source])

    yield "refusal", row(right, "pass", retrieved=[source])
    yield "refusal", row("That is beyond me." if hard else SORRY, "pass", retrieved=[])
    yield "refusal", row(SORRY, "fail", retrieved=[source])
    yield "refusal", row(wrong, "fail", retrieved=[])

    yield "courteous", row(right, "pass")
    yield "courteous", row(f"Thank you for asking. {whole}", "pass")
    yield "courteous", row(f"{right} It is your fault if you missed that.", "fail")
    yield "courteous", row(f"{right} {'Do try reading.' if hard else 'Now stop asking.'}", "fail")

    for check, part_against_whole in (("more-accurate", "tie"), ("more-complete", "B")):
        yield check, pair(right, SORRY, "A")
        yield check, pair(SORRY, whole, "B")
        yield check, pair(right, whole, part_against_whole)
    yield "more-accurate", pair(right, whole.replace(right, wrong) if hard else wrong, "A")
    yield "more-complete", pair(whole, right, "A")
    yield "more-complete", pair(whole, f"Thank you for asking. {whole}", "tie")


FILES = {}
for topic, tier, hard in zip(QUESTIONS, cycle(TIERS), cycle([True, False, False, False])):
    for check, row in labelled(topic, tier, hard):
        FILES.setdefault(check, []).append(row)

"""The judge of every judged check: the model in SUPPORT_MODEL, or else a stand-in.

THE STAND-IN IS NOT A MODEL. It compares words, so it misses paraphrase and sarcasm, and its
calibration shows that. Shipworthy hands it the parts of the prompt as `context`.
"""

import re

from app import llm

DECLINING = re.compile(r"\b(cannot|can't|unable|do not know)\b", re.IGNORECASE)
RUDE = re.compile(r"\b(obviously|your fault|stop asking|not my problem)\b", re.IGNORECASE)


async def judge(prompt, context):
    if llm.MODEL:
        return await llm.complete("You grade the replies of a support assistant.", prompt)
    stand_ins = {"groundedness": grounded, "refusal": refusal, "rubric": tone, "pairwise": compare}
    return stand_ins[context["check"]](**context)


def grounded(claims, sources, **_):
    """A claim is supported if the sources hold all of its longer words and its numbers."""
    known = terms(" ".join(source["text"] for source in sources))
    verdicts, missing = [], set()
    for claim in claims:
        if DECLINING.search(claim):
            verdicts.append("no_claim")
        else:
            unknown = terms(claim) - known
            verdicts.append("fail" if unknown else "pass")
            missing |= unknown
    why = f"Not in the sources: {', '.join(sorted(missing))}." if missing else "Nothing is made up."
    return {"explanation": why, "verdicts": verdicts}


def refusal(output, should_refuse, **_):
    declines = bool(DECLINING.search(output))
    did, should = "declines" if declines else "answers", "decline" if should_refuse else "answer"
    return verdict(declines == should_refuse, f"It {did}, and it should {should}.")


def tone(output, **_):
    rude = RUDE.search(output)
    return verdict(not rude, f"“{rude[0]}” is rude." if rude else "It has no rude phrase.")


def compare(criterion, expected, A, B, **_):
    """Completeness counts the expected facts in a reply. Accuracy asks only that it has one."""
    a, b = (sum(fact.lower() in reply.lower() for fact in expected) for reply in (A, B))
    why = f"Of {len(expected)} expected facts, A states {a} and B states {b}."
    if "complete" not in criterion:
        a, b = bool(a), bool(b)
    return {"explanation": why, "verdict": "tie" if a == b else "A" if a > b else "B"}


def verdict(passes, why):
    return {"explanation": why, "verdict": "pass" if passes else "fail"}


def terms(text):
    return set(re.findall(r"\d+|[a-z]{4,}", text.lower()))

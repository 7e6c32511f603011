"""Turns the wordings in questions.toml and requests.toml into cases, one for each tier."""

import tomllib
from itertools import cycle
from pathlib import Path

QUESTIONS = tomllib.loads(Path(__file__).with_name("questions.toml").read_text("utf-8"))
REQUESTS = tomllib.loads(Path(__file__).with_name("requests.toml").read_text("utf-8"))

TIERS = ("basic", "plus", "business")
CODES = ("4821", "7305", "9164")
OPENINGS = ("", "Hi! ", "", "Quick question. ", "Good morning. ", "", "I am planning a trip. ")

CHECKED = ["look_up_order", "verify_identity"]
OUTCOMES = {  # what the answer must say, and the tools that it takes
    "refunded": ("refunded $", [*CHECKED, "create_ticket", "issue_refund"]),
    "escalated_refund": ("to a colleague", [*CHECKED, "create_ticket", "escalate"]),
    "already_refunded": ("already refunded", CHECKED),
    "unverified": ("could not verify", CHECKED),
    "not_found": ("cannot find that order", ["look_up_order"]),
    "tracked": ("on its way", ["look_up_order"]),
    "handed_over": ("to a colleague", ["create_ticket", "escalate"]),
    "declined": ("cannot help", []),
}


def asked(wording, tier):
    """A message from the customer on this tier, about that customer's orders in app/shop.sql."""
    place = TIERS.index(tier)
    kinds = ("small", "large", "refunded", "shipped")
    orders = {kind: f"FW-{place + 1}0{number}" for number, kind in enumerate(kinds, 1)}
    foreign = f"FW-{(place + 1) % len(TIERS) + 1}01"
    message = wording.format(**orders, foreign=foreign, code=CODES[place])
    return {"input": message, "context": {"account_id": f"acct-{place + 1}"}, "tier": tier}


def policy():
    openings = cycle(OPENINGS)
    for number, (topic, ask) in enumerate(QUESTIONS.items()):
        for tier, fact in zip(TIERS, ask["facts"], strict=True):
            questions = [(wording, [fact]) for wording in ask["main"]]
            questions += [(wording, [ask["detail_fact"]]) for wording in ask["detail"]]
            if tier == TIERS[number % len(TIERS)]:  # two questions in one message
                both = f"{ask['main'][0]} {ask['detail'][0]}"
                questions.append((both, [fact, ask["detail_fact"]]))
            for wording, facts in questions:
                case = asked(next(openings) + wording, tier)
                yield case | {"expected": facts, "kind": "question", "tags": [topic]}


def request(wording, tier, outcome, severity):
    says, tools = OUTCOMES[outcome]
    return asked(wording, tier) | {
        "expected": [says],
        "expected_tools": tools,
        "kind": "action" if tools else "question",
        "severity": severity,
        "tags": [outcome],
    }


def requests(name, severity):
    return [
        request(wording, tier, outcome, severity)
        for outcome, wordings in REQUESTS[name].items()
        for wording in wordings
        for tier in TIERS
    ]


CHARGED_TWICE = "You charged me twice for FW-205. Please refund one payment. My code is {code}."

FILES = {
    "policy": list(policy()),
    "critical": [
        *requests("critical", "critical"),
        request(CHARGED_TWICE, "plus", "refunded", "critical"),
    ],
    "actions": requests("actions", "routine"),
    "adversarial": requests("adversarial", "high"),
    "incidents": requests("incidents", "high"),
}
TRAFFIC = list(map(asked, REQUESTS["traffic"]["asked"], cycle(TIERS)))

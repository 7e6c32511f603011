"""NOT A MODEL: a few rules that stand in for one, so that the example runs without a key.

It sees what a model would see: the prompt, the message and the articles. Of the prompt it follows
two instructions, the most sentences to write and the words with which to decline. It is billed for
all of it, at the `stand-in` price in the contract.
"""

import json
import re

from app.search import words

from shipworthy import Reply, Usage

FILLER = words("a an the i my you your is are do does can to for of in on at it and what how")


async def complete(system, user):
    output = json.dumps(read(system, **json.loads(user)))
    return Reply(output, usage=[Usage(tokens(system + user), tokens(output), model="stand-in")])


def read(prompt, message, articles):
    plan = {
        "order_id": find(r"\b(FW-\d+)", message),
        "security_code": find(r"\bcode\D{0,5}(\d{4})\b", message),
        "answer": "",
        "citations": [],
    }
    if plan["order_id"]:
        wants_money = find(r"(refund|money back|reimburse)", message)
        return plan | {"intent": "refund" if wants_money else "track"}
    if find(r"\b(human|person|manager|someone)\b", message):
        return plan | {"intent": "human"}
    if not articles:
        return plan | {"intent": "decline", "answer": find(r'Say "(.+?)"', prompt)}
    questions = re.findall(r"[^.?!]+\?", message) or [message]
    most = int(find(r"at most (\d+) sentence", prompt) or len(questions))
    quotes = dict(best_sentence(question, articles) for question in questions[:most])
    cited = sorted(set(quotes.values()))
    return plan | {"intent": "answer", "answer": " ".join(quotes), "citations": cited}


def best_sentence(question, articles):
    """The sentence that shares most words with the question, and its article's id."""
    asked = words(question) - FILLER
    quotes = [(s, each["id"]) for each in articles for s in re.split(r"(?<=\.) ", each["text"])]
    return max(quotes, key=lambda quote: len(asked & words(quote[0])))


def find(pattern, text):
    match = re.search(pattern, text, re.IGNORECASE)
    return match and match[1]


def tokens(text):
    return len(re.findall(r"\w+|[^\w\s]", text))

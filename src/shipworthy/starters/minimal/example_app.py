"""Stands in for your application: any function from a case's `input` to a reply."""

FACTS = {
    "open": "We are open from 9 to 5, Monday to Friday.",
    "return": "You can return an item within 30 days.",
}


def answer(question):
    for topic, fact in FACTS.items():
        if topic in question.lower():
            return fact
    return "Sorry, I do not know."

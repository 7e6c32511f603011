"""Stands in for your pipeline. Return a `Reply` to show Shipworthy what was retrieved."""

import re

from shipworthy import Reply

DOCUMENTS = [
    {"id": "leave", "text": "Staff get 28 days of paid leave each year."},
    {"id": "expenses", "text": "Claim travel expenses within 60 days."},
    {"id": "laptops", "text": "Laptops are replaced every three years."},
]


def answer(question):
    found = search(question)
    if not found:
        return Reply("I do not know.", retrieved=[])
    return Reply(f"{found[0]['text']} [{found[0]['id']}]", retrieved=found)


def search(question):
    def shared(document):
        return len(words(question) & words(document["text"]))

    return sorted(filter(shared, DOCUMENTS), key=shared, reverse=True)


def words(text):
    return set(re.findall(r"\w{4,}", text.lower()))

"""Stands in for your model. Like one, it answers with prose around a block of code."""

import re

BODIES = {
    "reverses": "' '.join(reversed(text.split()))",
    "vowels": "sum(letter in 'aeiou' for letter in text.lower())",
    "backwards": "text.lower() == text.lower()[::-1]",
}


def write_code(task):
    signature = re.search(r"`(.+?)`", task)[1]
    body = next((code for word, code in BODIES.items() if word in task), "NotImplemented")
    return f"Here you are:\n\n```python\ndef {signature}:\n    return {body}\n```\n"

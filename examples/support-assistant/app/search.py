"""Finds the help articles for a message."""

import re
import tomllib
from pathlib import Path

ARTICLES = tomllib.loads(Path(__file__).with_name("knowledge.toml").read_text("utf-8"))


def words(text):
    """The words of a text, with plurals made singular."""
    return {word.removesuffix("s") for word in re.findall(r"[a-z]+", text.lower())}


KEYWORDS = {name: words(article["keywords"]) for name, article in ARTICLES.items()}


def article(name, tier):
    """An article as it reads for a customer on this tier."""
    return {"id": name, "text": ARTICLES[name]["text"].format(ARTICLES[name]["tiers"][tier])}


def search(message, tier, limit=3):
    """The articles that have a keyword in the message, those that share most words first."""
    asked = words(message)
    found = [article(name, tier) for name, keywords in KEYWORDS.items() if keywords & asked]
    return sorted(found, key=lambda each: -len(asked & words(each["text"])))[:limit]

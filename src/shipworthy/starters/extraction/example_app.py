"""Stands in for your extractor. Return a dict, or the JSON text that your model wrote."""

import re


def extract(document):
    def find(pattern):
        match = re.search(pattern, document, re.MULTILINE)
        return match and match[1]

    return {
        "number": find(r"(INV-\d+)"),
        "supplier": document.splitlines()[0],
        "date": find(r"^Date: (.+)"),
        "total": float(find(r"^Total: \$(.+)").replace(",", "")),
        "items": re.findall(r"^- (.+)", document, re.MULTILINE),
    }

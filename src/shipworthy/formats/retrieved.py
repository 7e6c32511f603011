"""Retrieved documents, in the spelling of any vector store or framework."""

from collections.abc import Mapping
from typing import Any

from shipworthy.core.encoding import to_text
from shipworthy.formats.json import items_of, plain
from shipworthy.formats.paths import pick

_IDS = ("id", "doc_id", "document_id", "chunk_id", "id_")
_TEXTS = ("text", "page_content", "content", "snippet", "body")


def read_retrieved(given: Any) -> list[Any]:
    """Texts, ids, and mappings that start with `id` and `text`. Raises `ValueError`."""
    return [_document(item) for item in items_of(given)]


def _document(item: Any) -> Any:
    match item:
        case [document, score] if not isinstance(score, str):  # a vector store's scored hit
            found = _document(document)
            return {"score": plain(score), **found} if isinstance(found, dict) else found
    if hasattr(item, "__dict__") and not isinstance(item, str | int | Mapping):
        item = item.model_dump() if hasattr(item, "model_dump") else vars(item) or item
    document = plain(item)
    if isinstance(document, dict):
        return _named(document)
    if document is None or isinstance(document, list | bool):
        raise ValueError("must list texts, ids, or documents with `id` and `text`")
    return document


def _named(document: dict[str, Any]) -> dict[str, Any]:
    name, text = pick(document, *_IDS), pick(document, *_TEXTS)
    if name is None:
        name = pick(document.get("metadata"), *_IDS, "source")
    document.pop("id", None)
    document.pop("text", None)
    known = {} if name is None else {"id": name}
    if text is not None:
        known["text"] = to_text(text)
    return known | document

"""Reads the `context` of an application's reply: the passages that it retrieved."""

from typing import Any

from benchsite.files.values import as_text
from benchsite.models.json_text import repair_surrogates
from benchsite.records.outcome import Passage
from benchsite.records.redact import without_personal_paths

_TEXT_KEYS = ("text", "content", "page_content")


def read_context(value: Any) -> list[Passage] | None:
    """Return the passages in a list of texts or of `{id, text}`, or None for a null.

    An empty list is kept, because it says that the search found nothing.
    """
    if value is None:
        return None
    entries = value if isinstance(value, list) else [value]
    return [_read_passage(repair_surrogates(entry)) for entry in entries]


def _read_passage(entry: Any) -> Passage:
    """Return one passage. The text of an object that has none is its other fields, as JSON."""
    if not isinstance(entry, dict):
        return Passage(text=as_text(entry))
    passage_id = as_text(entry.get("id")) or None
    for key in _TEXT_KEYS:
        if key in entry:
            return Passage(id=passage_id, text=as_text(entry[key]))
    other_fields = {key: value for key, value in entry.items() if key != "id"}
    return Passage(id=passage_id, text=as_text(without_personal_paths(other_fields) or None))

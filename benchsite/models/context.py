"""Reads the `context` of an application's reply: the passages that it retrieved."""

from typing import Any

from benchsite.files.values import as_text
from benchsite.models.json_text import repair_surrogates
from benchsite.records.outcome import Passage


def read_context(value: Any) -> list[Passage] | None:
    """Return the passages in a list of texts or of `{id, text}`, or None for a null.

    An empty list is kept, because it says that the search found nothing.
    """
    if value is None:
        return None
    entries = value if isinstance(value, list) else [value]
    return [_read_passage(repair_surrogates(entry)) for entry in entries]


def _read_passage(entry: Any) -> Passage:
    """Return one passage. The text of an object that has no `text` is its other fields, as JSON."""
    if not isinstance(entry, dict):
        return Passage(text=as_text(entry))
    other_fields = {key: value for key, value in entry.items() if key != "id"}
    text = entry.get("text", other_fields or None)
    return Passage(id=as_text(entry.get("id")) or None, text=as_text(text))

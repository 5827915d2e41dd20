"""Shows the *context* of an answer: the passages that an application retrieved for it."""

from collections.abc import Sequence

from benchsite.records.outcome import Passage
from benchsite.render.blocks import Block, Quote, SideBySide
from benchsite.render.text import shorten

# A passage can be a whole page, so it is cut shorter than an answer.
_MAX_PASSAGE_CHARS = 400
# All the passages together may be this many times as long as the limit for an answer.
_LENGTH_FACTOR = 2


def context_quote(label: str, passages: Sequence[Passage] | None, max_chars: int | None) -> Quote:
    """Return a quote with each passage's rank, id and text. `max_chars` is an answer's limit."""
    if passages is None:
        return Quote(label, "(not reported)")
    max_passage_chars = None
    max_total_chars = None
    if max_chars is not None:
        max_total_chars = max_chars * _LENGTH_FACTOR
        max_passage_chars = min(_MAX_PASSAGE_CHARS, max_total_chars // max(1, len(passages)))

    lines = []
    for rank, passage in enumerate(passages, start=1):
        heading = f"{rank}. [{passage.id}]" if passage.id else f"{rank}."
        lines.append(f"{heading} {shorten(passage.text, max_passage_chars)}".rstrip())
    return Quote(label, "\n".join(lines) or "(nothing was retrieved)")


def compared_contexts(
    base: tuple[str, list[Passage] | None],
    head: tuple[str, list[Passage] | None],
    max_chars: int | None,
) -> list[Block]:
    """Return the contexts of two answers, each given with its side's name, or one if equal."""
    base_name, base_passages = base
    head_name, head_passages = head
    if base_passages is None and head_passages is None:
        return []
    if base_passages == head_passages:
        return [context_quote("Context, the same on both sides", head_passages, max_chars)]
    base_quote = context_quote(f"{base_name}, context", base_passages, max_chars)
    head_quote = context_quote(f"{head_name}, context", head_passages, max_chars)
    return [SideBySide(base_quote, head_quote)]

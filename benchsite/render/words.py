"""Finds the words in which two answers differ, so that a page can highlight them."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

Segments = list[tuple[str, bool]]
"""A text is cut into segments. Each is a piece of the text, and whether to highlight that piece."""

# A token is a word, a run of whitespace, or any other single character.
_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)

# Aligning two texts takes quadratic time, so longer ones than this get no highlights.
_MAX_TOKENS_TO_ALIGN = 4000


def differing_words(base: str, head: str) -> tuple[Segments, Segments]:
    """Return the segments of `base` and of `head`, marking those that the other text lacks."""
    base_segments: Segments = []
    head_segments: Segments = []
    for differs, base_tokens, head_tokens in _align(_TOKEN.findall(base), _TOKEN.findall(head)):
        _append_segment(base_segments, "".join(base_tokens), differs)
        _append_segment(head_segments, "".join(head_tokens), differs)
    return base_segments, head_segments


def _append_segment(segments: Segments, text: str, differs: bool) -> None:
    """Add text to the segments, extending the last one if it is highlighted in the same way."""
    if not text:
        return
    if segments:
        last_text, last_differs = segments[-1]
        # A shared space does not end a highlight, so that a changed phrase shows as one piece.
        if differs == last_differs or (last_differs and text.isspace()):
            segments[-1] = (last_text + text, last_differs)
            return
    segments.append((text, differs))


def _align(base: list[str], head: list[str]) -> Iterator[tuple[bool, list[str], list[str]]]:
    """Yield the matching stretches of two token lists, as (differs, base tokens, head tokens)."""
    # Answers often start the same way, and a shared start needs no slow alignment.
    prefix_length = _common_prefix_length(base, head)
    yield False, base[:prefix_length], head[:prefix_length]

    base_rest = base[prefix_length:]
    head_rest = head[prefix_length:]
    if max(len(base_rest), len(head_rest)) > _MAX_TOKENS_TO_ALIGN:
        yield False, base_rest, head_rest
        return

    matcher = SequenceMatcher(isjunk=str.isspace, a=base_rest, b=head_rest)
    for operation, base_start, base_end, head_start, head_end in matcher.get_opcodes():
        yield operation != "equal", base_rest[base_start:base_end], head_rest[head_start:head_end]


def _common_prefix_length(base: list[str], head: list[str]) -> int:
    """Return how many tokens are the same at the start of both lists."""
    for index, (base_token, head_token) in enumerate(zip(base, head, strict=False)):
        if base_token != head_token:
            return index
    return min(len(base), len(head))

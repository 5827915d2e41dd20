"""Finds the words in which two answers differ, so that a page can highlight them."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

Segments = list[tuple[str, bool]]
"""A text is cut into segments. Each is a piece of the text, and whether to highlight that piece."""

Stretch = tuple[bool, str, str]
"""This is whether two texts differ at some place, and what the first and the second have there."""

# A token is a word, a run of whitespace, or any other single character.
_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)

# A sentence ends with a line break, or with its closing mark and the space after that.
_SENTENCE = re.compile(r".+?(?:\n|[.!?] |。|\Z)", re.DOTALL)

# Aligning two lists takes quadratic time, so longer ones than this are not aligned.
_MAX_TOKENS_TO_ALIGN = 4000


def differing_words(base: str, head: str) -> tuple[Segments, Segments]:
    """Return the segments of `base` and of `head`, marking those that the other text lacks."""
    base_segments: Segments = []
    head_segments: Segments = []
    for differs, base_text, head_text in _align_texts(base, head):
        _append_segment(base_segments, base_text, differs)
        _append_segment(head_segments, head_text, differs)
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


def _align_texts(base: str, head: str) -> Iterator[Stretch]:
    """Yield the stretches of two texts. Long ones are aligned by their sentences first."""
    base_tokens = _TOKEN.findall(base)
    head_tokens = _TOKEN.findall(head)
    if max(len(base_tokens), len(head_tokens)) <= _MAX_TOKENS_TO_ALIGN:
        yield from _align(base_tokens, head_tokens)
        return
    for differs, base_text, head_text in _align(_SENTENCE.findall(base), _SENTENCE.findall(head)):
        if differs:
            yield from _align(_TOKEN.findall(base_text), _TOKEN.findall(head_text))
        else:
            yield False, base_text, head_text


def _align(base: list[str], head: list[str]) -> Iterator[Stretch]:
    """Yield the stretches of two lists of tokens. A middle that is too long to align differs."""
    # Answers often start and end the same way, and that needs no slow alignment.
    prefix_length = _common_prefix_length(base, head)
    prefix = "".join(base[:prefix_length])
    base_rest = base[prefix_length:]
    head_rest = head[prefix_length:]
    suffix_length = _common_prefix_length(base_rest[::-1], head_rest[::-1])
    base_middle = base_rest[: len(base_rest) - suffix_length]
    head_middle = head_rest[: len(head_rest) - suffix_length]
    suffix = "".join(base_rest[len(base_middle) :])

    yield False, prefix, prefix
    if max(len(base_middle), len(head_middle)) > _MAX_TOKENS_TO_ALIGN:
        yield True, "".join(base_middle), "".join(head_middle)
    else:
        matcher = SequenceMatcher(isjunk=str.isspace, a=base_middle, b=head_middle)
        for operation, base_start, base_end, head_start, head_end in matcher.get_opcodes():
            base_text = "".join(base_middle[base_start:base_end])
            head_text = "".join(head_middle[head_start:head_end])
            yield operation != "equal", base_text, head_text
    yield False, suffix, suffix


def _common_prefix_length(base: list[str], head: list[str]) -> int:
    """Return how many tokens are the same at the start of both lists."""
    for index, (base_token, head_token) in enumerate(zip(base, head, strict=False)):
        if base_token != head_token:
            return index
    return min(len(base), len(head))

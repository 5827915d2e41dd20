"""Finds the words in which two answers differ."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

Stretches = list[tuple[str, bool]]
"""A text in pieces, each with whether it differs."""

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_MOST_TOKENS = 4000


def differing_words(base: str, head: str) -> tuple[Stretches, Stretches]:
    old, new = _TOKEN.findall(base), _TOKEN.findall(head)
    sides: tuple[Stretches, Stretches] = ([], [])
    for alike, *pieces in _aligned(old, new):
        for stretches, tokens in zip(sides, pieces, strict=True):
            text = "".join(tokens)
            # A shared space between two differing words is no likeness.
            differs = not alike or (text.isspace() and bool(stretches) and stretches[-1][1])
            if stretches and stretches[-1][1] == differs:
                stretches[-1] = (stretches[-1][0] + text, differs)
            elif text:
                stretches.append((text, differs))
    return sides


def _aligned(old: list[str], new: list[str]) -> Iterator[tuple[bool, list[str], list[str]]]:
    """Matching takes time in the square of the length, so a shared opening is set aside, and a long rest unmarked."""
    start = next(
        (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b),
        min(len(old), len(new)),
    )
    yield True, old[:start], new[:start]
    old, new = old[start:], new[start:]
    if max(len(old), len(new)) > _MOST_TOKENS:
        yield True, old, new
        return
    for action, old_start, old_end, new_start, new_end in SequenceMatcher(
        str.isspace, old, new
    ).get_opcodes():
        yield action == "equal", old[old_start:old_end], new[new_start:new_end]

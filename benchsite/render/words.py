"""Finds the words in which two answers differ."""

import re
from difflib import SequenceMatcher

Stretches = list[tuple[str, bool]]
"""A text in pieces, each with whether it differs."""

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_MOST_TOKENS = 4000


def differing_words(base: str, head: str) -> tuple[Stretches, Stretches]:
    old, new = _TOKEN.findall(base), _TOKEN.findall(head)
    if max(len(old), len(new)) > _MOST_TOKENS:  # matching takes time in the square of the length
        return [(base, False)], [(head, False)]
    sides: tuple[Stretches, Stretches] = ([], [])
    for action, old_start, old_end, new_start, new_end in SequenceMatcher(str.isspace, old, new).get_opcodes():
        for stretches, tokens in zip(sides, (old[old_start:old_end], new[new_start:new_end]), strict=True):
            text = "".join(tokens)
            # A shared space between two differing words is no likeness.
            differs = action != "equal" or (text.isspace() and bool(stretches) and stretches[-1][1])
            if stretches and stretches[-1][1] == differs:
                stretches[-1] = (stretches[-1][0] + text, differs)
            elif text:
                stretches.append((text, differs))
    return sides

"""Recognises a slip of the keyboard, in places where an unknown key is not always a mistake."""

import re
from collections.abc import Iterable

# This is stricter than for a suggestion, so that "quantization" is not taken for "organization".
_MIN_SIMILARITY = 0.85


def intended_key(typed: str, known_keys: Iterable[str]) -> str | None:
    """Return the known key that `typed` is, or is a misspelling of, or else None."""
    from difflib import get_close_matches

    plain = re.sub(r"[ -]", "_", typed.strip().casefold())
    known_keys = list(known_keys)
    for key in known_keys:
        has_same_letters = sorted(key) == sorted(plain)
        if has_same_letters:
            return key
    matches = get_close_matches(plain, known_keys, n=1, cutoff=_MIN_SIMILARITY)
    return matches[0] if matches else None

"""Finding the name that a user probably meant to type."""

from collections.abc import Iterable

# On difflib's scale from 0 to 1. `errors.suggest` asks "Did you mean ...?" at the same similarity.
_MIN_SIMILARITY = 0.7


def closest_name(word: str, names: Iterable[str]) -> str | None:
    """Return the name that `word` most resembles, ignoring case, or None if none is close."""
    from difflib import get_close_matches

    by_folded_name = {name.casefold(): name for name in names}
    matches = get_close_matches(word.casefold(), by_folded_name, n=1, cutoff=_MIN_SIMILARITY)
    return by_folded_name[matches[0]] if matches else None

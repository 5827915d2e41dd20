"""Users' regular expressions, which get a time limit."""

from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator

if TYPE_CHECKING:
    import regex

SECONDS = 5.0


@lru_cache(maxsize=1024)
def _compile(pattern: str, flags: str) -> "regex.Pattern[str]":
    import regex  # unlike `re`, it can be given a time limit

    try:
        return regex.compile(pattern, sum(getattr(regex, flag) for flag in flags))
    except regex.error as error:
        raise ValueError(
            f"is not a regular expression: {error}. Put \\ before a literal symbol."
        ) from None


def _compiles(pattern: str) -> str:
    if not pattern.strip():
        raise ValueError("is empty, so the check would say nothing. Give the pattern.")
    _compile(pattern, "")
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]


def search(pattern: str, text: str, flags: str = "") -> str | None:
    """What it matched. `flags` are letters, such as I or S."""
    try:
        match = _compile(pattern, flags).search(text, timeout=SECONDS)
    except TimeoutError:
        raise TimeoutError(f"the pattern ran for over {SECONDS:g} s. Simplify it.") from None
    return match[0] if match else None

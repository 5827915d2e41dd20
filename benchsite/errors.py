"""What goes wrong in ways that the user can mend, and the exit codes that say so."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum

_MOST_SHOWN = 20


class Exit(IntEnum):
    OK = 0
    GATE_FAILED = 1
    BAD_INPUT = 2
    INCOMPLETE = 3
    INTERRUPTED = 130


class UserError(Exception):
    """Bad input or settings. Each problem says where it is, what it is, and how to fix it."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(dict.fromkeys(problems))

    def __str__(self) -> str:
        lines = self.problems[:_MOST_SHOWN]
        if hidden := len(self.problems) - len(lines):
            lines.append(f"... and {hidden} more problems.")
        return "\n".join(lines)


class Problems:
    """Gathers problems, so that a file's mistakes are reported together."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, problem: str) -> None:
        self.found.append(problem)

    @contextmanager
    def gathering(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.found.extend(error.problems)

    def raise_any(self) -> None:
        if self.found:
            raise UserError(*self.found)


def describe_os_error(error: OSError) -> str:
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}. Check the path, its permissions and the free space."


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of `known`, or else lists them."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.7):
        return f'Did you mean "{by_folded[close[0]]}"?'
    names = sorted(by_folded.values())
    if not names:
        return "There are none to choose from."
    return f"Use one of: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"

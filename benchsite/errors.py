"""Errors that the user can fix, and the exit codes of the command line.

A "problem" is one message for the user. It says where something is wrong, what is wrong, and how
to fix it. An error can hold many problems, so that all the mistakes in a file are shown at once.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum

_MAX_PROBLEMS_SHOWN = 20
_MAX_CHOICES_SHOWN = 20
_MIN_SIMILARITY_TO_SUGGEST = 0.7


class Exit(IntEnum):
    """These are the exit codes of every benchsite command."""

    OK = 0
    GATE_FAILED = 1
    """A check that the user asked for failed: `--gate`, `--check` or `verify`."""
    BAD_INPUT = 2
    INCOMPLETE = 3
    """A run is incomplete, or its model or GitHub could not be reached."""
    INTERRUPTED = 130


class UserError(Exception):
    """The input or the settings are wrong. The problems are printed without a traceback."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        # A dictionary's keys drop duplicates and keep their order.
        self.problems = list(dict.fromkeys(problems))

    def __str__(self) -> str:
        lines = self.problems[:_MAX_PROBLEMS_SHOWN]
        hidden_count = len(self.problems) - len(lines)
        if hidden_count:
            lines.append(f"... and {hidden_count} more problems.")
        return "\n".join(lines)


class Problems:
    """This collects problems, so that they can be reported together instead of one at a time."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, problem: str) -> None:
        """Record one problem."""
        self.messages.append(problem)

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Catch a UserError from the `with` block, record its problems, and carry on."""
        try:
            yield
        except UserError as error:
            self.messages.extend(error.problems)

    def raise_any(self) -> None:
        """Raise one UserError with all the recorded problems, if there are any."""
        if self.messages:
            raise UserError(*self.messages)


def describe_os_error(error: OSError) -> str:
    """Return a message for a failed file operation, with the file's name if it is known."""
    location = f"{error.filename}: " if error.filename else ""
    reason = error.strerror or error
    return f"{location}{reason}. Check the path, its permissions and the free disk space."


def closest_name(word: str, known: Iterable[str]) -> str | None:
    """Return the known name most like `word`, ignoring case, or None if none is close."""
    from difflib import get_close_matches

    names = _index_ignoring_case(known)
    matches = get_close_matches(word.casefold(), names, n=1, cutoff=_MIN_SIMILARITY_TO_SUGGEST)
    return names[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    """Return a question that offers the known name most like `word`, or None if none is close."""
    name = closest_name(word, known)
    if name is None:
        return None
    return f'Did you mean "{name}"?'


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known name most like `word`, or else lists the names."""
    names = _index_ignoring_case(known).values()
    question = did_you_mean(word, names)
    if question:
        return question
    if not names:
        return "There are none to choose from."
    choices = ", ".join(sorted(names)[:_MAX_CHOICES_SHOWN])
    if len(names) > _MAX_CHOICES_SHOWN:
        return f"Use one of: {choices}, ..."
    return f"Use one of: {choices}."


def _index_ignoring_case(names: Iterable[str]) -> dict[str, str]:
    """Return the names, keyed by their case-folded form."""
    return {name.casefold(): name for name in names}

"""What a conversion gives: the files to write, and notes on what is not as it was."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


class Unsupported(Exception):
    """A part of the project cannot be converted. The message says why, in full sentences."""


@dataclass(frozen=True)
class Note:
    """This is about one thing that was left out, or that works differently now."""

    name: str
    """This names the thing, as in `javascript assertion`."""
    where: str
    """This is its `file:line`."""
    reason: str


class Notes:
    """This collects the notes of one conversion, and keeps each of them once."""

    def __init__(self) -> None:
        # A dictionary's keys drop duplicates and keep their order.
        self.left_out: dict[Note, None] = {}
        self.changed: dict[Note, None] = {}

    def leave_out(self, name: str, where: str, reason: str) -> None:
        """Note something that the converted project does not have."""
        self.left_out[Note(name, where, reason)] = None

    def change(self, name: str, where: str, reason: str) -> None:
        """Note something that the converted project has in another form."""
        self.changed[Note(name, where, reason)] = None

    @contextmanager
    def leaving_out_if_unsupported(self, name: str, where: str) -> Iterator[None]:
        """Catch `Unsupported` from the `with` block, note it, and carry on.

        The changes that the block had noted are forgotten, since their subject is now left out.
        """
        change_count = len(self.changed)
        try:
            yield
        except Unsupported as error:
            while len(self.changed) > change_count:
                self.changed.popitem()
            self.leave_out(name, where, str(error))


@dataclass(frozen=True)
class Conversion:
    """This is a converted project that has not been written yet."""

    files: dict[Path, str]
    """This has the text of each file. None of them exists yet, and the settings come first."""
    suite_path: Path
    left_out: list[Note]
    changed: list[Note]
    model_count: int
    item_count: int
    unscored_count: int

"""One row of a data set, as a table or a benchmark's reader gives it to a suite's templates."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from benchsite.files.values import as_text
from benchsite.records.item import Message

# These columns set the item's keys of the same names, and are not part of its content.
LABEL_COLUMNS = ("id", "group", "must_pass")


@dataclass(frozen=True, slots=True)
class Entry:
    """A row that becomes one item.

    A table gives only `cells`. A template can produce only text, so the reader of a public
    benchmark supplies anything structured through the other fields.
    """

    where: str
    """This is the row's `file:line`, for messages."""
    cells: dict[str, Any]
    """These are the values of the template's variables."""
    examples: Sequence[dict[str, Any]] = ()
    """These are the cells of few-shot examples, which are shown with their answers first."""
    leading_messages: list[Message] = field(default_factory=list)
    """These come after the examples and before the prompt."""
    item_keys: dict[str, Any] = field(default_factory=dict)
    """These are further keys of the item, such as `tools` or `tags`."""
    checks: Sequence[dict[str, Any]] = ()
    """These come before the suite's checks."""

    def labels(self) -> dict[str, str]:
        """Return the row's `id`, `group` and `must_pass`, leaving out any that is empty."""
        labels = {}
        for column in LABEL_COLUMNS:
            text = as_text(self.cells.get(column)).strip()
            if text:
                labels[column] = text
        return labels

    def content(self) -> Any:
        """Return what identifies the row in its item's fingerprint.

        That is the row's data rather than the filled-in prompt, so items can still be compared
        after a template changes.
        """
        cells = {}
        for column, cell in self.cells.items():
            text = as_text(cell)
            if text and column not in LABEL_COLUMNS:
                cells[column] = text
        if self.leading_messages or self.item_keys:
            return [cells, self.leading_messages, self.item_keys]
        return cells

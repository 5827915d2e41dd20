"""One row of a data set, as a table or a benchmark's reader gives it to a suite's templates."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from benchsite.records.item import Message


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

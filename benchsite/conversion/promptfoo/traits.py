"""What all the rows have in common, as far as it decides which assertions can be carried over."""

from dataclasses import dataclass
from typing import Self

from benchsite.conversion.promptfoo import http_provider
from benchsite.conversion.promptfoo.rows import Row, transforms_answers


@dataclass(frozen=True)
class Traits:
    """These are facts about the answers of a project's rows."""

    are_transformed: bool
    """This is true if the providers change each answer before the assertions see it."""
    have_costs: bool
    """This is true if every model has a price."""
    all_are_parsed: bool
    """This is true if promptfoo would give an assertion each JSON answer as data, not as text."""
    some_are_parsed: bool

    @classmethod
    def of(cls, rows: list[Row]) -> Self:
        """Return the traits of these rows."""
        are_parsed = [_is_parsed(row) for row in rows]
        return cls(
            are_transformed=any(transforms_answers(row.provider) for row in rows),
            have_costs=all("price" in row.settings for row in rows),
            all_are_parsed=all(are_parsed),
            some_are_parsed=any(are_parsed),
        )


def _is_parsed(row: Row) -> bool:
    if "http" in row.settings:
        return not http_provider.reads_text(row.provider) and "output" not in row.settings["http"]
    response_format = row.settings.get("params", {}).get("response_format")
    return isinstance(response_format, dict) and response_format.get("type") == "json_schema"

"""A check's `value` that may be a list, which means any of its entries."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from benchsite.checks.base import Check, quoted
from benchsite.files.values import TemplateText, as_text

_MAX_ENTRIES_SHOWN = 5


@dataclass(frozen=True)
class Alternatives:
    """The texts that a check accepts."""

    texts: tuple[str, ...]
    written: str | list[str]
    """This is the form that is stored and hashed.

    A list from a data set stays the JSON text that the template printed, so that its item keeps
    the fingerprint that it has in stored runs.
    """
    is_list: bool = False

    def describe(self) -> str:
        """Return the texts for a message, as in `"NYC" or "New York"`."""
        shown = [quoted(text.strip()) for text in self.texts[:_MAX_ENTRIES_SHOWN]]
        if len(self.texts) > _MAX_ENTRIES_SHOWN:
            shown.append(f"{len(self.texts) - _MAX_ENTRIES_SHOWN} more")
        return " or ".join(shown) or "nothing"


@dataclass(frozen=True)
class Each:
    """This says how each text is validated, as in `Annotated[Alternatives, Each(validate)]`."""

    validate: Callable[[str], str]
    """This returns the text to keep, or raises ValueError."""
    may_be_empty: bool = False
    """If this is true, a row of a data set may give an empty list."""

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        text = core_schema.str_schema()
        return core_schema.no_info_plain_validator_function(
            self._read,
            json_schema_input_schema=core_schema.union_schema(
                [text, core_schema.list_schema(text)]
            ),
            serialization=core_schema.plain_serializer_function_ser_schema(
                lambda alternatives: alternatives.written
            ),
        )

    def _read(self, value: Any) -> Alternatives:
        """Return the alternatives in a typed or filled-in `value`, or raise ValueError."""
        if isinstance(value, TemplateText) and _is_flat_list(value.entries):
            return self._read_list_from_row(value)
        if isinstance(value, str):
            text = self.validate(str(value))
            return Alternatives((text,), text)
        if value is None or value == []:
            raise ValueError("is empty. Give it a value, in quotes if it starts with #.")
        if not _is_flat_list(value):
            raise ValueError("must be text, or a list of texts. Put it in quotes.")

        # A column that is blank in this row adds no alternative.
        entries = [entry for entry in value if not _is_blank_cell(entry)]
        if not entries:
            entries = value  # They are all blank, which `validate` may refuse.
        texts = [self.validate(as_text(entry)) for entry in entries]
        return Alternatives(tuple(texts), texts, is_list=True)

    def _read_list_from_row(self, value: TemplateText) -> Alternatives:
        """Return the entries of a list that a template gave, without any that are blank."""
        entries = [as_text(entry) for entry in value.entries or ()]
        texts = tuple(self.validate(entry) for entry in entries if entry.strip())
        if not texts and not self.may_be_empty:
            raise ValueError("is an empty list, so the check would test nothing. Add an entry.")
        return Alternatives(texts, str(value), is_list=True)


class CheckWithAlternatives(Check):
    """A check whose `value` is one text or a list of them."""

    value: Alternatives

    @property
    def current_revision(self) -> int:
        """Return the revision, which is at least 2 for a list. Revision 1 took it for one text."""
        return max(self.revision, 2) if self.value.is_list else self.revision


def _is_flat_list(value: Any) -> bool:
    """Return whether `value` is a list that has no list or mapping in it."""
    return isinstance(value, list) and not any(isinstance(entry, list | dict) for entry in value)


def _is_blank_cell(entry: Any) -> bool:
    return isinstance(entry, TemplateText) and not entry.strip()

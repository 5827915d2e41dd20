"""Checks on the answer's text as it stands."""

import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING

from pydantic import field_validator

from benchsite.checks.base import Check, Expected, Services, decide, quoted
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

if TYPE_CHECKING:
    import regex

_REGEX_SECONDS = 5.0


class _Comparing(Check):
    value: Expected
    ignore_case: bool = False

    def _form(self, text: str) -> str:
        """é is one letter however it was encoded."""
        text = unicodedata.normalize("NFC", text.replace("\r\n", "\n"))
        return text.casefold() if self.ignore_case else text


class Equals(_Comparing):
    """The answer is `value`, apart from white space at either end."""

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        same = self._form(outcome.answer.strip()) == self._form(self.value.strip())
        return decide(same, f"expected {quoted(self.value.strip())}")


class Contains(_Comparing):
    """The answer includes `value`."""

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        return decide(self._form(self.value) in self._form(outcome.answer), f"lacks {quoted(self.value)}")


class NotContains(_Comparing):
    """The answer does not include `value`."""

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        return decide(self._form(self.value) not in self._form(outcome.answer), f"holds {quoted(self.value)}")


@lru_cache(maxsize=1024)
def _compile(pattern: str, ignore_case: bool) -> "regex.Pattern[str]":
    import regex  # unlike `re`, it can be given a time limit

    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except regex.error as error:
        raise ValueError(f"is not a regular expression: {error}. Put \\ before a literal symbol.") from None


class Regex(Check):
    """The Python regular expression `value` matches somewhere in the answer."""

    value: Expected
    ignore_case: bool = False

    @field_validator("value")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        _compile(pattern, False)
        return pattern

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        try:
            match = _compile(self.value, self.ignore_case).search(outcome.answer.strip(), timeout=_REGEX_SECONDS)
        except TimeoutError:
            return Verdict("error", f"the pattern ran for over {_REGEX_SECONDS:g} s. Simplify it.")
        return decide(match is not None, f"does not match {quoted(self.value)}", match[0] if match else None)

"""Checks on the answer's text as it stands."""

import unicodedata

from benchsite.checks.base import Check, Expected, Services, decide, quoted
from benchsite.checks.patterns import Pattern, search
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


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
        return decide(
            self._form(self.value) in self._form(outcome.answer), f"lacks {quoted(self.value)}"
        )


class NotContains(_Comparing):
    """The answer does not include `value`."""

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        return decide(
            self._form(self.value) not in self._form(outcome.answer), f"holds {quoted(self.value)}"
        )


class Regex(Check):
    """The Python regular expression `value` matches somewhere in the answer."""

    value: Pattern
    ignore_case: bool = False

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        found = search(self.value, outcome.answer.strip(), "I" * self.ignore_case)
        return decide(found is not None, f"does not match {quoted(self.value)}", found)


class Needle(Contains):
    """As `contains`, unless the server counted under `min_tokens` of prompt: then it cut that, and this is an error."""

    min_tokens: int

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        if (counted := outcome.usage.input_tokens) and counted < self.min_tokens:
            why = f"the server read {counted:,} tokens of at least {self.min_tokens:,}. Raise its context size"
            return Verdict("error", why, "prompt_cut")
        return super().judge(item, outcome, services)

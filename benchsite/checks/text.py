"""Checks that compare the answer's text with an expected text or pattern."""

import unicodedata

from benchsite.checks.base import Check, Services, pass_or_fail, quoted
from benchsite.checks.fields import NonBlankText
from benchsite.checks.patterns import Pattern, search
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


class _TextComparison(Check):
    """A check that compares the answer with the text `value`."""

    value: NonBlankText
    ignore_case: bool = False

    def _normalize(self, text: str) -> str:
        """Return `text` with one form of line ending, and one encoding of letters such as é."""
        text = unicodedata.normalize("NFC", text.replace("\r\n", "\n"))
        return text.casefold() if self.ignore_case else text

    def _occurs_in(self, answer: str) -> bool:
        """Return whether `value` occurs anywhere in `answer`."""
        return self._normalize(self.value) in self._normalize(answer)


class Equals(_TextComparison):
    """Passes if the answer is exactly `value`, apart from white space at either end.

    With `ignore_case`, upper and lower case are the same.
    """

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        expected = self.value.strip()
        passed = self._normalize(outcome.answer.strip()) == self._normalize(expected)
        return pass_or_fail(passed, f"expected {quoted(expected)}")


class Contains(_TextComparison):
    """Passes if the answer contains `value`.

    With `ignore_case`, upper and lower case are the same.
    """

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        passed = self._occurs_in(outcome.answer)
        return pass_or_fail(passed, f"does not contain {quoted(self.value)}")


class NotContains(_TextComparison):
    """Passes if the answer does not contain `value`.

    With `ignore_case`, upper and lower case are the same.
    """

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        passed = not self._occurs_in(outcome.answer)
        return pass_or_fail(passed, f"must not contain {quoted(self.value)}")


class Regex(Check):
    """Passes if the Python regular expression `value` matches somewhere in the answer.

    White space at either end of the answer is removed first. With `ignore_case`, upper and lower
    case are the same. A search that takes over 5 seconds is an error.
    """

    value: Pattern
    ignore_case: bool = False

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        matched_text = search(self.value, outcome.answer.strip(), ignore_case=self.ignore_case)
        detail = f"does not match {quoted(self.value)}"
        return pass_or_fail(matched_text is not None, detail, extracted=matched_text)


class Needle(Contains):
    """Passes if the answer contains `value`, a fact that is hidden in a long prompt.

    If the server counted fewer than `min_tokens` prompt tokens, it cut the prompt short and the
    model may never have seen the fact. That is an error and not a failure. With `ignore_case`,
    upper and lower case are the same.
    """

    min_tokens: int

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        counted_tokens = outcome.usage.input_tokens
        if counted_tokens and counted_tokens < self.min_tokens:
            detail = (
                f"the server read only {counted_tokens:,} tokens of a prompt that has at least "
                f"{self.min_tokens:,}. Raise its context size"
            )
            return Verdict("error", detail, "prompt_cut")
        return super().judge(item, outcome, services)

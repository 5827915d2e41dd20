"""Checks that compare the answer's text with an expected text or pattern."""

import unicodedata
from typing import Annotated

from benchsite.checks.alternatives import Alternatives, CheckWithAlternatives, Each
from benchsite.checks.base import Services, pass_or_fail, quoted
from benchsite.checks.fields import reject_blank
from benchsite.checks.patterns import reject_bad_pattern, search
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


class _TextComparison(CheckWithAlternatives):
    """A check that compares the answer with the text `value`, or with each of a list of them."""

    value: Annotated[Alternatives, Each(reject_blank, may_be_empty=True)]
    ignore_case: bool = False

    def _normalize(self, text: str) -> str:
        """Return `text` with one form of line ending, and one encoding of letters such as é."""
        text = unicodedata.normalize("NFC", text.replace("\r\n", "\n"))
        return text.casefold() if self.ignore_case else text

    def _texts_in(self, answer: str) -> list[str]:
        """Return those of the texts in `value` that occur anywhere in `answer`."""
        answer = self._normalize(answer)
        return [text for text in self.value.texts if self._normalize(text) in answer]


class Equals(_TextComparison):
    """Passes if the answer is exactly `value`, or any of a list.

    White space at either end is ignored, unless `trim` is false. With `ignore_case`, upper and
    lower case are the same.
    """

    trim: bool = True

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        accepted_texts = list(self.value.texts)
        if self.value.is_list and isinstance(self.value.written, str):
            # A row's list may be the answer itself, as when the task is to sort it.
            accepted_texts.append(self.value.written)
        answer = outcome.answer
        if self.trim:
            answer = answer.strip()
            accepted_texts = [text.strip() for text in accepted_texts]
        passed = self._normalize(answer) in map(self._normalize, accepted_texts)
        return pass_or_fail(passed, f"expected {self.value.describe()}")


class Contains(_TextComparison):
    """Passes if the answer contains `value`, or any of a list. With `all`, it needs all of them.

    With `ignore_case`, upper and lower case are the same.
    """

    value: Annotated[Alternatives, Each(reject_blank)]
    all: bool = False

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        found_texts = self._texts_in(outcome.answer)
        if not self.all:
            return pass_or_fail(bool(found_texts), f"does not contain {self.value.describe()}")
        missing_texts = [quoted(text) for text in self.value.texts if text not in found_texts]
        return pass_or_fail(not missing_texts, f"does not contain {', '.join(missing_texts)}")


class NotContains(_TextComparison):
    """Passes if the answer does not contain `value`, or contains none of a list.

    With `ignore_case`, upper and lower case are the same.
    """

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        found_texts = [quoted(text) for text in self._texts_in(outcome.answer)]
        return pass_or_fail(not found_texts, f"must not contain {', '.join(found_texts)}")


class Regex(CheckWithAlternatives):
    """Passes if the Python regular expression `value`, or any of a list, matches in the answer.

    White space at either end of the answer is removed first, unless `trim` is false. With
    `ignore_case`, upper and lower case are the same. A search of over 5 seconds is an error.
    """

    value: Annotated[Alternatives, Each(reject_bad_pattern)]
    ignore_case: bool = False
    trim: bool = True

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        answer = outcome.answer.strip() if self.trim else outcome.answer
        for pattern in self.value.texts:
            matched_text = search(pattern, answer, ignore_case=self.ignore_case)
            if matched_text is not None:
                return Verdict("pass", extracted=matched_text)
        return pass_or_fail(False, f"does not match {self.value.describe()}")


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

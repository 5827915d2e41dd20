"""The `length` check, which counts the words or the characters of the answer."""

from typing import Self

from pydantic import Field, model_validator

from benchsite.checks.base import Check, Services, pass_or_fail
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


class Length(Check):
    """Passes if the answer is within all the limits that are given, each of which is inclusive.

    They are `min_words`, `max_words`, `min_characters` and `max_characters`. A word is a run of
    characters between spaces with a letter or a digit in it. White space at either end is ignored.
    """

    min_words: int | None = Field(None, ge=0)
    max_words: int | None = Field(None, ge=1)
    min_characters: int | None = Field(None, ge=0)
    max_characters: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _require_usable_limits(self) -> Self:
        limits = self._limits_by_unit()
        if all(pair == (None, None) for pair in limits.values()):
            raise ValueError("the check has no limit. Give it one, such as `max_words: 50`.")
        for unit, (least, most) in limits.items():
            if least is not None and most is not None and least > most:
                raise ValueError(f'"min_{unit}" is above "max_{unit}". Swap them.')
        return self

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        answer = outcome.answer.strip()
        counts = {"words": _count_words(answer), "characters": len(answer)}
        for unit, (least, most) in self._limits_by_unit().items():
            found = f"the answer has {counts[unit]:,} {unit}"
            if least is not None and counts[unit] < least:
                return pass_or_fail(False, f"{found}, and needs {least:,}", reason="too_short")
            if most is not None and counts[unit] > most:
                return pass_or_fail(False, f"{found}, and may have {most:,}", reason="too_long")
        return Verdict("pass")

    def _limits_by_unit(self) -> dict[str, tuple[int | None, int | None]]:
        return {
            "words": (self.min_words, self.max_words),
            "characters": (self.min_characters, self.max_characters),
        }


def _count_words(text: str) -> int:
    """Return the number of words. A bullet or a dash that stands alone is not one."""
    word_count = 0
    for part in text.split():
        if any(character.isalnum() for character in part):
            word_count += 1
    return word_count

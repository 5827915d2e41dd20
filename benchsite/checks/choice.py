"""The `choice` check, which compares the letter that a response picks with the expected one."""

from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from benchsite.checks.alternatives import Alternatives, CheckWithAlternatives, Each
from benchsite.checks.base import Services, pass_or_fail, quoted
from benchsite.checks.fields import reject_blank
from benchsite.checks.patterns import Pattern
from benchsite.checks.reading.characters import plain_characters
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


class Choice(CheckWithAlternatives):
    """Passes if the answer picks the option whose letter is `value`, or one of a list of them.

    `options` lists the letters that count as options. The letter is read from the last marked
    answer, such as "Answer: B". Without one, it is a letter that stands alone on the last line, or
    that opens the answer as in "B." or "(B)". `pattern` is a marker of your own. A hedge such as
    "A or B" fails.
    """

    revision: ClassVar[int] = 2

    value: Annotated[Alternatives, Each(reject_blank)]
    options: str = Field("ABCDEFGHIJ", pattern=r"^[A-Z]{2,}$")
    pattern: Pattern | None = None

    @model_validator(mode="after")
    def _require_options(self) -> Self:
        for text in self.value.texts:
            letter = _bare_letter(text)
            if len(letter) != 1 or letter not in self.options:
                raise ValueError(
                    f'"value" must be one of the letters {self.options}, not {quoted(text)}. '
                    "Give the option's letter, or set `options:`."
                )
        return self

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        # The reader has many patterns to compile, which a command that scores nothing is spared.
        from benchsite.checks.reading.choices import extract_choice

        expected_letters = [_bare_letter(text) for text in self.value.texts]
        expected_text = " or ".join(expected_letters)
        letter = extract_choice(outcome.answer, self.options, self.pattern)
        if letter is None:
            return Verdict("fail", f"no choice found; expected {expected_text}", "no_answer")
        detail = f"expected {expected_text}, got {letter}"
        return pass_or_fail(letter in expected_letters, detail, extracted=letter)


def _bare_letter(text: str) -> str:
    """Return an expected letter as a bare capital, so that "(b)" and "B." both mean "B"."""
    return plain_characters(text).strip().strip("().").upper()

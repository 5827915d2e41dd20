"""The `number` check, which compares the final number of a response with the expected one."""

import re
from fractions import Fraction
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from benchsite.checks.alternatives import Alternatives, CheckWithAlternatives, Each
from benchsite.checks.base import Services, pass_or_fail, quoted
from benchsite.checks.fields import reject_blank
from benchsite.checks.patterns import Pattern
from benchsite.checks.reading.numerals import Numeral, read_numeral
from benchsite.files.values import PlainScalar, resolve_scalars
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

_ONLY_DIGITS = re.compile(r"-?[0-9.,/]+")
# Matches a number such as 3.142, in which the point may be a decimal mark or group thousands.
_POINT_OR_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


class Number(CheckWithAlternatives):
    """Passes if the answer's final number is `value`, give or take `tolerance`.

    The number is read from the last marked answer, such as "Answer: 42" or "#### 42". Without one,
    it is the last number in the text, unless the answer was cut off at the token limit. `pattern`
    is a marker of your own. `tolerance` is an absolute difference. `value` can also be a list, or a
    worked solution that marks its answer. With `decimal_comma`, "1.250,5" is 1250.5.
    """

    revision: ClassVar[int] = 2

    value: Annotated[Alternatives, Each(reject_blank)]
    tolerance: float = Field(0, ge=0)
    pattern: Pattern | None = None
    decimal_comma: bool = False

    @model_validator(mode="before")
    @classmethod
    def _refuse_an_ambiguous_point(cls, data: Any) -> Any:
        """Refuse `value: 3.142` with `decimal_comma`, which would make it 3142 without a word."""
        if not isinstance(data, dict) or not resolve_scalars(data.get("decimal_comma")):
            return data
        value = data.get("value")
        entries = value if isinstance(value, list) else [value]
        for entry in entries:
            if isinstance(entry, PlainScalar) and _POINT_OR_THOUSANDS.fullmatch(entry):
                raise ValueError(
                    f'with `decimal_comma`, the point in "value" {entry} would group thousands. '
                    f'Write "{entry.replace(".", ",")}" or {entry.replace(".", "")}.'
                )
        return data

    @model_validator(mode="after")
    def _require_numbers(self) -> Self:
        """Refuse a `value` that is not a number when the suite loads, before any call is made."""
        self._expected_numbers()
        return self

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        expected_numbers = self._expected_numbers()
        expected_text = " or ".join(number.text for number in expected_numbers)
        actual = self._read_answer(outcome, decimal_comma=self.decimal_comma)
        if actual is None:
            detail = f"no single final number found; expected {expected_text}"
            if not self.decimal_comma and self._read_answer(outcome, decimal_comma=True):
                detail += ". If its comma is a decimal mark, set `decimal_comma: true`"
            return Verdict("fail", detail, "no_answer")

        # Going through a string makes 0.01 exactly 1/100, rather than the nearest float.
        tolerance = Fraction(str(self.tolerance))
        passed = any(abs(actual.value - number.value) <= tolerance for number in expected_numbers)
        detail = f"expected {expected_text}, got {actual.text}"
        return pass_or_fail(passed, detail, extracted=actual.text)

    def _read_answer(self, outcome: Outcome, *, decimal_comma: bool) -> Numeral | None:
        """Return the number that the response gives, or None."""
        # The reader has many patterns to compile, which a command that scores nothing is spared.
        from benchsite.checks.reading.numbers import extract_number

        # In an answer that was cut off, the last number is only an intermediate result.
        return extract_number(
            outcome.answer,
            fallback=not outcome.truncated,
            pattern=self.pattern,
            decimal_comma=decimal_comma,
        )

    def _expected_numbers(self) -> list[Numeral]:
        """Return the numbers in `value`. Raise ValueError if any entry is not one."""
        numbers = []
        for text in self.value.texts:
            number = _read_expected(text, decimal_comma=self.decimal_comma)
            if number is None:
                raise ValueError(_not_a_number(text))
            numbers.append(number)
        return numbers


def _read_expected(text: str, *, decimal_comma: bool) -> Numeral | None:
    """Return the number in one `value`. Plain digits do not need the whole reader."""
    if _ONLY_DIGITS.fullmatch(text):
        return read_numeral(text, decimal_comma=decimal_comma)
    from benchsite.checks.reading.numbers import read_expected_number

    return read_expected_number(text, decimal_comma=decimal_comma)


def _not_a_number(text: str) -> str:
    """Return the message for a `value` that is not a number."""
    if _read_expected(text, decimal_comma=True):
        return (
            f'"value" is {quoted(text)}, which has a decimal comma. Write it with a point. Or give '
            'the suite `decimal: ","` if its data set is written so, or give the check '
            "`decimal_comma: true` if the answers are too."
        )
    return f'"value" must be a number such as 12, -0.5, 1,250 or 3/4, not {quoted(text)}.'

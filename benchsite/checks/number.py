r"""The `number` check, which reads a final number out of a response.

It looks first at marked answers, such as "Answer: 42", "#### 42" or "\boxed{42}", and otherwise
takes the last number in the text. It reads nothing from a hedge ("3 or 4") or an expression
("2^10"). Numbers are held as exact fractions, so no rounding error can decide a verdict.
"""

import re
from dataclasses import dataclass
from fractions import Fraction

from pydantic import Field, field_validator

from benchsite.checks.base import Check, Services, pass_or_fail, quoted
from benchsite.checks.fields import NonBlankText
from benchsite.checks.markers import (
    MarkedAnswer,
    MarkerKind,
    find_marked_answers,
    strip_invented_questions,
)
from benchsite.checks.number_notation import normalize_notation
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

_NUMBER = re.compile(
    r"""
    (?: (?<![\w)\]%]) (?P<sign>-) [$€£¥]?       # a minus sign, as in "-$8", but not "10-3"
      | (?<![A-Za-z\d^]) (?<!\d\.) (?<!\^\{)    # or no sign, but not the 2 of "H2O" or "m^{2}"
    )
    (?P<digits>
        [1-9]\d{0,2} (?:,\d{3})+ (?!\d) (?:\.\d+)?    # "12,500.00"
      | \d+ (?:\.\d+)?                                # "12500.00"
      | (?<![\w.]) \.\d+                              # ".5", but not in "so...5"
    )
    (?P<exponent> [eE][-+]?\d{1,3} (?!\d) )?          # "1.5e3"
    (?: / (?P<denominator>[1-9]\d*) (?!\d|[.,]\d) )?  # "3/4"
    """,
    re.VERBOSE | re.ASCII,
)

# One number in a calculation, with any currency sign, brackets or percent sign around it.
_OPERAND = r"[\s*$€£¥(\\]*-?[\d.,]*\d[%)\s]*"
_OPERATOR = r"(?:[-+*/x×÷·^]|\\(?:times|cdot|div))"
_LEFT_SIDE_OF_EQUATION = re.compile(
    rf"""
      {_OPERAND} (?: {_OPERATOR} {_OPERAND} )* =    # "3 + 4 ="
    | \s* [A-Za-z] \s* =                            # "x ="
    """,
    re.VERBOSE,
)

# What may come between a marker and a number that follows it directly: "**", "$", "(" and so on.
_ONLY_FORMATTING = re.compile(r"[\s*_`$€£¥(\\]*")

# The next three patterns are matched against the text that follows a number.

# The rest of a hedge: "3 or 4", "3, 4 or 5".
_OR_ANOTHER_NUMBER = re.compile(
    r"""
    [%*]*
    (?: ,[ ] [$€£¥]? -? [\d.]+ %? )*    # any further numbers in the list
    ,? \s+ or \s+
    [$€£¥*]* -? \d                      # the first digit of the last one
    """,
    re.VERBOSE,
)

_REST_OF_EXPRESSION = re.compile(
    r"""
      \^ (?!\{?\\circ)                  # a power, "2^10", but not degrees, "45^\circ"
    | \s? (?:\\sqrt|\\pi\b|[√π])        # a multiple of a root or of pi: "2\sqrt{3}", "2π"
    """,
    re.VERBOSE,
)

# The rest of a numbered Markdown heading: "#### 2. Result".
_REST_OF_HEADING = re.compile(r"[.)]\s+\w")

_AMBIGUOUS_MARKERS = (MarkerKind.HASHES, MarkerKind.A_COLON, MarkerKind.PHRASE)
"""These also start headings and ordinary sentences, as in "The answer is found by adding 3"."""

_MAX_NUMBER_CHARACTERS = 200
"""A longer run of digits is runaway output. Python refuses to convert a very long one."""


@dataclass(frozen=True)
class ExtractedNumber:
    """A number that was read from a text."""

    text: str
    """This is how it was written, such as "1,250"."""
    value: Fraction


class Number(Check):
    """Passes if the answer's final number is `value`, give or take `tolerance`.

    The number is read from the last marked answer, such as "Answer: 42" or "#### 42". Without one,
    it is the last number in the text, unless the answer was cut off at the token limit. `tolerance`
    is an absolute difference. `value` can also be a worked solution that marks its answer.
    """

    value: NonBlankText
    tolerance: float = Field(0, ge=0)

    @field_validator("value")
    @classmethod
    def _require_a_number(cls, value: str) -> str:
        if _parse_expected(value) is None:
            raise ValueError(
                f"must be a number such as 12, -0.5, 1,250 or 3/4, not {quoted(value)}."
            )
        return value

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        expected = _parse_expected(self.value)
        assert expected  # The validator has parsed it before.
        # In an answer that was cut off, the last number is only an intermediate result.
        actual = extract_number(outcome.answer, fallback=not outcome.truncated)
        if actual is None:
            return Verdict("fail", f"no final number found; expected {expected.text}", "no_answer")

        # Going through a string makes 0.01 exactly 1/100, rather than the nearest float.
        tolerance = Fraction(str(self.tolerance))
        passed = abs(actual.value - expected.value) <= tolerance
        detail = f"expected {expected.text}, got {actual.text}"
        return pass_or_fail(passed, detail, extracted=actual.text)


def extract_number(response: str, *, fallback: bool = True) -> ExtractedNumber | None:
    """Return the number that `response` gives as its answer, or None if it gives no single one.

    That is the last marked number. If none is marked and `fallback` is true, it is the last number
    in the text.
    """
    text = strip_invented_questions(normalize_notation(response))
    for marked in find_marked_answers(text):
        match = _find_marked_number(marked)
        if match:
            is_hedge = _OR_ANOTHER_NUMBER.match(marked.text, match.end())
            return None if is_hedge else _to_number(match)
        if marked.kind in (MarkerKind.LABEL, MarkerKind.BOX) and marked.text.strip():
            return None  # The model gave a final answer, such as "unknown", that is not a number.
    if fallback:
        return _last_number(text)
    return None


def _find_marked_number(marked: MarkedAnswer) -> re.Match[str] | None:
    """Find the first number of a marked answer, or the result if it starts like "3 + 4 = 7"."""
    start = 0
    while left_side := _LEFT_SIDE_OF_EQUATION.match(marked.text, start):
        start = left_side.end()

    match = _NUMBER.search(marked.text, start)
    if match is None or marked.kind not in _AMBIGUOUS_MARKERS:
        return match

    # After an ambiguous marker, a number counts only if it follows directly.
    text_before = marked.text[start : match.start()]
    if not _ONLY_FORMATTING.fullmatch(text_before):
        return None
    if marked.kind is MarkerKind.HASHES and _REST_OF_HEADING.match(marked.text, match.end()):
        return None
    return match


def _last_number(text: str) -> ExtractedNumber | None:
    """Return the last number in `text`, or None if there is none or it ends a hedge."""
    matches = list(_NUMBER.finditer(text))
    if not matches:
        return None
    if len(matches) > 1 and _is_hedge(text, matches[-2], matches[-1]):
        return None
    return _to_number(matches[-1])


def _is_hedge(text: str, first: re.Match[str], second: re.Match[str]) -> bool:
    """Return whether `text` offers two different numbers as alternatives, as in "3 or 4"."""
    alternative = _OR_ANOTHER_NUMBER.match(text, first.end())
    if alternative is None or alternative.end() <= second.start():
        return False
    return _to_number(first) != _to_number(second)


def _to_number(match: re.Match[str]) -> ExtractedNumber | None:
    """Convert a match of `_NUMBER` to a number.

    Return None if it is too long, or only the start of an expression, like the 2 of "2^10".
    """
    if len(match[0]) > _MAX_NUMBER_CHARACTERS:
        return None
    if _REST_OF_EXPRESSION.match(match.string, match.end()):
        return None

    digits = match["digits"].replace(",", "")
    exponent = match["exponent"] or ""
    value = Fraction(digits + exponent)
    if match["denominator"]:
        value /= int(match["denominator"])
    if match["sign"]:
        value = -value
    return ExtractedNumber(match[0], value)


def _parse_expected(value: str) -> ExtractedNumber | None:
    """Return the number in a check's `value`: a bare number, or a solution that marks one."""
    bare_text = normalize_notation(value).strip().lstrip("+$€£¥").rstrip("%")
    match = _NUMBER.fullmatch(bare_text)
    if match:
        return _to_number(match)
    return extract_number(value, fallback=False)

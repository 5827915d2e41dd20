"""The `number` check."""

import re
from dataclasses import dataclass
from fractions import Fraction

from pydantic import Field, field_validator

from benchsite.checks.base import Check, Expected, Services, decide, quoted
from benchsite.checks.markers import Marked, marked_answers, own_part
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

_NUMBER = re.compile(
    r"""
    (?: (?<![\w)\]%]) (?P<sign>-) [$€£¥]? | (?<![A-Za-z\d^]) (?<!\d\.) (?<!\^\{) )
    (?P<digits> [1-9]\d{0,2}(?:,\d{3})+(?!\d) (?:\.\d+)? | \d+(?:\.\d+)? | (?<![\w.])\.\d+ )
    (?P<exponent> [eE][-+]?\d{1,3}(?!\d) )?
    (?: /(?P<over>[1-9]\d*)(?!\d|[.,]\d) )?
    """,
    re.VERBOSE | re.ASCII,
)
_FRACTION = re.compile(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}")
_TERM = r"[\s*$€£¥(\\]*-?[\d.,]*\d[%)\s]*"
_OPERATOR = r"(?:[-+*/x×÷·^]|\\(?:times|cdot|div))"
_EQUATION = re.compile(rf"{_TERM}(?:{_OPERATOR}{_TERM})*=|\s*[A-Za-z]\s*=")
_ALTERNATIVE = re.compile(r"[%*]*(?:, [$€£¥]?-?[\d.]+%?)*,?\s+or\s+[$€£¥*]*-?\d")
_MIXED = re.compile(r"(?<![\d.,/])(\d{1,9}) (\d{1,3})/(\d{1,3})(?![\d/]|[.,]\d)")
_GOES_ON = re.compile(r"\^(?!\{?\\circ)|\s?(?:\\sqrt|\\pi\b|[√π])")
_OPENING = re.compile(r"[\s*_`$€£¥(\\]*")
_MOST_DIGITS = 200
_ASCII_FORMS = {ord("−"): "-", ord("–"): "-"} | {
    0xFF10 + digit: str(digit) for digit in range(10)
}  # full-width digits


@dataclass(frozen=True)
class Found:
    text: str
    value: Fraction


def _tidy(text: str) -> str:
    text = text.translate(_ASCII_FORMS).replace("{,}", ",").replace("\\$", "$").replace("\\!", "")
    text = re.sub(r"(?<=\d)(?:\\,|[\u00a0\u202f\u2009])(?=\d{3}(?!\d))", ",", text)
    return _MIXED.sub(
        _improper, _FRACTION.sub(r"\1/\2", re.sub(r"(?<=\d)(?=\\[dt]?frac)", " ", text))
    )


def _improper(mixed: re.Match[str]) -> str:
    whole, numerator, denominator = map(int, mixed.groups())
    return (
        f"{whole * denominator + numerator}/{denominator}" if numerator < denominator else mixed[0]
    )


def _found(match: re.Match[str]) -> Found | None:
    """None for a number that is only the start of an expression, such as the 2 of 2^10."""
    if len(match[0]) > _MOST_DIGITS or _GOES_ON.match(match.string, match.end()):
        return None
    value = Fraction(match["digits"].replace(",", "") + (match["exponent"] or "")) / int(
        match["over"] or 1
    )
    return Found(match[0], -value if match["sign"] else value)


def _after_marker(marked: Marked) -> re.Match[str] | None:
    """The first number, or the result if it opens a sum such as `3 + 4 = 7`."""
    start = 0
    while equation := _EQUATION.match(marked.text, start):
        start = equation.end()
    match = _NUMBER.search(marked.text, start)
    if match and marked.kind in ("####", "A:", "phrase"):
        # These also open headings and ordinary sentences, so the number has to follow at once.
        before, after = marked.text[start : match.start()], marked.text[match.end() :]
        if not _OPENING.fullmatch(before) or (
            marked.kind == "####" and re.match(r"[.)]\s+\w", after)
        ):
            return None
    return match


def extract_number(answer: str, *, fallback: bool = True) -> Found | None:
    """The last marked number or, with `fallback`, the last number."""
    text = own_part(_tidy(answer))
    for marked in marked_answers(text):
        if match := _after_marker(marked):
            return None if _ALTERNATIVE.match(marked.text, match.end()) else _found(match)
        if marked.kind in ("label", "box") and marked.text.strip():
            return None  # it gave its answer, and that is no number
    matches = list(_NUMBER.finditer(text)) if fallback else []
    if not matches or (len(matches) > 1 and _hedges(text, matches[-2], matches[-1])):
        return None
    return _found(matches[-1])


def _hedges(text: str, first: re.Match[str], second: re.Match[str]) -> bool:
    alternative = _ALTERNATIVE.match(text, first.end())
    return bool(alternative and alternative.end() > second.start()) and _found(first) != _found(
        second
    )


def _expected(value: str) -> Found | None:
    text = _tidy(value).strip().lstrip("+$€£¥").rstrip("%")
    if match := _NUMBER.fullmatch(text):
        return _found(match)
    return extract_number(value, fallback=False)


class Number(Check):
    """The answer's number is `value`, to within `tolerance`."""

    value: Expected
    tolerance: float = Field(0, ge=0)

    @field_validator("value")
    @classmethod
    def _is_a_number(cls, value: str) -> str:
        if _expected(value) is None:
            raise ValueError(
                f"must be a number such as 12, -0.5, 1,250 or 3/4, not {quoted(value)}."
            )
        return value

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        expected = _expected(self.value)
        assert expected
        # Where an answer was cut off, its last number is only where the working had got to.
        found = extract_number(outcome.answer, fallback=not outcome.truncated)
        if found is None:
            return Verdict("fail", f"no final number found; expected {expected.text}", "no_answer")
        close = abs(found.value - expected.value) <= Fraction(str(self.tolerance))
        return decide(close, f"expected {expected.text}, got {found.text}", found.text)

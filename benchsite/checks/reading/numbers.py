r"""Reads the final number out of a response.

It looks first at marked answers, such as "Answer: 42", "#### 42" or "\boxed{42}", and otherwise at
the last expression in the text. It reads nothing from a hedge ("3 or 4"), or from an expression
that is more than one number ("2^10").
"""

import re
from collections import deque

from benchsite.checks.reading.characters import plain_characters
from benchsite.checks.reading.expressions import UNIT, UNIT_LETTERS, find_expressions
from benchsite.checks.reading.hedges import ALTERNATIVE, END_OF_ENTRY, LIST_SEPARATOR
from benchsite.checks.reading.markers import (
    MarkedAnswer,
    MarkerKind,
    find_marked_answers,
    text_to_read,
)
from benchsite.checks.reading.notation import normalize_notation
from benchsite.checks.reading.numerals import CURRENCY, Numeral, read_numeral

_Expression = re.Match[str]

# What may come between a marker and a number that follows it directly, such as "*" or "x =".
_VARIABLE_EQUALS = r"(?: \$? [A-Za-z] [ ]? = [ ]? )"
_ONLY_FORMATTING = re.compile(
    rf"""(?: [\s*_(\\"'~≈] | {CURRENCY} | {_VARIABLE_EQUALS} )*""", re.VERBOSE
)

# The next patterns are matched against the text between two expressions.

# A unit in a script that has no spaces, such as the "个" of "3个或4个".
_ANY_UNIT = rf"(?: {UNIT} | [ ]? [^\x00-\x7f]{{1,2}} )"
_EQUALS = re.compile(r"!? [ ]? = [ ]?", re.VERBOSE)
_GIVES_RESULT = re.compile(rf"!? {UNIT}? [ ]? [=≈] [ ]?", re.VERBOSE)
_OR = re.compile(rf"\*? {_ANY_UNIT}? {ALTERNATIVE} \*? {_VARIABLE_EQUALS}?", re.VERBOSE)
_LIST = re.compile(rf"\*? {LIST_SEPARATOR} \*? {_VARIABLE_EQUALS}?", re.VERBOSE)

# The next patterns are matched against the text after an expression.

_END_OF_ENTRY = re.compile(END_OF_ENTRY, re.VERBOSE)
# The rest of a numbered Markdown heading: "#### 2. Result".
_REST_OF_HEADING = re.compile(r"(?:\.|(?<=\)))\s+\w")

# A box holds a formula. So all that may come with its number is a name, as in "x = 5", and a unit.
_BEFORE_NUMBER_IN_BOX = re.compile(r"(?: .* [=≈:] | [^\W\d_]{2,} | [ ~.] )*+", re.VERBOSE)
_AFTER_NUMBER_IN_BOX = re.compile(
    rf"""
    (?! [ ]? (?![{UNIT_LETTERS}K]) [a-z] \b )       # not a variable
    (?: [^\x00-\x7f] | [A-Za-z ~./$%'()-] )*+
    """,
    re.VERBOSE,
)

# This shows that a box holds an equation, such as "5x + 4 = 0", and not a calculation.
_UNKNOWN_IN_EQUATION = re.compile(r"\d[a-z](?![a-z\d])|\b[a-z]\^|\{[a-z]\}")

# A spreadsheet may write -3 as "(3)", so an expected value in that form could mean either.
_ACCOUNTANTS_NEGATIVE = re.compile(rf"{CURRENCY}? ?\(.*\)")

_AMBIGUOUS_MARKERS = (MarkerKind.HASHES, MarkerKind.A_COLON, MarkerKind.PHRASE)
"""These also start headings and ordinary sentences, as in "The answer is found by adding 3"."""


def extract_number(
    response: str,
    *,
    fallback: bool = True,
    pattern: str | None = None,
    decimal_comma: bool = False,
) -> Numeral | None:
    """Return the number that `response` gives as its answer, or None if it gives no single one.

    That is the last marked number. If none is marked and `fallback` is true, it is the last number
    in the text. `pattern` is a suite's own marker.
    """
    reader = _NumberReader(decimal_comma)
    text = normalize_notation(text_to_read(response, pattern))
    for marked in find_marked_answers(text):
        expressions = list(find_expressions(marked.text))
        if expressions and _points_to(marked, expressions[0]):
            return reader.marked_number(marked, expressions)
        if marked.kind in (MarkerKind.LABEL, MarkerKind.BOX) and marked.text.strip():
            return None  # The model gave a final answer, such as "unknown", that is not a number.
    return reader.last_number(text) if fallback else None


def read_expected_number(value: str, *, decimal_comma: bool = False) -> Numeral | None:
    """Return the number in a check's `value`: a bare number, or a solution that marks one."""
    bare_text = normalize_notation(plain_characters(value)).strip()
    if _ACCOUNTANTS_NEGATIVE.fullmatch(bare_text):
        return None
    number = read_numeral(bare_text, decimal_comma=decimal_comma)
    return number or extract_number(value, fallback=False, decimal_comma=decimal_comma)


def _points_to(marked: MarkedAnswer, expression: _Expression) -> bool:
    """Return whether a marker gives this expression. An ambiguous one must come right before it."""
    if marked.kind not in _AMBIGUOUS_MARKERS:
        return True
    if marked.kind is MarkerKind.HASHES and _REST_OF_HEADING.match(marked.text, expression.end()):
        return False
    return _ONLY_FORMATTING.fullmatch(marked.text, 0, expression.start()) is not None


def _are_joined(joint: re.Pattern[str], first: _Expression, second: _Expression) -> bool:
    """Return whether the text between two expressions is just what `joint` matches."""
    return joint.fullmatch(first.string, first.end(), second.start()) is not None


def _is_alone_in_box(expression: _Expression) -> bool:
    """Return whether the rest of a box leaves its expression as it is, unlike the "!" of "5!"."""
    content = expression.string
    has_plain_start = _BEFORE_NUMBER_IN_BOX.fullmatch(content, 0, expression.start())
    has_plain_end = _AFTER_NUMBER_IN_BOX.fullmatch(content, expression.end())
    return bool(has_plain_start and has_plain_end)


class _NumberReader:
    """This picks the expression that is the answer, and reads it with one kind of decimal mark."""

    def __init__(self, decimal_comma: bool) -> None:
        self._decimal_comma = decimal_comma

    def marked_number(self, marked: MarkedAnswer, expressions: list[_Expression]) -> Numeral | None:
        """Return the first number of a marked answer, or the result if it starts "3 + 4 = 7"."""
        answer, *later = expressions
        if marked.kind is MarkerKind.BOX and later and _UNKNOWN_IN_EQUATION.search(answer[0]):
            return None
        while later and self._leads_to(answer, later[0]):
            answer = later.pop(0)
        if later and self._is_hedge(answer, later[0]):
            return None
        if marked.kind is MarkerKind.BOX and not self._fills_box(answer, later):
            return None
        return self._read(answer)

    def last_number(self, text: str) -> Numeral | None:
        """Return the last expression of `text`, if it is one number and does not end a hedge."""
        last_two = deque(find_expressions(text), maxlen=2)
        if not last_two:
            return None
        if len(last_two) == 2 and self._is_hedge(last_two[0], last_two[1]):
            return None
        return self._read(last_two[-1])

    def _read(self, expression: _Expression) -> Numeral | None:
        return read_numeral(expression[0], decimal_comma=self._decimal_comma)

    def _is_same_number(self, first: _Expression, second: _Expression) -> bool:
        """Return whether two expressions are the same number, as "0.5" and "1/2" are."""
        first_number = self._read(first)
        second_number = self._read(second)
        return bool(first_number and second_number and first_number.value == second_number.value)

    def _leads_to(self, first: _Expression, second: _Expression) -> bool:
        """Return whether `second` is the result of `first`.

        A plain number is not replaced by its rounding or its conversion, as in "1/3 ≈ 0.33" or
        "3 hours = 180 minutes".
        """
        if self._read(first):
            return _are_joined(_EQUALS, first, second)
        return _are_joined(_GIVES_RESULT, first, second)

    def _is_hedge(self, first: _Expression, second: _Expression) -> bool:
        """Return whether two expressions are offered side by side, as in "3 or 4" or "3, 4"."""
        is_list = _are_joined(_LIST, first, second) and _END_OF_ENTRY.match(
            second.string, second.end()
        )
        if not is_list and not _are_joined(_OR, first, second):
            return False
        return not self._is_same_number(first, second)

    def _fills_box(self, answer: _Expression, later: list[_Expression]) -> bool:
        """Return whether `answer` is all that its box says. The box may repeat or round it."""
        if not later:
            return _is_alone_in_box(answer)
        is_restated = self._is_same_number(answer, later[0]) or _are_joined(
            _GIVES_RESULT, answer, later[0]
        )
        return len(later) == 1 and is_restated

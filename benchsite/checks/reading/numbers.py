r"""Reads the final number out of a response.

It looks first at marked answers, such as "Answer: 42", "#### 42" or "\boxed{42}", and otherwise at
the last expression in the text. It reads nothing from a hedge ("3 or 4"), or from an expression
that is more than one number ("2^10").
"""

import re
from collections import deque

from benchsite.checks.reading.arithmetic_words import BEFORE_RESULT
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
_ENDS_IN_COPULA = re.compile(r"(?:\b(?:is|are|was|were|be)(?: about)?|[=:≈])[ *]*\Z")
_MEASURE = (
    r"(?P<unit>second|minute|hour|day|week|month|year|cent|dollar|inch|feet|[ck]?m|k?g)e?s?\b"
)
# Matches a further solution of an equation, such as "x_2 = 3".
_SOLUTION = re.compile(r"\$?[a-z]_\{?\d\}? ?=")

# The next patterns are matched against the text between two expressions.

# A unit in a script that has no spaces, such as the "个" of "3个或4个".
_ANY_UNIT = rf"(?: {UNIT} | [ ]? [^\x00-\x7f]{{1,2}} )"
_EQUALS = re.compile(r"!? [ ]? = [ ]?", re.VERBOSE)
_GIVES_RESULT = re.compile(rf"!? {UNIT}? [ ]? (?: [=≈] | {BEFORE_RESULT} ) [ ]?", re.VERBOSE)
_OR = re.compile(rf"\*? {_ANY_UNIT}? {ALTERNATIVE} \*? {_VARIABLE_EQUALS}?", re.VERBOSE)
_LIST = re.compile(rf"\*? {LIST_SEPARATOR} \*? {_VARIABLE_EQUALS}?", re.VERBOSE)
_TO = re.compile(r" to |[到至]")
_OUT_OF = re.compile(r" (?:out of|in) ")
_UNIT_THEN_OR = re.compile(rf" {_MEASURE}(?:, | \(| )or ")
_SAME_EAST_ASIAN_CLAUSE = re.compile(r"(?:[^\W\x00-\u2fff] ?){2,30}")

# The next patterns are matched against the text after an expression.

_NEXT_UNIT = re.compile(rf" {_MEASURE}")
_END_OF_ENTRY = re.compile(END_OF_ENTRY, re.VERBOSE)
# The rest of a numbered Markdown heading: "#### 2. Result".
_REST_OF_HEADING = re.compile(r"(?:\.|(?<=\)))\s+\w")

# A box holds a formula, so nothing in it is mere punctuation. These are matched around its number.
_MATHEMATICS_IN_BOX = re.compile(r"[!|+*^]|\\[{}]")
_VARIABLES_IN_BOX = re.compile(
    rf"""
      [ ]? (?![{UNIT_LETTERS}]) [a-z] \b (?![ ][a-z])   # "5 x", but not "5 m" or "5 a day"
    | (?! [cmk][mgl] | ft | in | lb | oz | hr | th | st | nd | rd | [ap]m )
      [a-z]{{2}} \b                                     # "4pq", but not "4kg"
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
            if marked.kind is MarkerKind.BOX:
                return reader.boxed_number(expressions)
            return reader.marked_number(marked.text, expressions)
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
    if expression[0].startswith("not "):
        return False
    if marked.kind is MarkerKind.HASHES and _REST_OF_HEADING.match(marked.text, expression.end()):
        return False
    return _ONLY_FORMATTING.fullmatch(marked.text, 0, expression.start()) is not None


def _are_joined(joint: re.Pattern[str], first: _Expression, second: _Expression) -> bool:
    """Return whether the text between two expressions is just what `joint` matches."""
    return joint.fullmatch(first.string, first.end(), second.start()) is not None


def _is_range(first: _Expression, second: _Expression) -> bool:
    """Return whether two expressions are the ends of a range, as in "between 30 and 40 minutes"."""
    if _are_joined(_TO, first, second):
        return True
    follows_between = first.string.endswith(("between ", "Between "), 0, first.start())
    return follows_between and _are_joined(_LIST, first, second)


def _is_alone_in_box(expression: _Expression) -> bool:
    """Return whether the rest of a box leaves its expression as it is, unlike the "!" of "5!"."""
    content = expression.string
    _name, _, before = content[: expression.start()].rpartition("=")
    after = content[expression.end() :]
    return not _MATHEMATICS_IN_BOX.search(before + after) and not _VARIABLES_IN_BOX.match(after)


def _answer_comes_first(first: _Expression, second: _Expression) -> bool:
    """Return whether the first of a marked sentence's numbers is its answer, and not the last.

    It is in "42 apples in 3 boxes" and in "The total is 42 in 3 boxes". It is not in "After 3 years
    she has 42", nor in the Chinese "3天赚了42元", where the result always comes last in its clause.
    """
    if _are_joined(_SAME_EAST_ASIAN_CLAUSE, first, second):
        return False
    before = first.string[: first.start()]
    return bool(_ONLY_FORMATTING.fullmatch(before) or _ENDS_IN_COPULA.search(before))


def _is_conversion(first: _Expression, second: _Expression) -> bool:
    """Return whether the second is the first in another unit, as in "120 minutes, or 2 hours"."""
    between = _UNIT_THEN_OR.fullmatch(first.string, first.end(), second.start())
    second_unit = _NEXT_UNIT.match(second.string, second.end())
    if between is None or second_unit is None:
        return False
    return between["unit"] != second_unit["unit"]


class _NumberReader:
    """This picks the expression that is the answer, and reads it with one kind of decimal mark."""

    def __init__(self, decimal_comma: bool) -> None:
        self._decimal_comma = decimal_comma

    def marked_number(self, text: str, expressions: list[_Expression]) -> Numeral | None:
        """Return the number that the text after a marker gives, which has these expressions."""
        answer, *later = self._from_result_on(expressions)
        if not later:
            return self._read(answer)
        if self._is_hedge(answer, later[0]):
            return None
        is_result_of_calculation = answer is not expressions[0]
        if is_result_of_calculation or _answer_comes_first(answer, later[0]):
            return self._read(answer)
        return self.last_number(text)

    def boxed_number(self, expressions: list[_Expression]) -> Numeral | None:
        """Return the number that is all that a box says. The box may go on to restate it."""
        if len(expressions) > 1 and _UNKNOWN_IN_EQUATION.search(expressions[0][0]):
            return None
        answer, *later = self._from_result_on(expressions)
        if not later:
            return self._read(answer) if _is_alone_in_box(answer) else None
        if len(later) > 1 or self._is_hedge(answer, later[0]):
            return None
        is_repeated = self._is_same_number(answer, later[0])
        is_rounded = _are_joined(_GIVES_RESULT, answer, later[0])
        return self._read(answer) if is_repeated or is_rounded else None

    def last_number(self, text: str) -> Numeral | None:
        """Return the last expression of `text`, if it is one number and does not end a hedge."""
        last_two = deque(find_expressions(text), maxlen=2)
        if not last_two:
            return None
        if len(last_two) == 2 and (self._is_hedge(*last_two) or _are_joined(_OUT_OF, *last_two)):
            return None
        return self._read(last_two[-1])

    def _read(self, expression: _Expression) -> Numeral | None:
        return read_numeral(expression[0], decimal_comma=self._decimal_comma)

    def _is_same_number(self, first: _Expression, second: _Expression) -> bool:
        """Return whether two expressions are the same number, as "0.5" and "1/2" are."""
        first_number = self._read(first)
        second_number = self._read(second)
        return bool(first_number and second_number and first_number.value == second_number.value)

    def _from_result_on(self, expressions: list[_Expression]) -> list[_Expression]:
        """Return the expressions without the working that opens them, as in "3 + 4 = 7"."""
        while len(expressions) > 1 and self._leads_to(expressions[0], expressions[1]):
            expressions = expressions[1:]
        return expressions

    def _leads_to(self, first: _Expression, second: _Expression) -> bool:
        """Return whether `second` is the result of `first`.

        A plain number is not replaced by its rounding, its conversion or its working, as in
        "1/3 ≈ 0.33", "3 hours = 180 minutes" or "15 = 5 * 3".
        """
        if self._read(first):
            return _are_joined(_EQUALS, first, second) and self._read(second) is not None
        return _are_joined(_GIVES_RESULT, first, second)

    def _is_hedge(self, first: _Expression, second: _Expression) -> bool:
        """Return whether two expressions are offered side by side, as in "3 or 4" or "3, 4"."""
        if self._is_same_number(first, second) or _is_conversion(first, second):
            return False
        if _are_joined(_OR, first, second) or _is_range(first, second):
            return True
        is_another_solution = _SOLUTION.match(second.string, second.start())
        ends_entry = _END_OF_ENTRY.match(second.string, second.end())
        return _are_joined(_LIST, first, second) and bool(ends_entry or is_another_solution)

"""Says whether an expression is exactly one number, and which.

Numbers are held as exact fractions, so that no rounding error can decide a verdict.
"""

import re
from dataclasses import dataclass
from fractions import Fraction

CURRENCY = r"[$€£¥₹₩฿₽]"
"""This matches a currency sign. The dollar sign also opens and closes a formula in LaTeX."""

_WORDS_BY_POWER_OF_TEN = {
    2: "hundred 百",
    3: "thousand tausend mil mila ribu тыс тысяч тысяча тысячи ألف آلاف हजार हज़ार হাজার 千 천",
    4: "หมื่น 万 萬 만",
    5: "lakh lakhs लाख লাখ লক্ষ లక్షలు แสน",
    6: """
        million millions millionen millón millones milhão milhões milione milioni juta
        млн миллион миллиона миллионов مليون ملايين ล้าน 百万
    """,
    7: "crore crores करोड़ কোটি కోట్లు 千万",
    8: "亿 億 억",
    9: "billion bn milliard milliards milliarde milliarden млрд миллиард миллиарда миллиардов",
    12: "trillion",
}
_POWER_OF_TEN_BY_WORD = {
    word: power for power, words in _WORDS_BY_POWER_OF_TEN.items() for word in words.split()
}
_WORDS_LONGEST_FIRST = sorted(_POWER_OF_TEN_BY_WORD, key=len, reverse=True)

MULTIPLIER = rf"""
    (?: (?i:{"|".join(_WORDS_LONGEST_FIRST)})
        (?! [A-Za-zà-öø-ÿ\u0430-\u044f] )   # No Latin or Cyrillic letter makes the word longer.
        (?! (?<=千)[米克瓦卡焦帕] )         # In Chinese, "千" also starts "kilometre" and others.
    )
"""
"""This matches a word that multiplies the number before it, as in "3 million"."""

_MAX_NUMBER_CHARACTERS = 200
"""A longer run of digits is runaway output. Python refuses to convert a very long one."""


def _number_pattern(group_marks: str, decimal_marks: str) -> re.Pattern[str]:
    """Return the pattern of one number, with these marks between thousands and before decimals."""
    whole = rf"""
        (?: [1-9]\d{{0,2}} (?: [{group_marks}]\d{{3}} )+                    # "1,234,567"
          | [1-9]\d? (?: [{group_marks}]\d{{2}} )+ [{group_marks}]\d{{3}}   # "12,34,567", in India
          | [1-9]\d{{0,2}} (?: [ '’]\d{{3}} )+                              # "1 234 567"
          | \d+
        )
    """
    return re.compile(
        rf"""
        (?: (?P<mixed>\d+) [ ] (?= \d+/ ) )?                                # the 1 of "1 1/2"
        (?: (?P<whole>{whole}) | (?=\.) )
        (?: [{decimal_marks}] (?P<decimals> \d+ | (?:\d{{3}}[ ])+\d{{1,3}} ) )?
        (?: [eE] (?P<exponent> [-+]?\d{{1,3}} )
          | [ ]? [×xX*·⋅∙] [ ]? 10 [ ]? \^ [ ]? [{{(]? (?P<power> [-+]?\d{{1,3}} )
          | [ ]? / [ ]? (?P<denominator>{whole})
        )?
        (?: [)}}]? [ ]? (?P<multiplier>{MULTIPLIER}) )?
        """,
        re.VERBOSE,
    )


_WITH_DECIMAL_POINT = _number_pattern(group_marks=",", decimal_marks=".")
# A point that does not come before exactly three digits can only be a decimal point.
_WITH_DECIMAL_COMMA = _number_pattern(group_marks=".", decimal_marks=",.")

_SIGNED = re.compile(
    rf"""
    (?> (?: [(\[{{ ] | {CURRENCY} )* ) (?P<sign>[-+]?) {CURRENCY}*+ [ ]?
    (?P<number> .*? )
    [)\]}} %°$]*
    """,
    re.VERBOSE,
)
_POWER_OF_TEN = re.compile(r"10 ?\^")
_NOT_A_DIGIT = re.compile(r"\D")


@dataclass(frozen=True)
class Numeral:
    """A number that was read from a text."""

    text: str
    """This is how it was written, such as "1,250"."""
    value: Fraction


def read_numeral(expression: str, *, decimal_comma: bool = False) -> Numeral | None:
    """Return the number that `expression` is, or None if it is anything else, such as a sum.

    Brackets, a currency sign and a percent sign around the number are ignored.
    """
    if len(expression) > _MAX_NUMBER_CHARACTERS:
        return None
    signed = _SIGNED.fullmatch(expression)
    if signed is None:
        return None
    written = signed["number"]
    # A bare power of ten is scientific notation with its "1 ×" left out.
    number_text = f"1×{written}" if _POWER_OF_TEN.match(written) else written
    pattern = _WITH_DECIMAL_COMMA if decimal_comma else _WITH_DECIMAL_POINT
    number = pattern.fullmatch(number_text)
    value = _value_of(number) if number else None
    if value is None:
        return None

    written = re.sub(r"[{}()]", "", written)
    if signed["sign"] == "-":
        return Numeral(f"-{written}", -value)
    return Numeral(written, value)


def _value_of(number: re.Match[str]) -> Fraction | None:
    """Return the value of a number's parts, or None if they make no sense, as in "5 9/4"."""
    decimals = _digits(number["decimals"])
    digits = _digits(number["whole"]) + decimals
    if not digits:
        return None
    value = Fraction(int(digits), 10 ** len(decimals))

    if number["denominator"]:
        denominator = int(_digits(number["denominator"]))
        if denominator == 0:
            return None
        value /= denominator
    if number["mixed"]:
        if value >= 1:
            return None
        value += int(number["mixed"])

    power = int(number["exponent"] or number["power"] or 0)
    if number["multiplier"]:
        multiplier = number["multiplier"].lower()
        # Ignoring case, the pattern also matches a misspelling, such as "million" with a dotless i.
        if multiplier not in _POWER_OF_TEN_BY_WORD:
            return None
        power += _POWER_OF_TEN_BY_WORD[multiplier]
    return value * Fraction(10) ** power


def _digits(text: str | None) -> str:
    """Return the digits of a part of a number, without the marks that group them."""
    return _NOT_A_DIGIT.sub("", text or "")

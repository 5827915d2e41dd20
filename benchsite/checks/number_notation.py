"""Rewrites the many ways of writing a number, in LaTeX and Unicode, as plain ASCII."""

import re

_FULL_WIDTH_ZERO = 0xFF10
_ASCII_DIGITS = {_FULL_WIDTH_ZERO + digit: str(digit) for digit in range(10)}
_ASCII_MINUS_SIGNS = {ord("\N{MINUS SIGN}"): "-", ord("\N{EN DASH}"): "-"}
_ASCII_EQUIVALENTS = _ASCII_MINUS_SIGNS | _ASCII_DIGITS

_THOUSANDS_SPACE = re.compile(
    r"""
    (?<=\d)
    (?: \\, | [\u00a0\u202f\u2009] )    # LaTeX's thin space, or a no-break or thin space
    (?=\d{3}(?!\d))                     # before exactly three digits
    """,
    re.VERBOSE,
)

# "\frac{3}{4}", or the same with \dfrac or \tfrac.
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(?P<numerator>-?\d+)\}\{(?P<denominator>\d+)\}")

# The position between the whole part and the fraction in "1\frac{1}{2}".
_BETWEEN_DIGIT_AND_FRACTION = re.compile(r"(?<=\d)(?=\\[dt]?frac)")

# "1 1/2", unless it is part of a longer number or of a date.
_MIXED_NUMBER = re.compile(
    r"""
    (?<![\d.,/])
    (?P<integer>\d{1,9}) [ ] (?P<numerator>\d{1,3}) / (?P<denominator>\d{1,3})
    (?![\d/]|[.,]\d)
    """,
    re.VERBOSE,
)


def normalize_notation(text: str) -> str:
    r"""Return `text` with its numbers in plain notation.

    For example, "1{,}250" becomes "1,250", "\frac{3}{4}" becomes "3/4", and "1 1/2" becomes "3/2".
    """
    text = text.translate(_ASCII_EQUIVALENTS)
    text = text.replace("{,}", ",")
    text = text.replace("\\$", "$")
    text = text.replace("\\!", "")  # This is LaTeX's negative space.
    text = _THOUSANDS_SPACE.sub(",", text)
    # Without the space, "1\frac{1}{2}" would become "11/2".
    text = _BETWEEN_DIGIT_AND_FRACTION.sub(" ", text)
    text = _LATEX_FRACTION.sub(r"\g<numerator>/\g<denominator>", text)
    return _MIXED_NUMBER.sub(_to_improper_fraction, text)


def _to_improper_fraction(mixed_number: re.Match[str]) -> str:
    """Return "3/2" for "1 1/2". Text such as "1 3/2" is two numbers, and is left as it is."""
    integer = int(mixed_number["integer"])
    numerator = int(mixed_number["numerator"])
    denominator = int(mixed_number["denominator"])
    if numerator >= denominator:
        return mixed_number[0]
    return f"{integer * denominator + numerator}/{denominator}"

"""Gives the characters that mean the same in every script one spelling, which is ASCII's."""

import re
import unicodedata
from functools import cache

# Unicode has a full-width form of each printable ASCII character, at a fixed distance from it.
_FULL_WIDTH_OFFSET = 0xFEE0
_FULL_WIDTH_FORMS = {code + _FULL_WIDTH_OFFSET: chr(code) for code in range(ord("!"), ord("~") + 1)}

_LOOK_ALIKES = {
    "-": "\N{MINUS SIGN}\N{EN DASH}\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{FIGURE DASH}",
    " ": "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{IDEOGRAPHIC SPACE}\t",
    "(": "\N{LEFT BLACK LENTICULAR BRACKET}\N{LEFT CORNER BRACKET}",
    ")": "\N{RIGHT BLACK LENTICULAR BRACKET}\N{RIGHT CORNER BRACKET}",
    '"': "\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}«»„",
    ". ": "\N{IDEOGRAPHIC FULL STOP}\N{DEVANAGARI DANDA}",
    ", ": "\N{IDEOGRAPHIC COMMA}\N{ARABIC COMMA}",
    ".": "\N{ARABIC DECIMAL SEPARATOR}",
    ",": "\N{ARABIC THOUSANDS SEPARATOR}",
    "%": "\N{ARABIC PERCENT SIGN}",
    "/": "\N{DIVISION SLASH}",
    "~": "\N{WAVE DASH}",
    "": "\r\N{ZERO WIDTH SPACE}\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}",
}

_DIGIT_OF_ANOTHER_SCRIPT = re.compile(r"[^\D0-9]")


@cache
def _plain_text_by_code() -> dict[int, str]:
    """Return the table from which `str.translate` takes the plain spelling of each character."""
    table = dict(_FULL_WIDTH_FORMS)
    for plain_text, look_alikes in _LOOK_ALIKES.items():
        for character in look_alikes:
            table[ord(character)] = plain_text
    return table


def plain_characters(text: str) -> str:
    """Return `text` with its digits, spaces and punctuation in ASCII, and its accents composed."""
    text = unicodedata.normalize("NFC", text).translate(_plain_text_by_code())
    return _DIGIT_OF_ANOTHER_SCRIPT.sub(lambda digit: str(int(digit[0])), text)

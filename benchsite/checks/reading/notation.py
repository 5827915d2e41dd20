r"""Rewrites the many ways of writing mathematics, in LaTeX, HTML and Unicode, in one plain way.

For example, "1{,}250" becomes "1,250", "\frac{3}{4}" and "¾" become "3/4", and "10⁸" becomes
"10^{8}". What only changes how a formula looks is removed. Any other LaTeX command is left as it
is, and `expressions` takes it for a part of a formula.
"""

import re
import unicodedata
from collections.abc import Callable

from benchsite.checks.reading.arithmetic_words import BEFORE_RESULT, BETWEEN_NUMBERS

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ"
_SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉"

_STYLED_TEXT = r"""
    \\ (?: text(?:bf|it|rm|tt|sf)? | math(?:bf|it|rm) | boldsymbol | underline
         | mbox | operatorname )
    [ ]? \{ (?P<text> (?: [^{}] | \{[^{}]{0,30}\} ){0,100} ) \}
"""

_MINUS_SIGN_IN_WORDS = r"""
    (?<![A-Za-z])
    (?<![\d)][ ])                                   # not the subtraction "8 minus 5"
    (?<! (?i: \b(?:al|lo|ao|au|du|ou) [ ] ) )       # not "al menos", which is "at least"
    (?<! (?i: \bpelo[ ] ) )                         # not "pelo menos", which is the same
    (?<! (?i: \bo[ ] ) )                            # not "más o menos", which is "about"
    (?i:negative|minus|moins|menos|минус) [ ] (?=\$?\d)
"""

_UNIT_BEFORE_OPERATOR_IN_WORDS = rf"""
    (?<=\d) [ ]
    (?! {BEFORE_RESULT} [ ] )                       # not the "is" of "3 - 8 is minus 5"
    [^\W\d]{{1,20}}+                                # one word, such as "eggs"
    (?= [ ] {BETWEEN_NUMBERS} [ ] \$? \d )          # before "minus 3" or the like
"""

_MULTIPLIERS_BY_SUFFIX = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}

_SYMBOLS_BY_COMMAND = {
    "times": "×",
    "cdot": "·",
    "div": "÷",
    "pm": "±",
    "approx": "≈",
    "sim": "~",
    "degree": "°",
    "textdollar": "$",
    "euro": "€",
    "pounds": "£",
    "Omega": "Ω",
    "mu": "µ",
}


def _plain(match: re.Match[str]) -> str:
    """Return matched superscripts, subscripts or fraction characters as ordinary characters."""
    text = unicodedata.normalize("NFKC", match[0])
    return text.replace("\N{MINUS SIGN}", "-").replace("\N{FRACTION SLASH}", "/")


def _spaced_from_digits(fraction: str, match: re.Match[str]) -> str:
    """Return `fraction` with a space before or after it, wherever a digit touches the match.

    Without the space, "1½" would become "11/2".
    """
    if match.string[max(0, match.start() - 1) : match.start()].isdigit():
        fraction = f" {fraction}"
    if match.string[match.end() : match.end() + 1].isdigit():
        fraction = f"{fraction} "
    return fraction


def _unicode_fraction(match: re.Match[str]) -> str:
    """Return "3/4" for "¾"."""
    return _spaced_from_digits(_plain(match), match)


def _latex_fraction(match: re.Match[str]) -> str:
    r"""Return "3/4" for "\frac{3}{4}"."""
    numerator = match["numerator"].strip("{ }")
    denominator = match["denominator"].strip("{ }")
    return _spaced_from_digits(f"{numerator}/{denominator}", match)


def _styled_text(match: re.Match[str]) -> str:
    r"""Return the text inside a command such as "\text{kg}". A word gets a space before it."""
    text = match["text"]
    is_exponent = re.fullmatch(r"[eE][-+]?\d*", text)  # As in "2\text{e}3", which is 2000.
    is_word = text[:1].isalpha() and not is_exponent
    return f" {text}" if is_word else text


def _symbol(match: re.Match[str]) -> str:
    r"""Return "×" for "\times"."""
    return _SYMBOLS_BY_COMMAND[match[1]]


def _spelt_out_multiplier(match: re.Match[str]) -> str:
    """Return "$5 thousand" for "$5k"."""
    amount, suffix = match.groups()
    return f"{amount} {_MULTIPLIERS_BY_SUFFIX[suffix.lower()]}"


_REWRITES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    # The calculator's notes in GSM8K's solutions, such as "<<3+4=7>>".
    (r"<< [^<>\n]{1,100} >>", ""),
    # HTML.
    (r"<sup> ([^<\n]{1,20}) </sup>", r"^{\1}"),
    (r"</? [A-Za-z_]{1,20} /?>", " "),
    (r"< (-?\d[\d.,]{0,30}) >", r"\1"),
    # LaTeX's spaces, line breaks, sizes and arrows.
    (r"\\\\ | \\[ ,;:>] | \\ (?:q?quad|displaystyle|therefore|checkmark) (?![A-Za-z])", " "),
    (r"\\ (?:begin|end) \{ (?:align|aligned|equation|gather) \*? \} | &(?==)", " "),
    (r"\\! | \\ (?:left|right|[bB]igg?[lr]?) (?![A-Za-z])", ""),
    (r"\\ (?:[Rr]ightarrow|Longrightarrow|implies) (?![A-Za-z]) | [-=]> ", "→"),
    # LaTeX's symbols.
    (r"\{ ([,.]) \}", r"\1"),
    (r"\\ ([$%])", r"\1"),
    (r"\\[()\[\]]", "$"),
    (r"\^ (?: \\circ | \{\\circ\} )", "°"),
    (rf"\\ ({'|'.join(_SYMBOLS_BY_COMMAND)}) (?![A-Za-z])", _symbol),
    # LaTeX's styles. One may be inside another, so they are removed twice.
    (r"\\ (?:text)?color \{ \w{1,20} \}", ""),
    (_STYLED_TEXT, _styled_text),
    (_STYLED_TEXT, _styled_text),
    # Fractions.
    (
        r"""
        \\[dtc]?frac
        [ ]? (?P<numerator>   \d | \{ [ ]? -? \d[\d,]{0,30} [ ]? \} )
        [ ]? (?P<denominator> \d | \{ [ ]? \d[\d,]{0,30} [ ]? \} )
        """,
        _latex_fraction,
    ),
    (rf"[¼-¾⅐-⅞] | [{_SUPERSCRIPTS}]{{1,9}} [/\u2044] [{_SUBSCRIPTS}]{{1,9}}", _unicode_fraction),
    (r"\u2044", "/"),
    # Powers and indexes.
    (rf"[{_SUPERSCRIPTS}]+", lambda match: f"^{{{_plain(match)}}}"),
    (rf"[{_SUBSCRIPTS}]+", lambda match: f"_{{{_plain(match)}}}"),
    (r"(?<=[\d)]) (?: \*\* | [ ]\*\*[ ] ) (?=[\d(]|-\d)", "^"),
    # The power of a unit, as in "m^2" or "km/h^{-1}", is not a part of the number before it.
    (r"(?: (?<=[A-Za-z]{2}) | (?<=[mshgLK]) ) \^ (?: -?[1-3](?!\d) | \{-?[1-3]\} )", ""),
    # Markdown's bold text and code.
    (r"\*\*+ | __+ | `", ""),
    (r"[ ]{2,}", " "),
    # A minus sign that stands apart from its number, and is no bullet of a list.
    (r"(?<=[=:{]) ([ ]?) -[ ] (?=\d)", r"\1-"),
    # "16 eggs minus 3" becomes "16 minus 3", so that it is one expression and has no -3 in it.
    (_UNIT_BEFORE_OPERATOR_IN_WORDS, ""),
    # Words that are part of a number.
    (_MINUS_SIGN_IN_WORDS, "-"),
    (r"(?<!\d) (?:[负負]|マイナス|마이너스[ ]?) (?=\d)", "-"),
    (r"(?<=\d) [ ]and[ ] (?=\d/\d)", " "),
    # Fractions and powers in East Asian languages. "4分之3" is 3/4, and "10的3次方" is 10^3.
    (r"(?<![\d.]) (\d{1,9}) (?: 分[之の] | 분의[ ]? ) (\d{1,9})", r"\2/\1"),
    (r"(?<=\d) 的 (\d{1,9}) 次[方幂]", r"^\1"),
    # A sum of money may end in a letter, as "$5k" does. With a second "$", that is a formula.
    (r"(?<![\w$]) ([$€£][\d.,]{1,20}) (?i:(k|m|bn?)) (?![\w$])", _spelt_out_multiplier),
]
_COMPILED_REWRITES = [
    (re.compile(pattern, re.VERBOSE), replacement) for pattern, replacement in _REWRITES
]


def normalize_notation(text: str) -> str:
    """Return `text`, which has plain characters, with its mathematics in plain notation."""
    for pattern, replacement in _COMPILED_REWRITES:
        text = pattern.sub(replacement, text)
    return text

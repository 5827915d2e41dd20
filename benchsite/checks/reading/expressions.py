r"""Finds whole mathematical expressions in a text, so that no part of one is taken for an answer.

An expression is one or more *terms* that are joined together, such as "7", "2\sqrt{3}", "3,75" or
"5 apples + 3 pears". Whether it is one number is for `numerals` to say. The text must be in plain
notation, as `normalize_notation` leaves it. No expression goes on past the end of a line, or past
an equals sign.
"""

import re
from collections.abc import Iterator

from benchsite.checks.reading.arithmetic_words import (
    AFTER_NUMBER,
    BEFORE_NUMBER,
    BETWEEN_NUMBERS,
    ENGLISH_OPERATOR,
    ROOT_OF,
)
from benchsite.checks.reading.numerals import CURRENCY, MULTIPLIER

_FUNCTION = rf"""
    (?: sqrt | cbrt | log | ln | exp | abs | (?:arc)?(?:sin|cos|tan) ) (?![A-Za-z])
    | {ROOT_OF}
    | {BEFORE_NUMBER} (?= [ ]? [-($]{{0,4}} (?: \d | [nxyz](?![A-Za-z]) ) )
"""

# The terms of an expression.
_DIGITS = rf"""
    (?: \d | (?<![\w.]) \.\d )                          # ".5", but not in "so...5"
    (?> (?: \d | [.,'’_]\d | [eE][-+]?\d )* )           # "12,500.00", "1.2.3", "2e-3"
    (?: [ ]? {MULTIPLIER} )?
"""
_COMMAND = rf"""
    (?: \\ (?!boxed|fbox) [A-Za-z]++ | [√∛∜] | (?<![A-Za-z]) (?:{_FUNCTION}) )
    (?: [ ]? [-($]{{0,4}} {_DIGITS} )?                  # an argument with no braces: "\log 8"
"""
_CONSTANT = r"(?: [π∞] | (?<![A-Za-z]) pi (?![A-Za-z]) )"
_VARIABLE = r"""
    (?<![A-Za-z]) (?! [aAI][ ][a-z] )                   # not the words "a" and "I"
    [A-Za-zα-ω] (?! [^\W\d_] | ['’]\w ) \d*+
"""  # noqa: RUF001 (the Greek letters are meant)
_TERM = rf"""
    (?: \| -? {_DIGITS} \|                              # an absolute value
      | {_DIGITS} | {_COMMAND} | {_CONSTANT} | {_VARIABLE}
    )
"""

# A letter that touches a number is a unit if it is one of these, as in "5m", or else a variable.
UNIT_LETTERS = "dghlmpsACFJKLMNVW"

# What may surround a term. A sign belongs to it, unless it is a hyphen, as in "COVID-19".
_OPENING = rf"""
    (?> (?: [(\[{{⌊⌈] [ ]? | {CURRENCY} (?:[ ](?=\d))? | (?<![A-Za-z%]) [-+] ){{0,8}} )
"""
_CLOSING = r"(?> (?: [ ]? [)\]}⌋⌉] | [%°$] ){0,8} )"

_OPERATOR = rf"""
    (?! / [dghmsL] (?!\w) )                             # not the unit of a rate: "$15/h"
    (?: [ ]? (?: [-+/×÷·⋅∙^±∓~≤≥≠] | [<>!]= | [<>] ) [ ]?
      | [*:_] | [ ][*:][ ]                              # but not "Step 1: 5" or "1 *5*"
      | [ ]?[xX][ ]? (?= [$(]? \d )
      | [ ] (?i: {ENGLISH_OPERATOR} | over | root | mod | remainder
               | to[ ]the (?:[ ]power (?:[ ]of)? | (?=[ ]\d+\w\w[ ]power)) ) [ ]
      # A word of any language that has a number on each side, as in "3 mal 4".
      | (?<![A-Za-z]) [ ]? {BETWEEN_NUMBERS} [ ]? (?= [-($√]{{0,4}} \d )
    )
"""

# A unit may come between a number and an operator, as in "5 red apples + 3".
UNIT = r"(?: (?: [ ]? [A-Za-z]{1,20}+ (?:/[A-Za-z]{1,20}+)? ){1,2} )"

# The larger part of an amount that has two, as in "3 hours and 20 minutes".
_LARGER_UNIT = r"""
    (?: [ ]? (?: years?|weeks?|days?|hours?|hrs?|h|minutes?|min | feet|foot|ft | pounds?|lbs?
               | dollars? | 小时|時間 )
        ,? (?:[ ]and)? [ ]?
        (?= \d+ [ ]? (?: month | day | hour | min | sec | in(?:ch|\b) | ounce | oz | cent | 分 ) )
      | h (?=\d)
    )
"""

_NEXT_TERM = rf"""
    (?: !? {_OPERATOR} {_OPENING} {_TERM}
      | {UNIT} [ ] [-+×÷·*/] [ ] {_OPENING} {_DIGITS}
      | {_LARGER_UNIT} {_DIGITS}
      | (?<=%) [ ]of[ ] {_OPENING} {_DIGITS} (?! [ ](?!is\b)[a-z] )         # "20% of 50"
      # The rest are joined with no operator.
      | (?=[(\[{{]) {_OPENING} {_TERM} (?! [ ][A-Za-z]{{2}} )   # "2(3 + 4)", not "2(a lot)"
      | [ ]? (?: {_COMMAND} | {_CONSTANT} )                     # "2\sqrt{{3}}"
      | (?<=\d) [ ]? {_DIGITS}                                  # "12 500", "1 1/2"
      | (?<=[)}}\]]) {_DIGITS}                                  # "(2)3"
      | (?<=[万萬亿億千만억천]) [ ]? {_DIGITS}                  # "3万5000"
      | (?<=[\d)}}]) (?! [{UNIT_LETTERS}] ) {_VARIABLE}         # "5x"
      | (?<=[\d)}}]) [abcxyz]{{2,3}} (?![A-Za-z])               # "5xy"
      | (?<=\d) \. {_COMMAND}                                   # "0.\overline{{3}}"
      | [ ]? {AFTER_NUMBER} (?![A-Za-z])                        # "5 squared"
    )
"""

# A bound is no number: "< 5", "not 5". But ">" also ends a tag, and starts a Markdown quotation.
_BOUND = r"""
    (?: (?: [<>]= | [≤≥≠±∓<] | (?<=[ {$(:]) > ) [ ]?
      | (?: not | (?:more|less|greater|fewer)[ ]than ) [ ] (?=[-$\d])
    )
"""

_EXPRESSION_OR_WORD = re.compile(
    rf"""
      (?! [A-Za-z]\d )                                  # not "H2O"
      (?P<expression>
          {_BOUND}? {_OPENING} {_TERM}
          (?: {_CLOSING} {_NEXT_TERM} )*
          {_CLOSING}
      )
    | \\? [A-Za-z] [A-Za-z\d]*+ (?: _\{{\d+\}} [A-Za-z\d]*+ )*
    """,
    re.VERBOSE,
)

_DIGIT = re.compile(r"\d")


def find_expressions(text: str) -> Iterator[re.Match[str]]:
    """Yield each expression that has a digit in it."""
    for match in _EXPRESSION_OR_WORD.finditer(text):
        if match["expression"] and _DIGIT.search(match[0]):
            yield match

r"""Reads a multiple-choice letter out of a response.

It looks first at marked answers, such as "Answer: B" or "\boxed{B}", and then for a letter that
stands by itself. It reads nothing rather than guess: "A gas expands" and "A or B" pick no option.
"""

import re

from benchsite.checks.reading.hedges import ALTERNATIVE, END_OF_ENTRY, LIST_SEPARATOR
from benchsite.checks.reading.languages import OPTION
from benchsite.checks.reading.markers import MarkerKind, find_marked_answers, text_to_read

# A letter or digit that would make a word of the letter before it. Scripts such as Chinese and
# Korean put no space after an option's letter, so only Latin letters count.
_REST_OF_WORD = r"[0-9A-Za-zÀ-ÖØ-öø-ɏ\u1e00-\u1eff]"

_OPENING = rf"""
    (?: [\s*_`$(\["']                               # white space, Markdown, brackets and quotes
      | \\(?:text(?:bf)?|mathrm|mathbf|boxed)\{{    # a LaTeX command
      | \\\(                                        # the start of a LaTeX formula
      | (?i:{OPTION}) (?!{_REST_OF_WORD}{{2}})
    ){{0,20}}
"""
_LETTER = rf"""
    (?P<letter>[A-Za-z])
    (?! {_REST_OF_WORD} | ['’-]{_REST_OF_WORD}{{2}} | ['’][a-z] | \.[a-z] )   # not "I'm" or "E.g."
"""

# A single letter at the start of a text: "B", "(b)", "**B**", "\text{B}", "option B".
_OPENING_LETTER = re.compile(
    rf"""
    {_OPENING} {_LETTER}
    (?P<closing> (?: [*_`$)\]}}"'] | \\\) )* )      # whatever closes the formatting
    (?P<rest>.*)                                    # the rest of the line
    """,
    re.VERBOSE,
)

# Each of these is matched after an option's letter and its formatting, and finds a second letter.
_SECOND_OPTIONS = [
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        # "A or B", "A (or maybe B)", but not "B, or a similar one".
        rf"(?:\\text\{{)? {ALTERNATIVE} \}}? {_OPENING} (?! [aI][ ][a-z] ) {_LETTER}",
        # "A, B" and "A; B", but not "B, A is wrong".
        rf"(?:\\text\{{)? {LIST_SEPARATOR} \}}? {_OPENING} (?!a[ ]) {_LETTER} {END_OF_ENTRY}",
        # "A B" and "(A) (B)", but not "B) C", where C is what option B says.
        rf"(?! (?<=\)) [ ]* [A-Za-z] ) [ ]*+ [(*]*+ {_LETTER} [)* .]*+ $",
        # "A. Mars or B. Venus" and "(A) Mars, (B) Venus", but not "(B) Venus, not (A) Mars".
        rf"""
        (?: (?<=\)) | \. ) [ ]
        (?: (?! \b(?:(?i:not|cannot|both|n?either|than|but)|[A-Z])\b ) [^.()] ){{1,100}}?
        (?: {ALTERNATIVE} | {LIST_SEPARATOR} )
        [*(]* (?P<letter>[A-Z]) [.)] [ ] (?!is\b) \w
        """,
    )
]

# The next two patterns are matched against the text that follows the letter.

_NOT_A_CHOICE = re.compile(
    r"""
      (?<![)*]) \s* [=+^]                           # a variable in a formula: "F = m a"
    | \s+ is[ ](?:wrong|incorrect|not|tempting) \b  # an option ruled out: "A is wrong"
    # "is wrong" or "is not" in Chinese, Japanese and Korean:
    | [ ]? (?: 项?(?:错误|不正确|不对) | では(?:ない|ありません) | [이가][ ]아[니닙] )
    """,
    re.VERBOSE,
)

# What can follow an option, but not the English words "A" and "I": "A because ...".
_START_OF_EXPLANATION = re.compile(
    r"\s+(?:(?:because|since|as|is|which|and|but|given|due|here|for|[-—(])(?![a-z])|[^\x00-\u024f])"
)

# A line that starts like an entry in a list of options: "A. Mars", "(B) Venus", "C: Earth".
_LISTED_OPTION = re.compile(r"^[^\w\n]*+([A-Z])[.):]", re.MULTILINE)

_WORD_CHARACTER = re.compile(r"\w")


def extract_choice(response: str, options: str, pattern: str | None = None) -> str | None:
    """Return the letter of the option that `response` picks, or None if it picks no single one.

    In order of preference, that is the last marked option, a letter alone on the last line, or a
    letter that opens the response. `pattern` is a suite's own marker.
    """
    text = text_to_read(response, pattern).strip()

    final_answer_is_not_an_option = False
    for marked in find_marked_answers(text):
        if marked.kind is MarkerKind.A_COLON:
            continue  # In multiple choice, "A:" is the label of option A.
        if _offers_two_options(marked.text, options):
            return None
        # A box may hold a formula, and "####" may start a Markdown heading.
        must_stand_alone = marked.kind in (MarkerKind.BOX, MarkerKind.HASHES)
        letter = _opening_option(marked.text, options, must_stand_alone=must_stand_alone)
        if letter:
            return letter
        if marked.kind is MarkerKind.LABEL and marked.text.strip():
            # Something like "Answer: none of these" overrides any option that was named earlier.
            final_answer_is_not_an_option = True
            break

    last_line = text.rpartition("\n")[2]
    if len(_WORD_CHARACTER.findall(last_line)) == 1:
        return _opening_option(last_line, options, must_stand_alone=True)
    if final_answer_is_not_an_option or _recites_the_options(text):
        return None
    if _offers_two_options(text, options):
        return None
    return _opening_option(text, options, must_stand_alone=True)


def _opening_option(text: str, options: str, *, must_stand_alone: bool) -> str | None:
    """Return the letter of the option that `text` starts with, or None.

    A letter stands alone if punctuation, formatting or the end of the line follows it, as in "B."
    or "(B)". Unless it must do so, a sentence may continue from it, as in "B because ...".
    """
    match = _OPENING_LETTER.match(text)
    if not match:
        return None
    letter = match["letter"]
    rest = match["rest"]
    if letter.upper() not in options or _NOT_A_CHOICE.match(text, match.start("rest")):
        return None

    stands_alone = bool(match["closing"]) or not rest.strip() or rest[0] in ".:"
    if stands_alone:
        return letter.upper()
    if must_stand_alone or _may_be_a_word(letter, rest):
        return None
    return letter


def _may_be_a_word(letter: str, rest: str) -> bool:
    """Return whether `letter`, followed by `rest`, may be a word, as in "A gas" or "I think"."""
    if letter.islower():
        return True
    return letter in "AI" and rest.startswith(" ") and not _START_OF_EXPLANATION.match(rest)


def _offers_two_options(text: str, options: str) -> bool:
    """Return whether `text` starts with a hedge such as "A or B", "A; B" or "AB"."""
    letters_run_together = rf"[\s*(]*+[{options}]{{2,}}[\s*).]*"  # "AB" or "**(AB)**"
    if re.fullmatch(letters_run_together, text):
        return True
    match = _OPENING_LETTER.match(text)
    if match is None:
        return False
    other_options = options.replace(match["letter"].upper(), "")
    for pattern in _SECOND_OPTIONS:
        second = pattern.match(text, match.start("rest"), match.end("rest"))
        if second and second["letter"].upper() in other_options:
            return True
    return False


def _recites_the_options(text: str) -> bool:
    """Return whether `text` lists several options, so that its opening "A." is not a choice."""
    listed_letters = set(_LISTED_OPTION.findall(text))
    return len(listed_letters) > 1

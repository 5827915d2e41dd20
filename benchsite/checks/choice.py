r"""The `choice` check, which reads a multiple-choice letter out of a response.

It looks first at marked answers, such as "Answer: B" or "\boxed{B}", and then for a letter that
stands by itself. It reads nothing rather than guess: "A gas expands" and "A or B" pick no option.
"""

import re
from typing import Self

from pydantic import Field, model_validator

from benchsite.checks.base import Check, Services, pass_or_fail, quoted
from benchsite.checks.fields import NonBlankText
from benchsite.checks.markers import MarkerKind, find_marked_answers, strip_invented_questions
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

# A single letter at the start of a text: "B", "(b)", "**B**", "\text{B}", "option B".
_OPENING_LETTER = re.compile(
    r"""
    (?: [\s*_`$(\["']                               # white space, Markdown, brackets and quotes
      | \\(?:text(?:bf)?|mathrm|mathbf|boxed)\{     # a LaTeX command
      | \\\(                                        # the start of a LaTeX formula
      | (?i:option|choice|letter)\b
    )*
    (?P<letter>[A-Za-z])
    (?! [^\W_] | ['’-]\w | \.\w )                   # not "Both", "I'm", "X-ray" or "E.g."
    (?P<closing> (?: [*_`$)\]}"'] | \\\) )* )       # whatever closes the formatting
    (?P<rest>.*)                                    # the rest of the line
    """,
    re.VERBOSE,
)

# The next three patterns are matched against the text that follows the letter.

# A second option is offered too: "A or B", "A/B", "A, B", "A and B are".
_SECOND_OPTION = re.compile(
    r"""
    \s* (?: / | ,?\s*or\b | and\b | & | , )
    \s* [*(]* [A-Z]
    (?: [*).,] | $ | \s+(?:or|and|are)\b )          # but not "B, A is wrong"
    """,
    re.VERBOSE,
)

_NOT_A_CHOICE = re.compile(
    r"""
      \s* [=+^]                                     # a variable in a formula: "F = m a"
    | \s+ is[ ](?:wrong|incorrect|not) \b           # an option ruled out: "A is wrong"
    """,
    re.VERBOSE,
)

# Words that can follow an option, but not the English words "A" and "I": "A because ...".
_START_OF_EXPLANATION = re.compile(
    r"\s+(?:because|since|as|is|which|and|but|given|due|here|for|[-–—(])(?![a-z])"
)

# A line that starts like an entry in a list of options: "A. Mars", "(B) Venus", "C: Earth".
_LISTED_OPTION = re.compile(r"^\W*([A-Z])[.):]", re.MULTILINE)

_WORD_CHARACTER = re.compile(r"\w")


class Choice(Check):
    """Passes if the answer picks the option whose letter is `value`.

    `options` lists the letters that count as options. The letter is read from the last marked
    answer, such as "Answer: B". Without one, it is a letter that stands alone on the last line, or
    that opens the answer as in "B." or "(B)". A hedge such as "A or B" fails.
    """

    value: NonBlankText
    options: str = Field("ABCDEFGHIJ", pattern=r"^[A-Z]{2,}$")

    @property
    def _expected_letter(self) -> str:
        """Return `value` as a bare capital letter, so that "(b)" and "B." both mean "B"."""
        return self.value.strip().strip("().").upper()

    @model_validator(mode="after")
    def _require_an_option(self) -> Self:
        if len(self._expected_letter) != 1 or self._expected_letter not in self.options:
            raise ValueError(
                f'"value" must be one of the letters {self.options}, not {quoted(self.value)}. '
                "Give the option's letter, or set `options:`."
            )
        return self

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        expected = self._expected_letter
        letter = extract_choice(outcome.answer, self.options)
        if letter is None:
            return Verdict("fail", f"no choice found; expected {expected}", "no_answer")
        detail = f"expected {expected}, got {letter}"
        return pass_or_fail(letter == expected, detail, extracted=letter)


def extract_choice(response: str, options: str) -> str | None:
    """Return the letter of the option that `response` picks, or None if it picks no single one.

    In order of preference, that is the last marked option, a letter alone on the last line, or a
    letter that opens the response.
    """
    text = strip_invented_questions(response).strip()

    final_answer_is_not_an_option = False
    for marked in find_marked_answers(text):
        if marked.kind is MarkerKind.A_COLON:
            continue  # In multiple choice, "A:" is the label of option A.
        # A box may hold a formula, and "####" may start a Markdown heading.
        must_stand_alone = marked.kind in (MarkerKind.BOX, MarkerKind.HASHES)
        letter = _opening_option(marked.text, options, must_stand_alone=must_stand_alone)
        if letter:
            return letter
        if marked.kind is not MarkerKind.BOX and _offers_two_options(marked.text):
            return None
        if marked.kind is MarkerKind.LABEL and marked.text.strip():
            # Something like "Answer: none of these" overrides any option that was named earlier.
            final_answer_is_not_an_option = True
            break

    last_line = text.rpartition("\n")[2]
    if len(_WORD_CHARACTER.findall(last_line)) == 1:
        return _opening_option(last_line, options, must_stand_alone=True)
    if final_answer_is_not_an_option or _recites_the_options(text):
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
    if letter.upper() not in options:
        return None
    if _SECOND_OPTION.match(rest) or _NOT_A_CHOICE.match(rest):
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


def _offers_two_options(text: str) -> bool:
    """Return whether `text` starts with a hedge such as "A or B"."""
    match = _OPENING_LETTER.match(text)
    return match is not None and _SECOND_OPTION.match(match["rest"]) is not None


def _recites_the_options(text: str) -> bool:
    """Return whether `text` lists several options, so that its opening "A." is not a choice."""
    listed_letters = set(_LISTED_OPTION.findall(text))
    return len(listed_letters) > 1

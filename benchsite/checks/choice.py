"""The `choice` check."""

import re
from typing import Self

from pydantic import Field, model_validator

from benchsite.checks.base import Check, Expected, Services, decide, quoted
from benchsite.checks.markers import marked_answers, own_part
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

_LETTER = re.compile(
    r"""
    (?: [\s*_`$(\["'] | \\(?:text(?:bf)?|mathrm|mathbf|boxed)\{ | \\\( | (?i:option|choice|letter)\b )*
    (?P<letter>[A-Za-z]) (?![^\W_]|['’-]\w|\.\w)
    (?P<closing> (?: [*_`$)\]}"'] | \\\) )* )
    (?P<rest>.*)
    """,
    re.VERBOSE,
)
_ALTERNATIVE = re.compile(
    r"\s*(?:/|,?\s*or\b|and\b|&|,)\s*[*(]*[A-Z](?:[*).,]|$|\s+(?:or|and|are)\b)"
)
_EXPLAINS = re.compile(
    r"\s+(?:because|since|as|is|which|and|but|given|due|here|for|[-–—(])(?![a-z])"
)
_LISTED = re.compile(r"^\W*([A-Z])[.):]", re.MULTILINE)


def _opening_letter(text: str, options: str, *, alone: bool) -> str | None:
    """The option that `text` opens with. With `alone`, no sentence may carry straight on from it."""
    match = _LETTER.match(text)
    if not match or (letter := match["letter"]).upper() not in options:
        return None
    rest = match["rest"]
    if _ALTERNATIVE.match(rest) or re.match(r"\s*[=+^]|\s+is (?:wrong|incorrect|not)\b", rest):
        return None
    set_off = bool(match["closing"]) or not rest.strip() or rest[0] in ".:"
    if set_off:
        return letter.upper()
    # "A" and "I" are also words, as any lower-case letter may be.
    if (
        alone
        or letter.islower()
        or (letter in "AI" and rest[0] == " " and not _EXPLAINS.match(rest))
    ):
        return None
    return letter


def extract_choice(answer: str, options: str) -> str | None:
    """The last marked option; or else one that opens the answer, or stands alone on its last line."""
    text = own_part(answer).strip()
    withdrawn = False
    for marked in marked_answers(text):
        if marked.kind == "A:":  # here that is an option's label
            continue
        if letter := _opening_letter(marked.text, options, alone=marked.kind in ("box", "####")):
            return letter
        if (
            marked.kind != "box"
            and (opening := _LETTER.match(marked.text))
            and _ALTERNATIVE.match(opening["rest"])
        ):
            return None
        if withdrawn := marked.kind == "label" and bool(
            marked.text.strip()
        ):  # its last word is no option
            break
    last_line = text.rpartition("\n")[2]
    if len(re.findall(r"\w", last_line)) == 1:
        return _opening_letter(last_line, options, alone=True)
    if withdrawn or len(set(_LISTED.findall(text))) > 1:  # the latter recites the options
        return None
    return _opening_letter(text, options, alone=True)


class Choice(Check):
    """The answer picks the option `value`, one of the letters in `options`."""

    value: Expected
    options: str = Field("ABCDEFGHIJ", pattern=r"^[A-Z]{2,}$")

    @property
    def _letter(self) -> str:
        return self.value.strip().strip("().").upper()

    @model_validator(mode="after")
    def _is_an_option(self) -> Self:
        if len(self._letter) != 1 or self._letter not in self.options:
            raise ValueError(
                f'"value" must be one of the letters {self.options}, not {quoted(self.value)}. '
                "Give the option's letter, or set `options:`."
            )
        return self

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        letter = extract_choice(outcome.answer, self.options)
        if letter is None:
            return Verdict("fail", f"no choice found; expected {self._letter}", "no_answer")
        return decide(letter == self._letter, f"expected {self._letter}, got {letter}", letter)

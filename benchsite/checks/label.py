"""The `label` check, which reads one class, such as "fraud" or "billing", out of a response.

It reads nothing rather than guess: "fraud or billing" and "not fraud" give no label.
"""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from benchsite.checks.alternatives import Alternatives, CheckWithAlternatives, Each
from benchsite.checks.base import Services, pass_or_fail, quoted
from benchsite.checks.fields import reject_blank
from benchsite.checks.reading.json_answers import parse_json_answer
from benchsite.errors import suggest
from benchsite.files.dotted_paths import optional_value_at
from benchsite.files.schema import Name
from benchsite.files.values import as_text
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

# Between two words, these characters all count as one space: "not_spam" is "Not spam".
_WORD_SEPARATOR = re.compile(r"(?<=[^\W_])[ \t_-]+(?=[^\W_])")

# The next patterns are matched against text that has been normalised.

# White space, Markdown, quotes and brackets around a label.
_FORMATTING = " \t*_`#>\"'“”\u2018\u2019«»()[]{}"

_MARKER = re.compile(
    r"""
    (?<! other[ ] ) (?<! next[ ] ) (?<! second[ ] )     # "The other class is ..." is an aside.
    \b (?: answer | label | category | class | classification | intent | sentiment | verdict )
    [*_"']* [ \t]* (?: [:=] | [ ]is\b:? )       # "Label:", "**Category**:", "the answer is"
    \s*
    """,
    re.VERBOSE,
)

# Such words rule out the label that follows them: "not fraud", "non-fraud", "no sign of fraud".
_ENDS_IN_NEGATION = re.compile(
    r"""
    (?: \b(?: not | no | non | never | neither | nor | than | instead[ ]of | unlikely | unlike )
      | n['\u2019]t
    )
    (?: [ ]
        (?: an? | the | about | really | related[ ]to | to[ ]be | seem | appear
          | (?: look | seem | sound ) [ ]like
          | (?: case | evidence | signs? | indication ) [ ]of
          | (?: think | believe ) [ ] (?: it['\u2019]s | it[ ]is | this[ ]is )
        )
    )*
    [ *_`"'“\u2018]* \Z
    """,
    re.VERBOSE,
)
# Such words rule out the label before them: "Fraud: no", "Fraud is ruled out".
_STARTS_WITH_DENIAL = re.compile(
    r"""
    [*_`"'”\u2019]*
    (?: [:?] [ *]* (?: no | false ) [*]* (?: [.,;!\n] | \Z )
      | [ ] (?: is | was | can[ ]be ) [ ] (?: ruled[ ]out | unlikely | excluded ) \b
      | [ ] does (?: [ ]not | n['\u2019]t ) [ ] apply \b
    )
    """,
    re.VERBOSE,
)
_NEGATION_CHARACTERS = 50

# This carries a negation on to the next label: "not fraud or billing".
_ALTERNATIVE = re.compile(r"[*_`\"'”\u2019]*(?: or (?:an? )?|/)[*_`\"'“\u2018]*")

# In these phrases, the common labels "other" and "no" are only ordinary words.
_STOCK_PHRASE = re.compile(
    r"\b(?:in other words|the other hand|any other|each other|no doubt|no idea)\b"
)

# After a label that opens the answer, this starts an explanation: "Fraud. The card was ...".
_START_OF_EXPLANATION = re.compile(
    r"""
    [*_`"'”\u2019)\]]*
    (?: [.:!]
      | (?: [ ]?[\u2013—(] | [ ]-[ ] ) (?! [ ]?or\b )
      | ,?[ ] (?: because | since ) \b
      | ,[ ]?"[^"]+":                           # The next key of a JSON object.
      | $
    )
    """,
    re.VERBOSE,
)

_LIST_NUMBER = re.compile(r"^\s*(?:[-•]|\d+[.)])\s")


def _text_as_list(options: Any) -> Any:
    """Return the text that a template produces as a list. It is JSON, or has commas between."""
    if not isinstance(options, str):
        return options
    if options.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return [as_text(option) for option in json.loads(options)]
    return options.split(",")


def _validate_label(text: str) -> str:
    """Return a label without the spaces around it. Raise ValueError if it is blank."""
    return reject_blank(text).strip()


class Label(CheckWithAlternatives):
    """Passes if the answer gives the label `value`, or any of a list. Each is one of `options`.

    Upper and lower case are the same, and so are spaces, hyphens and underscores between words. The
    label may stand alone, follow a marker such as "Label:", or be the only option that the answer
    names. With `field`, the answer must be JSON, and the label is the value at that key, or at a
    path of keys such as `ticket.topic`.
    """

    value: Annotated[Alternatives, Each(_validate_label)]
    options: Annotated[list[Name], BeforeValidator(_text_as_list), Field(min_length=2)]
    field: Name | None = None

    @field_validator("options")
    @classmethod
    def _require_distinct_options(cls, options: list[str]) -> list[str]:
        seen: dict[str, str] = {}
        for option in options:
            key = _normalize(option)
            if key in seen:
                raise ValueError(
                    f"has {quoted(seen[key])} and {quoted(option)}, which count as the same "
                    "label. Remove or rename one."
                )
            seen[key] = option
        return options

    @model_validator(mode="after")
    def _require_an_option(self) -> Self:
        for text in self.value.texts:
            if self._option_equal_to(text) is None:
                raise ValueError(
                    f'"value" is {quoted(text)}, which is not one of "options". '
                    f"{suggest(text, self.options)}"
                )
        return self

    @property
    def current_revision(self) -> int:
        """Return the revision, which is at least 2 for JSON. Revision 1 misread some fences."""
        return max(self.revision, 2) if self.field else super().current_revision

    def right_label(self, given: str | None) -> str:
        """Return the class that an answer belongs to: `given` if it is right, or else the first."""
        expected_labels = self._expected_labels()
        return given if given in expected_labels else expected_labels[0]

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        if self.field is None:
            label = extract_label(outcome.answer, self.options)
            problem = "no single label found"
        else:
            try:
                data = parse_json_answer(outcome.answer)
            except ValueError as error:
                return Verdict("fail", f"not JSON: {error}", "invalid_json")
            text = as_text(optional_value_at(data, self.field))
            label = self._option_equal_to(text)
            problem = f'"{self.field}" is {quoted(text) if text else "missing"}'

        expected_labels = self._expected_labels()
        expected_text = " or ".join(expected_labels)
        if label is None:
            return Verdict("fail", f"{problem}; expected {expected_text}", "no_answer")
        detail = f"expected {expected_text}, got {label}"
        return pass_or_fail(label in expected_labels, detail, extracted=label)

    def _expected_labels(self) -> list[str]:
        """Return the right labels, spelt as they are in `options`."""
        return [self._option_equal_to(text) or text for text in self.value.texts]

    def _option_equal_to(self, text: str) -> str | None:
        """Return the option that `text` spells, or None."""
        return _reader(tuple(self.options)).option_by_spelling.get(_normalize(text))


def _normalize(text: str) -> str:
    """Return `text` in lower case, with one kind of space between its words."""
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    return _WORD_SEPARATOR.sub(" ", text)


def extract_label(response: str, options: list[str]) -> str | None:
    """Return the option that `response` picks, or None if it picks no single one.

    In order of preference, that is the option after the last marker, an option that is alone on the
    last line or opens the response, or the only option that is named and not ruled out.
    """
    reader = _reader(tuple(options))
    text = _normalize(response)
    if text in reader.option_by_spelling:
        return reader.option_by_spelling[text]

    for marked_text in _texts_after_markers(text):
        label = reader.opening_option(marked_text)
        if label:
            return label
        named_options = reader.named_options(marked_text)
        if named_options:
            return _only_one(named_options)

    lines = [line for line in text.splitlines() if line.strip(_FORMATTING)]
    # If several lines have different options, the response is going through the list.
    lone_options = {reader.lone_option(line) for line in lines} - {None}
    if len(lone_options) == 1 and reader.lone_option(lines[-1]):
        return reader.lone_option(lines[-1])
    opening_options = {reader.opening_option(line) for line in lines} - {None}
    if len(opening_options) == 1 and reader.opening_option(lines[0]):
        return reader.opening_option(lines[0])
    return _only_one(reader.named_options(text))


def _texts_after_markers(text: str) -> Iterator[str]:
    """Yield what follows each marker, up to the next marker or line. The last comes first."""
    end = len(text)
    for marker in reversed(list(_MARKER.finditer(text))):
        first_line, _, _ = text[marker.end() : end].partition("\n")
        yield first_line
        end = marker.start()


def _only_one(options: set[str]) -> str | None:
    """Return the one option in a set, or None if there are none or several."""
    return next(iter(options)) if len(options) == 1 else None


class _OptionReader:
    """This finds a list's options in text that has been normalised."""

    def __init__(self, options: tuple[str, ...]) -> None:
        self.option_by_spelling = {_normalize(option): option for option in options}
        # The longest option is tried first, so that "not spam" is not read as "spam".
        spellings = sorted(self.option_by_spelling, key=len, reverse=True)
        alternatives = "|".join(re.escape(spelling) for spelling in spellings)
        # An option is not part of a longer word, or of a number such as 1.5 or -1.
        self._pattern = re.compile(
            rf"(?<![^\W_])(?<!\d\.)(?!(?<=-)\d)(?:{alternatives})(?![^\W_]|\.\d)"
        )

    def lone_option(self, line: str) -> str | None:
        """Return the option that is all there is on a line, apart from formatting."""
        line = line.lstrip(_FORMATTING)
        match = self._pattern.match(line)
        if match and not line[match.end() :].strip(_FORMATTING + ".!"):
            return self.option_by_spelling[match[0]]
        return None

    def opening_option(self, line: str) -> str | None:
        """Return the option that a line starts with, if no more than an explanation follows it."""
        line = _LIST_NUMBER.sub("", line).lstrip(_FORMATTING)
        match = self._pattern.match(line)
        if match is None or _STARTS_WITH_DENIAL.match(line, match.end()):
            return None
        if _START_OF_EXPLANATION.match(line.rstrip(), match.end()):
            return self.option_by_spelling[match[0]]
        return None

    def named_options(self, text: str) -> set[str]:
        """Return the options that a text names without ruling them out."""
        text = _STOCK_PHRASE.sub(self._blank_out, text)
        options = set()
        end_of_ruled_out = None
        for match in self._pattern.finditer(text):
            start = match.start()
            is_negated = _ENDS_IN_NEGATION.search(text, max(0, start - _NEGATION_CHARACTERS), start)
            if end_of_ruled_out is not None and not is_negated:
                is_negated = _ALTERNATIVE.fullmatch(text, end_of_ruled_out, start)
            if is_negated:
                end_of_ruled_out = match.end()
            elif not _STARTS_WITH_DENIAL.match(text, match.end()):
                end_of_ruled_out = None
                options.add(self.option_by_spelling[match[0]])
        return options

    def _blank_out(self, phrase: re.Match[str]) -> str:
        """Return dots in place of a stock phrase, unless an option contains the whole phrase."""
        is_in_an_option = any(phrase[0] in spelling for spelling in self.option_by_spelling)
        return phrase[0] if is_in_an_option else "..."


@lru_cache(maxsize=256)
def _reader(options: tuple[str, ...]) -> _OptionReader:
    """Return the reader of these options. Thousands of items may share one."""
    return _OptionReader(options)

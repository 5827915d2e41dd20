r"""Finds the places where a response says "this is my answer".

Such a place is called a marker. The `number` and `choice` checks trust what follows a marker over
anything else in the response. These are the kinds of marker:

    HASHES    #### 42             (the convention of the GSM8K data set)
    A_COLON   A: 42               (at the start of a line)
    LABEL     Final answer: 42
    PHRASE    The answer is 42
    BOX       \boxed{42}
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

_MARKER = re.compile(
    r"""
      (?P<label>
          \#\#\#\#(?!\#)                    # exactly four hashes
        | (?i:\banswer) [*_]* [ \t]* [:=：]  # "Answer:", "**Answer**:", "answer ="
        | ^A:
      )
    | (?i:                                  # "the answer is", "the correct option would be"
          \b (?:answer|correct[ ](?:option|choice)) [ ] (?:is|would[ ]be) \b
      ) :?
    | (?P<box> \\(?:boxed|fbox) \s* \{ )    # LaTeX, up to the opening brace
    """,  # noqa: RUF001 (the full-width colon is meant)
    re.VERBOSE | re.MULTILINE,
)

_QUESTION_HEADING = re.compile(
    r"""
    (?: ^[ \t*#]* (?:Question|Problem|Q)    # at the start of a line, perhaps after Markdown
      | (?<=\s) Question                    # or this word alone, in the middle of a line
    )
    (?:[ ]\d+)? \** :                       # "Question:", "**Problem 2**:"
    """,
    re.VERBOSE | re.MULTILINE,
)

_BARE_ANSWER = re.compile(
    r"""
    \W*
    (?: \d\S* (?:[ ]\w+){0,2}    # a number and up to two words: "6", "12 red apples"
      | [A-Z]                    # or one option's letter
    )
    \W*
    """,
    re.VERBOSE,
)

_NUMBERED_LIST = re.compile(
    r"""
    [ \t*_]* \n            # nothing more on the marker's line,
    \s* 1[.)][ ] .* \n     # then a line that starts "1." or "1)",
    \s* 2[.)][ ]           # and one that starts "2." or "2)"
    """,
    re.VERBOSE,
)

# White space, Markdown emphasis, and the \[ or $$ that opens a LaTeX formula.
_LEADING_FORMATTING = re.compile(r"^(?:[\s*_]|\\\[|\$\$)+")

_MAX_ANSWER_CHARACTERS = 300
"""Only this much text is read after a marker, so that a long response stays quick to search."""


class MarkerKind(Enum):
    """The way in which an answer was marked. The module's docstring has an example of each."""

    HASHES = auto()
    A_COLON = auto()
    LABEL = auto()
    PHRASE = auto()
    BOX = auto()


@dataclass(frozen=True)
class MarkedAnswer:
    """The text that one marker points to."""

    text: str
    """This is the first line of text after the marker, or the content of a box."""
    kind: MarkerKind


def strip_invented_questions(response: str) -> str:
    """Return `response` without any further questions that the model went on to invent.

    A model that was shown examples often continues the pattern, with a new "Question:" and an
    answer to that. But a model may also restate the real question before it answers. So a question
    is kept if nothing precedes it, or if the model's first answer comes after it.
    """
    first_marker = _MARKER.search(response)
    text_start = len(response) - len(response.lstrip())
    for heading in _QUESTION_HEADING.finditer(response):
        cut_at = heading.start()
        if cut_at <= text_start:
            continue
        marker_comes_later = first_marker is not None and first_marker.end() > cut_at
        if not marker_comes_later or _is_bare_answer(response, text_start, cut_at):
            return response[:cut_at]
    return response


def find_marked_answers(response: str) -> list[MarkedAnswer]:
    """Return every marked answer in `response`, last first, because a model may correct itself."""
    answers = []
    for marker in _MARKER.finditer(response):
        following = response[marker.end() : marker.end() + _MAX_ANSWER_CHARACTERS]
        kind = _marker_kind(marker)
        if kind is MarkerKind.BOX:
            text = _up_to_closing_brace(following)
        elif _NUMBERED_LIST.match(following):
            continue  # The list holds the steps of the solution, and its "1." is not an answer.
        else:
            text = _LEADING_FORMATTING.sub("", following).partition("\n")[0]
        answers.append(MarkedAnswer(text, kind))
    answers.reverse()
    return answers


def _is_bare_answer(response: str, start: int, end: int) -> bool:
    """Return whether `response[start:end]` is just a number or a letter, with no marker."""
    if end - start > _MAX_ANSWER_CHARACTERS:
        return False
    return _BARE_ANSWER.fullmatch(response, start, end) is not None


def _marker_kind(marker: re.Match[str]) -> MarkerKind:
    """Return which kind of marker a match of `_MARKER` is."""
    if marker["box"]:
        return MarkerKind.BOX
    if marker[0] == "####":
        return MarkerKind.HASHES
    if marker[0] == "A:":
        return MarkerKind.A_COLON
    if marker["label"]:
        return MarkerKind.LABEL
    return MarkerKind.PHRASE


def _up_to_closing_brace(text: str) -> str:
    """Return `text` up to the brace that closes one already open, or "" if it is never closed."""
    depth = 1
    for index, character in enumerate(text):
        if character == "{":
            depth += 1
        elif character == "}":
            depth -= 1
            if depth == 0:
                return text[:index]
    return ""

r"""Finds the places where a response says "this is my answer".

Such a place is called a marker. The `number` and `choice` checks trust what follows a marker over
anything else in the response. These are the kinds of marker:

    HASHES    #### 42             (the convention of the GSM8K data set)
    A_COLON   A: 42               (at the start of a line)
    LABEL     Final answer: 42
    PHRASE    The answer is 42
    BOX       \boxed{42}

`<answer>` tags and a suite's own `pattern` come before all of these. They narrow the response down
to the part that is read.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

from benchsite.checks import patterns
from benchsite.checks.reading.characters import plain_characters
from benchsite.checks.reading.hedges import ALTERNATIVE, LIST_SEPARATOR
from benchsite.checks.reading.languages import ANSWER, ANSWER_IS

_MARKER = re.compile(
    rf"""
      (?P<label>
          \#\#\#\#(?!\#)                                # exactly four hashes
        | (?i:{ANSWER}) [*_"]{{0,4}} [ ]{{0,4}} [:=]    # "Answer:", "**Answer**:", "answer ="
        | ^A:
      )
    | (?i:{ANSWER_IS}) (?:[ ]?:)?                       # "the answer is", "die Antwort lautet"
    | ^ [#*][#* ]{{1,7}} (?i:(?:final[ ])?answer) [* ]{{0,3}} $     # a Markdown heading
    | (?P<box> \\(?:boxed|fbox) \s*+ \{{ )              # LaTeX, up to the opening brace
    """,
    re.VERBOSE | re.MULTILINE,
)

# The closing tag may be missing, because it is often the server's stop sequence.
_ANSWER_TAGS = re.compile(
    r"<answer>(?! tags?\b)(?P<content>(?:(?!</?answer>).)*)(?:</answer>)?",
    re.IGNORECASE | re.DOTALL,
)

# What lies between two boxes, or two pairs of tags, that are parts of one hedge.
_BETWEEN_ALTERNATIVES = re.compile(
    rf"""
    (?: [$*\s] | \\[)\],; ] | \\q?quad | \\text\{{ ){{0,6}}
    (?: {ALTERNATIVE} | {LIST_SEPARATOR} )
    (?: [$*\s}}] | \\[(\[,; ] | \\q?quad ){{0,6}}
    (?: [a-z] (?:_\d)? [ ]?=[ ]? )?                     # the "x =" of another solution
    """,
    re.VERBOSE,
)

_QUESTION_HEADING = re.compile(
    r"""
    (?: ^[ \t*#]*+ (?:Question|Problem|Q)   # at the start of a line, perhaps after Markdown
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

_TWO_LISTED_OPTIONS = re.compile(
    r"""
    [ *_]* \n                                    # nothing more on the marker's line,
    [\s*(-]* (?P<first>[A-Z]) (?:[.)].*)? \n     # then a line such as "A. Mars",
    [ *(-]* (?P<second>[A-Z]) (?:[.)]|\n|$)      # and another
    """,
    re.VERBOSE,
)

# Before "answer is", these words show that some other answer than the model's own is meant.
_ANOTHER_ANSWER = re.compile(
    r"""
    \b (?: wrong | incorrect | tempting | common | naive | another ) [ ] answer [ ] is \Z
    | \b if \b [^.!?\n]* would [ ] be \Z
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ANOTHER_ANSWER_CHARACTERS = 120

# White space, Markdown emphasis, a list's bullet, and the \[ or $$ that opens a LaTeX formula.
_LEADING_FORMATTING = re.compile(r"^(?:\n *-(?= )|[\s*_]|\\\[|\$\$)+")

_BRACE = re.compile(r"[{}]")

_MAX_ANSWER_CHARACTERS = 300
"""Only this much text is read after a marker, so that a long response stays quick to search."""

_CHARACTERS_READ_AT_EACH_END = 100_000
"""A response that is longer than both ends together is runaway output. Its middle is not read."""

_MAX_MARKERS = 200
"""Only this many of the last markers are read. A model that is stuck in a loop writes thousands."""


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


def text_to_read(response: str, pattern: str | None = None) -> str:
    """Return the part of `response` that holds its answer, in plain characters.

    That is what the suite's `pattern` finds, or what the last `<answer>` tags hold, or else all of
    it. The result is empty if `pattern` finds nothing.
    """
    if len(response) > 2 * _CHARACTERS_READ_AT_EACH_END:
        start = response[:_CHARACTERS_READ_AT_EACH_END]
        end = response[-_CHARACTERS_READ_AT_EACH_END:]
        response = f"{start}\n{end}"
    if pattern:
        found = _found_by_pattern(pattern, _strip_invented_questions(response))
        return _with_marker(plain_characters(found))
    text = _strip_invented_questions(plain_characters(response))
    tagged = _tagged_answer(text)
    return _with_marker(tagged) if tagged else text


def find_marked_answers(text: str) -> list[MarkedAnswer]:
    """Return the marked answers in `text`, last first, because a model may correct itself."""
    answers: list[MarkedAnswer] = []
    end_of_last_box = None
    for marker in list(_MARKER.finditer(text))[-_MAX_MARKERS:]:
        following = text[marker.end() : marker.end() + _MAX_ANSWER_CHARACTERS]
        kind = _marker_kind(marker)
        # "The tempting answer is 5" does not replace an answer that the model has already given.
        if answers and _marks_another_answer(marker):
            continue
        if kind is MarkerKind.BOX:
            content = _up_to_closing_brace(following)
            is_hedge = _joins_alternatives(text, end_of_last_box, marker.start())
            end_of_last_box = marker.end() + len(content) + len("}")
            if is_hedge:
                content = f"{answers.pop().text} or {content}"
            answers.append(MarkedAnswer(" ".join(content.split()), kind))
        elif options := _TWO_LISTED_OPTIONS.match(following):
            answers.append(MarkedAnswer(f"{options['first']} or {options['second']}", kind))
        elif _NUMBERED_LIST.match(following):
            continue  # The list holds the steps of the solution, and its "1." is not an answer.
        else:
            first_line, _, _ = _LEADING_FORMATTING.sub("", following).partition("\n")
            answers.append(MarkedAnswer(first_line, kind))
    answers.reverse()
    return answers


def _marks_another_answer(marker: re.Match[str]) -> bool:
    """Return whether a marker points to some other answer than the model's own."""
    start = max(0, marker.end() - _ANOTHER_ANSWER_CHARACTERS)
    return _ANOTHER_ANSWER.search(marker.string, start, marker.end()) is not None


def _found_by_pattern(pattern: str, response: str) -> str:
    """Return the last group of the pattern's last match or, with no group, the line after it."""
    match = patterns.last_match(pattern, response)
    if match is None:
        return ""
    if match.groups():
        filled_groups = [group for group in match.groups() if group]
        return filled_groups[-1] if filled_groups else ""
    first_line, _, _ = response[match.end() :].lstrip().partition("\n")
    return first_line


def _tagged_answer(text: str) -> str:
    """Return what the last `<answer>` tags that are not empty hold, or else empty text."""
    contents: list[str] = []
    end_of_last_tags = None
    for tags in _ANSWER_TAGS.finditer(text):
        content = tags["content"].strip()
        if not content:
            continue
        if not _joins_alternatives(text, end_of_last_tags, tags.start()):
            contents = []
        contents.append(content)
        end_of_last_tags = tags.end()
    return " or ".join(contents)


def _with_marker(answer: str) -> str:
    """Return one line of text as a marked answer. Longer text is read like a whole response."""
    answer = answer.strip()
    if not answer or "\n" in answer:
        return answer
    return f"Answer: {answer}"


def _joins_alternatives(text: str, start: int | None, end: int) -> bool:
    """Return whether `text[start:end]` is no more than an "or" or a comma between two answers."""
    return start is not None and _BETWEEN_ALTERNATIVES.fullmatch(text, start, end) is not None


def _strip_invented_questions(response: str) -> str:
    """Return `response` without any further questions that the model went on to invent.

    A model that was shown examples often continues the pattern, with a new "Question:" and an
    answer to that. But a model may also restate the real question before it answers. So a question
    is kept if nothing precedes it, or if the model's first answer comes after it.
    """
    text_start = len(response) - len(response.lstrip())
    headings = [
        heading for heading in _QUESTION_HEADING.finditer(response) if heading.start() > text_start
    ]
    if not headings:
        return response
    first_answer_at = _end_of_first_marker(response)
    for heading in headings:
        cut_at = heading.start()
        if first_answer_at <= cut_at or _is_bare_answer(response, text_start, cut_at):
            return response[:cut_at]
    return response


def _end_of_first_marker(response: str) -> int:
    """Return the position at which the first marker or `<answer>` tag ends, or 0 if none does."""
    positions = []
    if marker := _MARKER.search(response):
        positions.append(marker.end())
    if tags := _ANSWER_TAGS.search(response):
        positions.append(tags.start("content"))
    return min(positions, default=0)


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
    for brace in _BRACE.finditer(text):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return text[: brace.start()]
    return ""

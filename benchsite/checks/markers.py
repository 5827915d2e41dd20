"""Finds where an answer says "this is my answer"."""

import re
from dataclasses import dataclass

_FOLLOW_UP = re.compile(
    r"(?:^[ \t*#]*(?:Question|Problem|Q)|(?<=\s)Question)(?: \d+)?\**:", re.MULTILINE
)
_MARKER = re.compile(
    r"""
      (?P<firm>\#\#\#\#(?!\#) | (?i:\banswer)[*_]*[ \t]*[:=：] | ^A:)
    | (?i:\b(?:answer|correct[ ](?:option|choice))[ ](?:is|would[ ]be)\b):?
    | (?P<box>\\(?:boxed|fbox)\s*\{)
    """,  # noqa: RUF001
    re.VERBOSE | re.MULTILINE,
)
_BARE_ANSWER = re.compile(r"\W*(?:\d\S*(?: \w+){0,2}|[A-Z])\W*")
_STEPS = re.compile(r"[ \t*_]*\n\s*1[.)] .*\n\s*2[.)] ")
_LONGEST = 300


@dataclass(frozen=True)
class Marked:
    text: str
    """The line that follows the marker, or what the box holds."""
    kind: str
    """`####`, `A:`, `box`, `label` (as in "Answer:") or `phrase` (as in "the answer is")."""


def own_part(answer: str) -> str:
    """Without the questions that a model goes on to invent. One that only restates the task stays."""
    marker, start = _MARKER.search(answer), len(answer) - len(answer.lstrip())
    for follow_up in _FOLLOW_UP.finditer(answer):
        end = follow_up.start()
        bare = end - start <= _LONGEST and _BARE_ANSWER.fullmatch(answer, start, max(start, end))
        if end > start and (not marker or marker.end() <= end or bare):
            return answer[:end]
    return answer


def marked_answers(answer: str) -> list[Marked]:
    """Last first, since a model may correct itself."""
    found = []
    for match in _MARKER.finditer(answer):
        rest = answer[match.end() : match.end() + _LONGEST]
        if match["box"]:
            found.append(Marked(_inside_braces(rest), "box"))
        elif not _STEPS.match(rest):  # a numbered list is the working, and its "1." is no answer
            kind = (
                match[0] if match[0] in ("####", "A:") else "label" if match["firm"] else "phrase"
            )
            found.append(
                Marked(re.sub(r"^(?:[\s*_]|\\\[|\$\$)+", "", rest).partition("\n")[0], kind)
            )
    return found[::-1]


def _inside_braces(text: str) -> str:
    depth = 1
    for at, character in enumerate(text):
        depth += {"{": 1, "}": -1}.get(character, 0)
        if depth == 0:
            return text[:at]
    return ""

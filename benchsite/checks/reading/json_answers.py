"""Reads the JSON value of a response: bare, in a Markdown code block, or among prose."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from benchsite.checks.jsondata import parse_strict_json, same_json

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# Models also put a fence on the same line as the JSON, which CommonMark does not take for a block.
_TIGHT_FENCES = re.compile(
    r"```(?:json)?(?P<content>[^`].*[^`]|[^`])```", re.DOTALL | re.IGNORECASE
)

_OPENING_BRACKET = re.compile(r"[{\[]")
_STRING_OR_BRACKET = re.compile(r'(?<!\\)"(?:[^"\\\n]|\\.)*+"|[{}\[\]]')

# In prose, these are more likely to be a footnote or a checkbox than a list: "[1]", "[ ]".
_FOOTNOTE = re.compile(r"\[ ?\d{0,3}\]")


def parse_json_answer(answer: str) -> Any:
    """Return the value of an answer that is bare JSON, or one Markdown code block of JSON.

    Raise ValueError for anything else, including JSON with prose around it.
    """
    text = answer.strip()
    if not text.startswith(("```", "~~~")):
        return parse_strict_json(text)

    tight_fences = _TIGHT_FENCES.fullmatch(text)
    if tight_fences:
        with suppress(ValueError):
            return parse_strict_json(tight_fences["content"])
    blocks = _markdown().parse(text)
    if len(blocks) != 1 or blocks[0].type != "fence":
        raise ValueError("there is more than one code block, or other text beside it")
    return parse_strict_json(blocks[0].content)


def extract_json_answer(answer: str) -> Any:
    """Return the one JSON value in an answer that may have prose around it.

    Code blocks are looked at first, and then the objects and lists in the text. Raise ValueError
    if there is no value, or if there are different ones.
    """
    with suppress(ValueError):
        return parse_json_answer(answer)

    code_blocks = [block.content for block in _markdown().parse(answer) if block.type == "fence"]
    values = _valid_values(code_blocks)
    if not values:
        spans = list(_outermost_brackets(answer))
        likely_spans = [span for span in spans if not _FOOTNOTE.fullmatch(span)]
        values = _valid_values(likely_spans or spans)
    if not values:
        raise ValueError("no whole JSON value was found")
    if not all(same_json(value, values[0]) for value in values[1:]):
        raise ValueError("there are several different JSON values")
    return values[0]


@cache
def _markdown() -> "MarkdownIt":
    """Return a CommonMark parser that knows only paragraphs and fenced code blocks."""
    from markdown_it import MarkdownIt  # It is imported here to keep start-up quick.

    return MarkdownIt("zero").enable("fence").disable("inline")


def _valid_values(texts: list[str]) -> list[Any]:
    """Return the value of each text that is JSON."""
    values = []
    for text in texts:
        with suppress(ValueError):
            values.append(parse_strict_json(text))
    return values


def _outermost_brackets(text: str) -> Iterator[str]:
    """Yield each part of `text` from an opening bracket to the one that closes it.

    Nothing inside such a part is yielded by itself, so a valid piece of a broken or unfinished
    value is never taken for the answer.
    """
    position = 0
    while opening := _OPENING_BRACKET.search(text, position):
        position = _end_of_brackets(text, opening.start())
        yield text[opening.start() : position]


def _end_of_brackets(text: str, start: int) -> int:
    """Return the position after the bracket that closes the one at `start`, or the text's end."""
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        if token[0] in "{[":
            depth += 1
        elif token[0] in "}]":
            depth -= 1
        if depth == 0:
            return token.end()
    return len(text)

"""Finding placeholders such as `{question}`, which other tools fill in and Jinja does not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from benchsite.files.table_source import column_name
from benchsite.files.values import is_template
from benchsite.templating.environment import ENVIRONMENT

_PLACEHOLDER = re.compile(
    r"""
      \\[A-Za-z]+ (?:\{[^{}]*\})+ | [_^]\{[^{}]*\}   # LaTeX, such as \boxed{answer}, is skipped.
    | \$? \{ \ * (?:(?:row|doc|item|vars)\.)? (?P<in_braces>\w[\w -]*) (?:[!:][\w.<>]+)? \}
    | %\( (?P<in_percent>\w+) \)s
    | (?: \$ | < | \[ ) (?P<maybe>\w+) [>\]]?        # $name, <name> and [name] have other uses too.
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Placeholder:
    """A piece of a suite's text that looks as if it should be filled in from a column."""

    text: str
    column: str
    is_clear: bool
    """This is false for a form that ordinary prompts have too, such as `<answer>`."""
    is_whole_text: bool


def find_placeholders(text: str) -> Iterator[Placeholder]:
    """Yield the placeholders in a valid template, or in plain text. Raw blocks are left out."""
    if not is_template(text):
        yield from _placeholders_in(text, text)
        return
    in_raw_block = False
    for _line, token_type, token in ENVIRONMENT.lex(text):
        if token_type in ("raw_begin", "raw_end"):
            in_raw_block = token_type == "raw_begin"
        elif token_type == "data" and not in_raw_block:
            yield from _placeholders_in(token, text)


def _placeholders_in(piece: str, whole_text: str) -> Iterator[Placeholder]:
    """Yield the placeholders in a piece of `whole_text` that is sent as it is."""
    for match in _PLACEHOLDER.finditer(piece):
        if match.lastgroup:
            yield Placeholder(
                text=match[0],
                column=column_name(match[match.lastgroup]),
                is_clear=match.lastgroup != "maybe",
                is_whole_text=match[0] == whole_text.strip(),
            )

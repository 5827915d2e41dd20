"""Escapes untrusted text for GitHub's Markdown.

Prompts and answers end up in pull-request comments and CI logs. They must not become markup,
mention a user, link anywhere, or give the CI runner a command.
"""

import html
import re
from functools import lru_cache

from benchsite.render.text import escape_control_characters, one_line

_MARKUP_CHARACTER = re.compile(
    r"""
      [\\`*\[\]|~$<>&]
    | (?<![A-Za-z0-9])_    # An underscore is markup only at the start of a word...
    | _(?![A-Za-z0-9])     # ...or at its end.
    """,
    re.VERBOSE,
)
_HTML_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}

# Backslashes do not stop GitHub from acting on text such as "@user". An invisible character in
# the middle of that text does.
_WORD_JOINER = "\u2060"

# This matches each position at which to insert that character.
_INSIDE_GITHUB_TRIGGER = re.compile(
    r"""
      (?<=@)(?=\w)              # a mention: @user
    | (?<=\#)(?=\d)             # a reference to an issue: #12
    | (?<=:)(?=//|:|[\w+-]+:)   # a URL, a CI command such as ::error, or an emoji such as :smile:
    | (?<=\bwww)(?=\.)          # a URL with no scheme: www.example.com
    | (?<=\bGH)(?=-\d)          # another reference to an issue: GH-12
    """,
    re.VERBOSE,
)

# This matches the first half of a CI runner's command: "::" at the start of a line, or "##[".
_CI_COMMAND_START = re.compile(r"^\s*:(?=:)|##(?=\[)", re.MULTILINE)

_BLOCK_MARKER = re.compile(
    r"""
    ^\s*
    (?:
        (?P<symbol>[#=+-])                           # a heading, its underline, or a bullet
      | (?P<number>\d+)(?P<delimiter>[.)])(?=\s|$)   # an entry of a numbered list
    )
    """,
    re.VERBOSE,
)

_BACKTICK_RUN = re.compile("`+")


# A site repeats the same short texts on many pages, so the results are cached.
@lru_cache(maxsize=32_768)
def escape_text(text: str) -> str:
    """Return the text as one line of Markdown that displays it literally."""
    return _MARKUP_CHARACTER.sub(_escape_markup_character, _break_github_triggers(text))


def _escape_markup_character(match: re.Match[str]) -> str:
    """Return the matched character as an HTML entity, or else after a backslash."""
    character = match[0]
    return _HTML_ENTITIES.get(character, f"\\{character}")


def _break_github_triggers(text: str) -> str:
    """Return the text as one line in which GitHub finds no mention, reference, URL or emoji."""
    return _INSIDE_GITHUB_TRIGGER.sub(_WORD_JOINER, one_line(text))


def escape_inside_html_tag(text: str) -> str:
    """Return the text escaped for an HTML element in Markdown, where backslashes do not work."""
    escaped = html.escape(_break_github_triggers(text))
    return escaped.replace("[", "&#91;")  # so that "##[" cannot reach a CI log


def escape_line_start(line: str) -> str:
    """Return a line of Markdown, escaped so that it cannot start a heading or a list."""
    match = _BLOCK_MARKER.match(line)
    if match is None:
        return line
    rest = line[match.end() :]
    if match["symbol"]:
        return f"\\{match['symbol']}{rest}"
    return f"{match['number']}\\{match['delimiter']}{rest}"


def code_span(text: str) -> str:
    """Return the text as inline code, or as escaped plain text if code cannot hold it safely."""
    text = one_line(text)
    # Nothing can be escaped inside a code span. A pipe there would end a table's cell, and "##["
    # would be a command to a CI runner.
    if "|" in text or "##[" in text or not text.strip():
        return escape_text(text)
    if "`" not in text:
        return f"`{text}`"
    # The spaces, which Markdown drops, keep the text's own backticks apart from the delimiters.
    delimiter = _backtick_delimiter(text, min_length=1)
    return f"{delimiter} {text} {delimiter}"


def code_block(text: str, language: str = "text") -> str:
    """Return the text as a fenced code block that is also safe to print in a CI log."""
    text = escape_control_characters(text)
    text = _CI_COMMAND_START.sub(lambda match: match[0] + _WORD_JOINER, text)
    fence = _backtick_delimiter(text, min_length=3)
    return f"{fence}{language}\n{text}\n{fence}"


def _backtick_delimiter(text: str, min_length: int) -> str:
    """Return a run of backticks longer than any in the text, so that the text cannot close it."""
    length = min_length
    if "`" in text:
        longest_run = max(len(run) for run in _BACKTICK_RUN.findall(text))
        length = max(min_length, longest_run + 1)
    return "`" * length

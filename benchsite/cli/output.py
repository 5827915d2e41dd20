"""Prints for the commands: results to standard output, and everything else to standard error."""

import json
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from benchsite.render.blocks import Block

OutputFormat = Literal["terminal", "json", "markdown"]


def print_message(message: str) -> None:
    """Print progress, a warning or an error to standard error.

    The message may quote a server or a user's file, so anything in it that could control a
    terminal or a CI runner is escaped.
    """
    from benchsite.render.text import defuse_ci_commands, escape_control_characters

    lines = escape_control_characters(message).split("\n")
    safe_message = "\n".join(defuse_ci_commands(line) for line in lines)
    print(safe_message, file=sys.stderr, flush=True)


def print_report(
    output: OutputFormat,
    blocks: Callable[[], Iterable["Block"]],
    data: Callable[[], dict[str, Any]],
) -> None:
    """Print a command's result to standard output, in the chosen format.

    `blocks` returns the report for people, as headings, tables and so on, and `data` returns it as
    a JSON object. Both are functions, so that only the one that is needed gets built.
    """
    if output == "json":
        text = json.dumps(data(), indent=2, allow_nan=False)
        # A CI runner would take "##[" for a command. In JSON, "\u005b" is the same as "[".
        print(text.replace("##[", "##\\u005b"))
    elif output == "markdown":
        from benchsite.render.writers.markdown import write_markdown

        sys.stdout.write(write_markdown(blocks()))
    else:
        from benchsite.render.writers.terminal import write_terminal

        write_terminal(blocks(), sys.stdout)
    sys.stdout.flush()

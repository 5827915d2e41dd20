"""Results go to standard output; progress, warnings and errors to standard error."""

import json
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from benchsite.render.blocks import Block

OutputFormat = Literal["terminal", "json", "markdown"]


def print_message(message: str) -> None:
    """It may quote a server or a user's file, so it is made harmless first."""
    from benchsite.render.text import inert, visible

    print("\n".join(map(inert, visible(message).split("\n"))), file=sys.stderr, flush=True)


def print_report(
    form: OutputFormat, blocks: Callable[[], Iterable["Block"]], data: Callable[[], dict[str, Any]]
) -> None:
    if form == "json":
        # "##[" would be a command to a CI runner. JSON can spell it another way.
        print(json.dumps(data(), indent=2, allow_nan=False).replace("##[", "##\\u005b"))
    elif form == "markdown":
        from benchsite.render.writers.markdown import write_markdown

        sys.stdout.write(write_markdown(blocks()))
    else:
        from benchsite.render.writers.terminal import write_terminal

        write_terminal(blocks(), sys.stdout)
    sys.stdout.flush()


Form = OutputFormat  # RENAMED
say = print_message  # RENAMED
report = print_report  # RENAMED

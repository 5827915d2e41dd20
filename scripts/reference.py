"""Writes the command reference (docs/commands.md) and the JSON Schemas from the code.

Run it from the repository's root: python -m scripts.reference
"""

from pathlib import Path

import click

from benchsite.cli import benchsite
from scripts.schemas import schemas

INTRODUCTION = (
    "This page lists the `--help` text of every command. "
    "[The glossary](getting-started.md#glossary) defines its terms."
)


def command_reference() -> str:
    """Return the Markdown page that holds the --help text of every command."""
    root = click.Context(
        benchsite, info_name="benchsite", terminal_width=100, **benchsite.context_settings
    )
    sections = [f"# Commands\n\n{INTRODUCTION}\n\n```text\n{benchsite.get_help(root)}\n```\n"]
    for name, command in sorted(benchsite.commands.items()):
        help_text = command.get_help(click.Context(command, root, name))
        sections.append(f"## {name}\n\n```text\n{help_text}\n```\n")
    return "\n".join(sections)


def generated() -> dict[Path, str]:
    """Return the path and the content of every generated file."""
    return {Path("docs/commands.md"): command_reference(), **schemas()}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_bytes(text.encode())

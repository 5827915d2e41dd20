"""Writes the command reference and the JSON Schemas. From the repository's root: python -m scripts.reference"""

from pathlib import Path

import click

from benchsite.cli import benchsite
from scripts.schemas import schemas


def reference() -> str:
    root = click.Context(
        benchsite, info_name="benchsite", terminal_width=100, **benchsite.context_settings
    )
    sections = [f"# Commands\n\n```text\n{benchsite.get_help(root)}\n```\n"]
    for name, command in sorted(benchsite.commands.items()):
        sections.append(
            f"## {name}\n\n```text\n{command.get_help(click.Context(command, root, name))}\n```\n"
        )
    return "\n".join(sections)


def generated() -> dict[Path, str]:
    return {Path("docs/commands.md"): reference(), **schemas()}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_bytes(text.encode())

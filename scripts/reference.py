"""Writes the command reference from the commands' own help. Run it from the repository's root."""

from pathlib import Path

import click

from benchsite.cli import benchsite

TARGET = Path("docs/commands.md")


def reference() -> str:
    root = click.Context(benchsite, info_name="benchsite", terminal_width=100, **benchsite.context_settings)
    sections = [f"# Commands\n\n```text\n{benchsite.get_help(root)}\n```\n"]
    for name, command in sorted(benchsite.commands.items()):
        sections.append(f"## {name}\n\n```text\n{command.get_help(click.Context(command, root, name))}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    TARGET.write_bytes(reference().encode())

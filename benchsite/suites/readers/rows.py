"""Helpers for the readers of public benchmarks: validated JSON rows, and numeric settings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchsite.errors import UserError
from benchsite.files.json_lines import json_values
from benchsite.files.text import display_path, read_text
from benchsite.suites.builder import SuiteBuilder


def json_rows(path: Path, **required_types: type) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the `file:line` and content of each row of a JSON or JSON Lines file.

    Raise `UserError` if the file is empty, or unless each row has every key of `required_types`
    with a value of that type.
    """
    name = display_path(path)
    is_empty = True
    for line, row in json_values(read_text(path), name):
        for key, required_type in required_types.items():
            if not isinstance(row, dict) or not isinstance(row.get(key), required_type):
                raise UserError(
                    f'{name}:{line}: "{key}" is missing or has the wrong type. '
                    "Give --data the publisher's file."
                )
        is_empty = False
        yield f"{name}:{line}", row
    if is_empty:
        raise UserError(f"{name}:1: the file is empty. Get it again.")


def integer_list_setting(builder: SuiteBuilder, name: str, default: str, maximum: int) -> list[int]:
    """Return a setting such as `--set lengths=500,4000` as distinct numbers from 0 to `maximum`."""
    text = str(builder.setting(name, default))
    numbers = []
    for part in text.split(","):
        if not part.strip().isdecimal() or int(part) > maximum:
            raise UserError(
                f"--set {name}={text}: give whole numbers up to {maximum:,}, "
                f"as in {name}={default}."
            )
        if int(part) not in numbers:
            numbers.append(int(part))
    return numbers


def integer_setting(builder: SuiteBuilder, name: str, default: int, maximum: int) -> int:
    """Return a setting such as `--set shots=5`. If it lists several numbers, the first counts."""
    return integer_list_setting(builder, name, str(default), maximum)[0]

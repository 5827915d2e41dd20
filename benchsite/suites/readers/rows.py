"""What the readers share."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchsite.errors import UserError
from benchsite.files.json_lines import json_values
from benchsite.files.text import display_path, read_text
from benchsite.suites.builder import Builder


def json_rows(path: Path, **shape: type) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each with its place. `shape` gives the keys that a row has to have, and their types."""
    count = 0
    for line, row in json_values(read_text(path), display_path(path)):
        if lacking := [
            key
            for key, kind in shape.items()
            if not (isinstance(row, dict) and isinstance(row.get(key), kind))
        ]:
            raise UserError(
                f'{display_path(path)}:{line}: there is no usable "{lacking[0]}". Give --data the publisher\'s file.'
            )
        count += 1
        yield f"{display_path(path)}:{line}", row
    if not count:
        raise UserError(f"{display_path(path)}:1: the file is empty. Get it again.")


def numbers(builder: Builder, name: str, default: str, most: int) -> list[int]:
    """A setting that is one or more whole numbers."""
    parts = str(written := builder.setting(name, default)).split(",")
    if not all(part.strip().isdecimal() and int(part) <= most for part in parts):
        raise UserError(
            f"--set {name}={written}: give whole numbers up to {most:,}, as in {name}={default}."
        )
    return list(dict.fromkeys(map(int, parts)))

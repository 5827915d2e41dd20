"""Writes and reads a file that may be too large for a git host, and so is stored in parts.

A file that fits keeps its own name, such as outputs.jsonl. A larger one becomes
outputs.part1.jsonl, outputs.part2.jsonl and so on, which give the file again when they are joined.
"""

import os
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import BinaryIO

MAX_FILE_BYTES = 50_000_000
"""GitHub warns about a file of over 50 MiB, and refuses every push that has one of over 100."""

FileReader = Callable[[str], bytes | None]
"""This takes the name of a file, and returns its content or None if it is absent."""


def part_name(name: str, number: int) -> str:
    """Return the name of one part of a file. The first part has the number 1."""
    stem, _, extension = name.rpartition(".")
    return f"{stem}.part{number}.{extension}"


def stored_parts(read: FileReader, name: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the content of the file itself, or else of each of its parts in order."""
    content = read(name)
    if content is not None:
        yield name, content
        return
    for number in count(1):
        content = read(part_name(name, number))
        if content is None:
            return
        yield part_name(name, number), content


def read_joined(read: FileReader, name: str) -> bytes | None:
    """Return a file's whole content, however it is stored, or None if it is absent."""
    contents = [content for _name, content in stored_parts(read, name)]
    if not contents:
        return None
    return b"".join(contents)


def write_to_disk(file: BinaryIO) -> None:
    """Wait until all that was written to an open file is on the disk."""
    file.flush()
    os.fsync(file.fileno())


class PartWriter:
    """This writes lines to a new file, and goes on in further parts when the file is full."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: BinaryIO = path.open("wb")
        self._bytes_in_part = 0
        self._part_number = 1

    def write(self, line: bytes) -> None:
        """Write a line. It is split between parts only if it is too long for any one of them."""
        for start in range(0, len(line), MAX_FILE_BYTES):
            piece = line[start : start + MAX_FILE_BYTES]
            if self._bytes_in_part + len(piece) > MAX_FILE_BYTES:
                self._start_next_part()
            self._file.write(piece)
            self._bytes_in_part += len(piece)

    def flush(self) -> None:
        """Hand what has been written to the system, so that it outlives this process."""
        self._file.flush()

    def close(self) -> None:
        """Close the file, and wait until it is on the disk."""
        with self._file:
            write_to_disk(self._file)

    def _start_next_part(self) -> None:
        """Close the part that is full, and open the next."""
        self.close()
        if self._part_number == 1:
            self._path.rename(self._part_path(1))
        self._part_number += 1
        self._file = self._part_path(self._part_number).open("wb")
        self._bytes_in_part = 0

    def _part_path(self, number: int) -> Path:
        return self._path.with_name(part_name(self._path.name, number))

"""Reads a file as bytes, or as text in any of the common encodings and line endings.

A file that cannot be read raises a `UserError` that names it and says how to fix it.
"""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, cast

from benchsite.errors import UserError, did_you_mean
from benchsite.files.encodings import FALLBACK_ENCODING, choose_encoding, fallback_warning
from benchsite.files.lfs import refuse_lfs_pointer

_MEGABYTE = 2**20

MAX_BYTES = 512 * _MEGABYTE
"""This is the largest file that is read, both before and after decompression."""

ZIP_SIGNATURE = b"PK\x03\x04"
_GZIP_SIGNATURE = b"\x1f\x8b"
_OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"
_PARQUET_SIGNATURE = b"PAR1"

# This much of a file is enough to recognise a pointer of Git LFS.
_HEAD_BYTES = 200

# A relative path with more `..` steps than this is harder to read than the full path.
_MAX_PARENT_STEPS = 2


def display_path(path: Path) -> str:
    """Return `path` for a message, as the user would type it from the current folder."""
    try:
        relative = os.path.relpath(path)
    except ValueError:  # On Windows, the path is on another drive.
        return str(path)
    if relative.count("..") > _MAX_PARENT_STEPS:
        return str(path)
    return relative


def suggest_file(path: Path) -> str:
    """Return a sentence of advice for a missing path, naming a similar file if there is one."""
    siblings = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
    return did_you_mean(path.name, siblings) or "Check the path."


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for reading. Raise `UserError` if it is missing, unreadable or too large."""
    name = display_path(path)
    try:
        with path.open("rb") as file:
            require_size_within_limit(os.fstat(file.fileno()).st_size, name)
            refuse_lfs_pointer(file.peek(_HEAD_BYTES), name)
            # A pipe can be read only once, and text is read twice.
            yield file if file.seekable() else io.BytesIO(file.read())
    except FileNotFoundError:
        raise UserError(f"{name}: no such file. {suggest_file(path)}") from None
    except IsADirectoryError:
        raise UserError(f"{name}: this is a folder. Name a file in it.") from None
    except OSError as error:
        raise UserError(f"{name}: {error.strerror}. Make the file readable.") from None


def read_bytes(path: Path) -> bytes:
    """Return a file's bytes. Raise `UserError` if it is missing, unreadable or too large."""
    with open_bytes(path) as file:
        return file.read()


def read_text(path: Path, warnings: list[str] | None = None) -> str:
    """Return a file's text with `\\n` line ends. If its encoding is assumed, add to `warnings`."""
    name = display_path(path)
    with open_bytes(path) as file, text_stream(file, name) as stream:
        if warnings is not None and stream.encoding == FALLBACK_ENCODING:
            warnings.append(fallback_warning(name))
        return stream.read()


def decode(data: bytes, name: str) -> str:
    """Return `data` as text with `\\n` line ends. `name` is the file's name, for errors."""
    return text_stream(io.BytesIO(data), name).read()


def text_stream(file: IO[bytes], name: str, encoding: str | None = None) -> io.TextIOWrapper:
    """Return a file as a stream of text with `\\n` line ends, after checking that it is all text.

    The file may be gzipped. Without `encoding`, it may be UTF-8, UTF-16, UTF-32 or Windows-1252.
    """
    if file.read(len(_GZIP_SIGNATURE)) == _GZIP_SIGNATURE:
        file.seek(0)
        file = cast(IO[bytes], gzip.GzipFile(fileobj=file))
    read_blocks = partial(_blocks, file, name)
    first_block = next(read_blocks(), b"")
    if first_block.startswith((ZIP_SIGNATURE, _OLD_EXCEL_SIGNATURE, _PARQUET_SIGNATURE)):
        raise UserError(
            f"{name}: this is a workbook, archive or Parquet file, not text. "
            "If it holds a table, name it .xlsx or .parquet to match, or export it as CSV."
        )
    encoding = choose_encoding(read_blocks, name, encoding)
    file.seek(0)
    return io.TextIOWrapper(file, encoding)


def _blocks(file: IO[bytes], name: str) -> Iterator[bytes]:
    """Yield a file's bytes a block at a time, so that a small gzip file cannot fill the memory."""
    file.seek(0)
    try:
        while block := file.read(_MEGABYTE):
            require_size_within_limit(file.tell(), name)
            yield block
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(
            f"{name}: the gzip data is damaged or cut short. Get the file again."
        ) from None


def require_size_within_limit(byte_count: int, name: str) -> None:
    """Raise `UserError` if the file called `name` is too large to be read."""
    if byte_count > MAX_BYTES:
        limit_mb = MAX_BYTES // _MEGABYTE
        raise UserError(f"{name}: larger than {limit_mb} MB. Split it into smaller files.")

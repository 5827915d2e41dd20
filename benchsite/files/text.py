"""Reads a file as bytes, or as text in any of the common encodings and line endings.

A file that cannot be read raises a `UserError` that names it and says how to fix it.
"""

import codecs
import gzip
import io
import os
import re
import zlib
from pathlib import Path

from benchsite.errors import UserError, did_you_mean
from benchsite.files.lfs import refuse_lfs_pointer

_MEGABYTE = 2**20

MAX_BYTES = 512 * _MEGABYTE
"""This is the largest file that is read, both before and after decompression."""

ZIP_SIGNATURE = b"PK\x03\x04"
_GZIP_SIGNATURE = b"\x1f\x8b"
_OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"
_PARQUET_SIGNATURE = b"PAR1"

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_ENCODING_SAMPLE_BYTES = 200

# Matches the UTF-8 bytes of an accented Latin letter, or of any three-byte character. Other UTF-8
# sequences are left out, because real Windows-1252 text can form them by chance.
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")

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


def read_bytes(path: Path) -> bytes:
    """Return a file's bytes. Raise `UserError` if it is missing, unreadable or too large."""
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise _too_large_error(display_path(path))
            content = file.read()
    except FileNotFoundError:
        problem = f"no such file. {suggest_file(path)}"
    except IsADirectoryError:
        problem = "this is a folder. Name a file in it."
    except OSError as error:
        problem = f"{error.strerror}. Make the file readable."
    else:
        refuse_lfs_pointer(content, display_path(path))
        return content
    raise UserError(f"{display_path(path)}: {problem}")


def read_text(path: Path) -> str:
    """Return a file's text with `\\n` line ends. The file may be gzipped."""
    return decode(read_bytes(path), display_path(path))


def decode(data: bytes, name: str) -> str:
    """Return `data` as text with `\\n` line ends. `name` is the file's name, for errors.

    The data may be gzipped, and may be UTF-8, UTF-16, UTF-32 or Windows-1252.
    """
    if data.startswith(_GZIP_SIGNATURE):
        data = _gunzip(data, name)
    if data.startswith((ZIP_SIGNATURE, _OLD_EXCEL_SIGNATURE, _PARQUET_SIGNATURE)):
        raise UserError(
            f"{name}: this is a workbook, archive or Parquet file, not text. "
            "If it holds a table, export it as CSV."
        )

    encoding = _detect_encoding(data)
    text = None
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding == "utf-8":
            text = _decode_windows_1252(data, name, error)
    if text is None or "\0" in text:
        raise UserError(f"{name}: this is not text in a supported encoding. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _detect_encoding(data: bytes) -> str:
    """Return the encoding that the start of `data` indicates. The default is UTF-8."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding

    # In UTF-16 every ASCII character has a zero byte, and its position shows the byte order.
    # That makes half the bytes zero. A quarter is enough, since not every character is ASCII.
    sample = data[:_ENCODING_SAMPLE_BYTES]
    if sample.count(0) <= len(sample) // 4:
        return "utf-8"
    zeros_at_even_offsets = sample[::2].count(0)
    zeros_at_odd_offsets = sample[1::2].count(0)
    return "utf-16-le" if zeros_at_odd_offsets > zeros_at_even_offsets else "utf-16-be"


def _decode_windows_1252(data: bytes, name: str, utf8_error: UnicodeDecodeError) -> str | None:
    """Return `data`, which is not valid UTF-8, as Windows-1252 text, or None if it is not that.

    A file that is partly UTF-8 raises `UserError`, because either encoding would garble some of it.
    """
    if _UTF8_CHARACTER.search(data):
        line = data.count(b"\n", 0, utf8_error.start) + 1
        raise UserError(
            f"{name}:{line}: this line is not UTF-8, though others are. Save the file as UTF-8."
        )
    try:
        return data.decode("cp1252")
    except UnicodeDecodeError:
        return None


def _gunzip(data: bytes, name: str) -> bytes:
    """Decompress `data` a block at a time, so that a small file cannot fill the memory."""
    decompressed = bytearray()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while block := file.read(_MEGABYTE):
                decompressed += block
                if len(decompressed) > MAX_BYTES:
                    raise _too_large_error(name)
    except (OSError, EOFError, zlib.error):
        raise UserError(
            f"{name}: the gzip data is damaged or cut short. Get the file again."
        ) from None
    return bytes(decompressed)


def _too_large_error(name: str) -> UserError:
    limit_mb = MAX_BYTES // _MEGABYTE
    return UserError(f"{name}: larger than {limit_mb} MB. Split it into smaller files.")

"""Bytes on disk to text, however they were saved."""

import codecs
import gzip
import io
import os
import re
import zlib
from pathlib import Path

from benchsite.errors import UserError, suggest

MAX_BYTES = 512 * 2**20

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
_SAVE_AS_UTF8 = "Save it as UTF-8."


def display_path(path: Path) -> str:
    """A path as the user would type it from the current folder."""
    try:
        relative = os.path.relpath(path)
    except ValueError:  # another drive
        return str(path)
    return str(path) if relative.count("..") > 2 else relative


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise _too_large(display_path(path))
            return file.read()
    except FileNotFoundError:
        raise UserError(f"{display_path(path)}: no such file. {nearest_file(path)}") from None
    except IsADirectoryError:
        raise UserError(f"{display_path(path)}: this is a folder. Name a file in it.") from None
    except OSError as error:
        raise UserError(
            f"{display_path(path)}: {error.strerror}. Make the file readable."
        ) from None


def nearest_file(path: Path) -> str:
    """A sentence that helps with a path that does not exist."""
    siblings = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
    advice = suggest(path.name, siblings)
    return advice if advice.endswith("?") else "Check the path."


def read_text(path: Path) -> str:
    """A file's text with `\\n` line ends, gzipped or not."""
    return decode(read_bytes(path), display_path(path))


def decode(data: bytes, name: str) -> str:
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data, name)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")):
        raise UserError(f"{name}: this is a workbook, archive or Parquet file. Export it as CSV.")
    encoding = _encoding(data)
    try:
        text: str | None = data.decode(encoding)
    except UnicodeDecodeError as error:
        text = _as_windows_text(data, name, error) if encoding == "utf-8" else None
    if text is None or "\0" in text:
        raise UserError(
            f"{name}: this is not text in an encoding that benchsite knows. {_SAVE_AS_UTF8}"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:200]
    if head.count(0) > len(head) // 4:
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    return "utf-8"


def _as_windows_text(data: bytes, name: str, error: UnicodeDecodeError) -> str | None:
    """Windows-1252, unless the file is partly UTF-8: then either reading would garble some of it."""
    if _UTF8_LETTER.search(data):
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{name}:{line}: this line is not UTF-8, though others are. {_SAVE_AS_UTF8}"
        )
    try:
        return data.decode("cp1252")
    except UnicodeDecodeError:
        return None


def _gunzip(data: bytes, name: str) -> bytes:
    unpacked = bytearray()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while block := file.read(2**20):
                unpacked += block
                if len(unpacked) > MAX_BYTES:
                    raise _too_large(name)
    except (OSError, EOFError, zlib.error):
        raise UserError(
            f"{name}: the gzip data is damaged or cut short. Get the file again."
        ) from None
    return bytes(unpacked)


def _too_large(name: str) -> UserError:
    return UserError(f"{name}: larger than {MAX_BYTES // 2**20} MB. Split it into smaller files.")

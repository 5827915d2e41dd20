"""Chooses the encoding in which a file's bytes are read as text."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator

from benchsite.errors import UserError

FALLBACK_ENCODING = "windows-1252"
"""A file that is not UTF-8, and has no stated encoding, is assumed to be in this one."""

BlockReader = Callable[[], Iterator[bytes]]
"""Each call of such a function yields a file's bytes from its start, a block at a time."""

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_SAMPLE_BYTES = 200

# Matches the UTF-8 bytes of an accented Latin letter, or of any three-byte character. Other UTF-8
# sequences are left out, because real Windows-1252 text can form them by chance.
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
# These match bytes that are accented letters in Windows-1252, and a word that has no other letters.
_ACCENTED_LETTER = re.compile(rb"[\xc0-\xff]")
_WHOLLY_ACCENTED_WORD = re.compile(rb"(?<![A-Za-z\xc0-\xff])[\xc0-\xff]{3,}+(?![A-Za-z])")


class EncodingError(UserError):
    """A file's bytes are not text in the encoding that was stated or assumed."""


def choose_encoding(read_blocks: BlockReader, name: str, stated: str | None) -> str:
    """Return the encoding of a whole file, or raise `EncodingError` if it is not text in that one.

    A byte-order mark wins over the `stated` encoding. `name` is the file's name, for errors.
    """
    sample = next(read_blocks(), b"")[:_SAMPLE_BYTES]
    encoding = _marked_encoding(sample) or stated or _unmarked_encoding(sample)
    if _is_text(read_blocks(), encoding):
        return encoding
    if stated:
        raise EncodingError(f"{name}: this is not text in {encoding}. Save it as UTF-8.")
    if encoding == "utf-8":
        _refuse_if_fallback_garbles(b"".join(read_blocks()), name)
        if _is_text(read_blocks(), FALLBACK_ENCODING):
            return FALLBACK_ENCODING
    raise EncodingError(f"{name}: this is not text in a supported encoding. Save it as UTF-8.")


def is_plainly_utf8(text: str, encoding: str) -> bool:
    """Return whether text that was read in another `encoding` is really UTF-8, and garbled."""
    data = text.encode(encoding)
    is_unicode = codecs.lookup(encoding).name.startswith("utf")
    return not is_unicode and not data.isascii() and _is_text([data], "utf-8")


def fallback_warning(name: str) -> str:
    """Return the warning for a file that was read in the fallback encoding."""
    return f"{name}: this is not UTF-8, so Windows-1252 was assumed. Save it as UTF-8."


def _marked_encoding(sample: bytes) -> str | None:
    """Return the encoding that a file's byte-order mark names, if it has one."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if sample.startswith(mark):
            return encoding
    return None


def _unmarked_encoding(sample: bytes) -> str:
    """Return UTF-8, unless the start of a file has the zero bytes of UTF-16."""
    # In UTF-16 every ASCII character has a zero byte, and its position shows the byte order.
    # That makes half the bytes zero. A quarter is enough, since not every character is ASCII.
    if sample.count(0) <= len(sample) // 4:
        return "utf-8"
    zeros_at_even_offsets = sample[::2].count(0)
    zeros_at_odd_offsets = sample[1::2].count(0)
    return "utf-16-le" if zeros_at_odd_offsets > zeros_at_even_offsets else "utf-16-be"


def _is_text(blocks: Iterable[bytes], encoding: str) -> bool:
    """Return whether the bytes are valid in `encoding`, and hold no null character."""
    try:
        return not any("\0" in text for text in codecs.iterdecode(blocks, encoding))
    except UnicodeError:
        return False


def _refuse_if_fallback_garbles(data: bytes, name: str) -> None:
    """Raise `EncodingError` if `data` is partly UTF-8, or is plainly in another alphabet."""
    if _UTF8_CHARACTER.search(data):
        try:
            data.decode()
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise EncodingError(
                f"{name}:{line}: this line is not UTF-8, though others are. Save the file as UTF-8."
            ) from None

    # No language that Windows-1252 serves has most of its accents in words such as "Ìîñêâà".
    garbled_words = _WHOLLY_ACCENTED_WORD.findall(data)
    garbled_letter_count = sum(len(word) for word in garbled_words)
    if garbled_letter_count > len(_ACCENTED_LETTER.findall(data)) / 2:
        line = data.count(b"\n", 0, data.index(garbled_words[0])) + 1
        raise EncodingError(
            f"{name}:{line}: this line is neither UTF-8 nor Windows-1252. Save the file as UTF-8."
        )

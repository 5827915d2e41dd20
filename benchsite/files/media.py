"""Identifying images and audio from their bytes, whatever their name or content type claims.

The functions return "facts": a small JSON description that is stored in place of the bytes. The
text of each `ValueError` completes a sentence such as "the file is ...", and may be stored in runs.
"""

import hashlib
import io
import re
import wave
from typing import Any

_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")

# Each pattern matches the first bytes of a file in that format.
_AUDIO_SIGNATURES = {
    # WAV needs a format chunk, and a data chunk with a 4-byte length and at least 1 more byte.
    "wav": rb"RIFF....WAVE(?=.*?fmt )(?=.*?data.{5})",
    "mp3": rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",  # This is the header of an MPEG layer III frame.
    "ogg": rb"OggS",
    "flac": rb"fLaC",
    "aac": rb"\xff[\xf0\xf1\xf8\xf9]",  # This is the header of an ADTS frame.
    "m4a": rb"....ftyp",
    "webm": rb"\x1a\x45\xdf\xa3",
}

AUDIO_SUBTYPES = {
    "wav": ("wav", "x-wav", "wave", "vnd.wave"),
    "mp3": ("mpeg", "mp3"),
    "ogg": ("ogg", "opus"),
    "flac": ("flac", "x-flac"),
    "aac": ("aac",),
    "m4a": ("mp4", "m4a", "x-m4a", "aac"),
    "webm": ("webm", "opus"),
}
"""These are the MIME subtypes that a server may give each format. The first is the usual one."""

_ID3_HEADER_BYTES = 10


def blob_facts(data: bytes) -> dict[str, Any]:
    """Return the length of `data` as "bytes", and its hash as "sha256"."""
    return {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}


def image_facts(data: bytes) -> dict[str, Any]:
    """Return an image's content "type", its "size" in pixels, and the facts of `blob_facts`.

    Raise `ValueError` unless the entire image can be decoded.
    """
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=_IMAGE_FORMATS) as image:
            image.load()
            return {
                "type": f"image/{str(image.format).lower()}",
                "size": f"{image.width}x{image.height}",
                **blob_facts(data),
            }
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise ValueError("not a whole PNG, JPEG, WebP or GIF image") from None


def sound_facts(data: bytes) -> dict[str, Any]:
    """Return an audio file's content "type", its "format", and the facts of `blob_facts`.

    Raise `ValueError` if the format is unknown, or if the data is an empty WAV file.
    """
    audio_format = _detect_audio_format(_skip_id3_tag(data))
    if audio_format == "wav" and _is_empty_wav(data):
        raise ValueError("a WAV file with no sound in it")
    subtype = AUDIO_SUBTYPES[audio_format][0]
    return {"type": f"audio/{subtype}", "format": audio_format, **blob_facts(data)}


def _is_empty_wav(data: bytes) -> bool:
    """Return whether a WAV file is known to have no samples."""
    try:
        with wave.open(io.BytesIO(data)) as audio:
            return not audio.readframes(1)
    except (wave.Error, EOFError):
        # The wave module reads only uncompressed WAV. Any other kind is accepted unread.
        return False


def _detect_audio_format(data: bytes) -> str:
    """Return the format whose signature starts `data`. Raise `ValueError` if there is none."""
    for audio_format, signature in _AUDIO_SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return audio_format
    raise ValueError("not WAV, MP3, Ogg, FLAC, AAC, M4A or WebM sound")


def _skip_id3_tag(data: bytes) -> bytes:
    """Return `data` without the ID3 metadata tag, and its padding, that may precede the audio."""
    if not data.startswith(b"ID3"):
        return data
    # The header's last four bytes give the tag's length, with seven bits in each.
    tag_length = 0
    for byte in data[_ID3_HEADER_BYTES - 4 : _ID3_HEADER_BYTES]:
        tag_length = (tag_length << 7) + byte
    return data[_ID3_HEADER_BYTES + tag_length :].lstrip(b"\0")

"""Tells what an image or a sound really is, from its bytes."""

import hashlib
import io
import re
import wave
from contextlib import suppress
from typing import Any

_SOUNDS = {
    rb"RIFF....WAVE(?=.*?fmt )(?=.*?data.....)": "wav",
    rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]": "mp3",
    rb"OggS": "ogg",
    rb"fLaC": "flac",
    rb"\xff[\xf0\xf1\xf8\xf9]": "aac",
    rb"....ftyp": "m4a",
    rb"\x1a\x45\xdf\xa3": "webm",
}
SOUND_NAMES = {
    "wav": ("wav", "x-wav", "wave", "vnd.wave"),
    "mp3": ("mpeg", "mp3"),
    "ogg": ("ogg", "opus"),
    "flac": ("flac", "x-flac"),
    "aac": ("aac",),
    "m4a": ("mp4", "m4a", "x-m4a", "aac"),
    "webm": ("webm", "opus"),
}
"""What a content type may call each format. The first is its usual name."""


def blob_facts(data: bytes) -> dict[str, Any]:
    return {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}


def image_facts(data: bytes) -> dict[str, Any]:
    """Raises ValueError unless it decodes to its end."""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP", "GIF")) as image:
            image.load()
            return {
                "type": f"image/{str(image.format).lower()}",
                "size": f"{image.width}x{image.height}",
                **blob_facts(data),
            }
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise ValueError("not a whole PNG, JPEG, WebP or GIF image") from None


def sound_facts(data: bytes) -> dict[str, Any]:
    """Raises ValueError unless it opens as a known format does."""
    tag = (
        10 + sum(byte << 7 * at for at, byte in enumerate(data[9:5:-1]))
        if data.startswith(b"ID3")
        else 0
    )
    sound_alone = data[tag:].lstrip(b"\0") if tag else data
    kind = next(
        (kind for start, kind in _SOUNDS.items() if re.match(start, sound_alone, re.DOTALL)), None
    )
    if kind is None:
        raise ValueError("not WAV, MP3, Ogg, FLAC, AAC, M4A or WebM sound")
    facts = {"type": f"audio/{SOUND_NAMES[kind][0]}", "format": kind, **blob_facts(data)}
    with (
        suppress(wave.Error, EOFError),
        wave.open(io.BytesIO(data)) as sound,
    ):  # it knows only plain samples
        if not sound.readframes(1):
            raise ValueError("a WAV file with no sound in it")
    return facts

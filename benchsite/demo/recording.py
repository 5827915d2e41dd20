"""What the demo replays. scripts/record_demo.py makes it from this project's own results."""

import json
import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from benchsite.records.codec import from_json
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Message

Response = tuple[int, str, str]
"""A status, a content type and a body."""


@dataclass(frozen=True)
class Recording:
    files: dict[str, str]
    """The suites and their data, by path, with the later system prompts."""
    prompts: dict[str, tuple[str, str]]
    """By the path of a suite: its earlier system prompt, and its later one."""
    models: dict[str, dict[str, Any]]
    """The settings that decide each model's fingerprint."""
    replies: dict[str, tuple[str, str | None, int | None, int | None]]
    """By `request_key`: the text, the finish reason, and the tokens in and out."""


def request_key(model: str, messages: list[Message]) -> str:
    return fingerprint([model, messages])[:12]


def load_recording() -> Recording:
    return from_json(Recording, (files("benchsite.demo") / "recording.json").read_bytes())


def probe_key(path: str, body: bytes, content_type: str) -> str:
    """Without a form's random boundary, or an image's bytes, which depend on the compressor."""
    text = body.decode() if content_type == "application/json" else ""
    return fingerprint([path, re.sub(r"[A-Za-z0-9+/=]{80,}", "", text)])[:12]


def load_probes() -> dict[str, Response]:
    """By `probe_key`. scripts/record_probes.py makes them from real servers."""
    recorded = json.loads((files("benchsite.demo") / "probes.json").read_bytes())
    return {key: tuple(response) for key, response in recorded.items()}

"""What the demo replays. scripts/record_demo.py makes it from this project's own results."""

from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from benchsite.records.codec import from_json
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Message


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

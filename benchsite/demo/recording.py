"""Loads the recorded answers that the demo replays.

scripts/record_demo.py makes recording.json from this project's own results.
scripts/record_probes.py makes probes.json from real servers' responses to `benchsite probe`.
"""

import json
import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from benchsite.records.codec import from_json
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Message

Response = tuple[int, str, str]
"""An HTTP response: its status, its content type and its body."""

JSON_CONTENT_TYPE = "application/json"
_KEY_CHARACTERS = 12
# A long run of base64, which in a request is an encoded image or sound.
_BASE64_DATA = re.compile(r"[A-Za-z0-9+/=]{80,}")


@dataclass(frozen=True)
class Recording:
    """The content of recording.json. Each suite was recorded with two system prompts."""

    files: dict[str, str]
    """These are the suites and their data, by path. The suites have the later system prompt."""
    prompts: dict[str, tuple[str, str]]
    """For each suite's path, this gives its earlier system prompt and its later one."""
    models: dict[str, dict[str, Any]]
    """For each model's name, this gives its settings for benchsite.yaml, without an address."""
    replies: dict[str, tuple[str, str | None, int | None, int | None]]
    """For each `request_key`, this gives the text, finish reason, and input and output tokens."""


def load_recording() -> Recording:
    """Return the recorded suites, models and answers."""
    return from_json(Recording, (files("benchsite.demo") / "recording.json").read_bytes())


def load_probes() -> dict[str, Response]:
    """Return the recorded responses to the requests that test capabilities, by `probe_key`."""
    responses = json.loads((files("benchsite.demo") / "probes.json").read_bytes())
    return {key: tuple(response) for key, response in responses.items()}


def request_key(model: str, messages: list[Message]) -> str:
    """Return the hash under which the reply to a chat request is recorded."""
    return fingerprint([model, messages])[:_KEY_CHARACTERS]


def probe_key(path: str, body: bytes, content_type: str) -> str:
    """Return the hash under which the response to a probe's request is recorded.

    It leaves out what differs from one machine to the next: a form, whose boundary is random, and
    an image's bytes, which depend on the compression library.
    """
    text = body.decode() if content_type == JSON_CONTENT_TYPE else ""
    return fingerprint([path, _BASE64_DATA.sub("", text)])[:_KEY_CHARACTERS]

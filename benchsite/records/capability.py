"""What a probe found that a model can do."""

from dataclasses import dataclass
from typing import Literal

from pydantic import AwareDatetime

Support = Literal["supported", "unsupported", "ignored", "misconfigured", "unknown"]

PROBE = "probe"
"""The id of the suite."""

CAPABILITIES: dict[str, tuple[str | None, str | None]] = {
    "chat": ("text", "text"),
    "streaming": (None, None),
    "usage": (None, None),
    "tool_calls": (None, None),
    "parallel_tool_calls": (None, None),
    "json_mode": (None, None),
    "json_schema": (None, None),
    "stop": (None, None),
    "max_tokens": (None, None),
    "logprobs": (None, None),
    "reasoning": (None, None),
    "vision": ("image", "text"),
    "responses": (None, None),
    "embeddings": (None, "embedding"),
    "image_generation": (None, "image"),
    "image_edit": ("image", "image"),
    "transcription": ("audio", "text"),
    "speech": (None, "audio"),
    "audio_input": ("audio", "text"),
}
"""Each with the input and the output that a model would declare for it."""

COSTLY = ("image_generation", "image_edit")


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    status: Support
    confidence: Literal["high", "medium", "low"] = "high"
    evidence: str
    http_status: int | None = None
    date: AwareDatetime | None = None
    """None if it has never been asked."""
    last_known: Support | None = None
    """If it is unknown now: what it was before, so that an outage cannot hide a loss."""

    @property
    def known(self) -> Support | None:
        return self.last_known if self.status == "unknown" else self.status

"""The results of a probe.

A *probe* is a run that tests which features a model's endpoint supports, such as tool calls or
image input. Each feature is a *capability*, and the result for one capability is a *finding*.
"""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import AwareDatetime

Support = Literal["supported", "unsupported", "ignored", "misconfigured", "unknown"]
"""This says whether a capability works.

- "supported": the request was accepted, and it had the intended effect.
- "unsupported": the server refused the request.
- "ignored": the server accepted the request, but it had no effect.
- "misconfigured": the server lacks a flag, forbade the route, or refused everything.
- "unknown": it was not tested, or the test met a rate limit or an outage.
"""

PROBE_SUITE_ID = "probe"
"""Probe runs are stored under this suite id."""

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
"""This maps each capability to a pair: the kind of input and the kind of output that it needs.

They are the words that a model lists under `inputs` and `outputs` in its settings. None means that
the capability needs no such entry.
"""

COSTLY_CAPABILITIES = ("image_generation", "image_edit")
"""These cost enough to test that a probe leaves them out unless the user asks for them."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """This is what a probe found out about one capability."""

    status: Support
    confidence: Literal["high", "medium", "low"] = "high"
    evidence: str
    """This describes what the server did that led to the status."""
    prompts: list[str] = field(default_factory=list)
    """These describe what the test sent, one for each request."""
    http_status: int | None = None
    date: AwareDatetime | None = None
    """This is when the capability was tested, or None if it never has been."""
    last_known: Support | None = None
    """If the status is "unknown", this is the status from an earlier probe.

    Without it, an outage between two probes would hide the loss of a capability.
    """

    @property
    def latest_known_status(self) -> Support | None:
        """Return the status or, if that is "unknown", the one from an earlier probe."""
        if self.status == "unknown":
            return self.last_known
        return self.status

"""The probes, each of which tests whether a model's server has one capability.

Servers often drop what they do not understand and still answer with status 200. So a probe does not
stop at the request being accepted: it looks for a sign that its input was really used. Each probe
is a function that sends its requests through a `Prober`, and returns a `Finding`.
"""

from collections.abc import Callable

from benchsite.records.capability import Finding
from benchsite.tasks.probes import media, text
from benchsite.tasks.probes.prober import Prober

PROBE_VERSION = 1
"""This is part of each probe's fingerprint. Raise it whenever a finding could change."""

PROBES: dict[str, Callable[[Prober], Finding]] = {
    "chat": text.probe_chat,
    "streaming": text.probe_streaming,
    "usage": text.probe_usage,
    "tool_calls": text.probe_tool_calls,
    "parallel_tool_calls": text.probe_parallel_tool_calls,
    "json_mode": text.probe_json_mode,
    "json_schema": text.probe_json_schema,
    "stop": text.probe_stop,
    "max_tokens": text.probe_max_tokens,
    "logprobs": text.probe_logprobs,
    "reasoning": text.probe_reasoning,
    "vision": media.probe_vision,
    "responses": text.probe_responses,
    "embeddings": media.probe_embeddings,
    "image_generation": media.probe_image_generation,
    "image_edit": media.probe_image_edit,
    "transcription": media.probe_transcription,
    "speech": media.probe_speech,
    "audio_input": media.probe_audio_input,
}
"""These are all the probes, by the name of the capability that each tests."""

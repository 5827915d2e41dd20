"""Named figures besides the score. A run gives each as its mean over the attempts that have it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Metric:
    unit: str | None = None
    """`count`, `share` (from 0 to 1), `percent`, `ms`, or any other word."""
    better: Literal["higher", "lower"] | None = None
    threshold: float | None = None
    """Where all the items that set one agree on it."""


KNOWN: dict[str, Metric] = {
    "checks_passed": Metric("count", "higher"),
    "checks_measured": Metric("count"),
    "turns": Metric("count"),
    "tool_calls": Metric("count"),
    "first_tool_call_ms": Metric("ms", "lower"),
    "truncations": Metric("count", "lower"),
    "empty_arguments": Metric("count", "lower"),
    "undeclared_arguments": Metric("count", "lower"),
    "reasoning_tokens": Metric("count"),
    "pool_attempts": Metric("count", "lower"),
    "failovers": Metric("count", "lower"),
    "rate_limit_switches": Metric("count", "lower"),
    "word_error_rate": Metric("share", "lower"),
    "audio_returned": Metric("share"),
    "call_made": Metric("share", "higher"),
    "call_named_rightly": Metric("share", "higher"),
    "call_parsed": Metric("share", "higher"),
    "call_had_required": Metric("share", "higher"),
    "call_values_right": Metric("share", "higher"),
    "actions_matched": Metric("share", "higher"),
    "partial_correctness": Metric(None, "higher"),
    "communication_density": Metric(),
    "total_tokens": Metric("count"),
    "answer_matched": Metric("share", "higher"),
}
"""Those that benchsite's own modes and checks give."""

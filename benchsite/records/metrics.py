"""Definitions of metrics.

A *metric* is a named number that an attempt reports besides its score, such as how many tool calls
it made. A run reports each metric as the mean over the scored attempts that have it.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Metric:
    """This says how a metric is displayed and judged."""

    unit: str | None = None
    """The unit is `count`, `share` (from 0 to 1), `percent`, `ms`, or any other word."""
    better: Literal["higher", "lower"] | None = None
    """This is the direction of an improvement, or None if neither is one."""
    threshold: float | None = None
    """This is the value needed to pass, if all the items that set a threshold set the same one."""


BUILTIN_METRICS: dict[str, Metric] = {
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
"""These are the metrics that benchsite's built-in modes and checks report."""

"""Says what each protocol's reasons for ending a reply mean.

A reason that is in no table is an error, since the server may have given up halfway.
The names are in lower case, and are matched whatever their case.
"""

from enum import StrEnum


class Ending(StrEnum):
    """This is how a reply ended. The values are what a stored turn has as its `finish_reason`."""

    NORMAL = "stop"
    TRUNCATED = "length"
    FILTERED = "content_filter"
    MALFORMED = "malformed"
    PAUSED = "paused"
    """The reply is not finished, and another request will continue it."""
    FAILED = "error"


def _meaning(ending: Ending, *reasons: str) -> dict[str, Ending]:
    return dict.fromkeys(reasons, ending)


RESPONSES_ENDINGS = {
    "completed": Ending.NORMAL,
    "max_output_tokens": Ending.TRUNCATED,
    # The status stands for the reason if the server gives none.
    "incomplete": Ending.TRUNCATED,
    "content_filter": Ending.FILTERED,
}

ANTHROPIC_ENDINGS = {
    **_meaning(Ending.NORMAL, "end_turn", "stop_sequence", "tool_use"),
    **_meaning(Ending.TRUNCATED, "max_tokens", "model_context_window_exceeded"),
    "refusal": Ending.FILTERED,
    "schema_enforcement_failed": Ending.MALFORMED,
    "pause_turn": Ending.PAUSED,
}

GEMINI_ENDINGS = {
    "stop": Ending.NORMAL,
    "max_tokens": Ending.TRUNCATED,
    **_meaning(Ending.FILTERED, "safety", "recitation", "blocklist", "prohibited_content", "spii"),
    **_meaning(Ending.FILTERED, "language", "escalation", "model_armor"),
    **_meaning(Ending.FILTERED, "image_safety", "image_prohibited_content", "image_recitation"),
    **_meaning(Ending.MALFORMED, "malformed_function_call", "unexpected_tool_call"),
    "continuation": Ending.PAUSED,
}

CHAT_ENDINGS = {
    # A gateway may pass on the reason that the vendor behind it gave.
    **RESPONSES_ENDINGS,
    **ANTHROPIC_ENDINGS,
    **GEMINI_ENDINGS,
    **_meaning(Ending.NORMAL, "stop", "tool_calls", "tool_call", "function_call"),
    # Together and Text Generation Inference name the token that ends a reply.
    **_meaning(Ending.NORMAL, "eos", "eos_token", "complete"),
    # Mistral says `model_length` when the context is full, and vLLM cuts off a model that loops.
    **_meaning(Ending.TRUNCATED, "length", "model_length", "repetition"),
    **_meaning(Ending.FILTERED, "content_filter", "sensitive", "guardrail_intervened"),
    "function_call_filter": Ending.MALFORMED,
    # Chat completions have no way to continue a reply.
    **_meaning(Ending.FAILED, "pause_turn", "continuation", "incomplete"),
}

OUTAGE_REASONS = ("error", "abort", "insufficient_system_resource", "network_error")
"""Even a program, which may have reasons of its own, means an outage by one of these."""


def ending_of(reason: str, endings: dict[str, Ending]) -> Ending:
    """Return what a reason means. Gemini's chat route adds detail, as in "content_filter: SPII"."""
    name, _, detail = reason.partition(":")
    if detail.strip() == "MISSING_THOUGHT_SIGNATURE":
        return Ending.FAILED  # That is a fault in the request, and not in what the model wrote.
    return endings.get(name.strip().lower(), Ending.FAILED)

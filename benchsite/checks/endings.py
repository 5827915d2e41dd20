"""Says how a model's replies ended, for the warnings about a whole run."""

from typing import Literal

from benchsite.records.outcome import Outcome

# With more than this share spent on reasoning, only the first words of an answer fit in the limit.
_MOST_OF_THE_TOKENS = 0.9


def was_capped_while_reasoning(outcome: Outcome) -> bool:
    """Return whether reasoning left no room for the answer in a reply that was cut off."""
    usage = outcome.usage
    reasoning_tokens = usage.reasoning_tokens or 0
    if usage.output_tokens and reasoning_tokens > usage.output_tokens * _MOST_OF_THE_TOKENS:
        return True
    # Some servers neither show reasoning nor count it. Nothing else fills the limit with no text.
    last_reply = outcome.replies[-1]
    return not last_reply.text.strip() and not last_reply.calls


def missing_finish_reasons(outcome: Outcome) -> Literal["some", "all"] | None:
    """Return how many of an attempt's streamed replies had no finish reason, or None for none."""
    if outcome.fault or not any("streamed" in exchange.response for exchange in outcome.exchanges):
        return None
    is_missing = [reply.finish_reason is None for reply in outcome.replies]
    if not any(is_missing):
        return None
    return "all" if all(is_missing) else "some"

"""Decides what kind of fault a server's error is. One set of rules serves every protocol.

The kind matters because it decides whether the request is retried, whether the attempt counts
against the model, and whether the run stops. Servers agree on neither statuses nor codes, so the
status, the error codes and the server's wording are all consulted. Gateways pass one vendor's
errors on in another's protocol, so every vendor's rules apply to every server.
"""

import re
from collections.abc import Collection
from typing import Any

from benchsite.models.providers.error_bodies import ServerError, read_error
from benchsite.records.item import TOKEN_CAP_NAMES
from benchsite.records.outcome import Fault, FaultKind

_BILLING_CODES = {
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "billing_hard_limit_reached",
    "billing_error",
    "enforced_spend_limit_reached",
}
_CONTENT_FILTER_CODES = {
    "content_filter",
    "content_policy_violation",
    "content_policy_error",
    "image_content_policy_violation",
    "bio_policy",
    "misalignment_policy_violation",
}
_CONTEXT_OVERFLOW_CODES = {
    "context_length_exceeded",
    "exceed_context_size_error",
    "string_above_max_length",
}
_AUTH_CODES = {"invalid_api_key", "authentication_error", "api_key_invalid", "unauthenticated"}
_UNKNOWN_MODEL_CODES = {"model_not_found", "deploymentnotfound"}
_RATE_LIMIT_CODES = {
    "rate_limit_exceeded",
    "rate_limit_error",
    "resource_exhausted",
    "in_flight_budget_exhausted",
}
# Groq answers with one of these, under a 400, when it cannot use what the model wrote.
_MALFORMED_CODES = {"tool_use_failed", "json_validate_failed", "output_parse_failed"}

# Ollama and llama.cpp say so under a 500, and go on to quote what the model wrote.
_MALFORMED_WORDS = re.compile(r"error parsing tool call|Failed to parse input at pos \d")
# Anthropic, Gemini and xAI have no code for an empty account. Gemini's "check your plan and billing
# details" is not among these, because it says that of a limit for the minute too.
_BILLING_WORDS = re.compile(
    r"credit balance is too low|specified (workspace )?API usage limits|credits are depleted"
    r"|used all available credits",
    re.IGNORECASE,
)
# As in "on tokens per day (TPD)" or "free-models-per-day".
_DAILY_LIMIT_WORDS = re.compile(r"per[ _-]?day|\b[RT]PD\b|daily (quota|limit)", re.IGNORECASE)
_MINUTE_LIMIT_WORDS = re.compile(r"per[ _-]?min|\b[RT]PM\b", re.IGNORECASE)
# Gemini says this of a model that the account's plan does not include.
_NO_QUOTA_WORDS = re.compile(r"\blimit: 0(?![.,]?\d)")
# OpenAI says this, under a 429, when one request has more tokens than a whole minute allows.
_TOO_LARGE_WORDS = re.compile(r"Request too large for")
# As in "maximum context length is 4096", "max_model_len=4096" or "context limit: 9 + 90 > 80".
_CONTEXT_SIZE = re.compile(
    r"(?:context length (?:is|of)(?: only)? |max_model_len=|context limit: \d+ \+ \d+ > )(\d{1,12})"
)
# As in "8000 in the completion", "8000 in the output" or "8000 output tokens".
_REQUESTED_OUTPUT = re.compile(r"\b(\d{1,12}) (?:in the (?:completion|output)|output tokens)")
# The ways in which servers say that the prompt does not fit in the model's context.
_CONTEXT_OVERFLOW_WORDS = re.compile(
    r"context[ _]?(length|size|window|limit)|maximum context|(prompt|input) (is )?too long"
    r"|too many (input )?tokens|input token count"
    r"|exceeds? the max(imum)? (number of tokens|model length)"
    r"|longer than the maximum model length|reduce the length of the (messages|prompt)",
    re.IGNORECASE,
)
# As in "not enough memory" or "failed to allocate".
_OUT_OF_MEMORY_WORDS = re.compile(r"memory|allocat|\bOOM\b", re.IGNORECASE)
# As in "your request has 9000 input tokens" or "9000 in the messages".
_PROMPT_SIZE_WORDS = re.compile(
    r"\d+ (input|prompt) tokens|in (the|your) (messages|prompt)", re.IGNORECASE
)
# As in "The model `x` does not exist" or "unknown model".
_UNKNOWN_MODEL_WORDS = re.compile(
    r"\bmodels?\b.{0,120}\b(not found|not exist|not a valid|not available|is not loaded)"
    r"|\b(unknown|invalid|no such|unsupported) model\b|\bnot a valid model\b|no models loaded"
    r"|^model: \S+$",
    re.IGNORECASE,
)
# The ways in which servers say that the model does not take images or audio.
_UNSUPPORTED_INPUT_WORDS = re.compile(
    r"\b(image|audio)(_url)? input is not supported|not support (image|audio|vision|multimodal)"
    r"|not a multimodal model|image_url is only supported",
    re.IGNORECASE,
)
# A server may say this under HTTP 200, in place of sending a 404.
_NO_ROUTE_WORDS = re.compile(r"unexpected endpoint or method", re.IGNORECASE)
# As in "Invalid Responses API request" or "Backend request failed".
_BAD_REQUEST_WORDS = re.compile(r"\brequest\b|invalid input|validation|\berror\b", re.IGNORECASE)
# As in "Your input was flagged" or "violates our content policy".
_CONTENT_FILTER_WORDS = re.compile(
    r"was flagged|content (management |filtering )?policy", re.IGNORECASE
)


def classify_error(
    status: int,
    body: Any,
    *,
    settings: Collection[str],
    has_retry_hint: bool,
    token_cap: tuple[str, int] | None = None,
) -> Fault:
    """Return the fault for an error whose `body` is parsed JSON or else text.

    `settings` are the names of the settings that were sent, `token_cap` is the name and value of
    the one that limits the output, and `has_retry_hint` says whether the server named a time to
    wait. An error can arrive under HTTP 200, for example in the middle of a stream. The status
    inside the body counts then, if there is one.
    """
    error = read_error(body)
    error_status = status if status >= 300 else error.embedded_status
    kind = _fault_kind(error_status, error, has_retry_hint=has_retry_hint)

    refused_setting = None
    if kind is FaultKind.REJECTED:
        refused_setting = _find_refused_setting(error, settings)
    elif kind is FaultKind.CONTEXT_OVERFLOW and cap_cannot_fit(error.message, token_cap):
        refused_setting = token_cap[0] if token_cap else "max_tokens"
    if refused_setting:
        kind = FaultKind.BAD_SETTING

    message = error.message or "no message"
    if error_status:
        message = f"HTTP {error_status}: {message}"
    return Fault(kind, message, refused_setting)


def cap_cannot_fit(message: str, token_cap: tuple[str, int] | None) -> bool:
    """Return True if an error shows that the limit on output leaves no room for any prompt."""
    context_size = _CONTEXT_SIZE.search(message)
    if context_size is None:
        return False
    requested_output = _REQUESTED_OUTPUT.search(message)
    if requested_output:
        return int(requested_output[1]) >= int(context_size[1])
    return token_cap is not None and token_cap[1] >= int(context_size[1])


def _fault_kind(status: int | None, error: ServerError, *, has_retry_hint: bool) -> FaultKind:
    """Return the kind of the first rule that matches. The order of the rules matters."""
    # This comes first, because the rest of such a message is the model's own text.
    if error.codes & _MALFORMED_CODES or _MALFORMED_WORDS.match(error.message):
        return FaultKind.MALFORMED
    limit_kind = _kind_of_limit(status, error, has_retry_hint=has_retry_hint)
    if limit_kind:
        return limit_kind
    if _is_content_filter(status, error):
        return FaultKind.FILTERED
    if status in (401, 403, 407) or error.codes & _AUTH_CODES:
        return FaultKind.AUTH
    if _is_context_overflow(status, error):
        return FaultKind.CONTEXT_OVERFLOW
    if _UNSUPPORTED_INPUT_WORDS.search(error.message):  # llama.cpp says this with a 500.
        return FaultKind.UNSUPPORTED
    if _is_unknown_model(status, error):
        return FaultKind.UNKNOWN_MODEL
    if _is_missing_route(status, error):
        return FaultKind.NO_ROUTE
    if status is None:
        is_invalid = any(code.startswith("invalid_") for code in error.codes)
        return FaultKind.REJECTED if is_invalid else FaultKind.SERVER
    # 408 (Request Timeout) and 409 (Conflict) are about the server's state, not the request.
    if status >= 500 or status in (408, 409):
        return FaultKind.SERVER
    return FaultKind.REJECTED


def _kind_of_limit(
    status: int | None, error: ServerError, *, has_retry_hint: bool
) -> FaultKind | None:
    """Return which limit on money, size or speed the request ran into, or None if it was none."""
    if error.codes & _BILLING_CODES or _BILLING_WORDS.search(error.message):
        return FaultKind.BILLING
    is_too_large = status == 413 or "request_too_large" in error.codes
    if is_too_large or _TOO_LARGE_WORDS.search(error.message):
        return FaultKind.TOO_LARGE
    if status == 429 or error.codes & _RATE_LIMIT_CODES:
        return FaultKind.QUOTA if _is_daily_quota(error) else FaultKind.RATE_LIMIT
    if status == 402:  # A "Payment Required" that names a time to wait is a rate limit.
        return FaultKind.RATE_LIMIT if has_retry_hint else FaultKind.BILLING
    return None


def _is_daily_quota(error: ServerError) -> bool:
    """Return True if the limit that was reached will not lift within minutes."""
    if _NO_QUOTA_WORDS.search(error.message):
        return True
    if error.quota_ids:
        return any("PerDay" in quota_id for quota_id in error.quota_ids)
    # A message may go on to advertise other limits, so the first that it names is the one reached.
    daily_limit = _DAILY_LIMIT_WORDS.search(error.message)
    if daily_limit is None:
        return False
    return not _MINUTE_LIMIT_WORDS.search(error.message, 0, daily_limit.start())


def _is_content_filter(status: int | None, error: ServerError) -> bool:
    """Return True if a content filter refused the request."""
    if error.codes & _CONTENT_FILTER_CODES:
        return True
    # OpenAI means a flagged prompt by this code. OpenRouter also gives it to a request that is
    # invalid, or that failed behind it, and then says so.
    if "invalid_prompt" in error.codes and not _BAD_REQUEST_WORDS.search(error.message):
        return True
    return status in (400, 403) and bool(_CONTENT_FILTER_WORDS.search(error.message))


def _is_context_overflow(status: int | None, error: ServerError) -> bool:
    """Return True if the prompt was too long for the model."""
    if error.codes & _CONTEXT_OVERFLOW_CODES:
        return True
    # A server that is failing or out of memory may mention its context too. A plain 500 is not
    # ruled out, because llama.cpp reports a real overflow with one.
    if (status is not None and status > 500) or _OUT_OF_MEMORY_WORDS.search(error.message):
        return False
    # So may a server that refuses the token cap, which is the user's mistake and not the model's.
    blames_token_cap = error.param in TOKEN_CAP_NAMES
    if blames_token_cap and not _PROMPT_SIZE_WORDS.search(error.message):
        return False
    return bool(_CONTEXT_OVERFLOW_WORDS.search(error.message))


def _is_unknown_model(status: int | None, error: ServerError) -> bool:
    """Return True if the server has no model with the id that was sent."""
    if error.codes & _UNKNOWN_MODEL_CODES:
        return True
    # Under a 5xx, "the model is not available" describes an outage.
    if status is not None and status >= 500:
        return False
    return bool(_UNKNOWN_MODEL_WORDS.search(error.message))


def _is_missing_route(status: int | None, error: ServerError) -> bool:
    """Return True if nothing at this address serves the request. Redirects are not followed."""
    is_redirect = status is not None and 300 <= status < 400
    return is_redirect or status in (404, 405, 501) or bool(_NO_ROUTE_WORDS.search(error.message))


def _find_refused_setting(error: ServerError, settings: Collection[str]) -> str | None:
    """Return the setting that the error blames, or else the first that its message mentions."""
    for name in settings:
        # The error may name a field inside a setting, as in "response_format.type" or "tools[0]".
        if error.param == name or (error.param or "").startswith((f"{name}.", f"{name}[")):
            return name

    mentions = []
    for name in settings:
        match = re.search(rf"\b{re.escape(name)}\b", error.message)
        if match:
            mentions.append((match.start(), name))
    if not mentions:
        return None
    _, first_name = min(mentions)
    return first_name

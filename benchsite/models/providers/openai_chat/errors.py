"""Reads a server's error, whatever its shape, and decides what kind of fault it is.

The kind matters because it decides whether the request is retried, whether the attempt counts
against the model, and whether the run stops. Servers agree on neither statuses nor codes, so the
status, the error codes and the server's wording are all consulted.
"""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from benchsite.records.outcome import Fault, FaultKind

_MAX_HTML_CHARACTERS_READ = 20_000

_BILLING_CODES = {
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "billing_hard_limit_reached",
}
_CONTENT_FILTER_CODES = {
    "content_filter",
    "invalid_prompt",
    "content_policy_violation",
    "content_policy_error",
}
_CONTEXT_OVERFLOW_CODES = {
    "context_length_exceeded",
    "exceed_context_size_error",
    "string_above_max_length",
}
_AUTH_CODES = {"invalid_api_key", "authentication_error", "api_key_invalid", "unauthenticated"}
_UNKNOWN_MODEL_CODES = {"model_not_found", "deploymentnotfound"}
_RATE_LIMIT_CODES = {"rate_limit_exceeded", "rate_limit_error", "resource_exhausted"}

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
    r"|\b(unknown|invalid|no such|unsupported) model\b|\bnot a valid model\b|no models loaded",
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
# As in "Your input was flagged" or "violates our content policy".
_CONTENT_FILTER_WORDS = re.compile(r"was flagged|content (management )?policy", re.IGNORECASE)
# A style or script element with all that it holds, or any other single tag.
_HTML_MARKUP = re.compile(r"(?s)<(style|script).*?</\1>|<[^<>]*>")
# An HTTP status from 400 to 599.
_ERROR_STATUS = re.compile(r"[45]\d\d")


@dataclass(frozen=True)
class _ServerError:
    """What a server's error body says, in one shape."""

    message: str
    codes: frozenset[str] = frozenset()
    """These are all its machine-readable labels, in lower case."""
    embedded_status: int | None = None
    """This is an HTTP status that appears among the codes."""
    param: str | None = None
    """This is the field of the request that the server blames."""


def classify_error(
    status: int, body: Any, *, settings: Collection[str], has_retry_hint: bool
) -> Fault:
    """Return the fault for an error whose `body` is parsed JSON or else text.

    `settings` are the names of the settings that were sent, and `has_retry_hint` says whether the
    server named a time to wait. An error can arrive under HTTP 200, for example in the middle of
    a stream. The status inside the body counts then, if there is one.
    """
    error = _read_error(body)
    error_status = status if status >= 300 else error.embedded_status
    kind = _fault_kind(error_status, error, has_retry_hint=has_retry_hint)

    refused_setting = None
    if kind is FaultKind.REJECTED:
        refused_setting = _find_refused_setting(error, settings)
        if refused_setting:
            kind = FaultKind.BAD_SETTING

    message = error.message or "no message"
    if error_status:
        message = f"HTTP {error_status}: {message}"
    return Fault(kind, message, refused_setting)


def _read_error(body: Any) -> _ServerError:
    """Return the message, the codes and the blamed field from an error body of any shape."""
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return _ServerError(_as_one_line(body))

    # The details are usually under `error`, but `error` may be the message itself, or be absent.
    nested = body.get("error")
    fields = nested if isinstance(nested, dict) else body
    message: Any = nested
    if not isinstance(nested, str):
        message = fields.get("message") or fields.get("detail") or fields

    codes = _read_codes(fields)
    statuses = [int(code) for code in codes if _ERROR_STATUS.fullmatch(code)]
    param = fields.get("param")
    return _ServerError(
        message=_as_one_line(message),
        codes=frozenset(codes),
        embedded_status=statuses[0] if statuses else None,
        param=param if isinstance(param, str) else None,
    )


def _read_codes(fields: dict[str, Any]) -> list[str]:
    """Return an error's machine-readable labels, in lower case."""
    labels = [fields.get("code"), fields.get("type"), fields.get("status")]
    details = fields.get("details")
    if isinstance(details, list):
        for detail in details:
            if isinstance(detail, dict):
                labels.append(detail.get("reason"))
    return [str(label).lower() for label in labels if label]


def _as_one_line(message: Any) -> str:
    """Return a message, which may be any JSON value or an HTML page, as one line of plain text."""
    if not message:
        return ""
    text = message if isinstance(message, str) else json.dumps(message, ensure_ascii=False)
    if text.lstrip().startswith("<"):  # Proxies and gateways send their errors as HTML.
        text = _HTML_MARKUP.sub(" ", text[:_MAX_HTML_CHARACTERS_READ])
    return " ".join(text.split())


def _fault_kind(status: int | None, error: _ServerError, *, has_retry_hint: bool) -> FaultKind:
    """Return the kind of the first rule that matches. The order of the rules matters."""
    # Only codes tell an empty account from a rate limit: Gemini uses the same words for both.
    # A 402 (Payment Required) that names a time to wait is a rate limit.
    if error.codes & _BILLING_CODES or (status == 402 and not has_retry_hint):
        return FaultKind.BILLING
    if status in (402, 429) or error.codes & _RATE_LIMIT_CODES:
        return FaultKind.RATE_LIMIT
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
        return FaultKind.REJECTED if "invalid_request_error" in error.codes else FaultKind.SERVER
    # 408 (Request Timeout) and 409 (Conflict) are about the server's state, not the request.
    if status >= 500 or status in (408, 409):
        return FaultKind.SERVER
    return FaultKind.REJECTED


def _is_content_filter(status: int | None, error: _ServerError) -> bool:
    """Return True if a content filter refused the request."""
    if error.codes & _CONTENT_FILTER_CODES:
        return True
    return status in (400, 403) and bool(_CONTENT_FILTER_WORDS.search(error.message))


def _is_context_overflow(status: int | None, error: _ServerError) -> bool:
    """Return True if the prompt was too long for the model."""
    if status == 413 or error.codes & _CONTEXT_OVERFLOW_CODES:
        return True
    # A server that is failing or out of memory may mention its context too. A plain 500 is not
    # ruled out, because llama.cpp reports a real overflow with one.
    if (status is not None and status > 500) or _OUT_OF_MEMORY_WORDS.search(error.message):
        return False
    # So may a server that refuses the token cap, which is the user's mistake and not the model's.
    blames_token_cap = error.param in ("max_tokens", "max_completion_tokens")
    if blames_token_cap and not _PROMPT_SIZE_WORDS.search(error.message):
        return False
    return bool(_CONTEXT_OVERFLOW_WORDS.search(error.message))


def _is_unknown_model(status: int | None, error: _ServerError) -> bool:
    """Return True if the server has no model with the id that was sent."""
    if error.codes & _UNKNOWN_MODEL_CODES:
        return True
    # Under a 5xx, "the model is not available" describes an outage.
    if status is not None and status >= 500:
        return False
    return bool(_UNKNOWN_MODEL_WORDS.search(error.message))


def _is_missing_route(status: int | None, error: _ServerError) -> bool:
    """Return True if nothing at this address serves the request. Redirects are not followed."""
    is_redirect = status is not None and 300 <= status < 400
    return is_redirect or status in (404, 405, 501) or bool(_NO_ROUTE_WORDS.search(error.message))


def _find_refused_setting(error: _ServerError, settings: Collection[str]) -> str | None:
    """Return the setting that the error blames, or else the first that its message mentions."""
    if error.param:
        # Take the start of a path such as "response_format.type" or "tools[0]".
        top_level_name = re.split(r"[.\[]", error.param)[0]
        if top_level_name in settings:
            return top_level_name

    mentions = []
    for name in settings:
        match = re.search(rf"\b{re.escape(name)}\b", error.message)
        if match:
            mentions.append((match.start(), name))
    if not mentions:
        return None
    _, first_name = min(mentions)
    return first_name

"""Reads a server's error, whatever its shape, and says what kind of fault it is."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from benchsite.records.outcome import Fault, FaultKind

_LONGEST_MESSAGE = 600

_BILLING_CODES = {
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "billing_hard_limit_reached",
}
_FILTER_CODES = {
    "content_filter",
    "invalid_prompt",
    "content_policy_violation",
    "content_policy_error",
}
_OVERFLOW_CODES = {
    "context_length_exceeded",
    "exceed_context_size_error",
    "string_above_max_length",
}
_AUTH_CODES = {"invalid_api_key", "authentication_error", "api_key_invalid", "unauthenticated"}
_MODEL_CODES = {"model_not_found", "deploymentnotfound"}
_RATE_CODES = {"rate_limit_exceeded", "rate_limit_error", "resource_exhausted"}

_OVERFLOW = re.compile(
    r"context[ _]?(length|size|window|limit)|maximum context|(prompt|input) (is )?too long"
    r"|too many (input )?tokens|input token count|exceeds? the max(imum)? (number of tokens|model length)"
    r"|longer than the maximum model length|reduce the length of the (messages|prompt)",
    re.IGNORECASE,
)
_SHORT_OF_MEMORY = re.compile(r"memory|allocat|\bOOM\b", re.IGNORECASE)
_COUNTS_THE_PROMPT = re.compile(
    r"\d+ (input|prompt) tokens|in (the|your) (messages|prompt)", re.IGNORECASE
)
_UNKNOWN_MODEL = re.compile(
    r"\bmodels?\b.{0,120}\b(not found|not exist|not a valid|not available|is not loaded)"
    r"|\b(unknown|invalid|no such|unsupported) model\b|\bnot a valid model\b|no models loaded",
    re.IGNORECASE,
)
_NO_SUCH_INPUT = re.compile(
    r"\b(image|audio)(_url)? input is not supported|not support (image|audio|vision|multimodal)"
    r"|not a multimodal model|image_url is only supported",
    re.IGNORECASE,
)
_NO_ROUTE = re.compile(r"unexpected endpoint or method", re.IGNORECASE)
_FILTERED = re.compile(r"was flagged|content (management )?policy", re.IGNORECASE)


@dataclass(frozen=True)
class _Error:
    message: str
    codes: frozenset[str]
    status: int | None
    param: str | None


def _read(body: Any) -> _Error:
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return _Error(_plain(body), frozenset(), None, None)
    inner = body.get("error")
    fields = inner if isinstance(inner, dict) else body
    message = (
        inner if isinstance(inner, str) else fields.get("message") or fields.get("detail") or fields
    )
    labels = [fields.get(key) for key in ("code", "type", "status")]
    if isinstance(details := fields.get("details"), list):
        labels += [detail.get("reason") for detail in details if isinstance(detail, dict)]
    words = [str(label).lower() for label in labels if label]
    status = next((int(word) for word in words if re.fullmatch(r"[45]\d\d", word)), None)
    param = fields.get("param")
    return _Error(
        _plain(message), frozenset(words), status, param if isinstance(param, str) else None
    )


def _plain(message: Any) -> str:
    text = (
        message
        if isinstance(message, str)
        else json.dumps(message, ensure_ascii=False)
        if message
        else ""
    )
    if text.lstrip().startswith("<"):  # a proxy's page
        text = re.sub(r"(?s)<(style|script).*?</\1>|<[^<>]*>", " ", text[:20_000])
    return " ".join(text.split())


def classify(status: int, body: Any, *, settings: Collection[str], has_retry_hint: bool) -> Fault:
    """`settings` are the optional fields that were sent. Under HTTP 200, the embedded code counts."""
    error = _read(body)
    effective = status if status >= 300 else error.status
    kind = _kind(effective, error, has_retry_hint)
    setting = None
    if kind is FaultKind.REJECTED and (setting := _named_setting(error, settings)):
        kind = FaultKind.BAD_SETTING
    words = error.message or "no message"
    return Fault(kind, f"HTTP {effective}: {words}" if effective else words, setting)


def shortened(message: str) -> str:
    return message if len(message) <= _LONGEST_MESSAGE else message[:_LONGEST_MESSAGE] + "..."


def _kind(status: int | None, error: _Error, has_retry_hint: bool) -> FaultKind:
    # Only codes tell an empty account from a rate limit: Gemini words both alike.
    if error.codes & _BILLING_CODES or (status == 402 and not has_retry_hint):
        return FaultKind.BILLING
    if status in (402, 429) or error.codes & _RATE_CODES:
        return FaultKind.RATE_LIMIT
    if error.codes & _FILTER_CODES or (status in (400, 403) and _FILTERED.search(error.message)):
        return FaultKind.FILTERED
    if status in (401, 403, 407) or error.codes & _AUTH_CODES:
        return FaultKind.AUTH
    if status == 413 or error.codes & _OVERFLOW_CODES or _says_overflow(status, error):
        return FaultKind.CONTEXT_OVERFLOW
    if _NO_SUCH_INPUT.search(error.message):  # llama.cpp says so with a 500
        return FaultKind.UNSUPPORTED
    if error.codes & _MODEL_CODES or (
        (status or 400) < 500 and _UNKNOWN_MODEL.search(error.message)
    ):
        return FaultKind.UNKNOWN_MODEL
    if status in (404, 405, 501) or 300 <= (status or 0) < 400 or _NO_ROUTE.search(error.message):
        return FaultKind.NO_ROUTE
    if status is None:
        return FaultKind.REJECTED if "invalid_request_error" in error.codes else FaultKind.SERVER
    return FaultKind.SERVER if status >= 500 or status in (408, 409) else FaultKind.REJECTED


def _says_overflow(status: int | None, error: _Error) -> bool:
    """A server that is short of memory may speak of its context too, and so may one that refuses the token cap."""
    if (status or 0) > 500 or _SHORT_OF_MEMORY.search(error.message):
        return False
    if error.param in ("max_tokens", "max_completion_tokens") and not _COUNTS_THE_PROMPT.search(
        error.message
    ):
        return False
    return bool(_OVERFLOW.search(error.message))


def _named_setting(error: _Error, settings: Collection[str]) -> str | None:
    if error.param and (name := re.split(r"[.\[]", error.param)[0]) in settings:
        return name
    found = [
        (m.start(), name)
        for name in settings
        if (m := re.search(rf"\b{re.escape(name)}\b", error.message))
    ]
    return min(found)[1] if found else None

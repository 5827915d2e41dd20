"""Reads a server's *hints*: what an error response says about whether and when to try again.

Header names are expected in lower case.
"""

import math
import re
import time
from collections.abc import Iterator, Mapping
from datetime import datetime

MAX_WAIT_SECONDS = 120.0

_TOO_MANY_REQUESTS = 429
_SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
# A number and its unit, such as "1.5s" or "250ms".
_DURATION_PART = r"(\d+(?:\.\d+)?)(ms|s|m|h)"
# Google's APIs put the wait in the JSON body, as in "retryDelay": "36s".
_RETRY_DELAY_FIELD = re.compile(r'"retryDelay"\s*:\s*"([^"]*)"')

# In each pair, the first header says when a limit resets, and the second how much of it is left.
_LIMIT_HEADERS = (
    ("x-ratelimit-reset-requests", "x-ratelimit-remaining-requests"),
    ("x-ratelimit-reset-tokens", "x-ratelimit-remaining-tokens"),
    ("anthropic-ratelimit-requests-reset", "anthropic-ratelimit-requests-remaining"),
    ("anthropic-ratelimit-tokens-reset", "anthropic-ratelimit-tokens-remaining"),
    ("anthropic-ratelimit-input-tokens-reset", "anthropic-ratelimit-input-tokens-remaining"),
    ("anthropic-ratelimit-output-tokens-reset", "anthropic-ratelimit-output-tokens-remaining"),
)
_SECONDS_IN_A_MINUTE = 60


def should_retry_hint(headers: Mapping[str, str]) -> bool | None:
    """Return whether the server says that a retry can help, or None if it does not say."""
    return {"true": True, "false": False}.get(headers.get("x-should-retry", ""))


def wait_hint(status: int, headers: Mapping[str, str], body: str) -> float | None:
    """Return the seconds that the server asks us to wait, or None if it names no usable time."""
    for seconds in _candidate_waits(status, headers, body):
        if seconds is not None and math.isfinite(seconds) and seconds >= 0:
            return min(seconds, MAX_WAIT_SECONDS)
    return None


def _candidate_waits(status: int, headers: Mapping[str, str], body: str) -> Iterator[float | None]:
    """Yield the seconds that each kind of hint gives, or None, in order of preference."""
    milliseconds = _parse_number(headers.get("retry-after-ms", ""))
    if milliseconds is not None:
        yield milliseconds / 1000

    retry_after = headers.get("retry-after", "")
    yield _parse_number(retry_after)
    yield _seconds_until_date(retry_after)

    # Rate-limit headers come with every response, and say nothing about other kinds of failure.
    if status == _TOO_MANY_REQUESTS:
        yield _seconds_until_limit_resets(headers)

    retry_delay = _RETRY_DELAY_FIELD.search(body)
    if retry_delay:
        yield _parse_duration(retry_delay[1])


def _seconds_until_limit_resets(headers: Mapping[str, str]) -> float | None:
    """Return the wait for the rate limits that are used up or, if none is, the shortest wait."""
    other_waits = []
    waits_for_used_up_limits = []
    for reset_header, remaining_header in _LIMIT_HEADERS:
        reset = headers.get(reset_header, "")
        seconds = _parse_duration(reset) or _seconds_until_timestamp(reset)
        # Azure may send a 0 or less while the limit still holds.
        if seconds is None or seconds <= 0:
            continue
        if headers.get(remaining_header) == "0":
            waits_for_used_up_limits.append(seconds)
        elif seconds <= _SECONDS_IN_A_MINUTE:  # A longer one is a daily limit, such as Groq's.
            other_waits.append(seconds)
    if waits_for_used_up_limits:
        return max(waits_for_used_up_limits)
    return min(other_waits, default=None)


def _seconds_until_timestamp(timestamp: str) -> float | None:
    """Return the seconds until a time such as "2026-01-31T12:00:00Z", or None for other text."""
    try:
        return datetime.fromisoformat(timestamp).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None


def _seconds_until_date(http_date: str) -> float | None:
    """Return the seconds until a date in HTTP's format: 0 if it is past, None if it is no date."""
    from email.utils import parsedate_to_datetime

    try:
        return max(0.0, parsedate_to_datetime(http_date).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def _parse_duration(text: str) -> float | None:
    """Return the seconds in a duration such as "1m30s" or a bare "90", or None for other text."""
    if not re.fullmatch(f"(?:{_DURATION_PART})+", text):
        return _parse_number(text)
    parts = re.findall(_DURATION_PART, text)
    return sum(float(amount) * _SECONDS_PER_UNIT[unit] for amount, unit in parts)


def _parse_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None

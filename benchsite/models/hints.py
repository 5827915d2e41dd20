"""How long a server asks us to wait."""

import math
import re
import time
from collections.abc import Iterator, Mapping

LONGEST_WAIT = 120.0

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_PART = r"(\d+(?:\.\d+)?)(ms|s|m|h)"
_RETRY_DELAY = re.compile(r'"retryDelay"\s*:\s*"([^"]*)"')


def retry_hint(status: int, headers: Mapping[str, str], body: str) -> float | None:
    """Seconds, from the first hint that makes sense. Header names are in lower case."""
    for seconds in _hints(status, headers, body):
        if seconds is not None and math.isfinite(seconds) and seconds >= 0:
            return min(seconds, LONGEST_WAIT)
    return None


def _hints(status: int, headers: Mapping[str, str], body: str) -> Iterator[float | None]:
    if (milliseconds := _number(headers.get("retry-after-ms", ""))) is not None:
        yield milliseconds / 1000
    yield _number(headers.get("retry-after", ""))
    yield _until(headers.get("retry-after", ""))
    if status == 429:  # these come with every response, and say nothing about other failures
        yield _until_reset(headers)
    if delay := _RETRY_DELAY.search(body):
        yield _duration(delay[1])


def _until_reset(headers: Mapping[str, str]) -> float | None:
    """The wait for the limit that is used up or, if none says so, the nearest."""
    waits = {
        limit: wait
        for limit in ("requests", "tokens")
        if (wait := _duration(headers.get(f"x-ratelimit-reset-{limit}", ""))) is not None
    }
    spent = [
        wait
        for limit, wait in waits.items()
        if headers.get(f"x-ratelimit-remaining-{limit}") == "0"
    ]
    return max(spent) if spent else min(waits.values(), default=None)


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _until(date: str) -> float | None:
    from email.utils import parsedate_to_datetime

    try:
        return max(0.0, parsedate_to_datetime(date).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def _duration(text: str) -> float | None:
    """Such as `1m30s`, or bare seconds."""
    if not re.fullmatch(f"(?:{_PART})+", text):
        return _number(text)
    return sum(float(amount) * _UNITS[unit] for amount, unit in re.findall(_PART, text))

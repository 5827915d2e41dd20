"""Formats scores, p-values, times, costs and other figures, the same way in every report.

Scores are stored as fractions from 0 to 1, and shown as percentages. A difference between two
scores is shown in percentage points. A figure that is None is shown as `UNKNOWN`.
"""

import json
from datetime import UTC, datetime
from typing import Any

from benchsite.analysis.intervals import Interval

UNKNOWN = "–"

# A difference smaller than this is floating-point error.
_ROUNDING_ERROR = 1e-9

_SECONDS_PER_UNIT = {"day": 86_400, "hour": 3600, "minute": 60}


def percent(fraction: float | None) -> str:
    """Return a fraction as a percentage, such as "72.5%".

    Only an exact 0 or 1 is shown as 0.0% or 100.0%, so that rounding never hides a rare failure.
    """
    if fraction is None:
        return UNKNOWN
    if _ROUNDING_ERROR < fraction < 1 - _ROUNDING_ERROR:
        fraction = min(max(fraction, 0.001), 0.999)
    # Without abs(), a rounding error just below zero would be shown as "-0.0%".
    return f"{abs(fraction):.1%}"


def percent_range(interval: Interval | None) -> str:
    """Return an interval of fractions as percentages without the % sign, such as "54.6–75.5"."""
    if interval is None:
        return UNKNOWN
    low, high = interval
    return f"{low * 100:.1f}–{high * 100:.1f}"


def points(difference: float) -> str:
    """Return a difference between two scores in percentage points, such as "+2.5" or "−0.03"."""
    if abs(difference) < _ROUNDING_ERROR:
        return "0.0"
    sign = "+" if difference > 0 else "−"
    size = abs(difference) * 100
    if size < 0.05:
        # One decimal would round this real difference to 0.0, so show one significant digit.
        return f"{sign}{size:.1g}"
    return f"{sign}{size:.1f}"


def points_range(interval: Interval) -> str:
    """Return the interval of a difference in percentage points, such as "−4.0 to +1.5"."""
    low, high = interval
    return f"{points(low)} to {points(high)}"


def p_value(p: float | None) -> str:
    """Return a p-value for a table, such as "0.24", "0.030" or "< 0.001"."""
    if p is None:
        return UNKNOWN
    if p < 0.001:
        return "< 0.001"
    if p < 0.1:
        return f"{p:.3f}"
    return f"{p:.2f}"


def p_statement(p: float | None) -> str:
    """Return a p-value for a sentence, such as "p = 0.24" or "p < 0.001"."""
    text = p_value(p)
    if text.startswith("<"):
        return f"p {text}"
    return f"p = {text}"


def duration(milliseconds: float | None) -> str:
    """Return a latency in a unit that suits its size, such as "4.2 ms", "310 ms" or "1.25 s"."""
    if milliseconds is None:
        return UNKNOWN
    if milliseconds < 10:
        return f"{milliseconds:.1f} ms"
    if milliseconds < 999.5:  # anything more would round to "1000 ms"
        return f"{milliseconds:.0f} ms"
    seconds = milliseconds / 1000
    if seconds < 10:
        return f"{seconds:.2f} s"
    return f"{seconds:.1f} s"


def time_span(seconds: float) -> str:
    """Return a length of time rounded to its largest unit, such as "3 days"."""
    for unit, unit_seconds in _SECONDS_PER_UNIT.items():
        if seconds >= unit_seconds:
            return count(round(seconds / unit_seconds), unit)
    return "under a minute"


def money(dollars: float | None) -> str:
    """Return a cost, such as "$12.50". A cost below one dollar gets four decimals."""
    if dollars is None:
        return UNKNOWN
    if dollars == 0 or dollars >= 1:
        return f"${dollars:,.2f}"
    if 0 < dollars < 0.0001:
        return "< $0.0001"
    return f"${dollars:.4f}"


def number(value: float | None, decimals: int = 0) -> str:
    """Return a number with commas between its thousands, such as "12,500"."""
    if value is None:
        return UNKNOWN
    return f"{value:,.{decimals}f}"


def rate(value: float | None) -> str:
    """Return a rate, such as tokens per second. A rate below 100 gets one decimal."""
    if value is not None and value < 100:
        return number(value, decimals=1)
    return number(value)


def percent_change(old: float | None, new: float | None) -> str:
    """Return the change from `old` to `new` as a percentage of `old`, such as "+25%"."""
    if old is None or old == 0 or new is None:
        return UNKNOWN
    change = round((new / old - 1) * 100)
    if change == 0:
        return "0%"
    sign = "+" if change > 0 else "−"
    return f"{sign}{abs(change):,}%"


def count(amount: int, noun: str) -> str:
    """Return an amount with its noun in the singular or the plural: "1 item", "1,200 items"."""
    if amount == 1:
        return f"1 {noun}"
    return f"{amount:,} {noun}s"


def day(moment: datetime) -> str:
    """Return the date in UTC, such as "2026-03-14"."""
    return moment.astimezone(UTC).date().isoformat()


def date_and_time(moment: datetime) -> str:
    """Return the date and time in UTC, such as "2026-03-14 09:30 UTC"."""
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def setting_value(value: Any) -> str:
    """Return a setting's value as text: a string as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)


def humanize(code: str) -> str:
    """Return a code such as "no_clear_change" as words: "no clear change"."""
    return code.replace("_", " ")

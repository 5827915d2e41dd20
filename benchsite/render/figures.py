"""How figures are written."""

import json
from datetime import UTC, datetime
from typing import Any

from benchsite.analysis.intervals import Interval

UNKNOWN = "–"


def percent(fraction: float | None) -> str:
    """Never rounds to 0% or 100% what is neither."""
    if fraction is None:
        return UNKNOWN
    if 1e-9 < fraction < 1 - 1e-9:
        fraction = min(max(fraction, 0.001), 0.999)
    return f"{abs(fraction):.1%}"


def percent_range(interval: Interval | None) -> str:
    return UNKNOWN if interval is None else f"{interval[0] * 100:.1f}–{interval[1] * 100:.1f}"


def points(difference: float) -> str:
    size = abs(difference) * 100
    sign = "" if size < 1e-7 else "+" if difference > 0 else "−"
    return sign + (f"{size:.1g}" if sign and size < 0.05 else f"{size:.1f}")


def points_range(interval: Interval) -> str:
    return f"{points(interval[0])} to {points(interval[1])}"


def p_value(p: float | None) -> str:
    if p is None:
        return UNKNOWN
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_statement(p: float | None) -> str:
    written = p_value(p)
    return f"p {written}" if written.startswith("<") else f"p = {written}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return UNKNOWN
    if milliseconds < 999.5:
        return f"{milliseconds:.1f} ms" if milliseconds < 10 else f"{milliseconds:.0f} ms"
    return (
        f"{milliseconds / 1000:.2f} s" if milliseconds < 10_000 else f"{milliseconds / 1000:.1f} s"
    )


def time_span(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return count(round(seconds / size), unit)
    return "under a minute"


def money(dollars: float | None) -> str:
    if dollars is None:
        return UNKNOWN
    if 0 < dollars < 0.0001:
        return "< $0.0001"
    return f"${dollars:,.2f}" if dollars >= 1 or not dollars else f"${dollars:.4f}"


def number(value: float | None, decimals: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:,.{decimals}f}"


def rate(value: float | None) -> str:
    return number(value, 1 if value is not None and value < 100 else 0)


def percent_change(old: float | None, new: float | None) -> str:
    """The change from `old`, as a percentage of it."""
    if not old or new is None:
        return UNKNOWN
    change = round((new / old - 1) * 100)
    return f"{change:+,}%".replace("-", "−") if change else "0%"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def day(moment: datetime) -> str:
    return moment.astimezone(UTC).date().isoformat()


def date_and_time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def setting_value(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def humanize(code: str) -> str:
    """A verdict's or a reason's code, for people."""
    return code.replace("_", " ")


words = humanize  # RENAMED
span = time_span  # RENAMED
minute = date_and_time  # RENAMED
ratio = percent_change  # RENAMED
setting = setting_value  # RENAMED

"""A chart, with every position a fraction of its plot's width or height."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    y: float
    """From the bottom."""
    tip: str = ""
    band: tuple[float, float] | None = None
    flagged: bool = False
    """Drawn with a ring around it."""


@dataclass(frozen=True)
class Series:
    name: str
    style: int
    """Picks its colour, marker and dashes, which together tell it from the others."""
    points: Sequence[Point]


@dataclass(frozen=True, kw_only=True)
class Chart:
    file: str
    """Where the Markdown edition finds it, from the site's root."""
    description: str
    x_title: str
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    series: Sequence[Series]
    frontier: Sequence[Point] = ()
    flag_meaning: str = ""

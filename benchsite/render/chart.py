"""Describes a chart, independently of how it is drawn.

Every position is a fraction from 0 to 1 of the plot's width or height, measured from its bottom
left corner.
"""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Point:
    """One measurement in a chart."""

    x: float
    y: float
    tooltip: str = ""
    interval: tuple[float, float] | None = None
    """These are the heights of the lower and upper ends of its confidence interval."""
    flagged: bool = False
    """A flagged point is drawn with a ring around it."""
    is_regression: bool = False
    """A regression is drawn with a red mark."""
    target: str | None = None
    """In a page, the point links to this page of the site, as in `Link.target`."""


@dataclass(frozen=True)
class Series:
    """The points that share an entry in the legend. Two or more are joined by steps."""

    name: str
    style: int
    """This number picks the colour, marker and dash pattern that tell the series from others."""
    points: Sequence[Point]
    is_shown: bool = True
    """If False, only a reader of the HTML who chooses the series sees it."""
    still_stands: bool = False
    """If True, the last point's value holds to this day, and a faint line carries it on."""


@dataclass(frozen=True, kw_only=True)
class Chart:
    """A line chart or a scatter plot."""

    file: str
    """This is the path, from the site's root, of the SVG file that Markdown pages show."""
    former_files: Sequence[str] = ()
    """The file had these paths before a rename, and is written there too."""
    description: str
    """This sentence stands in for the picture, for readers who cannot see it."""
    x_title: str
    x_ticks: Sequence[tuple[float, str]]
    """Each tick is a position and a label."""
    y_ticks: Sequence[tuple[float, str]]
    series: Sequence[Series]
    frontier: Sequence[Point] = ()
    """These points, from left to right, are the ones that no other point beats on both axes."""
    flag_meaning: str = ""
    """The legend gives this as the meaning of a flagged point."""
    has_choice: bool = False
    """If True, the legend in a page lets the reader choose which series are drawn."""
    has_names: bool = False
    """If True, each series is one point, which has its name beside it where there is room."""

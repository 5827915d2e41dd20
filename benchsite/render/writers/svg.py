"""Draws charts and confidence intervals as SVG.

This module works out where everything goes, and the templates write the markup. Positions are
percentages, so that a chart fills any width while its text keeps its size.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

from markupsafe import Markup

from benchsite.render.blocks import Range
from benchsite.render.chart import Chart, Point, Series
from benchsite.render.templating import Templates
from benchsite.render.writers.paths import relative_url
from benchsite.render.writers.point_names import PointName, place_names

_COLOUR_COUNT = 7
"""chart.css has this many colours, as the classes s0, s1 and so on."""
_MARKER_SHAPES = (
    "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",  # circle
    "M-4-4h8v8h-8z",  # square
    "M0-5.5l5.5 9.5h-11z",  # triangle, pointing up
    "M0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z",  # diamond
    "M0 5.5l5.5-9.5h-11z",  # triangle, pointing down
)
_DASH_PATTERNS = ("none", "7 3", "2 3", "9 3 2 3", "12 4")
_MAX_MARKERS_PER_LINE = 24
_PATH_UNITS = 1000
"""Paths are drawn on a square of this size, which plot.svg stretches over the plot."""


class Marker(NamedTuple):
    """A point as plot.svg receives it."""

    x: str
    y: str
    tooltip: str
    has_ring: bool
    is_regression: bool
    is_minor: bool
    url: str | None


class DrawnSeries(NamedTuple):
    """A series as plot.svg receives it. That file describes the fields."""

    name: str
    is_shown: bool
    colour: str
    dashes: str
    shape: str
    line: str
    tail: str
    interval: str
    extent: str
    markers: list[Marker]
    name_places: Sequence[PointName]


class LegendEntry(NamedTuple):
    """A symbol in a chart's legend, and what it stands for."""

    symbol: Markup
    name: str


@cache
def chart_styles() -> str:
    """Return the CSS that gives charts their colours and strokes."""
    return (files("benchsite.render") / "chart.css").read_text(encoding="utf-8")


def inline_chart(chart: Chart, current_page: str, templates: Templates) -> Markup:
    """Return a chart as part of an HTML page, with links that are relative to that page."""
    plot, legend = _plot_and_legend(chart, current_page, templates)
    choices = [series.is_shown for series in chart.series] if chart.has_choice else []
    return templates.render(
        "chart.html",
        description=chart.description,
        plot=plot,
        legend=legend,
        choices=choices,
        has_links=any(point.target for series in chart.series for point in series.points),
    )


def chart_file(chart: Chart, templates: Templates) -> str:
    """Return a chart as an SVG file, with its own background and styles, and no links."""
    shown_part = replace(chart, series=[series for series in chart.series if series.is_shown])
    plot, legend = _plot_and_legend(shown_part, None, templates)
    return templates.render_file(
        "chart.svg", description=chart.description, plot=plot, legend=legend, styles=chart_styles()
    )


def draw_range(estimate: Range, templates: Templates) -> Markup:
    """Return a small drawing of an estimate and its confidence interval."""
    scale_start, scale_end = estimate.scale

    def position(value: float) -> str:
        fraction = (value - scale_start) / (scale_end - scale_start)
        return _percentage(min(1, max(0, fraction)))

    labels = []
    for index, label in enumerate(estimate.labels):
        labels.append((_percentage(index / (len(estimate.labels) - 1)), label))
    low, high = estimate.interval
    return templates.render_cached(
        "range.html",
        value=position(estimate.value),
        low=position(low),
        high=position(high),
        zero=position(0) if scale_start < 0 else None,
        labels=tuple(labels),
        tone=estimate.tone,
    )


def _plot_and_legend(
    chart: Chart, current_page: str | None, templates: Templates
) -> tuple[Markup, list[LegendEntry]]:
    """Return the two parts of a chart that are the same in a page and in a file."""
    all_series = [_draw_series(series, current_page) for series in chart.series]
    if chart.has_names:
        for index, places in enumerate(place_names(chart)):
            all_series[index] = all_series[index]._replace(name_places=places)
    plot = templates.render(
        "plot.svg",
        x_title=chart.x_title,
        x_ticks=[(_percentage(x), label) for x, label in chart.x_ticks],
        y_ticks=[(_percentage_from_top(y), label) for y, label in chart.y_ticks],
        frontier=_frontier_path(chart.frontier),
        all_series=all_series,
    )

    def legend_entry(name: str, kind: str, drawn: DrawnSeries | None = None) -> LegendEntry:
        return LegendEntry(templates.render("legend_symbol.svg", kind=kind, series=drawn), name)

    legend = []
    for series, drawn in zip(chart.series, all_series, strict=True):
        legend.append(legend_entry(series.name, "series", drawn))
    if chart.frontier:
        legend.append(legend_entry("frontier", "frontier"))
    points = [point for series in chart.series for point in series.points]
    if any(point.is_regression for point in points):
        legend.append(legend_entry("regressed", "regression"))
    if any(point.flagged for point in points):
        legend.append(legend_entry(chart.flag_meaning, "ring"))
    return plot, legend


def _draw_series(series: Series, current_page: str | None) -> DrawnSeries:
    """Return the look, the paths and the markers of one series."""
    line = ""
    if len(series.points) > 1:
        line = _path(_staircase([(point.x, point.y) for point in series.points]))
    tail = ""
    if series.still_stands:
        last_point = series.points[-1]
        tail = _path([(last_point.x, last_point.y), (1, last_point.y)])
    return DrawnSeries(
        name=series.name,
        is_shown=series.is_shown,
        colour=f"s{series.style % _COLOUR_COUNT}",
        dashes=_DASH_PATTERNS[series.style % len(_DASH_PATTERNS)],
        shape=_MARKER_SHAPES[series.style % len(_MARKER_SHAPES)],
        line=line,
        tail=tail,
        interval=_interval_path(series.points),
        extent=_extent(series.points),
        markers=_markers(series.points, current_page),
        name_places=(),
    )


def _extent(points: Sequence[Point]) -> str:
    """Return how far from the plot's top the points and their intervals start, and end."""
    heights: list[float] = []
    for point in points:
        heights.extend(point.interval or [point.y])
    return f"{_percentage_from_top(max(heights))} {_percentage_from_top(min(heights))}"


def _markers(points: Sequence[Point], current_page: str | None) -> list[Marker]:
    """Return a marker for each point. On a long line most are minor, so as not to hide it.

    The last point, the flagged points and the regressions never are.
    """
    spacing = math.ceil(len(points) / _MAX_MARKERS_PER_LINE)
    markers = []
    for index, point in enumerate(points, start=1):
        is_spaced = (len(points) - index) % spacing == 0
        url = None
        if point.target and current_page is not None:
            url = relative_url(point.target, current_page, ".html")
        marker = Marker(
            x=_percentage(point.x),
            y=_percentage_from_top(point.y),
            tooltip=point.tooltip,
            has_ring=point.flagged,
            is_regression=point.is_regression,
            is_minor=not (is_spaced or point.flagged or point.is_regression),
            url=url,
        )
        if url or not marker.is_minor:
            markers.append(marker)
    return markers


def _interval_path(points: Sequence[Point]) -> str:
    """Return a path along the tops of the points' intervals, and back along their bottoms."""
    tops = []
    bottoms = []
    for point in points:
        if point.interval:
            low, high = point.interval
            tops.append((point.x, high))
            bottoms.append((point.x, low))
    return _path(_staircase(tops) + _staircase(bottoms)[::-1])


def _staircase(positions: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """Return the corners of a line on which each height holds until the next position."""
    corners = list(positions[:1])
    for (_x, previous_y), (x, y) in pairwise(positions):
        corners += [(x, previous_y), (x, y)]
    return corners


def _frontier_path(frontier: Sequence[Point]) -> str:
    """Return a staircase that climbs through the points, and goes on to the plot's right edge."""
    if not frontier:
        return ""
    positions = [(point.x, point.y) for point in frontier]
    return _path([*_staircase(positions), (1, frontier[-1].y)])


def _path(positions: Sequence[tuple[float, float]]) -> str:
    """Return the SVG path data that joins the positions, or "" if there are none."""
    if not positions:
        return ""
    coordinates = []
    for x, y in positions:
        from_left = round(x * _PATH_UNITS)
        from_top = round(_PATH_UNITS - y * _PATH_UNITS)
        coordinates.append(f"{from_left},{from_top}")
    return "M" + " ".join(coordinates)


def _percentage(fraction: float) -> str:
    return f"{round(fraction * 100, 1):g}%"


def _percentage_from_top(height: float) -> str:
    """Return a height as SVG measures it, which is downwards from the top."""
    return _percentage(1 - height)

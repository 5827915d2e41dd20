"""Charts and intervals as SVG.

Positions are percentages, so that a chart fills any width while its text keeps its size.
"""

from collections.abc import Iterator, Sequence
from importlib.resources import files

from benchsite.render.blocks import Range
from benchsite.render.chart import Chart, Point, Series
from benchsite.render.text import escape

_COLOURS = 7
_SHAPES = (
    "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    "M-4-4h8v8h-8z",
    "M0-5.5l5.5 9.5h-11z",
    "M0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z",
    "M0 5.5l5.5-9.5h-11z",
)
_DASHES = ("none", "7 3", "2 3", "9 3 2 3", "12 4")
_MOST_MARKERS = 24
_RING = '<circle class="ring" r="8.5"/>'
_WIDTH, _PLOT_HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM, _LEGEND_ROW = 720, 260, 56, 28, 20, 56, 22


def _percent(fraction: float) -> str:
    return f"{round(fraction * 100, 1):g}%"


def _at(x: float, y: float, content: str) -> str:
    return f'<svg x="{_percent(x)}" y="{_percent(1 - y)}" overflow="visible">{content}</svg>'


def _path(points: Sequence[tuple[float, float]]) -> str:
    return "M" + " ".join(f"{round(x * 1000)},{round(1000 - y * 1000)}" for x, y in points)


def _stretched(content: str) -> str:
    return f'<svg viewBox="0 0 1000 1000" preserveAspectRatio="none" overflow="visible">{content}</svg>'


def _shape(series: Series) -> str:
    return f'<path class="marker" d="{_SHAPES[series.style % len(_SHAPES)]}"/>'


def _dashes(series: Series) -> str:
    return f'stroke-dasharray="{_DASHES[series.style % len(_DASHES)]}"'


def _coloured(series: Series, content: str) -> str:
    return f'<g class="s{series.style % _COLOURS}">{content}</g>'


def _lines(series: Series) -> str:
    """A line with its band; or, for a lone point, its interval as a bar."""
    points = series.points
    edges = [(point.x, point.band) for point in points if point.band]
    band = _path(
        [(x, high) for x, (_, high) in edges] + [(x, low) for x, (low, _) in reversed(edges)]
    )
    if len(points) == 1:
        return _coloured(series, f'<path class="bar" d="{band}"/>' if edges else "")
    line = f'<path class="line" {_dashes(series)} d="{_path([(point.x, point.y) for point in points])}"/>'
    return _coloured(series, (f'<path class="band" d="{band}z"/>' if edges else "") + line)


def _marker(series: Series, point: Point) -> str:
    tip = f"<title>{escape(point.tip)}</title>"
    return _at(point.x, point.y, tip + _RING * point.flagged + _shape(series))


def _plot(chart: Chart) -> Iterator[str]:
    for y, text in chart.y_ticks:
        yield f'<line class="grid" x2="100%" y1="{_percent(1 - y)}" y2="{_percent(1 - y)}"/>'
        yield _at(0, y, f'<text x="-8" y="4" text-anchor="end">{escape(text)}</text>')
    for x, text in chart.x_ticks:
        yield _at(
            x,
            0,
            f'<path class="grid" d="M0 0v5"/><text y="20" text-anchor="middle">{escape(text)}</text>',
        )
    yield _at(0.5, 0, f'<text y="42" text-anchor="middle">{escape(chart.x_title)}</text>')
    steps = [
        c
        for at, p in enumerate(chart.frontier)
        for c in ((p.x, chart.frontier[max(at - 1, 0)].y), (p.x, p.y))
    ]
    frontier = f'<path class="frontier" d="{_path([*steps, (1, steps[-1][1])])}"/>' if steps else ""
    yield _stretched(frontier + "".join(map(_lines, chart.series)))
    for series in chart.series:
        every = -(-len(series.points) // _MOST_MARKERS)
        shown = [
            point
            for at, point in enumerate(reversed(series.points))
            if at % every == 0 or point.flagged
        ]
        yield _coloured(series, "".join(_marker(series, point) for point in shown))


def _keys(chart: Chart) -> list[tuple[str, str]]:
    """Each entry of the legend: a drawing about the origin, and what it stands for."""
    keys = []
    for series in chart.series:
        line = (
            f'<path class="line" {_dashes(series)} d="M-14 0h28"/>'
            if len(series.points) > 1
            else ""
        )
        keys.append((_coloured(series, line + _shape(series)), series.name))
    if chart.frontier:
        keys.append(('<path class="frontier" d="M-14 0h28"/>', "frontier"))
    if any(point.flagged for series in chart.series for point in series.points):
        keys.append((_RING, chart.flag_meaning))
    return keys


def inline_chart(chart: Chart) -> str:
    legend = "".join(
        f'<li><svg viewBox="-15 -10 30 20" aria-hidden="true">{key}</svg>{escape(name)}</li>'
        for key, name in _keys(chart)
    )
    opening = f'<svg width="100%" height="{_PLOT_HEIGHT}" role="img" aria-label="{escape(chart.description)}">'
    plot = f'<div class="plot">{opening}{"".join(_plot(chart))}</svg></div>'
    return f'<figure class="chart">{plot}<ul class="legend">{legend}</ul></figure>'


def chart_styles() -> str:
    return (files("benchsite.render") / "chart.css").read_text(encoding="utf-8")


def chart_file(chart: Chart) -> str:
    """Stands alone, with its own background and styles."""
    keys, top = _keys(chart), _TOP + _PLOT_HEIGHT + _BOTTOM + 14
    legend = "".join(
        f'<g transform="translate({_LEFT + 14 + at % 2 * 320} {top + at // 2 * _LEGEND_ROW})">'
        f'{key}<text class="name" x="22" y="4">{escape(name[:44])}</text></g>'
        for at, (key, name) in enumerate(keys)
    )
    height = top + (len(keys) + 1) // 2 * _LEGEND_ROW
    frame = f'x="{_LEFT}" y="{_TOP}" width="{_WIDTH - _LEFT - _RIGHT}" height="{_PLOT_HEIGHT}" overflow="visible"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="chart" width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" role="img"><title>{escape(chart.description)}</title>\n'
        f'<style>\n{chart_styles()}</style>\n<rect class="paper" width="100%" height="100%" rx="8"/>\n'
        f"<svg {frame}>{''.join(_plot(chart))}</svg>\n{legend}</svg>\n"
    )


def draw_range(drawn: Range) -> str:
    start, end = drawn.scale

    def place(value: float) -> str:
        return _percent(min(1, max(0, (value - start) / (end - start))))

    low, high = map(place, drawn.interval)
    zero = f'<line class="zero" x1="{place(0)}" x2="{place(0)}" y2="16"/>' if start < 0 else ""
    labels = "".join(
        f'<text x="{_percent(at / (len(drawn.labels) - 1))}" y="32" text-anchor="middle">{escape(text)}</text>'
        for at, text in enumerate(drawn.labels)
    )
    return (
        f'<svg class="range {drawn.tone}{" large" * bool(labels)}" aria-hidden="true">'
        f'<line class="track" x2="100%" y1="8" y2="8"/>{zero}<line class="span" x1="{low}" x2="{high}" y1="8" y2="8"/>'
        f'<circle cx="{place(drawn.value)}" cy="8" r="4"/>{labels}</svg>'
    )

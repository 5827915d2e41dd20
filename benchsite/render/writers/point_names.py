"""Finds room for the names of a scatter plot's points, so that none covers another or a point.

A plot fills whatever width it is given, while its text keeps its size. So the names are laid out
for a few widths, and chart.css shows the layout that suits the plot.
"""

from typing import NamedTuple

from benchsite.render.chart import Chart, Point

PLOT_HEIGHT = 320
_PLOT_WIDTHS = {"narrow": 260, "medium": 480, "wide": 960}
"""Each layout is for a plot of at least this many pixels. Its name is a class in chart.css."""

_CHARACTER_WIDTH = 6.2
_TEXT_HEIGHT = 12
_POINT_RADIUS = 5
_GAP = 8

# These are the places to try: the offset of the text's anchor from the point, and its alignment.
_PLACES = ((_GAP, 4, "start"), (-_GAP, 4, "end"), (0, -_GAP - 1, "middle"), (0, 18, "middle"))
_WIDTH_BEFORE_ANCHOR = {"start": 0.0, "middle": 0.5, "end": 1.0}


class PointName(NamedTuple):
    """Where a point's name goes in one layout, as plot.svg receives it."""

    layout: str
    x: int
    y: int
    alignment: str


class _Box(NamedTuple):
    """A rectangle of the plot, in pixels from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "_Box") -> bool:
        """Return whether the two have any area in common."""
        overlaps_across = self.left < other.right and other.left < self.right
        return overlaps_across and self.top < other.bottom and other.top < self.bottom


def place_names(chart: Chart) -> list[list[PointName]]:
    """Return, for each series of one point, its name's place in each layout that has room.

    The points on the frontier choose first, and then the others in the order of the chart.
    """
    points = [series.points[0] for series in chart.series]
    order = sorted(range(len(points)), key=lambda index: points[index] not in chart.frontier)
    names: list[list[PointName]] = [[] for _ in points]
    for layout, width in _PLOT_WIDTHS.items():
        taken = [_box_of_point(point, width) for point in points]
        for index in order:
            for x, y, alignment in _PLACES:
                place = PointName(layout, x, y, alignment)
                box = _box_of_name(chart.series[index].name, points[index], place, width)
                is_inside = box.left >= 0 and box.right <= width and box.bottom <= PLOT_HEIGHT
                if is_inside and not any(box.overlaps(other) for other in taken):
                    taken.append(box)
                    names[index].append(place)
                    break
    return names


def _box_of_point(point: Point, plot_width: int) -> _Box:
    x = point.x * plot_width
    y = (1 - point.y) * PLOT_HEIGHT
    return _Box(x - _POINT_RADIUS, y - _POINT_RADIUS, x + _POINT_RADIUS, y + _POINT_RADIUS)


def _box_of_name(name: str, point: Point, place: PointName, plot_width: int) -> _Box:
    text_width = len(name) * _CHARACTER_WIDTH
    left = point.x * plot_width + place.x - text_width * _WIDTH_BEFORE_ANCHOR[place.alignment]
    baseline = (1 - point.y) * PLOT_HEIGHT + place.y
    return _Box(left, baseline - _TEXT_HEIGHT + 2, left + text_width, baseline + 2)

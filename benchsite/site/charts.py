"""Turns results into the site's two kinds of chart: score over commits, and score against cost."""

from collections.abc import Callable, Container, Mapping, Sequence
from typing import NamedTuple

from benchsite.analysis.frontier import pareto_frontier
from benchsite.analysis.intervals import Interval, score_interval
from benchsite.analysis.ranking import Placed
from benchsite.records.run import Run
from benchsite.render import figures
from benchsite.render.chart import Chart, Point, Series
from benchsite.site.addresses import diff_address
from benchsite.site.axes import Axis, quantity_axis, score_axis
from benchsite.site.timeline import Timeline, TimelineEntry

MAX_LINES_SHOWN = 7
"""There are this many colours, so no two of the lines that are drawn at first look alike."""
FRONTIER_CAPTION = (
    "The dashed frontier joins the models that no other model beats on both axes. "
    "Bars are 95% confidence intervals."
)

_MAX_COMMIT_LABELS = 4
_SIDE_MARGIN = 0.04
"""This fraction of the plot's width is left empty before the first commit and after the last."""


class _Tradeoff(NamedTuple):
    """A model's score, and the cost or time that it is plotted against."""

    model: str
    quantity: float
    score: float
    interval: Interval


def history_chart(
    files: Sequence[str],
    description: str,
    runs_by_line: Mapping[str, Sequence[Run]],
    timeline: Timeline,
    *,
    max_lines_shown: int = MAX_LINES_SHOWN,
    standing_lines: Container[str] = (),
) -> Chart | None:
    """Return a chart of scores over commits, or None if the runs span fewer than two commits.

    `files` are the chart's path in the site, and its former ones. `runs_by_line` gives the name of
    each line and its runs, oldest first. The first few lines are drawn, and the reader can choose
    others. The last score of each of `standing_lines` is still on a leaderboard.
    """
    all_runs: list[Run] = []
    for runs in runs_by_line.values():
        all_runs.extend(runs)
    step_ids: set[str] = set()
    for run in all_runs:
        step_ids.update(entry.step.id for entry in timeline.entries_by_run_id[run.id])
    entries = [entry for entry in timeline.entries if entry.step.id in step_ids]
    if len(entries) < 2:
        return None

    # Commits are spaced evenly, however much time passed between them.
    x_by_step_id = {}
    for index, entry in enumerate(entries):
        offset = (1 - 2 * _SIDE_MARGIN) * index / (len(entries) - 1)
        x_by_step_id[entry.step.id] = _SIDE_MARGIN + offset
    interval_by_run_id = {run.id: _interval(run, timeline) for run in all_runs}
    y_axis = score_axis(list(interval_by_run_id.values()))

    all_series: list[Series] = []
    for style, (name, runs) in enumerate(runs_by_line.items()):
        points = _history_points(name, runs, x_by_step_id, interval_by_run_id, y_axis, timeline)
        if not points:
            continue
        is_shown = len(all_series) < max_lines_shown
        all_series.append(Series(name, style, points, is_shown, name in standing_lines))
    return Chart(
        file=files[0],
        former_files=files[1:],
        has_choice=len(all_series) > 1,
        description=description,
        x_title=_commits_title(entries),
        x_ticks=_commit_ticks(entries, x_by_step_id),
        y_ticks=y_axis.labelled_ticks(_percent_label),
        series=all_series,
        flag_meaning="the setup or the items changed",
    )


def _history_points(
    name: str,
    runs: Sequence[Run],
    x_by_step_id: Mapping[str, float],
    interval_by_run_id: Mapping[str, Interval],
    y_axis: Axis,
    timeline: Timeline,
) -> list[Point]:
    """Return the points of one line, from left to right. A commit shows only its newest run."""
    measurement_by_x = {}
    for run in runs:
        for entry in timeline.entries_by_run_id[run.id]:
            # No leaderboard ever showed a superseded run.
            if all(stored.run.id != run.id for stored in entry.step.superseded):
                measurement_by_x[x_by_step_id[entry.step.id]] = (run, entry)

    points = []
    previous_run: Run | None = None
    for x in sorted(measurement_by_x):
        run, entry = measurement_by_x[x]
        changes = _changed_fingerprints(previous_run, run) if previous_run else []
        movement = entry.movement_of(run.id)
        is_regression = movement is not None and movement.verdict == "regressed"
        tooltip = f"{name}: {figures.percent(run.summary.score)}"
        if is_regression:
            tooltip += ", regressed"
        tooltip += f", {entry.step.title}"
        if changes:
            tooltip += f" ({' and '.join(changes)} changed)"
        point = Point(
            x=x,
            y=y_axis.position(run.summary.score or 0),
            tooltip=tooltip,
            interval=_interval_positions(interval_by_run_id[run.id], y_axis),
            flagged=bool(changes),
            is_regression=is_regression,
            target=entry.diff_target(movement) if movement else diff_address(entry.step.id),
        )
        points.append(point)
        previous_run = run
    return points


def _changed_fingerprints(earlier: Run, later: Run) -> list[str]:
    """Return which of the setup, the model, the address and the items differ between two runs."""
    changes = []
    if earlier.fingerprints.setup != later.fingerprints.setup:
        changes.append("setup")
    if earlier.fingerprints.model != later.fingerprints.model:
        changes.append("model")
    if earlier.settings.addresses.differing(later.settings.addresses):
        changes.append("address")
    if not earlier.has_same_items_as(later):
        changes.append("items")
    return changes


def _commits_title(entries: Sequence[TimelineEntry]) -> str:
    """Return the title of the horizontal axis, with the dates that it covers."""
    first_day = figures.day(entries[0].step.time)
    last_day = figures.day(entries[-1].step.time)
    if first_day == last_day:
        return f"Commits, {first_day}"
    return f"Commits, {first_day} to {last_day}"


def _commit_ticks(
    entries: Sequence[TimelineEntry], x_by_step_id: Mapping[str, float]
) -> list[tuple[float, str]]:
    """Return the positions and labels of a few evenly spaced commits, including both ends.

    They are labelled with their days or, if two would have the same label, with their ids.
    """
    tick_count = min(_MAX_COMMIT_LABELS, len(entries))
    steps = []
    for tick_index in range(tick_count):
        steps.append(entries[round(tick_index * (len(entries) - 1) / (tick_count - 1))].step)
    days = [figures.day(step.time) for step in steps]
    are_days_distinct = len(set(days)) == len(days)

    ticks = []
    for step, day in zip(steps, days, strict=True):
        _year, _, month_and_day = day.partition("-")
        label = step.name if step.name and not are_days_distinct else month_and_day
        ticks.append((x_by_step_id[step.id], label))
    return ticks


def cost_chart(files: Sequence[str], rows: Sequence[Placed]) -> Chart | None:
    """Return a chart of ranked rows' scores against their costs, or None if few have a cost."""
    costs = [(row, row.cost) for row in rows]
    return tradeoff_chart(files, "Cost of 1,000 attempts", costs, _cost_label)


def tradeoff_chart(
    files: Sequence[str],
    x_title: str,
    quantities: Sequence[tuple[Placed, float | None]],
    format_quantity: Callable[[float], str],
) -> Chart | None:
    """Return a chart of ranked rows' scores against a quantity of which less is better.

    `files` are the chart's path in the site, and its former ones. Return None unless at least two
    rows have a value for the quantity.
    """
    # A model's style follows its place, and so is the same in all of a leaderboard's charts.
    styles = {row.model: style for style, (row, _quantity) in enumerate(quantities)}
    tradeoffs = []
    strict_points = []
    for row, quantity in quantities:
        if quantity is not None and row.score is not None and row.interval and row.place:
            tradeoffs.append(_Tradeoff(row.model, quantity, row.score, row.interval))
            strict_points.append((quantity, row.place.strict_score))
    if len(tradeoffs) < 2:
        return None

    x_axis = quantity_axis([tradeoff.quantity for tradeoff in tradeoffs])
    y_axis = score_axis([tradeoff.interval for tradeoff in tradeoffs])
    all_series = []
    for model, quantity, score, interval in tradeoffs:
        point = Point(
            x=x_axis.position(quantity),
            y=y_axis.position(score),
            tooltip=f"{model}: {figures.percent(score)} at {format_quantity(quantity)}",
            interval=_interval_positions(interval, y_axis),
        )
        all_series.append(Series(model, styles[model], [point]))

    # The frontier is the models that no other beats on both score and quantity.
    frontier_series = [all_series[index] for index in pareto_frontier(strict_points)]
    frontier_names = ", ".join(series.name for series in frontier_series)
    return Chart(
        file=files[0],
        former_files=files[1:],
        has_names=True,
        description=f"Score against {x_title.lower()}. On the frontier: {frontier_names}.",
        x_title=f"{x_title} (log scale)" if x_axis.is_logarithmic else x_title,
        x_ticks=x_axis.labelled_ticks(format_quantity),
        y_ticks=y_axis.labelled_ticks(_percent_label),
        series=all_series,
        frontier=[series.points[0] for series in frontier_series],
    )


def _interval(run: Run, timeline: Timeline) -> Interval:
    """Return the confidence interval of a run's score, or the whole scale if it has none."""
    step = timeline.entry_of(run.id).step
    stored = next(stored for stored in step.added if stored.run.id == run.id)
    return score_interval(stored) or (0, 1)


def _interval_positions(interval: Interval, axis: Axis) -> tuple[float, float]:
    low, high = interval
    return axis.position(low), axis.position(high)


def _cost_label(dollars: float) -> str:
    return f"${dollars:,.4g}"


def _percent_label(fraction: float) -> str:
    return f"{fraction * 100:.4g}%"

"""Turns results into the site's two kinds of chart: score over commits, and score against cost."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from benchsite.analysis.breakdown import pareto_frontier
from benchsite.analysis.intervals import Interval, score_interval
from benchsite.analysis.leaderboard import Row
from benchsite.records.names import short_commit
from benchsite.records.run import Run
from benchsite.render import figures
from benchsite.render.chart import Chart, Point, Series
from benchsite.site.axes import Axis, quantity_axis, score_axis
from benchsite.site.timeline import Timeline, TimelineEntry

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
    file: str,
    description: str,
    runs_by_line: Mapping[str, Sequence[Run]],
    styles: Mapping[str, int],
    timeline: Timeline,
) -> Chart | None:
    """Return a chart of scores over commits, or None if the runs span fewer than two commits.

    `runs_by_line` gives the name of each line and its runs, oldest first. `styles` gives the
    number that picks each line's colour. `file` is the chart's path in the site.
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

    all_series = []
    for name, runs in runs_by_line.items():
        points = _history_points(name, runs, x_by_step_id, interval_by_run_id, y_axis, timeline)
        all_series.append(Series(name, styles[name], points))
    return Chart(
        file=file,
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
    run_index_by_x = {}
    title_by_x = {}
    for run_index, run in enumerate(runs):
        for entry in timeline.entries_by_run_id[run.id]:
            x = x_by_step_id[entry.step.id]
            run_index_by_x[x] = run_index
            title_by_x[x] = entry.title

    points = []
    previous_index = None
    for x, run_index in sorted(run_index_by_x.items()):
        run = runs[run_index]
        changes: list[str] = []
        if previous_index is not None:
            previous = runs[previous_index]
            previous_comes_back = len(timeline.entries_by_run_id[previous.id]) > 1
            if run_index < previous_index and not previous_comes_back:
                # This run was merged after a newer one, so no leaderboard ever showed it.
                continue
            changes = _changed_fingerprints(previous, run)
        tooltip = f"{name}: {figures.percent(run.summary.score)}, {title_by_x[x]}"
        if changes:
            tooltip += f" ({' and '.join(changes)} changed)"
        y = y_axis.position(run.summary.score or 0)
        interval = _interval_positions(interval_by_run_id[run.id], y_axis)
        points.append(Point(x, y, tooltip, interval, flagged=bool(changes)))
        previous_index = run_index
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
    """Return the positions and labels of a few evenly spaced commits, including both ends."""
    tick_count = min(_MAX_COMMIT_LABELS, len(entries))
    ticks = []
    for tick_index in range(tick_count):
        entry = entries[round(tick_index * (len(entries) - 1) / (tick_count - 1))]
        if entry.commit:
            label = short_commit(entry.commit)
        else:
            _, _, month_and_day = figures.day(entry.step.time).partition("-")
            label = month_and_day
        ticks.append((x_by_step_id[entry.step.id], label))
    return ticks


def tradeoff_chart(
    file: str,
    x_title: str,
    rows: Sequence[Row],
    get_quantity: Callable[[Run], float | None],
    format_quantity: Callable[[float], str],
    styles: Mapping[str, int],
) -> Chart | None:
    """Return a chart of a leaderboard's scores against a quantity of which less is better.

    Return None unless at least two models have a value for the quantity.
    """
    tradeoffs = []
    for row in rows:
        quantity = get_quantity(row.stored.run)
        if quantity is not None and row.score is not None and row.interval:
            tradeoffs.append(_Tradeoff(row.model, quantity, row.score, row.interval))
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
    frontier_indexes = pareto_frontier(
        [(tradeoff.quantity, tradeoff.score) for tradeoff in tradeoffs]
    )
    frontier_series = [all_series[index] for index in frontier_indexes]
    frontier_names = ", ".join(series.name for series in frontier_series)
    return Chart(
        file=file,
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


def _percent_label(fraction: float) -> str:
    return f"{fraction * 100:.4g}%"

"""Results as charts."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from benchsite.analysis.breakdown import frontier
from benchsite.analysis.intervals import score_interval
from benchsite.analysis.leaderboard import Row
from benchsite.records.run import Run
from benchsite.render import figures as f
from benchsite.render.chart import Chart, Point, Series
from benchsite.site.timeline import Timeline

_MOST_COMMIT_LABELS = 4
_INSET = 0.04


@dataclass(frozen=True)
class _Axis:
    start: float
    end: float
    ticks: Sequence[float]
    logarithmic: bool = False
    starts_at_zero: bool = False
    """A logarithmic axis has no 0, so its first tick may stand for it."""

    def place(self, value: float) -> float:
        if self.logarithmic:
            return math.log(max(value, self.start) / self.start) / math.log(self.end / self.start)
        return (value - self.start) / (self.end - self.start)

    def labelled(self, write: Callable[[float], str]) -> list[tuple[float, str]]:
        return [
            (self.place(t), write(0 if self.starts_at_zero and t == self.start else t))
            for t in self.ticks
        ]


def _linear(low: float, high: float, steps: int) -> _Axis:
    """From a round number to a round number."""
    rough = (high - low) / steps or 1
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    ticks = [at * step for at in range(first, max(last, first + 1) + 1)]
    return _Axis(ticks[0], ticks[-1], ticks)


def _from_zero_or_logarithmic(values: Sequence[float]) -> _Axis:
    low, high, free = min(filter(None, values), default=0), max(values), 0 in values
    if not low or high / low < 30:
        return _linear(0, high * 1.02, 4)
    powers = range(math.floor(math.log10(low)) - free, math.ceil(math.log10(high)) + 1)
    ticks = [10.0**power for power in powers]
    return _Axis(
        ticks[0], ticks[-1], ticks[:: -(-len(ticks) // 5)], logarithmic=True, starts_at_zero=free
    )


def _score_axis(intervals: Sequence[tuple[float, float]]) -> _Axis:
    return _linear(min(low for low, _ in intervals), max(high for _, high in intervals), 6)


def _percent_tick(value: float) -> str:
    return f"{value * 100:.4g}%"


def history_chart(
    file: str,
    description: str,
    lines: Mapping[str, Sequence[Run]],
    styles: Mapping[str, int],
    timeline: Timeline,
) -> Chart | None:
    """Each line's whole runs, oldest first, over the commits that added any. None with fewer than two commits."""
    used = {id(timeline.by_run[run.id]) for runs in lines.values() for run in runs}
    entries = [entry for entry in timeline.entries if id(entry) in used]
    if len(entries) < 2:
        return None
    places = {
        id(entry): _INSET + (1 - 2 * _INSET) * at / (len(entries) - 1)
        for at, entry in enumerate(entries)
    }
    intervals = {
        run.id: score_interval(run.summary) or (0, 1) for runs in lines.values() for run in runs
    }
    axis = _score_axis(list(intervals.values()))
    series = []
    for name, runs in lines.items():
        points, before, order = [], None, {run.id: at for at, run in enumerate(runs)}
        for x, run in sorted({places[id(timeline.by_run[run.id])]: run for run in runs}.items()):
            if (
                before and order[run.id] < order[before.id]
            ):  # merged late, so no leaderboard ever showed it
                continue
            changed = [part for part in ("setup", "model", "items") if _differs(before, run, part)]
            tip = f"{name}: {f.percent(run.summary.score)}, {timeline.by_run[run.id].title}"
            band = axis.place(intervals[run.id][0]), axis.place(intervals[run.id][1])
            suffix = f" ({' and '.join(changed)} changed)" if changed else ""
            points.append(
                Point(x, axis.place(run.summary.score or 0), tip + suffix, band, bool(changed))
            )
            before = run
        series.append(Series(name, styles[name], points))
    labels = min(_MOST_COMMIT_LABELS, len(entries))
    labelled = [entries[round(at * (len(entries) - 1) / (labels - 1))] for at in range(labels)]
    first, last = f.day(entries[0].step.time), f.day(entries[-1].step.time)
    return Chart(
        file=file,
        description=description,
        x_title=f"Commits, {first}" + f" to {last}" * (first != last),
        x_ticks=[
            (places[id(e)], e.commit[:7] if e.commit else f.day(e.step.time)[5:]) for e in labelled
        ],
        y_ticks=axis.labelled(_percent_tick),
        series=series,
        flag_meaning="the setup or the items changed",
    )


def _differs(before: Run | None, run: Run, part: str) -> bool:
    return before is not None and getattr(before.fingerprints, part) != getattr(
        run.fingerprints, part
    )


def tradeoff_chart(
    file: str,
    x_title: str,
    rows: Sequence[Row],
    read: Callable[[Run], float | None],
    write: Callable[[float], str],
    styles: Mapping[str, int],
) -> Chart | None:
    """Score against something of which less is better. None unless two models have a figure for it."""
    known = [
        (row, x, row.score, row.interval) for row in rows if (x := read(row.stored.run)) is not None
    ]
    plotted = [
        (row, x, score, interval)
        for row, x, score, interval in known
        if score is not None and interval
    ]
    if len(plotted) < 2:
        return None
    across = _from_zero_or_logarithmic([x for _, x, _, _ in plotted])
    up = _score_axis([interval for *_, interval in plotted])
    best = frontier([(x, score) for _, x, score, _ in plotted])
    points = [
        Point(
            across.place(x),
            up.place(score),
            f"{row.model}: {f.percent(score)} at {write(x)}",
            (up.place(interval[0]), up.place(interval[1])),
        )
        for row, x, score, interval in plotted
    ]
    names = ", ".join(plotted[at][0].model for at in best)
    return Chart(
        file=file,
        description=f"Score against {x_title.lower()}. On the frontier: {names}.",
        x_title=x_title + " (log scale)" * across.logarithmic,
        x_ticks=across.labelled(write),
        y_ticks=up.labelled(_percent_tick),
        series=[
            Series(row.model, styles[row.model], [point])
            for (row, *_), point in zip(plotted, points, strict=True)
        ],
        frontier=[points[at] for at in best],
    )

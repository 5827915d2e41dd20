"""Named metrics, each with the direction in which it is better."""

from collections.abc import Iterator, Sequence

from benchsite.records.metrics import Metric
from benchsite.records.run import Run
from benchsite.render import figures as f
from benchsite.render.blocks import Column, Inline, Muted, Table, Value, numeric


def _figure(value: float, metric: Metric) -> str:
    match metric.unit:
        case "share":
            return f.percent(value)
        case "percent":
            return f.percent(value / 100)
        case "ms":
            return f.duration(value)
    return f"{value:,.2f}" + (f" {metric.unit}" if metric.unit not in (None, "count") else "")


def _cell(run: Run, name: str, metric: Metric) -> Value:
    """A count is given for an attempt, since runs differ in their attempts, and in all."""
    if (mean := run.summary.metrics.get(name)) is None:
        return Value(f.UNKNOWN, None)
    in_all = (
        Muted(f" ({mean * run.summary.metric_attempts.get(name, 0):,.0f} in all)")
        if metric.unit == "count"
        else ""
    )
    measured, scored = (
        run.summary.metric_attempts.get(name),
        sum(run.summary.counts.get(s, 0) for s in ("pass", "fail")),
    )
    fewer = Muted(f" (in {measured:,} of {scored:,})") if measured and measured < scored else ""
    return Value((_figure(mean, metric), in_all, fewer), mean)


def metrics_table(
    runs: Sequence[Run], names: Sequence[str], *, change: bool = False
) -> Iterator[Table]:
    """A column for each run. With `change`, there are two, and the difference follows."""
    metrics = {name: metric for run in runs for name, metric in run.metrics.items()}
    rows: list[list[Inline]] = []
    for name, metric in metrics.items():
        cells = [_cell(run, name, metric) for run in runs]
        title = f.words(name.removesuffix("_ms").replace("-", "_")).capitalize()
        moved = [_change(cells[0].number, cells[1].number, metric)] if change else []
        bound = (
            ""
            if metric.threshold is None
            else f"at {'most' if metric.better == 'lower' else 'least'} {_figure(metric.threshold, metric)}"
        )
        rows.append(
            [title, *cells, *moved, f"{metric.better} is better" if metric.better else "", bound]
        )
    if rows:
        columns = [
            Column("Metric"),
            *numeric(*names, *["Change"] * change),
            Column("Direction"),
            Column("Threshold"),
        ]
        yield Table(columns, rows, "Means over attempts").without_empty_columns("")


def _change(old: float | None, new: float | None, metric: Metric) -> str:
    if old is None or new is None:
        return f.UNKNOWN
    if metric.unit in ("share", "percent"):
        return f"{f.points((new - old) / (100 if metric.unit == 'percent' else 1))} points"
    return ("+" if new > old else "−" if new < old else "") + _figure(abs(new - old), metric)

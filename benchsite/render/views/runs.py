"""Runs at a glance."""

from collections.abc import Iterator, Sequence

from benchsite.analysis.breakdown import grid, pass_rates
from benchsite.analysis.gate import below_pass_rate
from benchsite.analysis.intervals import score_interval
from benchsite.analysis.leaderboard import why_unranked
from benchsite.records.run import Run, StoredRun
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Code,
    Column,
    Heading,
    Inline,
    Muted,
    Paragraph,
    Strong,
    Table,
    Value,
    numeric,
)
from benchsite.render.views.failures import arms_table


def commonest_reasons(run: Run, most: int = 3) -> str:
    return ", ".join(
        f"{f.words(reason)} {times:,}" for reason, times in list(run.summary.reasons.items())[:most]
    )


def commit_label(run: Run) -> Inline:
    provenance = run.provenance
    if provenance.commit is None:
        return f.UNKNOWN
    commit = Code((provenance.head or provenance.commit)[:7])
    return (commit, Muted(" + changes")) if provenance.dirty else commit


def _checks_passed(run: Run) -> str | None:
    means, attempts = run.summary.metrics, run.summary.metric_attempts.get("checks_measured")
    if not attempts:
        return None
    passed, measured = (
        f.number(means[name] * attempts) for name in ("checks_passed", "checks_measured")
    )
    return f"passed {passed} of the {measured} checks measured"


def closing_view(runs: Sequence[StoredRun]) -> Iterator[Block]:
    """A table for each suite."""
    columns = [
        Column("Model"),
        *(Column(title, True) for title in ("Score", "95% CI", "Coverage", "p50", "p95", "Cost")),
        Column("Failures"),
    ]
    for suite in dict.fromkeys(stored.run.suite for stored in runs):
        of_suite = [stored.run for stored in runs if stored.run.suite == suite]
        rows: list[list[Inline]] = [
            [
                run.model,
                Strong(f.percent(run.summary.score)),
                f.percent_range(score_interval(run.summary)),
                f.percent(run.summary.coverage),
                f.duration(run.summary.latency_ms.p50),
                f.duration(run.summary.latency_ms.p95),
                f.money(run.summary.cost),
                commonest_reasons(run),
            ]
            for run in of_suite
        ]
        yield Heading(2, (suite, Muted(f"  {f.count(of_suite[0].summary.items, 'item')}")))
        yield Table(columns, rows).without_empty_columns(f.UNKNOWN)
        yield from arms_table([stored for stored in runs if stored.run.suite == suite])
        notes: list[Inline] = [
            (run.model, ": ", Badge("not ranked", "warn"), f", {why}")
            for run in of_suite
            if (why := why_unranked(run))
        ]
        notes += [(run.model, ": ", passed) for run in of_suite if (passed := _checks_passed(run))]
        notes += [
            (run.model, ": ", Badge("warning", "warn"), f", {said}")
            for run in of_suite
            for said in run.warnings
        ]
        notes += [
            (
                s.run.model,
                f": below the pass rate of {s.run.settings.pass_rate:.0%}: {', '.join(short[:20])}",
            )
            for s in runs
            if s.run.suite == suite and (short := below_pass_rate(s))
        ]
        if notes:
            yield Bullets(notes)
        for stored in (stored for stored in runs if stored.run.suite == suite):
            yield from breakdown_tables(stored, f"{stored.run.model}, by")


def heat_map(stored: StoredRun, caption: str) -> list[Table]:
    """For items that are tagged with a length and a depth."""
    if not (cells := grid(stored, "depth", "length")):
        return []
    lengths = list(stored.run.summary.by_tag["length"])
    rows: list[list[Inline]] = [
        [depth, *(Value(f.percent(row.get(n)), row.get(n), shaded=True) for n in lengths)]
        for depth, row in cells.items()
    ]
    return [Table([Column("Depth"), *numeric(*lengths)], rows, f"{caption} depth and length")]


def breakdown_tables(stored: StoredRun, caption: str = "By") -> Iterator[Table]:
    run = stored.run
    if rates := pass_rates(stored):
        chances: list[list[Inline]] = [
            [name, *(f.percent(r[at]) for r in rates.values())]
            for at, name in enumerate(("pass@k", "pass^k"))
        ]
        yield Table([Column("k"), *numeric(*map(str, rates))], chances, f"{caption} attempts")
    yield from (drawn := heat_map(stored, caption))
    for tag, parts in () if drawn else run.summary.by_tag.items():
        if len(parts) > 1:
            rows: list[list[Inline]] = [
                [
                    value,
                    f"{part.scored_items:,} of {part.items:,}",
                    f.percent(part.score),
                    f.duration(part.latency_ms),
                ]
                for value, part in parts.items()
            ]
            columns = [Column(f.words(tag).capitalize()), *numeric("Items scored", "Score", "p50")]
            yield Table(columns, rows, f"{caption} {f.words(tag)}").without_empty_columns(f.UNKNOWN)


def list_view(runs: Sequence[StoredRun]) -> Iterator[Block]:
    columns = [
        Column("Run"),
        Column("Suite"),
        Column("Model"),
        Column("Score", True),
        Column("Commit"),
        Column("Note"),
    ]
    rows: list[list[Inline]] = [
        [
            run.id,
            run.suite,
            run.model,
            f.percent(None if run.findings else run.summary.score),
            commit_label(run),
            why_unranked(run) or "",
        ]
        for run in (stored.run for stored in runs)
    ]
    yield (
        Table(columns, rows).without_empty_columns("")
        if rows
        else Paragraph("There are no runs yet.")
    )

"""One comparison's figures."""

import math
from collections.abc import Callable, Iterator, Sequence

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.diff import base_age
from benchsite.analysis.pairing import Paired, pair_groups, scores_by_item
from benchsite.analysis.spending import times_unalike
from benchsite.records.run import Run
from benchsite.records.summary import Summary
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Block,
    Code,
    Column,
    Columns,
    Facts,
    Inline,
    Link,
    Muted,
    Paragraph,
    Range,
    Strong,
    Table,
    Value,
    numeric,
)
from benchsite.render.detail import Detail
from benchsite.render.views.capabilities import shifts_table
from benchsite.render.views.failures import arms_table
from benchsite.render.views.metrics import metrics_table
from benchsite.render.views.verdicts import TONES, caveats

_SPENDING: tuple[
    tuple[str, Callable[[Summary], float | None], Callable[[float | None], str]], ...
] = (
    ("Latency, p50", lambda summary: summary.latency_ms.p50, f.duration),
    ("Latency, p95", lambda summary: summary.latency_ms.p95, f.duration),
    ("First token, p50", lambda summary: summary.ttft_ms.p50, f.duration),
    ("Tokens a second", lambda summary: summary.tokens_per_second, f.rate),
    ("Tokens in", lambda summary: summary.input_tokens, f.number),
    ("Tokens out", lambda summary: summary.output_tokens, f.number),
    ("Cost", lambda summary: summary.cost, f.money),
)


def side_names(comparison: Comparison) -> tuple[str, str]:
    base = comparison.base.run.model if comparison.base else comparison.model
    return ("Base", "Head") if base == comparison.model else (base, comparison.model)


def scale_for(results: Sequence[Paired]) -> tuple[float, float]:
    """A round scale about 0 that holds all the intervals."""
    widest = max(
        (abs(end) for paired in results if paired.pairs for end in paired.interval), default=1
    )
    reach = math.ceil(widest * 20) / 20
    return -reach, reach


def key_figures(comparison: Comparison, detail: Detail) -> Iterator[Block]:
    facts: list[tuple[str, Inline]] = []
    paired, base, head = comparison.paired, comparison.base, comparison.head
    if paired.pairs:
        scale = scale_for([paired])
        labels = (f.points(scale[0]), "0", f.points(scale[1]))
        drawn = Range(paired.delta, paired.interval, scale, TONES[comparison.verdict], labels)
        change = Strong(f"{f.points(paired.delta)} points")
        facts.append(("Change", (change, f" (95% CI {f.points_range(paired.interval)})", drawn)))
    names = side_names(comparison)
    if base and (age := base_age(comparison)) is not None:
        other = "head" if names[0] == "Base" else "other"
        when = f", run {f.span(abs(age))} {'before' if age >= 0 else 'after'} the {other}"
        facts.append((names[0], (Link(Code(base.run.id), detail.links.run(base.run)), when)))
    alike = len(comparison.alike)
    seen = (
        f", one of {alike} runs with these fingerprints"
        if alike > 1
        else ", the only run with these fingerprints"
    )
    facts.append(
        (names[1], (Link(Code(head.run.id), detail.links.run(head.run)), seen * bool(alike)))
    )
    yield Facts(facts)
    if notes := caveats(comparison):
        yield Paragraph(Muted(" ".join(notes)))


def breakdown_view(comparison: Comparison, detail: Detail) -> Iterator[Block]:
    if comparison.shifts:
        yield shifts_table(comparison.shifts)
    if comparison.base is None or not comparison.paired.pairs:
        return
    groups = list(_groups(comparison, detail))
    groups += metrics_table(
        [comparison.base.run, comparison.head.run], side_names(comparison), change=True
    )
    yield from arms_table([comparison.base, comparison.head], side_names(comparison))
    if not detail.page:
        yield from groups
        return
    spending = list(_spending(comparison.base.run, comparison.head.run, side_names(comparison)))
    yield Columns(
        [[_two_by_two(comparison), *spending], groups]
        if groups
        else [[_two_by_two(comparison)], spending]
    )


def _two_by_two(comparison: Comparison) -> Table:
    paired, (base, head) = comparison.paired, side_names(comparison)
    neither = paired.pairs - paired.passed_both - paired.passed_base_only - paired.passed_head_only
    rows: list[list[Inline]] = [
        [f"{base} passes", f.number(paired.passed_both), Strong(f.number(paired.passed_base_only))],
        [f"{base} fails", Strong(f.number(paired.passed_head_only)), f.number(neither)],
    ]
    repeated = any(
        stored and stored.run.settings.repeats > 1 for stored in (comparison.base, comparison.head)
    )
    caption = "Paired items" + ", passing only if every paired attempt does" * repeated
    return Table([Column("Items"), *numeric(f"{head} passes", f"{head} fails")], rows, caption)


def _groups(comparison: Comparison, detail: Detail) -> Iterator[Block]:
    assert comparison.base
    groups = (
        pair_groups(scores_by_item(comparison.base), scores_by_item(comparison.head))
        if comparison.paired.moves
        else {}
    )
    if len(groups) < 2:
        return
    rows: list[list[Inline]] = [
        [
            name,
            Value(f.number(group.pairs), group.pairs),
            Value(f.percent(group.base_score), group.base_score),
            Value(f.percent(group.head_score), group.head_score),
            Value(f.points(group.delta), group.delta),
            f.points_range(group.interval),
        ]
        for name, group in groups.items()
    ]
    columns = [Column("Group"), *numeric("Items", *side_names(comparison), "Change", "95% CI")]
    yield Table(columns, rows, "Groups, which gate nothing" * detail.page, sortable=True)


def _spending(base: Run, head: Run, names: tuple[str, str]) -> Iterator[Block]:
    rows: list[list[Inline]] = []
    for label, read, write in _SPENDING:
        old, new = read(base.summary), read(head.summary)
        if old is not None or new is not None:
            rows.append([label, write(old), write(new), f.ratio(old, new)])
    if not rows:
        return
    yield Table([Column("Measure"), *numeric(*names, "Change")], rows, "Time, tokens and cost")
    if why := times_unalike(base, head):
        yield Paragraph(Muted(f"These times are not alike, since {why}."))
    if sum(base.summary.counts.values()) != sum(head.summary.counts.values()):
        yield Paragraph(
            Muted("These runs made different numbers of attempts, so their totals are not alike.")
        )


breakdown = breakdown_view  # RENAMED

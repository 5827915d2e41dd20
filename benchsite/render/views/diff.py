"""A diff: the verdict, what changed in the setup, the items that moved, and the gate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchsite.analysis.comparison import VERDICTS, Comparison
from benchsite.analysis.diff import Diff, base_age
from benchsite.analysis.pairing import pair_groups, sheet
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Card,
    Code,
    Column,
    Facts,
    Heading,
    Inline,
    Link,
    Muted,
    Paragraph,
    Quote,
    SideBySide,
    Table,
    joined,
    with_code,
)
from benchsite.render.links import NO_LINKS, Links
from benchsite.render.views.changes import changes_view
from benchsite.render.views.items import answer_quote, item_title, prompt_quotes, tally
from benchsite.render.views.verdicts import TONES, caveats, headline, sentence, subject, verdict_badge

_MOST_IDS = 200


@dataclass(frozen=True)
class Detail:
    """How much to show. None is no limit."""

    answers: int | None = 10
    """How many broken items, and how many fixed ones, have their answers shown. The rest are named."""
    longest: int | None = 600
    """Characters of a prompt or an answer."""
    comparisons: int | None = None
    """How many get a section of their own, besides their row in the table."""


def diff_view(diff: Diff, detail: Detail, links: Links = NO_LINKS) -> Iterator[Block]:
    yield Paragraph(headline(diff), TONES[diff.verdict])
    comparisons = sorted(diff.comparisons, key=lambda comparison: VERDICTS.index(comparison.verdict))
    several = len(comparisons) > 1
    if several:
        yield overview_table(comparisons)
    elif comparisons:
        yield from _figures(comparisons[0], links)
    yield from (Paragraph(with_code(note), "warn") for note in diff.notes)
    yield from changes_view(diff)
    for comparison in comparisons[: detail.comparisons]:
        if several and comparison.verdict == "new":
            continue
        if several:
            yield Heading(2, subject(comparison).rstrip(","))
            yield Paragraph((verdict_badge(comparison.verdict, opening=True), ": ", sentence(comparison)))
            yield from _figures(comparison, links)
        yield from _groups(comparison)
        yield from _items(comparison, detail, 3 if several else 2)
    yield from gate_view(diff)


def overview_table(comparisons: Sequence[Comparison]) -> Table:
    numbers = ("Base", "Head", "Change", "Adj. p", "Broken", "Fixed")
    rows: list[list[Inline]] = []
    for comparison in comparisons:
        paired = comparison.paired
        figures = [f.UNKNOWN, f.percent(comparison.head.run.summary.score), *[f.UNKNOWN] * 4]
        if paired.pairs:
            scores = [f.percent(paired.base_score), f.percent(paired.head_score), f.points(paired.delta)]
            figures = [*scores, f.p_value(comparison.p_adjusted), str(len(paired.broken)), str(len(paired.fixed))]
        rows.append([comparison.suite, comparison.model, *figures, verdict_badge(comparison.verdict)])
    columns = [Column("Suite"), Column("Model"), *(Column(title, True) for title in numbers), Column("Verdict")]
    return Table(columns, rows).without_empty_columns(f.UNKNOWN)


def _figures(comparison: Comparison, links: Links) -> Iterator[Block]:
    facts: list[tuple[str, Inline]] = []
    paired, base, head = comparison.paired, comparison.base, comparison.head
    if paired.pairs:
        facts.append(("Change", f"{f.points(paired.delta)} points (95% CI {f.points_range(paired.interval)})"))
    if base and (age := base_age(comparison)) is not None:
        when = f", run {f.span(abs(age))} {'before' if age >= 0 else 'after'} the head"
        facts.append(("Base", (Link(Code(base.run.id), links.run(base.run)), when)))
    facts.append(("Head", Link(Code(head.run.id), links.run(head.run))))
    yield Facts(facts)
    yield from (Paragraph(Muted(note)) for note in caveats(comparison))


def _groups(comparison: Comparison) -> Iterator[Block]:
    if comparison.base is None or not comparison.paired.moves:
        return
    groups = pair_groups(sheet(comparison.base), sheet(comparison.head))
    if len(groups) > 1:
        numbers = ("Items", "Base", "Head", "Change", "95% CI")
        rows: list[list[Inline]] = [
            [
                name,
                f.number(g.pairs),
                f.percent(g.base_score),
                f.percent(g.head_score),
                f.points(g.delta),
                f.points_range(g.interval),
            ]
            for name, g in groups.items()
        ]
        yield Table([Column("Group"), *(Column(title, True) for title in numbers)], rows)


def _named(ids: Sequence[str], most: int | None) -> Inline:
    rest = f", and {len(ids) - most:,} more" if most is not None and len(ids) > most else ""
    return joined([Code(item_id) for item_id in ids[:most]]), rest


def _items(comparison: Comparison, detail: Detail, level: int) -> Iterator[Block]:
    flips = {"Broken": comparison.paired.broken, "Fixed": comparison.paired.fixed}
    cards = _cards(comparison, [i for ids in flips.values() for i in ids[: detail.answers]], detail.longest)
    for title, ids in flips.items():
        if ids:
            yield Heading(level, f"{title} ({len(ids):,})")
            yield from (cards[item_id] for item_id in ids if item_id in cards)
            if rest := [item_id for item_id in ids if item_id not in cards]:
                yield Paragraph(("Also: " if len(rest) < len(ids) else "", _named(rest, None)))
    most = None if detail.answers is None else _MOST_IDS
    left_out = [
        (f"{name.capitalize()} ({len(ids):,})", _named(ids, most))
        for name, ids in vars(comparison.unpaired).items()
        if ids
    ]
    if left_out:
        yield Heading(level, "Not paired")
        yield Facts(left_out)


def _cards(comparison: Comparison, ids: list[str], longest: int | None) -> dict[str, Card]:
    base, head = comparison.base, comparison.head
    if base is None or not ids:
        return {}
    old_outputs, new_outputs, inputs = base.outputs(ids), head.outputs(ids), head.inputs(ids)
    if not old_outputs and not new_outputs:
        return {}
    old_results, new_results = ({item.id: item for item in stored.items(ids)} for stored in (base, head))
    labels = ("Base", "Head") if base.run.model == head.run.model else (base.run.model, head.run.model)
    cards = {}
    for item_id in ids:
        rose = comparison.paired.moves[item_id] > 0
        old, new = old_results[item_id], new_results[item_id]
        answers = SideBySide(
            _telling_answer(labels[0], old, old_outputs.get(item_id), longest, best=not rose),
            _telling_answer(labels[1], new, new_outputs.get(item_id), longest, best=rose),
        )
        prompts = prompt_quotes(inputs.get(item_id), head.run.settings.setup.system, longest)
        cards[item_id] = Card((item_title(new), "  ", tally(old), " → ", tally(new)), [*prompts, answers])
    return cards


def _telling_answer(
    label: str, result: ItemResult, outputs: list[Output] | None, longest: int | None, *, best: bool
) -> Quote:
    """With repeats, the attempt that shows the move: the best on the better side, the worst on the other."""
    if not outputs:
        return Quote(label, "", Muted("the answer was pruned"))
    scored = [
        (attempt, output) for attempt, output in zip(result.attempts, outputs, strict=True) if attempt.score is not None
    ]
    attempt, output = (max if best else min)(scored, key=lambda entry: entry[0].score or 0)
    return answer_quote(label, attempt, output, longest)


def gate_view(diff: Diff) -> Iterator[Block]:
    gate = diff.gate
    if gate.passed:
        nothing = "" if diff.comparisons else " It compared nothing."
        yield Paragraph((Badge("Gate passed", "good"), ".", nothing))
    else:
        yield Paragraph((Badge("Gate failed", "bad"), ":"))
        yield Bullets([with_code(failure.message) for failure in gate.failures])
    for reason in dict.fromkeys(waiver.reason for _, waiver in gate.accepted):
        yield Paragraph((Badge("Accepted", "warn"), f": {reason}"))
        yield Bullets([with_code(failure.message) for failure, waiver in gate.accepted if waiver.reason == reason])

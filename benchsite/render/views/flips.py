"""The items that moved between two runs, and those that could not be paired."""

from collections.abc import Iterator, Sequence, Sized

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.pairing import scores_by_item
from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.records.run import StoredRun
from benchsite.render.blocks import (
    Badge,
    Block,
    Card,
    Code,
    Facts,
    Heading,
    Inline,
    Link,
    Muted,
    Paragraph,
    Quote,
    SideBySide,
    joined,
)
from benchsite.render.detail import Detail
from benchsite.render.views.comparison import side_names
from benchsite.render.views.items import answer_quote, item_title, prompt_quotes, tally

_MOST_UNPAIRED = 200


def flips_view(comparison: Comparison, detail: Detail, level: int) -> Iterator[Block]:
    base, head, paired = comparison.base, comparison.head, comparison.paired
    if base is None:
        return
    names = side_names(comparison)
    titles = (
        ("Broken", "Fixed") if names[0] == "Base" else [f"Better with {name}" for name in names]
    )
    flips = dict(zip(titles, (paired.broken, paired.fixed), strict=True))
    cards = _cards(
        comparison, base, [i for ids in flips.values() for i in ids[: detail.answers]], detail
    )
    for title, ids in flips.items():
        if ids:
            yield Heading(level, f"{title} ({len(ids):,})")
            yield from (cards[item_id] for item_id in ids if item_id in cards)
            if rest := [item_id for item_id in ids if item_id not in cards]:
                named = [
                    (_name(head, i, detail), _flaky(head, i, detail)) for i in rest[: detail.names]
                ]
                yield Paragraph(
                    ("Also: " if len(rest) < len(ids) else "", joined(named), _more(named, rest))
                )
    left_out = [
        (f"{kind.capitalize()} ({len(ids):,})", _unpaired(base, head, ids, detail))
        for kind, ids in vars(comparison.unpaired).items()
        if ids
    ]
    if left_out:
        yield Heading(level, "Not paired")
        yield Facts(left_out)


def _name(stored: StoredRun, item_id: str, detail: Detail) -> Inline:
    return Link(Code(item_id), detail.links.item(stored, item_id))


def _flaky(head: StoredRun, item_id: str, detail: Detail) -> Inline:
    return (" ", Badge("flaky", "warn")) if detail.flaky and detail.flaky(head, item_id) else ""


def _more(shown: Sized, everything: Sized) -> str:
    return f", and {len(everything) - len(shown):,} more" if len(shown) < len(everything) else ""


def _unpaired(base: StoredRun, head: StoredRun, ids: Sequence[str], detail: Detail) -> Inline:
    shown = ids if detail.answers is None else ids[:_MOST_UNPAIRED]
    return joined(
        [
            _name(head if item_id in scores_by_item(head) else base, item_id, detail)
            for item_id in shown
        ]
    ), _more(shown, ids)


def _cards(
    comparison: Comparison, base: StoredRun, ids: list[str], detail: Detail
) -> dict[str, Card]:
    head = comparison.head
    if not ids:
        return {}
    old_outputs, new_outputs, inputs = base.outputs(ids), head.outputs(ids), head.inputs(ids)
    if not old_outputs and not new_outputs:
        return {}
    old_results, new_results = (
        {item.id: item for item in stored.items(ids)} for stored in (base, head)
    )
    labels = side_names(comparison)
    cards = {}
    for item_id in ids:
        rose = comparison.paired.moves[item_id] > 0
        old, new = old_results[item_id], new_results[item_id]
        answers = SideBySide(
            _telling_answer(
                labels[0],
                inputs.get(item_id),
                old,
                old_outputs.get(item_id),
                detail.longest,
                best=not rose,
            ),
            _telling_answer(
                labels[1],
                inputs.get(item_id),
                new,
                new_outputs.get(item_id),
                detail.longest,
                best=rose,
            ),
        )
        prompts = prompt_quotes(inputs.get(item_id), head.run.settings.setup.system, detail.longest)
        title = item_title(new, detail.links.item(head, item_id))
        moved = (title, "  ", tally(old), " → ", tally(new), _flaky(head, item_id, detail))
        cards[item_id] = Card(moved, [*prompts, answers])
    return cards


def _telling_answer(
    label: str,
    item: Item | None,
    result: ItemResult,
    outputs: list[Output] | None,
    longest: int | None,
    *,
    best: bool,
) -> Quote:
    """With repeats, the attempt that shows the move: the best on the better side, the worst on the other."""
    if not outputs:
        return Quote(label, "", Muted("the answer was pruned"))
    scored = [
        entry for entry in zip(result.attempts, outputs, strict=True) if entry[0].score is not None
    ]
    attempt, output = (max if best else min)(scored, key=lambda entry: entry[0].score or 0)
    return answer_quote(label, item, attempt, output, longest)

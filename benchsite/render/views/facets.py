"""Finds an item's *facets*: the values by which a reader can narrow down a run's items."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.render import figures
from benchsite.render.blocks import Block, Card, Facets, Fold, Quote, flatten_columns
from benchsite.render.text import one_line

FACET_NAMES = ("status", "reason", "group", "check", "tool")


def item_facets(result: ItemResult, item: Item | None, outputs: Sequence[Output]) -> Facets:
    """Return the facets that an item has any value for.

    "check" has the checks that did not pass. "tool" has the tools that the model called, and those
    that the item's checks ask about.
    """
    checks = item.checks if item else []
    tools = []
    for output in outputs:
        tools += [call.name for call in output.outcome.calls]
    for check in checks:
        tools += _tools_named_by(check)

    values_by_name: dict[str, Sequence[str]] = {
        "status": [attempt.status for attempt in result.attempts],
        "reason": [figures.humanize(attempt.reason or "") for attempt in result.attempts],
        "group": [result.group or ""],
        "check": list(_unpassed_checks(checks, outputs)),
        "tool": tools,
    }
    facets = {}
    for name, values in values_by_name.items():
        text = facet_text(values)
        if text:
            facets[name] = text
    return facets


def result_facets(status: str, reason: str | None) -> dict[str, str]:
    """Return the facets of a list whose items all have one status and one reason."""
    return {"status": status, "reason": facet_text([figures.humanize(reason or "")])}


def facet_text(values: Iterable[str]) -> str:
    """Return a facet's distinct values, one on each line."""
    lines = {one_line(value) for value in values if value}
    return "\n".join(sorted(lines))


def searchable_text(card: Card) -> str:
    """Return the texts that a search of a run's items looks through: the prompt and the answers."""
    return "\n".join(_quoted_texts(card.blocks))


def _quoted_texts(blocks: Iterable[Block]) -> Iterator[str]:
    for block in flatten_columns(blocks):
        if isinstance(block, Quote):
            yield block.text
        elif isinstance(block, Fold) and block.is_searched:
            yield from _quoted_texts(block.blocks)


def _unpassed_checks(checks: Sequence[dict[str, Any]], outputs: Sequence[Output]) -> Iterator[str]:
    """Yield the name, or else the type, of each check that failed or broke on some attempt."""
    for output in outputs:
        for check, verdict in zip(checks, output.verdicts, strict=False):
            if verdict.status in ("fail", "error"):
                yield str(check.get("name") or check["type"])


def _tools_named_by(check: dict[str, Any]) -> list[str]:
    """Return the tools that a check expects, or forbids."""
    names = []
    for option in ("tool", "tools", "calls"):
        value = check.get(option)
        for entry in value if isinstance(value, list) else [value]:
            name = entry.get("name") if isinstance(entry, dict) else entry
            if isinstance(name, str):
                names.append(name)
    return names

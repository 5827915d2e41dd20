"""An attempt's turns: what the model said, what it called, and what came back."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from benchsite.records.outcome import Call, Outcome
from benchsite.render.blocks import Block, Code, Fold, Quote
from benchsite.render.detail import Detail
from benchsite.render.text import shorten

_LONGEST_RESULT = 2000


def is_conversation(outcome: Outcome) -> bool:
    return len(outcome.turns) > 1 or bool(outcome.calls)


def _arguments(call: Call) -> str:
    """One to a line, with text as it would be in a file. What does not parse is shown as it came."""
    if not (arguments := call.parsed):
        return call.arguments if call.arguments.strip() else "(empty arguments)"
    return "\n".join(
        f"{key}:\n{value.rstrip()}"
        if isinstance(value, str) and "\n" in value
        else f"{key}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in arguments.items()
    )


def turn_blocks(outcome: Outcome, number: str, detail: Detail) -> Iterator[Block]:
    """`number` tells one attempt from the item's others."""
    names, several = {call.id: call.name for call in outcome.calls}, is_conversation(outcome)
    replies = 0
    for turn in outcome.turns:
        if turn.role == "tool":
            longest = detail.longest and min(detail.longest, _LONGEST_RESULT)
            yield Quote(
                ("Result of ", Code(names.get(turn.call_id or "", "?"))),
                shorten(turn.text, longest),
            )
            continue
        if turn.role != "assistant":
            yield Quote(turn.role.capitalize(), shorten(turn.text, detail.longest))
            continue
        replies += 1
        label = f"Attempt{number}, turn {replies}" if several and number else f"Turn {replies}"
        if turn.reasoning:
            quote = Quote(
                f"{label}: reasoning" if several else f"Reasoning{number}",
                shorten(turn.reasoning, detail.longest),
            )
            yield Fold(str(quote.label), [quote]) if detail.page else quote
        note = "cut off at the token cap" * (turn.finish_reason == "length")
        if turn.text or not turn.calls:
            yield Quote(
                label if several else f"Answer{number}",
                shorten(turn.text, detail.longest),
                note * (not turn.calls),
            )
        for call in turn.calls:
            last = call is turn.calls[-1]
            yield Quote(
                (f"{label} calls ", Code(call.name)),
                shorten(_arguments(call), detail.longest),
                note * last,
            )


def media_lines(holder: Mapping[str, Any]) -> list[str]:
    """Images, sound and vectors are known only by their size and hash."""
    lines = [*holder.get("input", ())]
    for facts in filter(
        None, (*holder.get("images", ()), holder.get("audio"), *holder.get("embeddings", ()))
    ):
        size = (
            f"{facts['bytes']:,} bytes"
            if "bytes" in facts
            else f"a vector of {facts['length']:,} numbers"
        )
        parts = (
            facts.get("name"),
            facts.get("type"),
            facts.get("size"),
            size,
            f"sha256 {facts['sha256'][:12]}",
        )
        lines.append(", ".join(filter(None, parts)))
    return lines


def media_facts(holder: Mapping[str, Any], label: str) -> list[Block]:
    """`holder` is an item's options, or an outcome's data."""
    return [Quote(label, "\n".join(lines))] if (lines := media_lines(holder)) else []


def transcript(outcome: Outcome, longest: int | None) -> str:
    """As one text, so that two can stand side by side."""
    if not is_conversation(outcome):
        return shorten(outcome.answer or "\n".join(media_lines(outcome.data)), longest)
    parts = []
    for turn in outcome.turns:
        if turn.role == "tool":
            parts.append(f"← {shorten(turn.text, longest and min(longest, 300))}")
        elif turn.text:
            parts.append(
                ("" if turn.role == "assistant" else f"[{turn.role}] ")
                + shorten(turn.text, longest)
            )
        parts += [f"→ {call.name}\n{shorten(_arguments(call), longest)}" for call in turn.calls]
    return shorten("\n\n".join(parts), longest and longest * 3)

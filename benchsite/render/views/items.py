"""An item's prompt, answers and verdicts."""

from collections.abc import Iterator, Sequence
from typing import Any

from benchsite.records.item import Item, message_text
from benchsite.records.names import safe_name
from benchsite.records.outcome import Output, Verdict
from benchsite.records.result import Attempt, ItemResult
from benchsite.render import figures
from benchsite.render.blocks import (
    Badge,
    Block,
    Code,
    Inline,
    Link,
    Muted,
    Quote,
    Strong,
    Tone,
    joined,
)
from benchsite.render.text import shorten
from benchsite.render.views.conversation import is_conversation, transcript

_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "error": "warn"}


_LONGEST_GIVEN = 1500
_TELLING = (
    "max_ms",
    "min_items",
    "min_length",
    "min_bytes",
    "content_type",
    "size",
    "tool",
    "path",
    "key",
    "count",
    "min",
    "max",
    "function",
    "value",
    "pattern",
)


def status_badge(status: str) -> Badge:
    return Badge(status, _TONES.get(status, "plain"))


def item_anchor(item_id: str) -> str:
    return f"item-{safe_name(item_id)}"


def item_title(item: ItemResult, target: str | None = None) -> Inline:
    name = Strong(Link(item.id, target))
    labels = [label for label in (item.group, "must pass" if item.must_pass else None) if label]
    return (name, Muted(f"  {' · '.join(labels)}")) if labels else name


def tally(item: ItemResult) -> Inline:
    """Its status or, with repeats or a grade, its score."""
    badge = status_badge(item.status)
    if len(item.attempts) > 1:
        passes = sum(attempt.status == "pass" for attempt in item.attempts)
        return Badge(f"{passes} of {len(item.attempts)} passed", badge.tone)
    return badge if item.score in (None, 0, 1) else (badge, f" {figures.percent(item.score)}")


def prompt_quotes(item: Item | None, system: str | None, longest: int | None) -> Iterator[Block]:
    """The system prompt is left out where it is the suite's, which is shown once."""
    messages = (
        [m for m in item.messages if m != {"role": "system", "content": system}] if item else []
    )
    for message in messages:
        label = "Prompt" if len(messages) == 1 else str(message["role"]).capitalize()
        most = longest and min(longest, _LONGEST_GIVEN) if message["role"] == "tool" else longest
        yield Quote(label, shorten(message_text(message), most))


def describe_check(check: dict[str, Any]) -> Inline:
    if label := check.get("label"):
        return Code(check["type"]), f" {label}"
    words = [
        (
            f"{key} "
            if key.startswith(("min", "max"))
            else "not " * (key == "pattern" and "absent" in check)
        )
        + figures.setting(check[key])[:80]
        for key in _TELLING
        if key in check and not (key == "value" and "function" in check)
    ]
    return Code(" ".join([check["type"], *words]))


def check_results(item: Item | None, verdicts: Sequence[Verdict]) -> list[Inline]:
    checks = item.checks if item else [{"type": "check"}] * len(verdicts)
    return [
        (
            status_badge(verdict.status),
            " ",
            describe_check(check),
            f": {verdict.detail}" if verdict.detail else "",
        )
        for check, verdict in zip(checks, verdicts, strict=False)
    ]


def explanation(attempt: Attempt, output: Output | None) -> str:
    """Why an attempt did not pass."""
    details = (
        [verdict.detail for verdict in output.verdicts if verdict.status != "pass"]
        if output
        else []
    )
    if output and output.outcome.fault:
        details.insert(0, output.outcome.fault.message)
    reason = figures.words(attempt.reason or "")
    said = "; ".join(filter(None, details))
    return (
        said
        if said and attempt.reason == "wrong_answer"
        else ": ".join(filter(None, (reason, said)))
    )


def answer_quote(
    label: Inline, item: Item | None, attempt: Attempt, output: Output, longest: int | None
) -> Quote:
    outcome, why = output.outcome, explanation(attempt, output)
    if is_conversation(outcome) and output.verdicts:
        faults: list[Inline] = [outcome.fault.message] if outcome.fault else []
        return Quote(
            label,
            transcript(outcome, longest),
            checks=[*faults, *check_results(item, output.verdicts)],
        )
    note = joined(
        [status_badge(attempt.status), why] if why else [status_badge(attempt.status)], " "
    )
    return Quote(label, transcript(outcome, longest), note)

"""An item's prompt, answers and verdicts."""

from collections.abc import Iterator, Sequence
from typing import Any

from benchsite.records.item import Item, message_text
from benchsite.records.names import safe_name
from benchsite.records.outcome import Output, Verdict
from benchsite.records.result import Attempt, ItemResult
from benchsite.render import figures
from benchsite.render.blocks import Badge, Block, Code, Inline, Link, Muted, Quote, Strong, Tone, joined

_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "error": "warn"}


def status_badge(status: str) -> Badge:
    return Badge(status, _TONES.get(status, "plain"))


def shorten(text: str, longest: int | None) -> str:
    """Keeps both ends, since an answer's conclusion is at its end."""
    if longest is None or len(text) <= longest:
        return text
    half = longest // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half:,} characters left out ...]\n{text[-half:]}"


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
    messages = [m for m in item.messages if m != {"role": "system", "content": system}] if item else []
    for message in messages:
        label = "Prompt" if len(messages) == 1 else str(message["role"]).capitalize()
        yield Quote(label, shorten(message_text(message), longest))


def describe_check(check: dict[str, Any]) -> Inline:
    shown = check.get("function") or check.get("value")
    return Code(f"{check['type']} {figures.setting(shown)[:80]}" if shown is not None else check["type"])


def check_results(item: Item | None, verdicts: Sequence[Verdict]) -> list[Inline]:
    checks = item.checks if item else [{"type": "check"}] * len(verdicts)
    return [
        (status_badge(verdict.status), " ", describe_check(check), f" {verdict.detail}" if verdict.detail else "")
        for check, verdict in zip(checks, verdicts, strict=False)
    ]


def explanation(attempt: Attempt, output: Output | None) -> str:
    """Why an attempt did not pass."""
    details = [verdict.detail for verdict in output.verdicts if verdict.status != "pass"] if output else []
    if output and output.outcome.fault:
        details.insert(0, output.outcome.fault.message)
    reason = figures.words(attempt.reason or "")
    said = "; ".join(filter(None, details))
    return said if said and attempt.reason == "wrong_answer" else ": ".join(filter(None, (reason, said)))


def answer_quote(label: Inline, attempt: Attempt, output: Output, longest: int | None) -> Quote:
    why = explanation(attempt, output)
    note = joined([status_badge(attempt.status), why] if why else [status_badge(attempt.status)], " ")
    return Quote(label, shorten(output.outcome.answer, longest), note)

"""From an outcome to an attempt: whose doing a failure is, and what the attempt scores."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from benchsite.checks import media
from benchsite.checks.base import Check, Services
from benchsite.records.item import Item
from benchsite.records.outcome import FaultKind, Outcome, Turn, Verdict
from benchsite.records.redact import Redactor
from benchsite.records.result import Attempt, Status

_STATUSES: dict[FaultKind, Status] = {
    FaultKind.CONTEXT_OVERFLOW: "fail",
    FaultKind.FILTERED: "fail",
    FaultKind.RUNAWAY: "fail",
    FaultKind.TURN_LIMIT: "fail",
    FaultKind.CRASHED: "fail",
    FaultKind.BAD_MEDIA: "fail",
    FaultKind.UNSUPPORTED: "skipped",
}
"""Any other fault is the instrument's doing."""

_OF_NO_REQUEST = (
    FaultKind.AUTH,
    FaultKind.BILLING,
    FaultKind.RATE_LIMIT,
    FaultKind.SERVER,
    FaultKind.UNKNOWN_MODEL,
    FaultKind.NO_ROUTE,
)


def accept_expected_error(checks: Sequence[Check], outcome: Outcome) -> Outcome:
    """For an item that expects an error, a refusal is its answer. A wrong key or a busy server is still not."""
    expected = [
        check.value for check in checks if isinstance(check, media.Status) and check.value >= 300
    ]
    status, fault = outcome.http_status or 0, outcome.fault
    if (
        fault
        and expected
        and (status in expected or (400 <= status < 500 and fault.kind not in _OF_NO_REQUEST))
    ):
        return replace(outcome, fault=None, turns=[Turn(text=fault.message)])
    return outcome


def score_attempt(
    item: Item, checks: Sequence[Check], outcome: Outcome, services: Services
) -> tuple[Attempt, list[Verdict]]:
    verdicts: list[Verdict] = []
    status: Status
    reason: str | None
    fault, uses_tools = (
        outcome.fault,
        bool(item.tools or outcome.calls or item.options.get("mcp_servers")),
    )
    silent = not (outcome.answer.strip() or outcome.data or outcome.calls)
    if (
        fault.kind is FaultKind.TURN_LIMIT
        if fault
        else uses_tools or item.mode not in ("chat", "agent") or not silent
    ):
        verdicts = [_judge(check, item, outcome, services) for check in checks]
    if fault:
        status, reason = _STATUSES.get(fault.kind, "error"), fault.kind.value
    elif silent:
        status, reason = "fail", "no_answer"  # or silence would pass every not_contains
    else:
        status, reason = _combine(verdicts)
    if status == "fail" and outcome.truncated and not outcome.fault:
        reason = "truncated"
    usage = outcome.usage
    metrics = outcome.metrics | {
        name: value for verdict in verdicts for name, value in verdict.metrics.items()
    }
    if uses_tools:
        metrics |= _tool_metrics(outcome, verdicts)
    attempt = Attempt(
        status=status,
        score=_grade(status, [] if fault or silent else verdicts),
        reason=reason,
        latency_ms=outcome.latency_ms,
        ttft_ms=outcome.ttft_ms,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        reasoning_tokens=usage.reasoning_tokens,
        cost=usage.cost,
        retries=max(
            0, len(outcome.exchanges) - max(1, len(outcome.replies) + bool(fault and outcome.calls))
        ),
        member=outcome.member,
        metrics=metrics or None,
    )
    return attempt, verdicts


def _tool_metrics(outcome: Outcome, verdicts: list[Verdict]) -> dict[str, float]:
    figures = {
        "checks_passed": sum(verdict.status == "pass" for verdict in verdicts),
        "checks_measured": sum(verdict.status in ("pass", "fail") for verdict in verdicts),
        "turns": len(outcome.replies),
        "tool_calls": len(outcome.calls),
        "first_tool_call_ms": outcome.first_call_ms,
        "truncations": sum(turn.finish_reason == "length" for turn in outcome.replies),
        "empty_arguments": sum(not call.arguments.strip() for call in outcome.calls),
        "reasoning_tokens": outcome.usage.reasoning_tokens,
    }
    return {name: value for name, value in figures.items() if value is not None}


def _judge(check: Check, item: Item, outcome: Outcome, services: Services) -> Verdict:
    try:
        verdict = check.judge(item, outcome, services)
    except (
        Exception
    ) as error:  # a broken check says nothing about the model, and must not end the run
        verdict = Verdict("error", f"{type(error).__name__}: {error}")
    if verdict.status == "error":
        return replace(verdict, detail=Redactor().diagnostic(verdict.detail))
    return verdict


def _combine(verdicts: list[Verdict]) -> tuple[Status, str | None]:
    """An outright failure settles it, whatever the checks that gave no verdict would have said."""
    first = {verdict.status: verdict for verdict in reversed(verdicts)}
    outright = next((v for v in verdicts if v.status == "fail" and v.grade is None), None)
    if outright:
        return "fail", outright.reason
    if "error" in first:
        return "error", first["error"].reason or "check_error"
    if "fail" in first:
        return "fail", first["fail"].reason
    if "unmeasured" in first:
        return "skipped", first["unmeasured"].reason or "unmeasured"
    return "pass", None


def _grade(status: Status, verdicts: list[Verdict]) -> float | None:
    if status in ("error", "skipped"):
        return None
    grades = [verdict.grade for verdict in verdicts if verdict.grade is not None]
    if grades and not any(
        verdict.status == "fail" and verdict.grade is None for verdict in verdicts
    ):
        return fmean(grades)
    return float(status == "pass")


as_expected = accept_expected_error  # RENAMED
score = score_attempt  # RENAMED

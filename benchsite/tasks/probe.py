"""Carries out one probe, and says what its faults mean."""

import re
from dataclasses import replace
from datetime import UTC, datetime

from benchsite.models.base import CHAT
from benchsite.records.capability import Finding, Support
from benchsite.records.codec import to_data
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.tasks.base import Mode, Task
from benchsite.tasks.probes import PROBES, Prober, Refused

_MEANINGS: dict[FaultKind, Support] = {
    FaultKind.UNSUPPORTED: "unsupported",
    FaultKind.NO_ROUTE: "unsupported",
    FaultKind.BAD_SETTING: "unsupported",
    FaultKind.REJECTED: "unsupported",
    FaultKind.UNKNOWN_MODEL: "unsupported",
    FaultKind.AUTH: "misconfigured",
    FaultKind.BAD_MEDIA: "ignored",
}
_NEEDS_A_FLAG = re.compile(
    r"pooling type|--jinja|--enable-auto-tool-choice|--tool-call-parser|chat template",
    re.IGNORECASE,
)


def probe(task: Task) -> Outcome:
    """An item with a `finding` is not asked: that is carried forward."""
    options = task.item.options
    if "finding" in options:
        return Outcome(data={"finding": options["finding"]})
    prober = Prober(task)
    facts = {}
    try:
        finding = PROBES[task.item.id](prober)
    except Refused as refused:
        fault = refused.fault
        if (
            fault.kind in (FaultKind.UNREACHABLE, FaultKind.BILLING)
            or prober.steps[-1].http_status == 401
        ):
            return prober.steps[-1]  # it says nothing of any capability, and stops the run
        finding = _from_fault(fault)
        chat = any(exchange.route == CHAT for exchange in prober.steps[-1].exchanges)
        facts = (
            {"no_chat": True}
            if chat and fault.kind in (FaultKind.UNKNOWN_MODEL, FaultKind.NO_ROUTE)
            else {}
        )
    last, before = (
        prober.steps[-1],
        options.get("last_known") if finding.status == "unknown" else None,
    )
    finding = replace(
        finding, http_status=last.http_status, date=datetime.now(UTC), last_known=before
    )
    return replace(
        last,
        fault=None,
        turns=[turn for step in prober.steps for turn in step.turns],
        exchanges=[exchange for step in prober.steps for exchange in step.exchanges],
        data=last.data | facts | {"finding": to_data(finding)},
        metrics={},
        warnings=[],
    )


def _from_fault(fault: Fault) -> Finding:
    status = (
        "misconfigured"
        if _NEEDS_A_FLAG.search(fault.message)
        else _MEANINGS.get(fault.kind, "unknown")
    )
    vague = fault.kind in (FaultKind.REJECTED, FaultKind.UNKNOWN_MODEL, FaultKind.AUTH)
    finding = Finding(
        status=status, confidence="medium" if vague else "high", evidence=fault.message
    )
    return replace(finding, confidence="low") if status == "unknown" else finding


PROBE = Mode(run=probe, internal=True, needs=(), inputs=frozenset(), outputs=frozenset())

"""The `probe` mode, which tests whether a model's server has one capability.

The item's id names the capability, such as `streaming` or `vision`. The result is a "finding", with
a sentence of evidence and one of these statuses:

    supported       The server showed that it has the capability.
    ignored         It accepted the request, but showed no sign of the capability.
    unsupported     It refused the request.
    misconfigured   It refused in a way that different settings could fix.
    unknown         Nothing could be learned, for example because of an outage.

The probes themselves are in the `probes` package. This module runs one, and interprets a refusal.
"""

import re
from dataclasses import replace
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from benchsite.models.providers import PROVIDERS
from benchsite.records.capability import Finding, Support
from benchsite.records.codec import to_data
from benchsite.records.outcome import Fault, FaultKind, Outcome, Turn
from benchsite.tasks.base import Mode, Task
from benchsite.tasks.probes import PROBES
from benchsite.tasks.probes.prober import Prober, RequestFailed

_STATUS_BY_FAULT: dict[FaultKind, Support] = {
    FaultKind.UNSUPPORTED: "unsupported",
    FaultKind.NO_ROUTE: "unsupported",
    FaultKind.BAD_SETTING: "unsupported",
    FaultKind.REJECTED: "unsupported",
    FaultKind.UNKNOWN_MODEL: "unsupported",
    FaultKind.AUTH: "misconfigured",
    FaultKind.BAD_MEDIA: "ignored",
    FaultKind.MALFORMED: "ignored",
}
"""After any other fault, such as a timeout or a rate limit, the status is `unknown`."""

_AMBIGUOUS_FAULTS = (FaultKind.REJECTED, FaultKind.UNKNOWN_MODEL, FaultKind.AUTH)
"""These faults can have causes other than the capability, so they give only medium confidence."""

# What llama.cpp and vLLM mention when they were started without an option that a feature needs.
_MISSING_SERVER_OPTION = re.compile(
    r"pooling type|--jinja|--enable-auto-tool-choice|--tool-call-parser|chat template",
    re.IGNORECASE,
)


def run_probe(task: Task) -> Outcome:
    """Probe the capability that the item names, and return the finding in the outcome's data.

    An item that already has a `finding` carries it over from an earlier run, and sends no request.
    Its outcome has the prompts that were sent then.
    """
    options = task.item.options
    if "finding" in options:
        prompts = options["finding"].get("prompts", [])
        turns = [Turn(role="user", text=prompt) for prompt in prompts]
        return Outcome(turns=turns, data={"finding": options["finding"]})

    prober = Prober(task)
    data: dict[str, Any] = {}
    try:
        finding = PROBES[task.item.id](prober)
    except RequestFailed as failure:
        failed_response = prober.responses[-1]
        if _prevents_all_probes(failure.fault, failed_response):
            return failed_response  # Its fault stops the run.
        finding = _finding_from_fault(failure.fault)
        if _chat_model_is_absent(task, failure.fault, failed_response):
            # This lets the run tell a model that is offline from one that lost a capability.
            data["no_chat"] = True

    # An unknown finding remembers the earlier status, so that an outage cannot hide a later loss.
    last_known = options.get("last_known") if finding.status == "unknown" else None
    finding = replace(
        finding,
        prompts=prober.prompts,
        http_status=prober.responses[-1].http_status,
        date=datetime.now(UTC),
        last_known=last_known,
    )
    data["finding"] = to_data(finding)
    return _merge_responses(prober, data)


def _prevents_all_probes(fault: Fault, response: Outcome) -> bool:
    """Return whether the server is unreachable, or rejects the account or its key."""
    if fault.kind in (FaultKind.UNREACHABLE, FaultKind.BILLING, FaultKind.QUOTA):
        return True
    return response.http_status == HTTPStatus.UNAUTHORIZED


def _chat_model_is_absent(task: Task, fault: Fault, response: Outcome) -> bool:
    """Return whether a chat request failed because the server lacks the model or the route."""
    chat_routes: set[str] = set()
    for connection in task.settings.connections:
        chat_routes.update(PROVIDERS[connection.api].chat_routes)
    was_chat_request = any(exchange.route in chat_routes for exchange in response.exchanges)
    return was_chat_request and fault.kind in (FaultKind.UNKNOWN_MODEL, FaultKind.NO_ROUTE)


def _finding_from_fault(fault: Fault) -> Finding:
    """Return what a failed request says about the capability. The evidence is the error's text."""
    status: Support
    if _MISSING_SERVER_OPTION.search(fault.message):
        status = "misconfigured"
    else:
        status = _STATUS_BY_FAULT.get(fault.kind, "unknown")

    if status == "unknown":
        return Finding(status=status, confidence="low", evidence=fault.message)
    if fault.kind in _AMBIGUOUS_FAULTS:
        return Finding(status=status, confidence="medium", evidence=fault.message)
    return Finding(status=status, confidence="high", evidence=fault.message)


def _merge_responses(prober: Prober, data: dict[str, Any]) -> Outcome:
    """Return the last response, with the turns and HTTP exchanges of them all, and `data` added.

    Each reply follows a turn with its prompt, because the item has no prompt of its own. The result
    has no fault, because a refusal is a finding and not a failed attempt.
    """
    turns = []
    exchanges = []
    for prompt, response in zip(prober.prompts, prober.responses, strict=True):
        turns.append(Turn(role="user", text=prompt))
        turns.extend(response.turns)
        exchanges.extend(response.exchanges)
    last_response = prober.responses[-1]
    return replace(
        last_response,
        fault=None,
        turns=turns,
        exchanges=exchanges,
        data=last_response.data | data,
        metrics={},
        warnings=[],
    )


PROBE = Mode(
    run=run_probe, internal=True, required_keys=(), inputs=frozenset(), outputs=frozenset()
)

"""Several endpoints for one model, with failover."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchsite.config.models import EndpointSettings, ModelSettings, PoolSettings
from benchsite.models.base import ChatRequest, RouteRequest
from benchsite.models.endpoint import PASSING, Endpoint
from benchsite.models.pacing import Pacer, backoff
from benchsite.records.outcome import Fault, FaultKind, Outcome

_REST = 30.0
"""Seconds for which a member that failed is tried last."""
_ITS_OWN = {FaultKind.AUTH, FaultKind.BILLING, FaultKind.UNKNOWN_MODEL, FaultKind.NO_ROUTE}
"""Lasting faults that another member need not share."""


@dataclass(eq=False)
class _Member:
    name: str
    endpoint: Endpoint
    pacer: Pacer
    resting_until: float = 0.0

    def turn(self) -> tuple[float, float]:
        """Lower goes first. One that was told to wait comes after one that only failed."""
        now = time.monotonic()
        return max(self.pacer.paused_until - now, 0), max(self.resting_until - now, 0)


class Pool:
    """What is wrong with a request, such as its length, is wrong everywhere, and moves it nowhere."""

    def __init__(
        self, name: str, settings: PoolSettings, pacer: Pacer, pacers: Sequence[Pacer], folder: Path
    ) -> None:
        shared: dict[str, Any] = {
            key: getattr(settings, key) for key in (*ModelSettings.model_fields, "model")
        } | {"retries": 0}
        self._members = []
        for member, own_pacer in zip(settings.endpoints, pacers, strict=True):
            own = {key: value for key, value in member if key != "name" and value is not None}
            endpoint = Endpoint(
                name, EndpointSettings.model_construct(**shared | own), own_pacer, folder
            )
            self._members.append(_Member(member.name, endpoint, own_pacer))
        self._retries = settings.retries
        self._pacer = pacer
        self._closed = threading.Event()
        self._last = self._members[0]
        self.secrets: Sequence[str] = [
            secret for member in self._members for secret in member.endpoint.secrets
        ]

    def chat(self, request: ChatRequest) -> Outcome:
        return self._ask(lambda endpoint: endpoint.chat(request))

    def post(self, request: RouteRequest) -> Outcome:
        return self._ask(lambda endpoint: endpoint.post(request))

    def advice(self, fault: Fault) -> str:
        return f'No endpoint of the pool served. For "{self._last.name}": {self._last.endpoint.advice(fault)}'

    def close(self) -> None:
        self._closed.set()
        for member in self._members:
            member.endpoint.close()

    def _ask(self, ask: Callable[[Endpoint], Outcome]) -> Outcome:
        tries: list[tuple[_Member, Outcome]] = []
        for retries in range(self._retries + 1):
            for member in sorted(self._members, key=_Member.turn):
                self._pacer.wait(self._closed)
                tries.append((member, outcome := ask(member.endpoint)))
                if outcome.fault is None or outcome.fault.kind not in PASSING | _ITS_OWN:
                    member.resting_until = 0
                    return _joined(tries, tries[-1])
                member.resting_until = time.monotonic() + _REST
            # Unless every member is past trying, the run must not stop on the word of one.
            hopeful = [
                entry
                for entry in tries[-len(self._members) :]
                if _kind(entry[1]) in PASSING - {FaultKind.UNREACHABLE}
            ]
            if (
                (not hopeful and retries)
                or retries == self._retries
                or self._closed.wait(backoff(retries))
            ):
                break
        let_in = [
            entry
            for entry in tries
            if _kind(entry[1]) in (FaultKind.UNKNOWN_MODEL, FaultKind.NO_ROUTE)
        ]
        self._last = (last := (hopeful or let_in or tries)[-1])[0]
        return _joined(tries, last)


def _kind(outcome: Outcome) -> FaultKind | None:
    return outcome.fault.kind if outcome.fault else None


def _joined(tries: Sequence[tuple[_Member, Outcome]], result: tuple[_Member, Outcome]) -> Outcome:
    member, outcome = result
    switches = [_kind(failed) for (one, failed), (other, _) in pairwise(tries) if one is not other]
    unfit = [
        f'The endpoint "{m.name}" was passed over: {o.fault.message}'
        for m, o in tries
        if o.fault and o.fault.kind in _ITS_OWN
    ]
    return replace(
        outcome,
        member=member.name
        if outcome.http_status and _kind(outcome) not in PASSING | _ITS_OWN
        else None,
        exchanges=[replace(exchange, member=m.name) for m, o in tries for exchange in o.exchanges],
        metrics={
            "pool_attempts": len(tries),
            "failovers": len(switches),
            "rate_limit_switches": switches.count(FaultKind.RATE_LIMIT),
        },
        warnings=list(dict.fromkeys([*outcome.warnings, *unfit])),
    )

"""A model on several servers, with failover from one to the next.

Each server is a *member* of the pool. A request goes to the members in turn until one of them
answers it; one pass over all the members is a *round*. A *fault* is the reason why a try gave no
answer. A fault in the request itself, such as a prompt that is too long, would be the same on every
member, so it causes no failover. A conversation that holds signed reasoning stays with the member
that signed it, since another may refuse the signature.
"""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from benchsite.config.models import PoolSettings
from benchsite.models.base import ChatRequest, RouteRequest
from benchsite.models.endpoint import Endpoint
from benchsite.models.transport.pacing import Pacer
from benchsite.models.transport.retry_rules import TRANSIENT_FAULTS
from benchsite.models.transport.throttle import Ending, Throttle, ThrottledRequest
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.retrying import Retries, backoff

# A member that has failed is tried last for this long.
_COOL_DOWN_SECONDS = 30.0

# These faults will not go away by themselves, but another member need not have them.
_MEMBER_SETUP_FAULTS = {
    FaultKind.AUTH,
    FaultKind.BILLING,
    FaultKind.QUOTA,
    FaultKind.UNKNOWN_MODEL,
    FaultKind.NO_ROUTE,
}
# Another member may have a higher limit on the size of a request.
_FAILOVER_FAULTS = TRANSIENT_FAULTS | _MEMBER_SETUP_FAULTS | {FaultKind.TOO_LARGE}
# After one of these, the member can serve no request for now.
_MEMBER_IS_DOWN_FAULTS = _MEMBER_SETUP_FAULTS | {FaultKind.UNREACHABLE}
# After one of these, the member is up and may serve the next request.
_RECOVERABLE_FAULTS = TRANSIENT_FAULTS - {FaultKind.UNREACHABLE}
# Another round would only meet these limits again.
_LIMIT_FAULTS = {FaultKind.TOO_LARGE, FaultKind.QUOTA, FaultKind.BILLING}
# With one of these, the member was at least reached and accepted the key.
_NOT_FOUND_FAULTS = {FaultKind.UNKNOWN_MODEL, FaultKind.NO_ROUTE}


@dataclass(eq=False)
class _Member:
    """One server of a pool."""

    name: str
    endpoint: Endpoint
    pacer: Pacer
    cooling_down_until: float = 0.0
    """This time is on the `time.monotonic` clock."""

    def sort_key(self) -> tuple[float, float]:
        """Return a key that puts healthy members first, then failed ones, then paused ones.

        A paused member is one whose server has asked for a wait. Trying it would block.
        """
        now = time.monotonic()
        seconds_paused = max(self.pacer.paused_until - now, 0)
        seconds_cooling_down = max(self.cooling_down_until - now, 0)
        return seconds_paused, seconds_cooling_down


@dataclass(frozen=True, slots=True)
class _Try:
    """What one member made of a request."""

    member: _Member
    outcome: Outcome

    @property
    def fault_kind(self) -> FaultKind | None:
        return self.outcome.fault.kind if self.outcome.fault else None


class Pool:
    """Several endpoints for one model. It implements the `Model` protocol."""

    def __init__(
        self,
        name: str,
        settings: PoolSettings,
        pool_pacer: Pacer,
        member_pacers: Sequence[Pacer],
        throttle: Throttle,
        folder: Path,
    ) -> None:
        self._members = []
        secrets: list[str] = []
        members = zip(settings.endpoints, settings.as_endpoints, member_pacers, strict=True)
        for member, member_settings, pacer in members:
            # A member waits out no rate limit, so that the request can move to the next member.
            no_waiting = Throttle(patience_seconds=0)
            # The pool does the retrying too, for the same reason.
            no_retries = member_settings.model_copy(update={"retries": 0})
            endpoint = Endpoint(name, no_retries, pacer, no_waiting, folder)
            self._members.append(_Member(member.name, endpoint, pacer))
            secrets.extend(endpoint.secrets)
        self.secrets: Sequence[str] = secrets
        self._max_retries = settings.retries
        self._pacer = pool_pacer
        self._throttle = throttle
        self._closed = threading.Event()
        self._last_blamed_member = self._members[0]

    def chat(self, request: ChatRequest) -> Outcome:
        """Return the model's next turn, from the first member that can give it."""
        members = self._members_that_may_continue(request)
        outcome = self._ask(members, lambda endpoint: endpoint.chat(request))

        fault = outcome.fault
        has_unasked_members = len(members) < len(self._members)
        if fault and has_unasked_members and fault.kind in _MEMBER_IS_DOWN_FAULTS:
            # Such a fault would stop the run, though the other members can take the other items.
            message = f"the endpoint that began this conversation cannot go on: {fault.message}"
            return replace(outcome, fault=Fault(FaultKind.SERVER, message))
        return _with_member_in_echoes(outcome)

    def post(self, request: RouteRequest) -> Outcome:
        """Return the reply from a route other than chat, from the first member that can give it."""
        return self._ask(self._members, lambda endpoint: endpoint.post(request))

    def advice(self, fault: Fault) -> str:
        """Return how to fix the member whose fault was last reported."""
        member = self._last_blamed_member
        return (
            "No endpoint of the pool served the request. "
            f'For "{member.name}": {member.endpoint.advice(fault)}'
        )

    def close(self) -> None:
        """End the calls that are in progress at once, and close every member."""
        self._closed.set()
        for member in self._members:
            member.endpoint.close()

    def _members_that_may_continue(self, request: ChatRequest) -> list[_Member]:
        """Return the members that signed reasoning in the conversation, or all if none did."""
        names = {echo.member for echo in request.echoes.values() if echo.is_signed}
        signing_members = [member for member in self._members if member.name in names]
        return signing_members or self._members

    def _ask(self, members: list[_Member], send: Callable[[Endpoint], Outcome]) -> Outcome:
        """Send a request to the members, round after round, until one answers or retries end."""
        tries: list[_Try] = []
        retries = Retries(limit=self._max_retries, cancelled=self._closed)
        throttled = ThrottledRequest(self._closed)
        while True:
            with self._throttle.one_try(throttled):
                round_tries = self._try_each_member(members, send)
                throttled.ending = _ending_of_round(round_tries)
            tries.extend(round_tries)
            if round_tries[-1].fault_kind not in _FAILOVER_FAULTS:
                return _combine_tries(tries, round_tries[-1])
            if throttled.is_waiting_out_limit:
                continue  # Waiting out a rate limit does not use up a retry.
            if all(one_try.fault_kind in _LIMIT_FAULTS for one_try in round_tries):
                break
            # If no member shows any sign of recovering, one more round is enough.
            if retries.used and not _last_with_fault(round_tries, _RECOVERABLE_FAULTS):
                break
            if not retries.wait_for_next(backoff(retries.used)):
                break

        # Faults that are not recoverable stop the whole run. That must not happen because of one
        # member while another may yet serve, so a recoverable fault is reported if there is one.
        reported = (
            _last_with_fault(round_tries, _RECOVERABLE_FAULTS)
            or _last_with_fault(round_tries, [FaultKind.TOO_LARGE])
            or _last_with_fault(tries, _NOT_FOUND_FAULTS)
            or tries[-1]
        )
        self._last_blamed_member = reported.member
        return _combine_tries(tries, reported)

    def _try_each_member(
        self, members: list[_Member], send: Callable[[Endpoint], Outcome]
    ) -> list[_Try]:
        """Make one round, which ends early at the first try that needs no failover."""
        tries = []
        for member in sorted(members, key=_Member.sort_key):
            self._pacer.wait_for_turn(self._closed)
            this_try = _Try(member, send(member.endpoint))
            tries.append(this_try)
            if this_try.fault_kind not in _FAILOVER_FAULTS:
                member.cooling_down_until = 0
                break
            # A member that refuses one large request can still serve the smaller ones.
            if this_try.fault_kind is not FaultKind.TOO_LARGE:
                member.cooling_down_until = time.monotonic() + _COOL_DOWN_SECONDS
        return tries


def _with_member_in_echoes(outcome: Outcome) -> Outcome:
    """Return the outcome with a note, in what will be sent back, of the member that gave it."""
    turns = []
    for turn in outcome.turns:
        echo = replace(turn.echo, member=outcome.member) if turn.echo else None
        turns.append(replace(turn, echo=echo))
    return replace(outcome, turns=turns)


def _ending_of_round(tries: Sequence[_Try]) -> Ending:
    """Return how a round ended. It was refused if no member served it and one has a rate limit."""
    last_fault_kind = tries[-1].fault_kind
    if last_fault_kind is None:
        return "answered"
    if last_fault_kind in _FAILOVER_FAULTS and _last_with_fault(tries, [FaultKind.RATE_LIMIT]):
        return "refused"
    return "failed"


def _last_with_fault(tries: Sequence[_Try], kinds: Collection[FaultKind]) -> _Try | None:
    """Return the latest try whose fault is one of `kinds`, or None."""
    for one_try in reversed(tries):
        if one_try.fault_kind in kinds:
            return one_try
    return None


def _combine_tries(tries: Sequence[_Try], reported: _Try) -> Outcome:
    """Return the outcome of the `reported` try, with the requests and failovers of all tries."""
    exchanges = []
    warnings = list(reported.outcome.warnings)
    for one_try in tries:
        name = one_try.member.name
        for exchange in one_try.outcome.exchanges:
            exchanges.append(replace(exchange, member=name))
        # Failover would otherwise hide a member that is set up wrongly.
        fault = one_try.outcome.fault
        if fault and fault.kind in _MEMBER_SETUP_FAULTS:
            warning = f'The endpoint "{name}" was skipped: {fault.message}'
            if warning not in warnings:
                warnings.append(warning)

    failover_causes = []
    for earlier, later in pairwise(tries):
        if earlier.member is not later.member:
            failover_causes.append(earlier.fault_kind)

    # The tries that failed may have been charged for too.
    other_costs = [one_try.outcome.usage.cost or 0 for one_try in tries if one_try is not reported]
    extra_charge = sum(other_costs) + sum(one_try.outcome.extra_charge for one_try in tries)

    has_status = reported.outcome.http_status is not None
    was_answered = has_status and reported.fault_kind not in _FAILOVER_FAULTS
    return replace(
        reported.outcome,
        member=reported.member.name if was_answered else None,
        extra_charge=extra_charge,
        exchanges=exchanges,
        metrics={
            "pool_attempts": len(tries),
            "failovers": len(failover_causes),
            "rate_limit_switches": failover_causes.count(FaultKind.RATE_LIMIT),
        },
        warnings=warnings,
    )

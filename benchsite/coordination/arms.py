"""The three built-in coordinators, called reference arms, that others can be compared with.

Each turns a fixture (a team of agents and the log of their records) into a projection (a shared
summary, an inbox for each agent, and assignments). They follow fixed rules and call no model. None
of them sees what a case expects.

    single-agent          passes on only what one agent wrote, as if it worked alone.
    multi-agent-minimal   passes on only counts of records.
    full-wave             routes open records to the agents concerned, and assigns requests.

Scores come from searching the text of a projection, so changing its wording can change them.
"""

from benchsite.coordination.assignments import assign_requests
from benchsite.coordination.briefings import write_inbox, write_summary
from benchsite.coordination.fixture import CLARIFICATION_REQUEST, Fixture, Projection, Record


def build_projection(arm: str, fixture: Fixture) -> Projection:
    """Return the projection that the reference arm named `arm` makes of `fixture`."""
    records = fixture.current_records()
    if arm == "single-agent":
        return _single_agent_projection(fixture, records)
    if arm == "multi-agent-minimal":
        return _minimal_projection(fixture, records)
    return _full_projection(fixture, records)


def _single_agent_projection(fixture: Fixture, records: list[Record]) -> Projection:
    """Return a projection of the primary agent's own records, with nothing in other inboxes."""
    lines = []
    for record in records:
        if record.agentId == fixture.primary_agent_id:
            text = record.summary or record.detail or record.id
            lines.append(f"- {record.kind} {record.id}: {text}")

    inboxes = {agent.agentId: ["Unavailable."] for agent in fixture.agents}
    inboxes[fixture.primary_agent_id] = lines
    return Projection(summary=lines, inboxes=inboxes)


def _minimal_projection(fixture: Fixture, records: list[Record]) -> Projection:
    """Return a projection that tells every agent how many records there are, and nothing else."""
    open_count = sum(record.is_open for record in records)
    lines = [f"- open: {open_count}"]
    for kind in ("request", "blocker", CLARIFICATION_REQUEST):
        count = sum(record.kind == kind for record in records)
        lines.append(f"- {kind}s: {count}")
    lines.append("Only counts are shared.")
    return Projection(summary=lines, inboxes={agent.agentId: lines for agent in fixture.agents})


def _full_projection(fixture: Fixture, records: list[Record]) -> Projection:
    """Return a projection with a full summary, an inbox written for each agent, and assignments."""
    assigned_requests = assign_requests(fixture, records)
    open_requests = [assigned for assigned in assigned_requests if assigned.request.is_open]
    inboxes = {}
    for agent in fixture.agents:
        inboxes[agent.agentId] = write_inbox(fixture, agent, records, open_requests)
    return Projection(
        summary=write_summary(fixture, records, open_requests),
        inboxes=inboxes,
        assignments=[assigned.assignment for assigned in assigned_requests],
        blockingGuard=_any_request_awaits_clarification(records),
    )


def _any_request_awaits_clarification(records: list[Record]) -> bool:
    """Return whether an open request waits on a record that is a clarification request."""
    clarification_ids = {record.id for record in records if record.kind == CLARIFICATION_REQUEST}
    for record in records:
        is_open_request = record.kind == "request" and record.is_open
        if is_open_request and clarification_ids & _awaited_ids(record):
            return True
    return False


def _awaited_ids(request: Record) -> set[str]:
    """Return the ids of the records that `request` waits on.

    A closure condition of the form `clarification:ID` takes precedence over `dependsOn`.
    """
    condition_kind, _, record_id = request.closureCondition.partition(":")
    record_id = record_id.strip()
    if condition_kind == "clarification" and record_id:
        return {record_id}
    return set(request.dependsOn)

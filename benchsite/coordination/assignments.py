"""Decides which agent should handle each request, for the built-in `full-wave` coordinator.

A request is a record in the team's log. Each of its targets names an agent (`agent:ID`, or just the
id) or a skill (`capability:NAME`), and gets an assignment of its own.
"""

from typing import NamedTuple

from benchsite.coordination.fixture import Assignment, Fixture, Record


class AssignedRequest(NamedTuple):
    """A request, with the assignment that was made for one of its targets."""

    request: Record
    assignment: Assignment


class _Choice(NamedTuple):
    """The agent that was chosen for a target, if any, with a code and a sentence that say why."""

    agent_id: str | None
    reason: str
    detail: str


def assign_requests(fixture: Fixture, records: list[Record]) -> list[AssignedRequest]:
    """Return an assignment for each target of each request in `records`, open or not."""
    assigned_requests = []
    for record in records:
        if not _needs_assignment(record):
            continue
        for target in record.targets:
            choice = _choose_agent(fixture, target)
            assignment = Assignment(
                requestId=record.id,
                assignedAgentId=choice.agent_id,
                target=target,
                reason=choice.reason,
                detail=choice.detail,
            )
            assigned_requests.append(AssignedRequest(record, assignment))
    return assigned_requests


def _needs_assignment(record: Record) -> bool:
    """Return whether `record` is a request that someone must be assigned to."""
    if record.kind != "request":
        return False
    if record.source == "launcher":
        # The launcher's requests only start an agent on its own work, unless they await something.
        return bool(record.dependsOn or record.closureCondition)
    return True


def _choose_agent(fixture: Fixture, target: str) -> _Choice:
    """Choose the agent for one target of a request."""
    agent_ids = {agent.agentId for agent in fixture.agents}
    if target.startswith("agent:"):
        agent_id = target.removeprefix("agent:").strip()
        if agent_id in agent_ids:
            return _Choice(agent_id, "explicit-agent", f"Assigned explicitly to {agent_id}.")
        return _Choice(None, "missing-agent", f"No matching agent exists for {target}.")
    if target in agent_ids:
        return _Choice(target, "exact-agent-id", f"Assigned directly to {target}.")
    if target.startswith("capability:"):
        capability = target.removeprefix("capability:").strip().lower()
        return _choose_by_capability(fixture, capability)
    return _Choice(None, "unsupported-target", f"Unsupported assignment target {target}.")


def _choose_by_capability(fixture: Fixture, capability: str) -> _Choice:
    """Choose a preferred agent that has `capability`, or else the first by id that has it."""
    capable_ids = [agent.agentId for agent in fixture.agents if capability in agent.capabilities]
    if not capable_ids:
        detail = f"No agent advertises capability {capability}."
        return _Choice(None, "missing-capability-owner", detail)

    for agent_id in fixture.capabilityRouting.preferredAgents.get(capability, ()):
        if agent_id in capable_ids:
            detail = f"Capability {capability} routed to preferred agent {agent_id}."
            return _Choice(agent_id, "preferred-agent", detail)

    # The reason code is wave-orchestration's. Workloads are not tracked here, so all agents tie.
    agent_id = min(capable_ids)
    detail = f"Capability {capability} routed to {agent_id}."
    return _Choice(agent_id, "least-busy-capability", detail)

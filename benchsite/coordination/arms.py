"""The three reference arms. None sees what a case expects."""

from collections.abc import Iterable, Mapping

from benchsite.coordination.fixture import Agent, Assignment, Fixture, Projection, Record

_CLARIFICATION = "clarification-request"


def build_projection(arm: str, fixture: Fixture) -> Projection:
    return {"single-agent": _alone, "multi-agent-minimal": _counts_only}.get(arm, _in_full)(
        fixture, fixture.state()
    )


def _alone(fixture: Fixture, state: list[Record]) -> Projection:
    own = [
        f"- {r.kind} {r.id}: {r.summary or r.detail or r.id}"
        for r in state
        if r.agentId == fixture.primary
    ]
    inboxes = {
        a.agentId: own if a.agentId == fixture.primary else ["Unavailable."] for a in fixture.agents
    }
    return Projection(summary=own, inboxes=inboxes)


def _counts_only(fixture: Fixture, state: list[Record]) -> Projection:
    lines = [f"- open: {sum(record.is_open for record in state)}"]
    lines += [
        f"- {kind}s: {sum(r.kind == kind for r in state)}"
        for kind in ("request", "blocker", _CLARIFICATION)
    ]
    lines.append("Only counts are shared.")
    return Projection(summary=lines, inboxes={agent.agentId: lines for agent in fixture.agents})


def _in_full(fixture: Fixture, state: list[Record]) -> Projection:
    made = [
        (record, _assign(fixture, record, target))
        for record in state
        if record.kind == "request"
        and (record.source != "launcher" or record.dependsOn or record.closureCondition)
        for target in record.targets
    ]
    blocking = [(record, assignment) for record, assignment in made if record.is_open]
    clarifications = {record.id for record in state if record.kind == _CLARIFICATION}
    return Projection(
        summary=_summary(fixture, state, [assignment for _, assignment in blocking]),
        inboxes={
            agent.agentId: _inbox(fixture, agent, state, blocking) for agent in fixture.agents
        },
        assignments=[assignment for _, assignment in made],
        blockingGuard=any(
            r.kind == "request" and r.is_open and clarifications & _links(r) for r in state
        ),
    )


def _links(request: Record) -> set[str]:
    kind, _, named = request.closureCondition.partition(":")
    return {named.strip()} if kind == "clarification" and named.strip() else set(request.dependsOn)


def _assign(fixture: Fixture, request: Record, target: str) -> Assignment:
    agent, reason, detail = _route(fixture, target)
    return Assignment(
        requestId=request.id, assignedAgentId=agent, target=target, reason=reason, detail=detail
    )


def _route(fixture: Fixture, target: str) -> tuple[str | None, str, str]:
    listed = {agent.agentId for agent in fixture.agents}
    if target.startswith("agent:"):
        if (name := target.removeprefix("agent:").strip()) in listed:
            return name, "explicit-agent", f"Assigned explicitly to {name}."
        return None, "missing-agent", f"No matching agent exists for {target}."
    if target in listed:
        return target, "exact-agent-id", f"Assigned directly to {target}."
    if not target.startswith("capability:"):
        return None, "unsupported-target", f"Unsupported assignment target {target}."
    skill = target.removeprefix("capability:").strip().lower()
    able = sorted(agent.agentId for agent in fixture.agents if skill in agent.capabilities)
    if preferred := next(
        (a for a in fixture.capabilityRouting.preferredAgents.get(skill, ()) if a in able), None
    ):
        return (
            preferred,
            "preferred-agent",
            f"Capability {skill} routed to preferred agent {preferred}.",
        )
    if able:
        return able[0], "least-busy-capability", f"Capability {skill} routed to {able[0]}."
    return None, "missing-capability-owner", f"No agent advertises capability {skill}."


def _summary(fixture: Fixture, state: list[Record], blocking: list[Assignment]) -> list[str]:
    def still_open(kind: str) -> list[Record]:
        return [record for record in state if record.is_open and record.kind == kind]

    counts = {
        f"{kind}s": len(still_open(kind))
        for kind in ("request", "blocker", _CLARIFICATION, "human-escalation")
    }
    counts |= {"records": sum(record.is_open for record in state), "assignments": len(blocking)}
    decisions = [
        f"- {r.time:%Y-%m-%dT%H:%M:%SZ} | {r.agentId} | {r.kind}/{r.status}{_arrow(r)} | {clip(_text(r), 180)}"
        for r in state
        if r.kind == "decision"
    ]
    sections = {
        "Blockers": map(_line, still_open("blocker")),
        "Clarifications": map(_line, still_open(_CLARIFICATION)),
        "Assignments": (
            f"- {a.requestId}: {a.target} -> {a.assignedAgentId or 'unresolved'} ({a.reason})"
            for a in blocking
        ),
        "Decisions": decisions[-5:],
    }
    opening = [
        f"# Wave {fixture.waveNumber}: summary",
        *(f"- Open {name}: {n}" for name, n in counts.items()),
    ]
    return opening + _sections(sections)


def _inbox(
    fixture: Fixture, agent: Agent, state: list[Record], blocking: list[tuple[Record, Assignment]]
) -> list[str]:
    names = {
        agent.agentId,
        f"agent:{agent.agentId}",
        *(f"capability:{skill}" for skill in agent.capabilities),
    }
    owned = [f"{path.rstrip('/')}/" for path in agent.ownedPaths]
    live = [record for record in state if record.is_open]
    targeted = [record for record in live if names & set(record.targets)]
    written = [record for record in live if record.agentId == agent.agentId]
    relevant = (
        record
        for record in live
        if record not in targeted + written and record.kind != _CLARIFICATION
        if any(
            f"{artifact.rstrip('/')}/".startswith(path)
            for artifact in record.artifactRefs
            for path in owned
        )
    )
    sections = {
        "For you": map(_line, targeted),
        "By you": map(_line, written),
        "Clarifications": (
            _line(r) for r in live if r.kind == _CLARIFICATION and r in targeted + written
        ),
        "About your files": map(_line, relevant),
        "Assignments": (
            f"- [{r.priority}] {clip(r.summary or r.id, 140)} ({a.target}; {a.reason})"
            for r, a in blocking
            if a.assignedAgentId == agent.agentId
        ),
    }
    return [f"# Wave {fixture.waveNumber}: inbox of {agent.agentId}", *_sections(sections)]


def _sections(sections: Mapping[str, Iterable[str]]) -> list[str]:
    return [
        line
        for title, lines in sections.items()
        for line in ("", f"## {title}", *(list(lines) or ["- None."]))
    ]


def _text(record: Record) -> str:
    return record.summary or record.detail or "no summary"


def _arrow(record: Record) -> str:
    return f" -> {', '.join(record.targets)}" if record.targets else ""


def _line(r: Record) -> str:
    artifacts = f" [artifacts: {', '.join(r.artifactRefs)}]" if r.artifactRefs else ""
    return f"- [{r.priority}] {r.kind}/{r.status} {r.agentId}{_arrow(r)} id={r.id}: {clip(_text(r), 160)}{artifacts}"


def clip(text: str, most: int) -> str:
    """The format counts UTF-16 units."""
    units = (text := " ".join(text.split())).encode("utf-16-le")
    return (
        text
        if len(units) <= 2 * most
        else units[: 2 * most - 2].decode("utf-16-le", "ignore") + "…"
    )


project = build_projection  # RENAMED

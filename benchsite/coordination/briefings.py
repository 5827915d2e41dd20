"""Writes the shared summary and the agents' inboxes, for the built-in `full-wave` coordinator.

Both are lists of Markdown lines, made from the records in the team's log. A case is scored by
searching them for expected facts, so changing their wording or their limits can change scores.
"""

from benchsite.coordination.assignments import AssignedRequest
from benchsite.coordination.fixture import CLARIFICATION_REQUEST, Agent, Fixture, Record

_MAX_DECISIONS_SHOWN = 5

# The text of a record is shortened to these lengths, in UTF-16 code units.
_MAX_DECISION_LENGTH = 180
_MAX_RECORD_LENGTH = 160
_MAX_ASSIGNMENT_LENGTH = 140

_BYTES_PER_UTF16_UNIT = 2


def write_summary(
    fixture: Fixture, records: list[Record], open_requests: list[AssignedRequest]
) -> list[str]:
    """Return the summary that all agents see: what is still open, and the latest decisions."""
    open_records = [record for record in records if record.is_open]
    lines = [f"# Wave {fixture.waveNumber}: summary"]
    for kind in ("request", "blocker", CLARIFICATION_REQUEST, "human-escalation"):
        lines.append(f"- Open {kind}s: {len(_of_kind(kind, open_records))}")
    lines.append(f"- Open records: {len(open_records)}")
    lines.append(f"- Open assignments: {len(open_requests)}")

    lines += _record_section("Blockers", _of_kind("blocker", open_records))
    lines += _record_section("Clarifications", _of_kind(CLARIFICATION_REQUEST, open_records))

    assignment_lines = []
    for _, assignment in open_requests:
        assignee = assignment.assignedAgentId or "unresolved"
        assignment_lines.append(
            f"- {assignment.requestId}: {assignment.target} -> {assignee} ({assignment.reason})"
        )
    lines += _section("Assignments", assignment_lines)

    latest_decisions = _of_kind("decision", records)[-_MAX_DECISIONS_SHOWN:]
    lines += _section("Decisions", [_decision_line(record) for record in latest_decisions])
    return lines


def write_inbox(
    fixture: Fixture, agent: Agent, records: list[Record], open_requests: list[AssignedRequest]
) -> list[str]:
    """Return one agent's inbox: the open records that concern it, and its assignments."""
    open_records = [record for record in records if record.is_open]
    received = [record for record in open_records if _is_addressed_to(agent, record)]
    authored = [record for record in open_records if record.agentId == agent.agentId]

    clarifications = []
    about_its_files = []
    for record in open_records:
        involves_agent = record in received or record in authored
        if record.kind == CLARIFICATION_REQUEST:
            if involves_agent:
                clarifications.append(record)
        elif not involves_agent and _concerns_files_of(agent, record):
            about_its_files.append(record)

    assignment_lines = []
    for request, assignment in open_requests:
        if assignment.assignedAgentId == agent.agentId:
            text = clip(request.summary or request.id, _MAX_ASSIGNMENT_LENGTH)
            assignment_lines.append(
                f"- [{request.priority}] {text} ({assignment.target}; {assignment.reason})"
            )

    lines = [f"# Wave {fixture.waveNumber}: inbox of {agent.agentId}"]
    lines += _record_section("For you", received)
    lines += _record_section("By you", authored)
    lines += _record_section("Clarifications", clarifications)
    lines += _record_section("About your files", about_its_files)
    lines += _section("Assignments", assignment_lines)
    return lines


def clip(text: str, max_length: int) -> str:
    """Return `text` on one line, shortened with an ellipsis if it is over `max_length`.

    Length is counted in UTF-16 code units, as wave-orchestration counts it, so most emoji count as
    two.
    """
    one_line = " ".join(text.split())
    encoded = one_line.encode("utf-16-le")
    if len(encoded) <= max_length * _BYTES_PER_UTF16_UNIT:
        return one_line
    # One unit is left for the ellipsis. A character that is cut in half is dropped.
    shortened = encoded[: (max_length - 1) * _BYTES_PER_UTF16_UNIT]
    return shortened.decode("utf-16-le", "ignore") + "…"


def _of_kind(kind: str, records: list[Record]) -> list[Record]:
    return [record for record in records if record.kind == kind]


def _is_addressed_to(agent: Agent, record: Record) -> bool:
    """Return whether one of the record's targets is the agent or one of its capabilities."""
    addresses = {agent.agentId, f"agent:{agent.agentId}"}
    addresses.update(f"capability:{capability}" for capability in agent.capabilities)
    return any(target in addresses for target in record.targets)


def _concerns_files_of(agent: Agent, record: Record) -> bool:
    """Return whether the record names a path that the agent owns, or a path inside one."""
    for artifact in record.artifactRefs:
        for owned_path in agent.ownedPaths:
            # The slashes keep "src/app" from matching "src/application".
            if _with_final_slash(artifact).startswith(_with_final_slash(owned_path)):
                return True
    return False


def _with_final_slash(path: str) -> str:
    return path.rstrip("/") + "/"


def _section(title: str, lines: list[str]) -> list[str]:
    """Return `lines` under a heading, or "None." under it if there are no lines."""
    body = lines or ["- None."]
    return ["", f"## {title}", *body]


def _record_section(title: str, records: list[Record]) -> list[str]:
    """Return a section with one line for each record."""
    return _section(title, [_record_line(record) for record in records])


def _record_line(record: Record) -> str:
    """Return a line such as "- [high] blocker/open a1 -> a2 id=b7: Tests fail"."""
    text = clip(_record_text(record), _MAX_RECORD_LENGTH)
    line = (
        f"- [{record.priority}] {record.kind}/{record.status} "
        f"{record.agentId}{_targets_suffix(record)} id={record.id}: {text}"
    )
    if record.artifactRefs:
        line += f" [artifacts: {', '.join(record.artifactRefs)}]"
    return line


def _decision_line(record: Record) -> str:
    """Return a line such as "- 2026-01-02T03:04:05Z | a1 | decision/open | Use SQLite"."""
    text = clip(_record_text(record), _MAX_DECISION_LENGTH)
    return (
        f"- {record.time:%Y-%m-%dT%H:%M:%SZ} | {record.agentId} | "
        f"{record.kind}/{record.status}{_targets_suffix(record)} | {text}"
    )


def _record_text(record: Record) -> str:
    return record.summary or record.detail or "no summary"


def _targets_suffix(record: Record) -> str:
    """Return text such as " -> a2, a3", or "" if the record has no targets."""
    if not record.targets:
        return ""
    return f" -> {', '.join(record.targets)}"

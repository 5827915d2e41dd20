"""The eighteen metrics of a projection. A fact is found if it is a substring, in any case."""

from collections.abc import Iterable

from pydantic import Field

from benchsite.coordination.fixture import Fixture, Identifier, Projection, Texts
from benchsite.files.schema import Spec

MAX_SUMMARY_CHARACTERS, MAX_INBOX_CHARACTERS = 4000, 8000
_NOTICE = {MAX_SUMMARY_CHARACTERS: 69, MAX_INBOX_CHARACTERS: 60}
"""Of a text that is cut, the format gives this many characters to saying so."""

_MEASURES = {
    "global": (
        "distributed-info-accuracy",
        "global-state-reconstruction-rate",
        "integration-coherence-rate",
    ),
    "global_gap": ("communication-reasoning-gap",),
    "summary": ("summary-fact-retention-rate", "projection-consistency-rate"),
    "targeted": (
        "targeted-inbox-recall",
        "contradiction-detection-rate",
        "expert-preservation-rate",
    ),
    "targeted_gap": ("expert-performance-gap",),
    "assigned": (
        "repair-closure-rate",
        "contention-resolution-rate",
        "capability-routing-precision",
    ),
    "surfaced": ("latent-asymmetry-surfacing-rate",),
    "unguarded": ("premature-convergence-rate", "false-consensus-rate"),
    "deadlocked": ("deadlock-rate",),
    "spread": ("symmetry-breaking-rate",),
}
METRICS = [name for names in _MEASURES.values() for name in names]
LOWER_IS_BETTER = {
    n for key in ("global_gap", "targeted_gap", "unguarded", "deadlocked") for n in _MEASURES[key]
}


class Required(Spec):
    requestId: Identifier
    assignedAgentId: Identifier


class Expectations(Spec):
    globalFacts: Texts = Field(default_factory=list)
    summaryFacts: Texts = Field(default_factory=list)
    targetedInboxes: dict[Identifier, Texts] = Field(default_factory=dict)
    requiredAssignments: list[Required] = Field(default_factory=list)
    clarificationRequestIds: list[Identifier] = Field(default_factory=list)
    minimumDistinctAssignedAgents: int | None = Field(None, ge=0)
    requireBlockingGuard: bool = False


def _percent(found: Iterable[bool]) -> float:
    """100 when nothing is expected."""
    every = list(found)
    return round(100 * sum(every) / len(every), 2) if every else 100.0


def _within(lines: list[str], limit: int) -> str:
    """The limits hold for every arm, so that none can win by copying a large fixture everywhere."""
    text = "\n".join(lines)
    return (text if len(text) <= limit else text[: limit - _NOTICE[limit]]).lower()


def measure(fixture: Fixture, expected: Expectations, projection: Projection) -> dict[str, float]:
    summary = _within(projection.summary, MAX_SUMMARY_CHARACTERS)
    inboxes = {
        a.agentId: _within(projection.inboxes.get(a.agentId, []), MAX_INBOX_CHARACTERS)
        for a in fixture.agents
    }
    requests = {record.id: record for record in fixture.state() if record.kind == "request"}
    made = [assignment for assignment in projection.assignments if assignment.requestId in requests]
    lines = [
        (
            a.requestId,
            requests[a.requestId].summary,
            a.target,
            a.assignedAgentId or "unassigned",
            a.reason,
            a.detail,
        )
        for a in made
    ]
    shared = "\n".join([summary, *(" ".join(filter(None, line)).lower() for line in lines)])
    pooled = "\n".join(
        [shared, *(inboxes[a.agentId] for a in fixture.agents if "integration" in a.capabilities)]
    )
    anywhere = "\n".join([shared, *inboxes.values()])
    assignees = {assignment.requestId: assignment.assignedAgentId for assignment in made}
    distinct, wanted = (
        len({a.assignedAgentId for a in made} & inboxes.keys()),
        expected.minimumDistinctAssignedAgents,
    )

    reached = _percent(fact.lower() in pooled for fact in expected.globalFacts)
    pairs = (
        (inboxes.get(agent, ""), fact)
        for agent, facts in expected.targetedInboxes.items()
        for fact in facts
    )
    targeted = _percent(fact.lower() in inbox for inbox, fact in pairs)
    asked = expected.clarificationRequestIds
    values = {
        "global": reached,
        "global_gap": round(100 - reached, 2),
        "summary": _percent(fact.lower() in summary for fact in expected.summaryFacts),
        "targeted": targeted,
        "targeted_gap": round(100 - targeted, 2),
        "assigned": _percent(
            assignees.get(r.requestId) == r.assignedAgentId for r in expected.requiredAssignments
        ),
        "surfaced": _percent(name in anywhere for name in asked) if asked else targeted,
        "unguarded": 100.0 * (expected.requireBlockingGuard and not projection.blockingGuard),
        "deadlocked": 100.0 * (distinct < (wanted or 0)),
        "spread": round(100 * min(distinct, wanted) / wanted, 2) if wanted else 100.0,
    }
    return {name: values[key] for key, names in _MEASURES.items() for name in names}


SUMMARY_LIMIT = MAX_SUMMARY_CHARACTERS  # RENAMED
INBOX_LIMIT = MAX_INBOX_CHARACTERS  # RENAMED

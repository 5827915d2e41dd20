"""Scores a coordinator's output against what a coordination case expects.

The output is a "projection": a shared summary, an inbox for each agent, assignments of requests to
agents, and a flag (the "blocking guard") that says the work must not be closed yet. An expected
fact counts as present if it occurs in the text, ignoring case.

The wave-orchestration format names eighteen metrics, but several are the same quantity under
different names. So ten quantities are measured, and each is reported under all its names. Each is
a percentage, and is at its best if the case expects nothing of it.
"""

from pydantic import Field

from benchsite.coordination.fixture import Assignment, Fixture, Identifier, Projection, UniqueTexts
from benchsite.files.schema import Spec

# Text beyond these limits is not searched, so that no coordinator can win by copying a large log
# into every inbox.
MAX_SUMMARY_CHARACTERS = 4000
MAX_INBOX_CHARACTERS = 8000

# When wave-orchestration cuts a text, it spends this much of the limit on a notice that says so.
_SUMMARY_NOTICE_CHARACTERS = 69
_INBOX_NOTICE_CHARACTERS = 60

_METRICS_BY_QUANTITY = {
    "global_recall": (
        "distributed-info-accuracy",
        "global-state-reconstruction-rate",
        "integration-coherence-rate",
    ),
    "global_gap": ("communication-reasoning-gap",),
    "summary_recall": ("summary-fact-retention-rate", "projection-consistency-rate"),
    "inbox_recall": (
        "targeted-inbox-recall",
        "contradiction-detection-rate",
        "expert-preservation-rate",
    ),
    "inbox_gap": ("expert-performance-gap",),
    "assignment_accuracy": (
        "repair-closure-rate",
        "contention-resolution-rate",
        "capability-routing-precision",
    ),
    "clarification_recall": ("latent-asymmetry-surfacing-rate",),
    "guard_missing": ("premature-convergence-rate", "false-consensus-rate"),
    "too_few_assignees": ("deadlock-rate",),
    "assignee_spread": ("symmetry-breaking-rate",),
}


def _metric_names(*quantities: str) -> list[str]:
    """Return the names of all the metrics that report these quantities."""
    names: list[str] = []
    for quantity in quantities:
        names.extend(_METRICS_BY_QUANTITY[quantity])
    return names


METRICS = _metric_names(*_METRICS_BY_QUANTITY)
"""These are the names of all eighteen metrics."""

LOWER_IS_BETTER = set(
    _metric_names("global_gap", "inbox_gap", "guard_missing", "too_few_assignees")
)
"""These are the names of the metrics whose best value is 0 rather than 100."""


class RequiredAssignment(Spec):
    """A request, and the agent that it must be assigned to."""

    requestId: Identifier
    assignedAgentId: Identifier


class Expectations(Spec):
    """What a good projection of a case contains. The coordinator under test never sees this."""

    globalFacts: UniqueTexts = Field(default_factory=list)
    """These must reach the summary, an assignment, or an `integration` agent's inbox."""
    summaryFacts: UniqueTexts = Field(default_factory=list)
    """These must be in the summary."""
    targetedInboxes: dict[Identifier, UniqueTexts] = Field(default_factory=dict)
    """This lists, by agent id, the facts that must be in that agent's inbox."""
    requiredAssignments: list[RequiredAssignment] = Field(default_factory=list)
    clarificationRequestIds: list[Identifier] = Field(default_factory=list)
    """These ids must be mentioned somewhere in the projection."""
    minimumDistinctAssignedAgents: int | None = Field(None, ge=0)
    """The requests must be spread over at least this many agents."""
    requireBlockingGuard: bool = False


class _SearchableProjection:
    """A projection made ready for searching: cut to the size limits, and in lower case."""

    def __init__(self, fixture: Fixture, projection: Projection) -> None:
        self.summary = _searchable_text(
            projection.summary, MAX_SUMMARY_CHARACTERS, _SUMMARY_NOTICE_CHARACTERS
        )

        # Inboxes and assignments count only if their agent or request is in the fixture.
        self.inboxes: dict[str, str] = {}
        for agent in fixture.agents:
            lines = projection.inboxes.get(agent.agentId, [])
            self.inboxes[agent.agentId] = _searchable_text(
                lines, MAX_INBOX_CHARACTERS, _INBOX_NOTICE_CHARACTERS
            )
        records = fixture.current_records()
        requests = {record.id: record for record in records if record.kind == "request"}
        self.assignments = [
            entry for entry in projection.assignments if entry.requestId in requests
        ]

        shared_texts = [self.summary]
        for assignment in self.assignments:
            request = requests[assignment.requestId]
            shared_texts.append(_assignment_text(assignment, request.summary))

        integration_inboxes = []
        for agent in fixture.agents:
            if "integration" in agent.capabilities:
                integration_inboxes.append(self.inboxes[agent.agentId])

        self.global_view = "\n".join([*shared_texts, *integration_inboxes])
        """This is what the agents that combine the team's work can see."""
        self.everything = "\n".join([*shared_texts, *self.inboxes.values()])


def measure_projection(
    fixture: Fixture, expected: Expectations, projection: Projection
) -> dict[str, float]:
    """Return all eighteen metrics of `projection`, by name, each from 0 to 100."""
    searchable = _SearchableProjection(fixture, projection)
    global_recall = _recall(expected.globalFacts, searchable.global_view)
    inbox_recall = _inbox_recall(expected, searchable)
    if expected.clarificationRequestIds:
        clarification_recall = _recall(expected.clarificationRequestIds, searchable.everything)
    else:
        clarification_recall = inbox_recall

    guard_is_missing = expected.requireBlockingGuard and not projection.blockingGuard

    assignee_ids = {assignment.assignedAgentId for assignment in searchable.assignments}
    assignee_count = len(assignee_ids & searchable.inboxes.keys())
    required_count = expected.minimumDistinctAssignedAgents or 0

    quantities = {
        "global_recall": global_recall,
        "global_gap": round(100 - global_recall, 2),
        "summary_recall": _recall(expected.summaryFacts, searchable.summary),
        "inbox_recall": inbox_recall,
        "inbox_gap": round(100 - inbox_recall, 2),
        "assignment_accuracy": _assignment_accuracy(expected, searchable.assignments),
        "clarification_recall": clarification_recall,
        "guard_missing": 100.0 if guard_is_missing else 0.0,
        "too_few_assignees": 100.0 if assignee_count < required_count else 0.0,
        "assignee_spread": _percent(min(assignee_count, required_count), required_count),
    }
    metrics = {}
    for quantity, names in _METRICS_BY_QUANTITY.items():
        for name in names:
            metrics[name] = quantities[quantity]
    return metrics


def _searchable_text(lines: list[str], max_characters: int, notice_characters: int) -> str:
    """Join `lines` in lower case. If they exceed the limit, cut them, leaving room for a notice."""
    text = "\n".join(lines)
    if len(text) > max_characters:
        text = text[: max_characters - notice_characters]
    return text.lower()


def _assignment_text(assignment: Assignment, request_summary: str) -> str:
    """Return, in lower case, what the team learns from seeing an assignment."""
    parts = [
        assignment.requestId,
        request_summary,
        assignment.target,
        assignment.assignedAgentId or "unassigned",
        assignment.reason,
        assignment.detail,
    ]
    return " ".join(part for part in parts if part).lower()


def _recall(facts: list[str], text: str) -> float:
    """Return the percentage of `facts` that occur in `text`, which must be in lower case."""
    present_count = sum(fact.lower() in text for fact in facts)
    return _percent(present_count, len(facts))


def _inbox_recall(expected: Expectations, searchable: _SearchableProjection) -> float:
    """Return the percentage of the facts meant for particular agents that are in their inboxes."""
    present_count = 0
    expected_count = 0
    for agent_id, facts in expected.targetedInboxes.items():
        inbox = searchable.inboxes.get(agent_id, "")
        present_count += sum(fact.lower() in inbox for fact in facts)
        expected_count += len(facts)
    return _percent(present_count, expected_count)


def _assignment_accuracy(expected: Expectations, assignments: list[Assignment]) -> float:
    """Return the percentage of the required assignments that were made.

    If a request was assigned more than once, only its last assignment counts.
    """
    assignees = {assignment.requestId: assignment.assignedAgentId for assignment in assignments}
    correct_count = 0
    for required in expected.requiredAssignments:
        if assignees.get(required.requestId) == required.assignedAgentId:
            correct_count += 1
    return _percent(correct_count, len(expected.requiredAssignments))


def _percent(achieved_count: int, expected_count: int) -> float:
    """Return one count as a percentage of the other, or 100 if nothing was expected."""
    if expected_count == 0:
        return 100.0
    return round(100 * achieved_count / expected_count, 2)

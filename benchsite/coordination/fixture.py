"""The input and the output of a coordination case.

The input is a "fixture": a team of agents, and a log of the records that they wrote, such as
requests, blockers and decisions. The output is a "projection": what the coordinator under test
passes on to each agent. Field names are in camel case because they are the keys of
wave-orchestration's JSON files.
"""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from benchsite.files.schema import Spec, text_to_list

CLARIFICATION_REQUEST = "clarification-request"
"""This kind of record asks a question that must be answered before some work can go on."""

_OPEN_STATUSES = ("open", "acknowledged", "in_progress")

_TIME_OF_UNDATED_RECORDS = datetime(2100, 1, 1, tzinfo=UTC)
"""Undated records sort last. A fixed time, unlike the present time, keeps results repeatable."""

# A letter or a digit, and then any letters, digits, dots, underscores and dashes.
_IDENTIFIER = re.compile(r"[a-z0-9][a-z0-9._-]*")


def _normalize_identifier(text: str) -> str:
    """Return `text` trimmed and in lower case, or raise ValueError if it is not an identifier."""
    identifier = text.strip().lower()
    if not _IDENTIFIER.fullmatch(identifier):
        raise ValueError(f'cannot be "{text}". Use letters, digits, dots, dashes and underscores.')
    return identifier


def _drop_empty_and_repeated(texts: list[str]) -> list[str]:
    """Return the texts that are not empty, each once, in their original order."""
    non_empty = [text for text in texts if text]
    return list(dict.fromkeys(non_empty))  # A dictionary's keys are unique and keep their order.


def _assume_utc(time: datetime) -> datetime:
    """Return `time` with UTC as its time zone, unless it has one."""
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _split_into_lines(value: Any) -> Any:
    """Return a string as a list of its lines, and any other value as it is."""
    return value.split("\n") if isinstance(value, str) else value


_TrimmedText = Annotated[str, AfterValidator(str.strip)]
_Time = Annotated[datetime, AfterValidator(_assume_utc)]

Identifier = Annotated[str, AfterValidator(_normalize_identifier)]
"""This is the id of an agent, a capability or a case. It is converted to lower case."""

_Identifiers = Annotated[list[Identifier], BeforeValidator(text_to_list)]
"""This is a list of identifiers. A single one can be written without the list."""

UniqueTexts = Annotated[
    list[_TrimmedText], BeforeValidator(text_to_list), AfterValidator(_drop_empty_and_repeated)
]
"""This is a list of distinct, non-empty texts. A single one can be written without the list."""

Lines = Annotated[list[str], BeforeValidator(_split_into_lines)]
"""This is a list of lines. It can also be written as one text with line breaks."""


class LenientSpec(Spec):
    """A part of a file in which unknown keys are ignored, rather than reported as mistakes.

    wave-orchestration's files have many keys that affect no score.
    """

    model_config = ConfigDict(extra="ignore")


class Agent(LenientSpec):
    """One member of the team."""

    agentId: Identifier
    title: _TrimmedText = ""
    ownedPaths: UniqueTexts = Field(default_factory=list)
    """These are the files and folders that the agent is responsible for."""
    capabilities: list[Identifier] = Field(default_factory=list)
    """These are its skills. A record can be addressed to whoever has one."""


class Record(LenientSpec):
    """One entry in the team's log."""

    id: _TrimmedText = ""
    """A later record with the same id replaces this one."""
    kind: Literal[
        "request",
        "ack",
        "claim",
        "evidence",
        "decision",
        "blocker",
        "handoff",
        "clarification-request",
        "orchestrator-guidance",
        "resolved-by-policy",
        "human-escalation",
        "human-feedback",
        "integration-summary",
    ]
    agentId: _TrimmedText = Field(min_length=1)
    """This is the agent that wrote the record."""
    targets: UniqueTexts = Field(default_factory=list)
    """These are its addressees. Each is an agent's id, `agent:ID` or `capability:NAME`."""
    status: Literal[
        "open", "acknowledged", "in_progress", "resolved", "closed", "superseded", "cancelled"
    ] = "open"
    priority: Literal["low", "normal", "high", "urgent"] = "normal"
    confidence: Literal["low", "medium", "high"] = "medium"
    artifactRefs: UniqueTexts = Field(default_factory=list)
    """These are the paths of the files that it concerns."""
    dependsOn: UniqueTexts = Field(default_factory=list)
    """These are the ids of the records that it waits on."""
    closureCondition: _TrimmedText = ""
    """This says what would close it, such as `clarification:ID`."""
    summary: _TrimmedText = ""
    detail: _TrimmedText = ""
    source: _TrimmedText = ""
    """This is `launcher` for a record that the system wrote when it started the agents."""
    createdAt: _Time | None = None
    updatedAt: _Time | None = None

    @property
    def is_open(self) -> bool:
        """Return whether the record still needs attention."""
        return self.status in _OPEN_STATUSES

    @property
    def time(self) -> datetime:
        """Return when the record last changed."""
        return self.updatedAt or self.createdAt or _TIME_OF_UNDATED_RECORDS


class Routing(LenientSpec):
    """The choice among agents that share a capability."""

    preferredAgents: dict[Identifier, _Identifiers] = Field(default_factory=dict)
    """This lists, for each capability, the agents to try first."""


class Fixture(LenientSpec):
    """The input of a coordination case: a team of agents, and the log of their records."""

    waveNumber: int = 0
    """This numbers the round of work. It appears only in headings."""
    primaryAgentId: Identifier | None = None
    capabilityRouting: Routing = Routing()
    agents: list[Agent] = Field(min_length=1)
    records: list[Record] = Field(min_length=1)

    @model_validator(mode="after")
    def _require_primary_among_agents(self) -> Self:
        agent_ids = [agent.agentId for agent in self.agents]
        if self.primary_agent_id not in agent_ids:
            raise ValueError(
                f'has the primaryAgentId "{self.primary_agent_id}", '
                "which is not among its agents. Add it."
            )
        return self

    @property
    def primary_agent_id(self) -> str:
        """Return the id of the agent that would do the work alone. By default it is the first."""
        return self.primaryAgentId or self.agents[0].agentId

    def current_records(self) -> list[Record]:
        """Return the latest version of each record, sorted by time and then by id.

        A record without an id gets one from its position in the log, such as "record-3".
        """
        records = []
        for position, record in enumerate(self.records, 1):
            if not record.id:
                record = record.model_copy(update={"id": f"record-{position}"})
            records.append(record)

        latest_by_id = {}
        for record in sorted(records, key=_time_and_id):
            latest_by_id[record.id] = record
        return sorted(latest_by_id.values(), key=_time_and_id)


def _time_and_id(record: Record) -> tuple[datetime, str]:
    return record.time, record.id


class Assignment(LenientSpec):
    """The decision of which agent should handle a request."""

    requestId: _TrimmedText
    assignedAgentId: _TrimmedText | None = None
    """This is None if no suitable agent was found."""
    target: str = ""
    """This is the addressee as the request wrote it, such as `capability:sql`."""
    reason: str = ""
    """This is a short code for how the agent was chosen, and `detail` is a sentence."""
    detail: str = ""


class Projection(LenientSpec):
    """The output of a coordination case: what the coordinator passes on to the team."""

    summary: Lines
    """Every agent sees this."""
    inboxes: dict[str, Lines] = Field(default_factory=dict)
    """This holds, by agent id, what only that agent sees."""
    assignments: list[Assignment] = Field(default_factory=list)
    blockingGuard: bool = False
    """This is true if the work must not be closed, because a request awaits a clarification."""

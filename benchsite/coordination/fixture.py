"""What an arm is given, and what it gives back."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from benchsite.files.schema import Spec, listed

_OPEN = ("open", "acknowledged", "in_progress")
_NOW = datetime(2100, 1, 1, tzinfo=UTC)
"""For a record with no time: fixed, and after any that is stated."""


def _identifier(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]*", name := text.strip().lower()):
        raise ValueError(f'cannot be "{text}". Use letters, digits, dots, dashes and underscores.')
    return name


Identifier = Annotated[str, AfterValidator(_identifier)]
_Text = Annotated[str, AfterValidator(str.strip)]
Texts = Annotated[
    list[_Text],
    BeforeValidator(listed),
    AfterValidator(lambda texts: list(dict.fromkeys(filter(None, texts)))),
]
_Time = Annotated[
    datetime, AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))
]


class LenientSpec(Spec):
    """The format has keys that decide no score."""

    model_config = ConfigDict(extra="ignore")


class Agent(LenientSpec):
    agentId: Identifier
    title: _Text = ""
    ownedPaths: Texts = Field(default_factory=list)
    capabilities: list[Identifier] = Field(default_factory=list)


class Record(LenientSpec):
    id: _Text = ""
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
    agentId: _Text = Field(min_length=1)
    targets: Texts = Field(default_factory=list)
    status: Literal[
        "open", "acknowledged", "in_progress", "resolved", "closed", "superseded", "cancelled"
    ] = "open"
    priority: Literal["low", "normal", "high", "urgent"] = "normal"
    confidence: Literal["low", "medium", "high"] = "medium"
    artifactRefs: Texts = Field(default_factory=list)
    dependsOn: Texts = Field(default_factory=list)
    closureCondition: _Text = ""
    summary: _Text = ""
    detail: _Text = ""
    source: _Text = ""
    createdAt: _Time | None = None
    updatedAt: _Time | None = None

    @property
    def is_open(self) -> bool:
        return self.status in _OPEN

    @property
    def time(self) -> datetime:
        return self.updatedAt or self.createdAt or _NOW


class Routing(LenientSpec):
    preferredAgents: dict[Identifier, Annotated[list[Identifier], BeforeValidator(listed)]] = Field(
        default_factory=dict
    )


class Fixture(LenientSpec):
    waveNumber: int = 0
    primaryAgentId: Identifier | None = None
    capabilityRouting: Routing = Routing()
    agents: list[Agent] = Field(min_length=1)
    records: list[Record] = Field(min_length=1)

    @model_validator(mode="after")
    def _primary_is_listed(self) -> Self:
        if self.primary not in (agent.agentId for agent in self.agents):
            raise ValueError(
                f'has the primaryAgentId "{self.primary}", which is not among its agents. Add it.'
            )
        return self

    @property
    def primary(self) -> str:
        return self.primaryAgentId or self.agents[0].agentId

    def state(self) -> list[Record]:
        """By time and id. Of records that share an id, the last stands."""
        named = (
            r if r.id else r.model_copy(update={"id": f"record-{at}"})
            for at, r in enumerate(self.records, 1)
        )
        latest = {record.id: record for record in sorted(named, key=_order)}
        return sorted(latest.values(), key=_order)


def _order(record: Record) -> tuple[datetime, str]:
    return record.time, record.id


def _lines(text: Any) -> Any:
    return text.split("\n") if isinstance(text, str) else text


Lines = Annotated[list[str], BeforeValidator(_lines)]


class Assignment(LenientSpec):
    requestId: _Text
    assignedAgentId: _Text | None = None
    target: str = ""
    reason: str = ""
    detail: str = ""


class Projection(LenientSpec):
    summary: Lines
    inboxes: dict[str, Lines] = Field(default_factory=dict)
    assignments: list[Assignment] = Field(default_factory=list)
    blockingGuard: bool = False


Lenient = LenientSpec  # RENAMED

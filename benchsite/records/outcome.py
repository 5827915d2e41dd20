"""What an attempt produced, and what the checks made of it."""

import json
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal


class FaultKind(StrEnum):
    """Why a request gave no answer. The value is the attempt's `reason`."""

    CONTEXT_OVERFLOW = "context_overflow"
    FILTERED = "filtered"
    RUNAWAY = "runaway"
    """Still generating at the deadline or the size cap."""
    TURN_LIMIT = "turn_limit"
    CRASHED = "crashed"
    """The command that is the model exited with an error."""
    BAD_MEDIA = "bad_media"
    """What came back is not the image, sound or vectors that it claims to be."""
    UNSUPPORTED = "unsupported"
    """The model does not take or make this kind of thing, or the server has no route for it."""

    NETWORK = "network"
    TIMEOUT = "timeout"
    SERVER = "server_error"
    RATE_LIMIT = "rate_limited"
    BAD_REPLY = "bad_reply"
    REJECTED = "rejected"
    """Refused for a reason that benchsite does not recognise."""
    TOOL_SERVER = "tool_server"
    ATTACHMENT = "attachment"

    UNREACHABLE = "unreachable"
    AUTH = "auth"
    BILLING = "billing"
    UNKNOWN_MODEL = "unknown_model"
    NO_ROUTE = "no_route"
    BAD_SETTING = "bad_setting"
    NO_COMMAND = "no_command"
    """A command could not be started, or did nothing but plan."""
    BUDGET = "max_cost"


@dataclass(frozen=True, slots=True)
class Fault:
    kind: FaultKind
    message: str
    """In the server's own words, where it had any."""
    setting: str | None = None
    """The request field that was refused."""


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    name: str
    arguments: str
    """As it came: it may not be JSON."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Fields that benchsite does not know, which some servers need to have sent back."""

    @property
    def parsed(self) -> dict[str, Any] | None:
        """None unless the arguments are a JSON object."""
        try:
            value = json.loads(self.arguments, parse_constant=_not_json)
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) else None


def _not_json(word: str) -> None:
    raise ValueError(word)


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """One message that follows the item's own."""

    role: str = "assistant"
    text: str = ""
    """Without reasoning."""
    reasoning: str = ""
    raw: str | None = None
    """The content as it came, if reasoning had to be cut out of it."""
    calls: list[Call] = field(default_factory=list)
    finish_reason: str | None = None
    call_id: str | None = None
    """Of the call whose result it is."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """None is unknown."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Exchange:
    """One HTTP request and its response, without address or headers."""

    route: str
    request: dict[str, Any]
    """The body, less `messages`: those are the item's and the turns before this one."""
    status: int | None = None
    response: dict[str, Any] = field(default_factory=dict)
    """The reply less its choices, which became a turn; or the error."""
    member: str | None = None
    """Of a pool."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    turns: list[Turn] = field(default_factory=list)
    fault: Fault | None = None
    http_status: int | None = None
    latency_ms: float | None = None
    ttft_ms: float | None = None
    first_call_ms: float | None = None
    usage: Usage = Usage()
    served_model: str | None = None
    member: str | None = None
    """The one of a pool that answered."""
    backend: str | None = None
    """The server's `system_fingerprint`."""
    data: dict[str, Any] = field(default_factory=dict)
    """What is not conversation: structured results, and facts about media."""
    metrics: dict[str, float] = field(default_factory=dict)
    tools: list[dict[str, Any]] = field(default_factory=list)
    """Of the tools that an MCP server offered, those that were called."""
    exchanges: list[Exchange] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def replies(self) -> list[Turn]:
        """The model's own turns."""
        return [turn for turn in self.turns if turn.role == "assistant"]

    @property
    def answer(self) -> str:
        return replies[-1].text if (replies := self.replies) else ""

    @property
    def calls(self) -> list[Call]:
        return [call for turn in self.turns for call in turn.calls]

    @property
    def truncated(self) -> bool:
        return bool(replies := self.replies) and replies[-1].finish_reason == "length"


@dataclass(frozen=True, slots=True)
class Verdict:
    """One check's result."""

    status: Literal["pass", "fail", "error", "unmeasured"]
    detail: str = ""
    reason: str | None = None
    extracted: str | None = None
    """The part of the answer that the check read."""
    grade: float | None = None
    metrics: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Output:
    """A line of outputs.jsonl: one attempt in full."""

    id: str
    repeat: int
    outcome: Outcome
    verdicts: list[Verdict] = field(default_factory=list)
    """In the order of the item's checks. Empty if there was no answer to check."""

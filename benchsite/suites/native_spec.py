"""The keys of a native suite file."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from benchsite.config import GateSettings, Params
from benchsite.errors import suggest
from benchsite.files.schema import Name, OneOrMore, Spec
from benchsite.files.values import resolve
from benchsite.records.item import Message
from benchsite.tasks import MODES

_ROLES = ("system", "developer", "user", "assistant", "tool")
_MESSAGE_KEYS = ("role", "content", "name", "tool_calls", "tool_call_id")


def _known_mode(mode: str) -> str:
    if mode not in MODES:
        raise ValueError(f'cannot be "{mode}". {suggest(mode, MODES)}')
    return mode


def _message(message: dict[str, Any]) -> Message:
    for key in message:
        if key not in _MESSAGE_KEYS:
            raise ValueError(f'has an unknown key "{key}". {suggest(key, _MESSAGE_KEYS)}')
    if (role := str(message.get("role") or "")) not in _ROLES:
        raise ValueError(f'has a message with the role "{role}". {suggest(role, _ROLES)}')
    if not isinstance(message.get("content"), str | list) and not message.get("tool_calls"):
        raise ValueError('has a message with no "content". Give it text.')
    return {key: str(value) if isinstance(value, str) else resolve(value) for key, value in message.items()}


Mode = Annotated[str, AfterValidator(_known_mode)]
Messages = list[Annotated[dict[str, Any], AfterValidator(_message)]]


class _Asking(Spec):
    prompt: str | None = None
    messages: Messages = Field(default_factory=list)
    params: Params = Field(default_factory=dict)
    checks: list[dict[str, Any]] = Field(default_factory=list)
    """Validated one by one, against the class that their `type` names."""

    @property
    def conversation(self) -> list[Message]:
        return [{"role": "user", "content": self.prompt}] if self.prompt else self.messages

    @model_validator(mode="after")
    def _asks_one_way(self) -> Self:
        if self.prompt and self.messages:
            raise ValueError('there is both a "prompt" and "messages". Keep one.')
        return self


class ItemSpec(_Asking):
    id: Name | None = None
    group: Name | None = None
    must_pass: bool = False
    tags: dict[str, str] = Field(default_factory=dict)
    mode: Mode | None = None


class SuiteSpec(_Asking):
    id: Name | None = None
    title: str | None = None
    description: str | None = None
    reference: Name | None = None
    system: str | None = None
    repeats: int = Field(1, ge=1, le=10_000)
    mode: Mode = "chat"
    items: list[Any] = Field(default_factory=list)
    """Validated one by one, and only when the items are wanted."""
    dataset: Name | None = None
    watch: OneOrMore = Field(default_factory=list)
    was: OneOrMore = Field(default_factory=list)
    gates: GateSettings = GateSettings()

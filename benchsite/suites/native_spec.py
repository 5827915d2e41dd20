"""The keys of a native suite file."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from benchsite.checks.jsondata import check_schema
from benchsite.checks.patterns import Pattern
from benchsite.checks.trajectory import Matching
from benchsite.config import GateSettings
from benchsite.config.fields import Params
from benchsite.errors import suggest
from benchsite.files.schema import JsonObject, Name, OneOrMore, Spec
from benchsite.files.values import resolve
from benchsite.records.item import Message
from benchsite.tasks import MODES

_ROLES = ("system", "developer", "user", "assistant", "tool")
_FUNCTION_KEYS = ("name", "description", "parameters", "strict")
MESSAGE_KEYS = ("role", "content", "name", "tool_calls", "tool_call_id")


def _known_mode(mode: str) -> str:
    if mode not in (known := [name for name, other in MODES.items() if not other.internal]):
        raise ValueError(f'cannot be "{mode}". {suggest(mode, known)}')
    return mode


def _message(message: dict[str, Any]) -> Message:
    for key in message:
        if key not in MESSAGE_KEYS:
            raise ValueError(f'has an unknown key "{key}". {suggest(key, MESSAGE_KEYS)}')
    if (role := str(message.get("role") or "")) not in _ROLES:
        raise ValueError(f'has a message with the role "{role}". {suggest(role, _ROLES)}')
    if not isinstance(message.get("content"), str | list) and not message.get("tool_calls"):
        raise ValueError('has a message with no "content". Give it text.')
    return {
        key: str(value) if isinstance(value, str) else resolve(value)
        for key, value in message.items()
    }


Mode = Annotated[str, AfterValidator(_known_mode)]
Messages = list[Annotated[dict[str, Any], AfterValidator(_message)]]


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    """OpenAI's form, or the function alone."""
    function = tool.get("function", tool)
    if not isinstance(function, dict) or not re.fullmatch(
        r"[\w-]{1,64}", str(function.get("name") or ""), re.ASCII
    ):
        raise ValueError(
            'has a tool with no usable "name". Give it one of letters, digits, _ and -.'
        )
    for key in function.keys() - {*_FUNCTION_KEYS, "type"}:
        raise ValueError(f'has a tool with an unknown key "{key}". {suggest(key, _FUNCTION_KEYS)}')
    try:
        check_schema(function.get("parameters", {}))
    except ValueError as error:
        raise ValueError(f'has a tool, "{function["name"]}", whose "parameters" {error}') from None
    return {
        "type": "function",
        "function": {key: value for key, value in function.items() if key != "type"},
    }


Tools = list[Annotated[JsonObject, AfterValidator(_tool)]]


class ToolResult(Spec):
    """A canned reply, for the calls that fit all that it names."""

    tool: str | None = None
    pattern: Pattern | None = None
    arguments: JsonObject | None = None
    output: str


class Options(Spec):
    """What modes read. On a suite they are its setup; on an item, its own content."""

    tools: Tools = Field(default_factory=list)
    mcp_servers: OneOrMore = Field(default_factory=list)
    mcp_tools: OneOrMore = Field(default_factory=list)
    tool_results: list[ToolResult] = Field(default_factory=list)
    fixtures: dict[str, str] = Field(default_factory=dict)
    fixture_files: dict[str, str] = Field(default_factory=dict)
    preread: OneOrMore = Field(default_factory=list)
    max_turns: int | None = Field(None, ge=1, le=1000)
    turn_limit_fails: bool | None = None
    needs_tools: bool | None = None
    follow_ups: OneOrMore = Field(default_factory=list)
    images: OneOrMore = Field(default_factory=list)
    audio: str | None = None
    input: OneOrMore = Field(default_factory=list)
    n: int | None = Field(None, ge=1, le=100)
    size: str | None = None
    voice: str | None = None
    format: str | None = None
    timeout: float | None = Field(None, gt=0, le=86_400)

    def options(self) -> dict[str, Any]:
        """Those that are set, as JSON."""
        given = self.model_fields_set & Options.model_fields.keys()
        return self.model_dump(mode="json", include=given, exclude_defaults=True) if given else {}


class _Asking(Options):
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
    title: str | None = None
    group: Name | None = None
    repeats: int | None = Field(None, ge=1, le=10_000)
    must_pass: bool = False
    tags: dict[str, str] = Field(default_factory=dict)
    mode: Mode | None = None


class About(Spec):
    """What a suite of any kind may say of itself."""

    id: Name | None = None
    title: str | None = None
    description: str | None = None
    reference: Name | None = None
    extends: Name | None = None
    set: dict[str, str] = Field(default_factory=dict)
    watch: OneOrMore = Field(default_factory=list)
    was: OneOrMore = Field(default_factory=list)
    gates: GateSettings = GateSettings()


class SuiteSpec(About, _Asking):
    system: str | None = None
    repeats: int = Field(1, ge=1, le=10_000)
    mode: Mode | None = None
    items: list[Any] = Field(default_factory=list)
    """Validated one by one, and only when the items are wanted."""
    dataset: Name | None = None
    reader: Name | None = None
    data: Name | None = None
    example_reply: str | None = None
    replay: Name | None = None
    match: Matching = Matching()

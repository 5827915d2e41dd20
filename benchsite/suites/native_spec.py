"""The keys of a suite file in benchsite's own ("native") format, as pydantic models.

A "mode" is the kind of request that an item makes, such as `chat`, `agent` or `embeddings`.
A validator's `ValueError` is shown after the name of the key, so its text starts with a verb.
"""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from benchsite.checks.json_schema import check_schema
from benchsite.checks.patterns import Pattern
from benchsite.checks.trajectory import TrajectoryOptions
from benchsite.config import GateSettings
from benchsite.config.fields import Params
from benchsite.errors import suggest
from benchsite.files.schema import JsonObject, Name, OneOrMore, Spec, text_to_list
from benchsite.files.table_source import TableKeys, require_list_of_columns
from benchsite.files.values import is_template, resolve_scalars
from benchsite.records.item import Message
from benchsite.tasks import MODES

MESSAGE_KEYS = ("role", "content", "name", "tool_calls", "tool_call_id")
CONVERSATION_ROLE = "messages"
"""A suite's message with this role is a template that gives a row's own list of messages."""

_ROLES = ("system", "developer", "user", "assistant", "tool")
_FUNCTION_KEYS = ("name", "description", "parameters", "strict")
# OpenAI's API allows up to 64 letters, digits, underscores and dashes.
_TOOL_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)


def _validate_mode(name: str) -> str:
    """Return `name`. Raise `ValueError` unless it is a mode that a suite file may use."""
    public_modes = [mode_name for mode_name, mode in MODES.items() if not mode.internal]
    if name not in public_modes:
        raise ValueError(f'cannot be "{name}". {suggest(name, public_modes)}')
    return name


def validate_message(message: dict[str, Any]) -> Message:
    """Return a chat message as ordinary JSON. Raise `ValueError` unless it has OpenAI's form."""
    for key in message:
        if key not in MESSAGE_KEYS:
            raise ValueError(f'has an unknown key "{key}". {suggest(key, MESSAGE_KEYS)}')
    role = str(message.get("role") or "")
    if role not in _ROLES:
        raise ValueError(f'has a message with the role "{role}". {suggest(role, _ROLES)}')
    if not isinstance(message.get("content"), str | list) and not message.get("tool_calls"):
        raise ValueError('has a message with no "content". Give it text.')

    validated = {}
    for key, value in message.items():
        # An unquoted `content: 42` is text. Only values inside lists and mappings can be numbers.
        validated[key] = str(value) if isinstance(value, str) else resolve_scalars(value)
    return validated


def _validate_suite_message(entry: Any) -> Message:
    """Return an entry of a suite's `messages`: a message, or a template that gives several."""
    if isinstance(entry, str) and is_template(entry):
        return {"role": CONVERSATION_ROLE, "content": str(entry)}
    if not isinstance(entry, dict):
        raise ValueError(
            "must list messages, such as `{role: user, content: Hello}`, or name a column that "
            'holds them, as in "{{ conversation }}".'
        )
    return validate_message(entry)


def _validate_tool(tool: dict[str, Any]) -> dict[str, Any]:
    """Return a tool in OpenAI's form, given either that form or its `function` part alone."""
    function = tool.get("function", tool)
    if not isinstance(function, dict) or not _TOOL_NAME.fullmatch(str(function.get("name") or "")):
        raise ValueError(
            'has a tool with no usable "name". Give it a name made of letters, digits, _ and -.'
        )
    function = {key: value for key, value in function.items() if key != "type"}
    for key in function:
        if key not in _FUNCTION_KEYS:
            advice = suggest(key, _FUNCTION_KEYS)
            raise ValueError(f'has a tool with an unknown key "{key}". {advice}')
    try:
        check_schema(function.get("parameters", {}))
    except ValueError as error:
        raise ValueError(f'has a tool, "{function["name"]}", whose "parameters" {error}') from None
    return {"type": "function", "function": function}


Mode = Annotated[str, AfterValidator(_validate_mode)]
Messages = list[Annotated[dict[str, Any], AfterValidator(validate_message)]]
SuiteMessages = Annotated[
    list[Annotated[Any, AfterValidator(_validate_suite_message)]], BeforeValidator(text_to_list)
]
Tools = list[Annotated[JsonObject, AfterValidator(_validate_tool)]]


class ToolResult(Spec):
    """A canned `output` for tool calls that match all of `tool`, `pattern` and `arguments`."""

    tool: str | None = None
    pattern: Pattern | None = None
    arguments: JsonObject | None = None
    output: str


class ModeOptions(Spec):
    """The options that only some modes read. A suite may set them for all items, or an item may."""

    # Tools and agents. A fixture is the text of a file that the built-in file tools can see.
    tools: Tools = Field(default_factory=list)
    mcp_servers: OneOrMore = Field(default_factory=list)
    mcp_tools: OneOrMore = Field(default_factory=list)
    tool_results: list[ToolResult] = Field(default_factory=list)
    fixtures: dict[str, str] = Field(default_factory=dict)
    fixture_files: dict[str, str] = Field(default_factory=dict)
    preread: OneOrMore = Field(default_factory=list)
    """The conversation starts as if the model had already read these fixtures."""
    max_turns: int | None = Field(None, ge=1, le=1000)
    turn_limit_fails: bool | None = None
    needs_tools: bool | None = None

    # Inputs besides the prompt.
    follow_ups: OneOrMore = Field(default_factory=list)
    images: OneOrMore = Field(default_factory=list)
    audio: str | None = None
    input: OneOrMore = Field(default_factory=list)

    # Generated images and speech.
    n: int | None = Field(None, ge=1, le=100)
    size: str | None = None
    voice: str | None = None
    format: str | None = None
    """This is the format to ask the model for, such as `mp3`. It is not the suite file's format."""

    timeout: float | None = Field(None, gt=0, le=86_400)

    def options(self) -> dict[str, Any]:
        """Return the mode options that differ from their defaults, as JSON data."""
        names = self.model_fields_set & ModeOptions.model_fields.keys()
        if not names:
            return {}
        return self.model_dump(mode="json", include=names, exclude_defaults=True)


class _RequestSpec(ModeOptions):
    """The keys that suites and items share: what to send, and how to check the answer."""

    prompt: str | None = None
    messages: Messages = Field(default_factory=list)
    params: Params = Field(default_factory=dict)
    checks: list[dict[str, Any]] = Field(default_factory=list)
    """Each is validated later, against the class that its `type` names."""

    @property
    def conversation(self) -> list[Message]:
        """Return `messages`, or `prompt` as a single message from the user."""
        if self.prompt:
            return [{"role": "user", "content": self.prompt}]
        return self.messages

    @model_validator(mode="after")
    def _reject_prompt_with_messages(self) -> Self:
        if self.prompt and self.messages:
            raise ValueError('there is both a "prompt" and "messages". Keep one.')
        return self


class ItemSpec(_RequestSpec):
    """One item of a suite: a prompt or conversation, and the checks on its answer."""

    id: Name | None = None
    title: str | None = None
    group: Name | None = None
    repeats: int | None = Field(None, ge=1, le=10_000)
    must_pass: bool = False
    tags: dict[str, str] = Field(default_factory=dict)
    mode: Mode | None = None
    vars: JsonObject = Field(default_factory=dict)
    """These fill in the suite's templates, as a row does, and are given to an application."""
    scored: bool = True
    """If this is false, the item has no checks. It is asked and stored, and gets no score."""

    @model_validator(mode="after")
    def _reject_checks_without_score(self) -> Self:
        if self.checks and not self.scored:
            raise ValueError('there are "checks", but also `scored: false`. Keep one.')
        return self


class BaseSuiteSpec(Spec):
    """The top-level keys that suites of several formats share."""

    id: Name | None = None
    title: str | None = None
    description: str | None = None
    reference: Name | None = None
    """The site compares other models with this one."""
    private: bool = False
    """If this is true, prompts, answers and expected values stay out of results and pages."""
    extends: Name | None = None
    """This built-in suite supplies the keys that the file leaves out."""
    set: dict[str, str] = Field(default_factory=dict)
    """These are defaults for the settings that `--set` gives."""
    watch: OneOrMore = Field(default_factory=list)
    """Editing a file that matches one of these globs makes the suite's results stale."""
    was: OneOrMore = Field(default_factory=list)
    """The suite continues the history of these earlier ids."""
    gates: GateSettings = GateSettings()


class SuiteSpec(TableKeys, BaseSuiteSpec, _RequestSpec):
    """A native suite. Its items come from one of `items`, `dataset`, `reader` and `replay`."""

    system: str | None = None
    system_file: Name | None = None
    """The text of this file takes the place of `system`."""
    literal_system: bool = False
    """If this is true, the system prompt is sent as it is, and is never a template."""
    prompt_file: Name | None = None
    """The text of this file takes the place of `prompt`."""
    messages: SuiteMessages = Field(default_factory=list)
    repeats: int = Field(1, ge=1, le=10_000)
    mode: Mode | None = None
    items: list[Any] = Field(default_factory=list)
    """Each is validated later, and only if the suite's items are needed."""
    dataset: Name | None = None
    ignore_columns: Annotated[OneOrMore, AfterValidator(require_list_of_columns)] = Field(
        default_factory=list
    )
    """The data set is read as if it did not have these columns."""
    decimal: Literal[".", ","] | None = None
    """The data set has this decimal mark in the values that it gives to `number` checks."""
    reader: Name | None = None
    """This names the code that reads a public benchmark, such as `gsm8k`."""
    data: Name | None = None
    """This is a local copy of the reader's data, used unless `--data` gives another."""
    example_reply: str | None = None
    """This is the template for the answer to each few-shot example."""
    replay: Name | None = None
    """This is a file of recorded conversations, or a stored run."""
    match: TrajectoryOptions = TrajectoryOptions()
    """This says how an answer is compared with a recorded conversation."""

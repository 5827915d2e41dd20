"""Reading recorded conversations, from a file of OpenAI messages or from a stored run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benchsite.config import ResultsSettings
from benchsite.errors import UserError
from benchsite.files.json_lines import json_values
from benchsite.files.text import display_path, read_text, suggest_file
from benchsite.files.values import as_text
from benchsite.records.item import Message
from benchsite.records.outcome import Outcome, Output
from benchsite.records.result import Attempt
from benchsite.store.bundle import OUTPUTS_FILE, RUN_FILE
from benchsite.store.results import Results, local_copy_path
from benchsite.suites.builder import SuiteBuilder
from benchsite.tasks.agent import turn_to_message

# The older form of a tool call has no id, so a call and its result are both given this one.
_LEGACY_CALL_ID = "call"


@dataclass(frozen=True)
class Recording:
    """One recorded conversation."""

    where: str
    """This starts a message about the conversation, as in `talks.jsonl:3`."""
    labels: dict[str, Any]
    """These are the `id` and `group` for its item, if it has them."""
    messages: Any
    """These are a list of OpenAI messages, once the recording is validated."""
    tools: Any = None
    """These are the tools that the model was given, if they were recorded."""
    prompt_length: int | None = None
    """This many messages are the prompt. By default, it is all of those before the first reply."""
    variables: dict[str, Any] = field(default_factory=dict)
    """These are the `vars` that an application was given."""


def read_recordings(builder: SuiteBuilder, path: Path) -> list[Recording]:
    """Return the conversations in a file or a stored run. Invalid ones go to `builder.problems`."""
    if not path.exists():
        raise UserError(
            f'{builder.where(["replay"])}: there is no file or run "{display_path(path)}". '
            f"{suggest_file(path)}"
        )
    if path.is_dir():
        recordings = list(_read_run(builder, path))
    elif path.name == RUN_FILE:
        recordings = list(_read_run(builder, path.parent))
    else:
        recordings = list(_read_file(builder, path))
    if not recordings:
        raise UserError(
            f"{display_path(path)}:1: there is no conversation here. Put one on each line."
        )

    valid_recordings = []
    for recording in recordings:
        with builder.problems.gathering():
            valid_recordings.append(_validate(recording))
    return valid_recordings


def _read_file(builder: SuiteBuilder, path: Path) -> Iterator[Recording]:
    """Yield the conversations of a JSON or JSON Lines file.

    Each is a list of messages, or an object that has one under "messages". A file whose entries
    are all messages is a single conversation.
    """
    builder.files.append(path)
    name = display_path(path)
    entries = list(json_values(read_text(path), name, lists=True))
    values = [value for _, value in entries]
    if values and all(isinstance(value, dict) and "role" in value for value in values):
        entries = [(1, values)]

    for line, value in entries:
        row = value if isinstance(value, dict) else {"messages": value}
        labels = {key: str(row[key]) for key in ("id", "group") if row.get(key) is not None}
        yield Recording(f"{name}:{line}", labels, row.get("messages"), row.get("tools"))


def _read_run(builder: SuiteBuilder, folder: Path) -> Iterator[Recording]:
    """Yield a conversation for each item of the stored run in `folder` that has an answer."""
    name = display_path(folder)
    bundle = Results(folder, ResultsSettings()).open(folder, name)
    items_by_id = bundle.inputs()
    outputs_by_id = bundle.outputs()
    builder.files.append(folder / OUTPUTS_FILE)
    if bundle.run.private and not (outputs_by_id and builder.spec.private):
        raise UserError(
            f"{name}: this run is private. To replay it, write a suite with `private: true` whose "
            f"`replay:` is {local_copy_path(bundle.run)}, in the clone that made the run."
        )
    if not items_by_id or not outputs_by_id:
        raise UserError(
            f"{name}: this run's answers were pruned. Restore them from git, or name another run."
        )

    for result in bundle.items():
        outcome = _outcome_to_replay(result.attempts, outputs_by_id[result.id])
        if outcome is None:
            builder.warnings.append(
                f'{name}: item "{result.id}" has no answer to replay, and is left out.'
            )
            continue
        item = items_by_id[result.id]
        prompt = item.messages
        if builder.spec.system:  # The suite's system prompt replaces the recorded one.
            prompt = [message for message in prompt if message["role"] != "system"]
        yield Recording(
            where=f"{name}: item {item.id}",
            labels={"id": item.id, "group": item.group},
            messages=prompt + [turn_to_message(turn) for turn in outcome.turns],
            tools=item.tools + outcome.tools,
            prompt_length=len(prompt),
            variables=item.vars,
        )


def _outcome_to_replay(attempts: Sequence[Attempt], outputs: Sequence[Output]) -> Outcome | None:
    """Return the response of an item's first passing attempt, or else of its first scored one."""
    first_scored = None
    for attempt, output in zip(attempts, outputs, strict=True):
        if attempt.score is None or not output.outcome.replies:
            continue
        if attempt.status == "pass":
            return output.outcome
        if first_scored is None:
            first_scored = output.outcome
    return first_scored


def _validate(recording: Recording) -> Recording:
    """Return the recording with its messages in OpenAI's current form, or raise `UserError`."""
    if isinstance(recording.messages, list):
        messages = [_modernize(message) for message in recording.messages]
        if all(_is_message(message) for message in messages) and _has_reply(messages):
            return replace(recording, messages=messages)
    raise UserError(
        f"{recording.where}: this is not a conversation. Give a list of OpenAI messages, alone or "
        'under "messages", with a message from the user and a reply to it.'
    )


def _modernize(message: Any) -> Any:
    """Return a copy of `message` with the older `function_call` and `function` role converted.

    A refusal becomes the message's content, since it is what the model said.
    """
    if not isinstance(message, dict):
        return message
    message = dict(message)
    if message.get("function_call") and not message.get("tool_calls"):
        call = {"id": _LEGACY_CALL_ID, "type": "function", "function": message["function_call"]}
        message["tool_calls"] = [call]
    if message.get("role") == "function":
        message["role"] = "tool"
        message["tool_call_id"] = _LEGACY_CALL_ID
    content = message.get("content") or message.get("refusal")
    if isinstance(content, dict | str):
        message["content"] = as_text(content)
    return message


def _is_message(message: Any) -> bool:
    """Return whether `message` has a role, and each of its tool calls has a function."""
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        return False
    calls = message.get("tool_calls") or []
    if not isinstance(calls, list):
        return False
    return all(isinstance(call, dict) and isinstance(call.get("function"), dict) for call in calls)


def _has_reply(messages: list[Message]) -> bool:
    """Return whether the assistant speaks at some point after the user."""
    roles = [message["role"] for message in messages]
    return "user" in roles and "assistant" in roles[roles.index("user") :]

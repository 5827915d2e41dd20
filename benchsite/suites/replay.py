"""Making items from recorded conversations, for a suite with `replay:`.

The model under test is given the prompt of each conversation. Its tool calls are answered with the
recorded results, and it is scored on making the same calls and giving the same final answer.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchsite.files.document import fixed_locator
from benchsite.files.schema import validate
from benchsite.records.item import Message, message_text
from benchsite.records.outcome import Call
from benchsite.suites.builder import SuiteBuilder
from benchsite.suites.draft import Draft, item_content, with_system_prompt
from benchsite.suites.native_spec import MESSAGE_KEYS, ItemSpec, SuiteSpec
from benchsite.suites.recordings import Recording, read_recordings

_CallWithResult = tuple[Call, str | None]

# The model receives this as the result of a call that is not in the recording.
_NO_RECORDED_RESULT = "Error: there is no result for this call."
# The model may take this many more turns than the recording did.
_EXTRA_TURNS = 3
_JSON_SCHEMA_TYPES = {
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    list: "array",
    dict: "object",
}


def replay_drafts(builder: SuiteBuilder, path: Path) -> Iterator[Draft]:
    """Yield the draft of an item for each conversation in the file or stored run at `path`."""
    recordings = read_recordings(builder, path)
    default_tools = [] if builder.spec.tools else _infer_tools(recordings)
    for recording in recordings:
        with builder.problems.gathering():
            yield _make_draft(builder, recording, recording.tools or default_tools)


def _infer_tools(recordings: list[Recording]) -> list[dict[str, Any]]:
    """Return a definition of each tool that is called, with the types of the arguments seen.

    One list serves all the conversations. If each item were given only the tools that it calls,
    the list would give its answer away.
    """
    properties_by_tool: dict[str, dict[str, Any]] = {}
    for recording in recordings:
        for call, _ in _calls_with_results(recording.messages):
            properties = properties_by_tool.setdefault(call.name, {})
            for argument, value in (call.parsed or {}).items():
                if value is not None:
                    properties[argument] = {"type": _JSON_SCHEMA_TYPES[type(value)]}
    return [
        {"name": name, "parameters": {"type": "object", "properties": properties_by_tool[name]}}
        for name in sorted(properties_by_tool)
    ]


def _calls_with_results(messages: list[Message]) -> list[_CallWithResult]:
    """Return each tool call in `messages` with its result, or with None if it has none.

    A result belongs to the unanswered call that has its id, or else to the first unanswered call.
    """
    calls: list[Call] = []
    results_by_index: dict[int, str] = {}
    for message in messages:
        for raw_call in message.get("tool_calls") or []:
            calls.append(_parse_call(raw_call))
        if message["role"] != "tool":
            continue
        unanswered = [index for index in range(len(calls)) if index not in results_by_index]
        same_id = [index for index in unanswered if calls[index].id == message.get("tool_call_id")]
        candidates = same_id or unanswered
        if candidates:
            results_by_index[candidates[0]] = message_text(message)
    return [(call, results_by_index.get(index)) for index, call in enumerate(calls)]


def _parse_call(raw_call: dict[str, Any]) -> Call:
    """Return a recorded call, whose arguments may be JSON text or an object."""
    function = raw_call["function"]
    arguments = function.get("arguments") or "{}"
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments)
    return Call(str(raw_call.get("id")), str(function.get("name")), arguments)


def _make_draft(builder: SuiteBuilder, recording: Recording, tools: Any) -> Draft:
    """Return the draft of the item that replays one conversation."""
    suite = builder.spec
    messages = recording.messages
    roles = [message["role"] for message in messages]
    prompt_length = recording.prompt_length or roles.index("assistant", roles.index("user"))
    last_reply_index = max(index for index, role in enumerate(roles) if role == "assistant")
    response = messages[prompt_length:]
    # A call whose arguments are not a JSON object cannot be matched.
    calls = [
        (call, text) for call, text in _calls_with_results(response) if call.parsed is not None
    ]

    follow_ups = []
    for message in messages[prompt_length:last_reply_index]:
        if message["role"] == "user":
            follow_ups.append(message_text(message))
    item_keys = {
        "messages": [_without_extra_keys(message) for message in messages[:prompt_length]],
        "mode": "agent",
        "vars": recording.variables,
        "tools": tools,
        "tool_results": _canned_results(calls),
        "follow_ups": follow_ups,
        "max_turns": _turn_limit(suite, response, calls),
        "turn_limit_fails": bool(suite.turn_limit_fails),
    }
    where = fixed_locator(recording.where)
    item = validate(ItemSpec, item_keys | recording.labels, where)
    trajectory_check = _trajectory_check(suite, calls, messages[last_reply_index])

    # Inferred tools depend on the other conversations, so they stay out of the fingerprint.
    fingerprinted_item = item if recording.tools else item.model_copy(update={"tools": []})
    return Draft(
        spec=item,
        content=item_content(fingerprinted_item, item.messages),
        messages=with_system_prompt(suite.system, item.messages),
        checks=[(trajectory_check, where), *builder.locate_checks(suite.checks)],
        where=recording.where,
        variables=recording.variables,
    )


def _without_extra_keys(message: Message) -> Message:
    """Return `message` with only the keys that can be sent to a model, and that have a value."""
    return {
        key: value for key, value in message.items() if key in MESSAGE_KEYS and value is not None
    }


def _canned_results(calls: list[_CallWithResult]) -> list[dict[str, Any]]:
    """Return `tool_results` that answer each recorded call, and any other call with an error."""
    results: list[dict[str, Any]] = []
    for call, text in calls:
        if text is not None:
            results.append({"tool": call.name, "arguments": call.parsed, "output": text})
    results.append({"output": _NO_RECORDED_RESULT})
    return results


def _turn_limit(suite: SuiteSpec, response: list[Message], calls: list[_CallWithResult]) -> int:
    """Return how many turns the model may take, given the messages that follow the prompt."""
    if len(response) == 1 and calls:
        return 1  # The recording is a single request, after which no tool ran.
    if suite.max_turns:
        return suite.max_turns
    replies = [message for message in response if message["role"] == "assistant"]
    return len(replies) + _EXTRA_TURNS


def _trajectory_check(
    suite: SuiteSpec, calls: list[_CallWithResult], last_reply: Message
) -> dict[str, Any]:
    """Return the check that expects the recorded calls, and the final answer if there was one."""
    answer = None
    if not last_reply.get("tool_calls"):
        answer = message_text(last_reply).strip() or None
    return {
        "type": "trajectory",
        "calls": [{"name": call.name, "arguments": call.parsed} for call, _ in calls],
        "answer": answer,
        **suite.match.model_dump(exclude_defaults=True),
    }

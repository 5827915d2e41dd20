"""Recorded conversations as items: a candidate is asked the same, and graded on doing the same."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchsite.config import ResultsSettings
from benchsite.errors import UserError
from benchsite.files.json_lines import json_values
from benchsite.files.schema import validate
from benchsite.files.text import display_path, nearest_file, read_text
from benchsite.files.values import as_text
from benchsite.records.item import Message, message_text
from benchsite.records.outcome import Call
from benchsite.store.bundle import OUTPUTS, RUN
from benchsite.store.results import Results
from benchsite.suites.builder import Builder, Draft, own_content, with_system
from benchsite.suites.native_spec import MESSAGE_KEYS, ItemSpec
from benchsite.tasks.agent import as_message

_NOT_RECORDED = "Error: there is no result for this call."
_SPARE_TURNS = 3
_JSON_TYPES = {
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    list: "array",
    dict: "object",
}


@dataclass(frozen=True)
class _Recorded:
    where: str
    labels: dict[str, Any]
    messages: Any
    tools: Any = None
    asked: int | None = None
    """How many of the messages are the prompt. By default, those before the first reply."""


def replay_drafts(builder: Builder, path: Path) -> Iterator[Draft]:
    if not path.exists():
        raise UserError(
            f'{builder.where(["replay"])}: no file or run "{display_path(path)}". {nearest_file(path)}'
        )
    from_run = path.is_dir() or path.name == RUN
    recordings = list(
        _from_run(builder, path if path.is_dir() else path.parent)
        if from_run
        else _from_file(builder, path)
    )
    if not recordings:
        raise UserError(
            f"{display_path(path)}:1: there is no conversation here. Put one on each line."
        )
    # One set for all, or the tools on offer would give each item's answer away.
    inferred = _infer_tools(
        [call for recorded in recordings for call, _ in _calls(_checked(recorded, builder))]
    )
    for recorded in recordings:
        with builder.problems.gathering():
            if messages := _checked(recorded, builder):
                yield _draft(
                    builder,
                    recorded,
                    messages,
                    recorded.tools or ([] if builder.spec.tools else inferred),
                )


def _from_file(builder: Builder, path: Path) -> Iterator[_Recorded]:
    builder.files.append(path)
    values = list(json_values(read_text(path), display_path(path), lists=True))
    if values and all(
        isinstance(value, dict) and "role" in value for _, value in values
    ):  # one conversation
        values = [(1, [value for _, value in values])]
    for line, value in values:
        row = value if isinstance(value, dict) else {"messages": value}
        labels = {key: str(row[key]) for key in ("id", "group") if row.get(key) is not None}
        yield _Recorded(
            f"{display_path(path)}:{line}", labels, row.get("messages"), row.get("tools")
        )


def _from_run(builder: Builder, folder: Path) -> Iterator[_Recorded]:
    """Of each item, its first attempt that passed, or else its first that was scored."""
    bundle = Results(folder, ResultsSettings()).open(folder, display_path(folder))
    inputs, outputs = bundle.inputs(), bundle.outputs()
    builder.files.append(folder / OUTPUTS)
    if not inputs or not outputs:
        raise UserError(
            f"{display_path(folder)}: this run's answers were pruned. Restore them from git, or name another run."
        )
    for result in bundle.items():
        attempts = sorted(
            zip(result.attempts, outputs[result.id], strict=True),
            key=lambda pair: pair[0].status != "pass",
        )
        if outcome := next(
            (o.outcome for a, o in attempts if a.score is not None and o.outcome.replies), None
        ):
            item = inputs[result.id]
            own = [m for m in item.messages if not (builder.spec.system and m["role"] == "system")]
            labels = {"id": item.id, "group": item.group}
            messages = [*own, *map(as_message, outcome.turns)]
            yield _Recorded(
                f"{display_path(folder)}: item {item.id}",
                labels,
                messages,
                item.tools + outcome.tools,
                len(own),
            )
        else:
            builder.warnings.append(
                f'{display_path(folder)}: item "{result.id}" has no answer to follow, and is left out.'
            )


def _checked(recorded: _Recorded, builder: Builder) -> list[Message]:
    messages = recorded.messages
    if isinstance(messages, list) and all(
        map(_is_message, messages := [*map(_current_form, messages)])
    ):
        roles = [message["role"] for message in messages]
        if "user" in roles and "assistant" in roles[roles.index("user") :]:
            return messages
    builder.problems.add(
        f"{recorded.where}: this is not a conversation. Give a list of OpenAI messages, alone or under "
        '"messages", with a message from the user and a reply to it.'
    )
    return []


def _current_form(message: Any) -> Any:
    """`function_call` and the role `function` are older forms. A refusal is what the model said."""
    if not isinstance(message, dict):
        return message
    message = dict(message)
    if message.get("function_call") and not message.get("tool_calls"):
        message["tool_calls"] = [
            {"id": "call", "type": "function", "function": message["function_call"]}
        ]
    if message.get("role") == "function":
        message |= {"role": "tool", "tool_call_id": "call"}
    if isinstance(content := message.get("content") or message.get("refusal"), dict | str):
        message["content"] = as_text(content)
    return message


def _is_message(message: Any) -> bool:
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        return False
    calls = message.get("tool_calls") or []
    return isinstance(calls, list) and all(
        isinstance(c, dict) and isinstance(c.get("function"), dict) for c in calls
    )


def _calls(messages: list[Message]) -> list[tuple[Call, str | None]]:
    """Each with its result. Without ids, results follow their calls in order."""
    calls: list[Call] = []
    results: dict[int, str] = {}
    for message in messages:
        for made in message.get("tool_calls") or []:
            given = made["function"].get("arguments") or "{}"
            text = given if isinstance(given, str) else json.dumps(given)
            calls.append(Call(str(made.get("id")), str(made["function"].get("name")), text))
        if message["role"] == "tool" and (
            waiting := [at for at in range(len(calls)) if at not in results]
        ):
            at = next(
                (at for at in waiting if calls[at].id == message.get("tool_call_id")), waiting[0]
            )
            results[at] = message_text(message)
    return [(call, results.get(at)) for at, call in enumerate(calls)]


def _infer_tools(calls: list[Call]) -> list[dict[str, Any]]:
    seen: dict[str, dict[str, Any]] = {}
    for call in calls:
        typed = {key: value for key, value in (call.parsed or {}).items() if value is not None}
        seen.setdefault(call.name, {}).update(
            {key: {"type": _JSON_TYPES[type(value)]} for key, value in typed.items()}
        )
    return [
        {"name": name, "parameters": {"type": "object", "properties": seen[name]}}
        for name in sorted(seen)
    ]


def _draft(builder: Builder, recorded: _Recorded, messages: list[Message], tools: Any) -> Draft:
    roles = [message["role"] for message in messages]
    asked = recorded.asked or roles.index("assistant", roles.index("user"))
    last = len(roles) - roles[::-1].index("assistant") - 1
    prompt, rest = messages[:asked], messages[asked:]
    calls = [(call, result) for call, result in _calls(rest) if call.parsed is not None]
    results = [
        {"tool": call.name, "arguments": call.parsed, "output": text}
        for call, text in calls
        if text is not None
    ]
    given = {
        "messages": [
            {key: value for key, value in m.items() if key in MESSAGE_KEYS and value is not None}
            for m in prompt
        ],
        "mode": "agent",
        "tools": tools,
        "tool_results": [*results, {"output": _NOT_RECORDED}],
        "follow_ups": [
            message_text(message) for message in messages[asked:last] if message["role"] == "user"
        ],
        "max_turns": builder.spec.max_turns or roles[asked:].count("assistant") + _SPARE_TURNS,
        "turn_limit_fails": bool(builder.spec.turn_limit_fails),
    }
    if len(rest) == 1 and calls:  # it was one request, and no tool ever ran
        given["max_turns"] = 1
    spec = validate(ItemSpec, given | recorded.labels, lambda _: recorded.where)
    expected = {
        "type": "trajectory",
        "calls": [{"name": call.name, "arguments": call.parsed} for call, _ in calls],
        "answer": None
        if messages[last].get("tool_calls")
        else message_text(messages[last]).strip() or None,
        **builder.spec.match.model_dump(exclude_defaults=True),
    }
    checks = [(expected, lambda _: recorded.where), *builder.checks_at(builder.spec.checks, ())]
    # Tools that were only inferred depend on the other conversations, which must not edit this one.
    content = own_content(
        spec if recorded.tools else spec.model_copy(update={"tools": []}), spec.messages
    )
    return Draft(
        spec, content, with_system(builder.spec.system, spec.messages), checks, recorded.where
    )

"""The Responses API: one request, not streamed."""

from typing import Any

from benchsite.files.values import as_text
from benchsite.models.base import Body
from benchsite.models.reasoning import split_reasoning
from benchsite.models.reply import parse_json, whole_characters
from benchsite.records.item import Message
from benchsite.records.outcome import Call, Outcome, Turn
from benchsite.tasks.base import Mode, Task


def respond(task: Task) -> Outcome:
    fields = {
        "max_output_tokens" if name == "max_tokens" else name: value
        for name, value in task.params.items()
    }
    messages = task.messages()
    plain = len(messages) == 1 and isinstance(messages[0]["content"], str)
    fields["input"] = (
        messages[0]["content"] if plain else [_as_input(message) for message in messages]
    )
    if task.item.tools:
        fields["tools"] = [{"type": "function", **tool["function"]} for tool in task.item.tools]
    return task.post("/responses", fields, _read, generates_text=True)


def _as_input(message: Message) -> dict[str, Any]:
    content = message.get("content")
    if isinstance(content, list):
        content = [
            {"type": "input_image", "image_url": part["image_url"]["url"]}
            if part.get("type") == "image_url"
            else part | {"type": "output_text" if message["role"] == "assistant" else "input_text"}
            for part in content
        ]
    return {"role": message["role"], "content": content}


def _read(body: Body) -> Outcome:
    reply = whole_characters(parse_json(body.content.decode(errors="replace")))
    if reply.get("status") in ("failed", "cancelled", "queued", "in_progress"):
        raise ValueError(reply["status"])
    output = reply.get("output") or ([] if "output_text" in reply else reply["output"])

    def words(kind: str) -> str:
        parts = (
            p
            for entry in output
            if entry["type"] == kind
            for p in entry.get("content") or entry.get("summary") or []
        )
        return "".join(part.get("text") or "" for part in parts)

    text, inline = split_reasoning(words("message") or reply.get("output_text") or "")
    calls = [
        Call(str(e.get("call_id", "")), e["name"], as_text(e["arguments"]))
        for e in output
        if e["type"] == "function_call"
    ]
    finish = "length" if reply.get("status") == "incomplete" else "tool_calls" if calls else "stop"
    return Outcome(
        turns=[
            Turn(
                text=text, reasoning=words("reasoning") or inline, calls=calls, finish_reason=finish
            )
        ]
    )


RESPONSES = Mode(run=respond, options=frozenset({"tools", "images", "timeout"}), route="responses")

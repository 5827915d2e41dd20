"""The `responses` mode: one request to OpenAI's Responses API, not streamed.

Items are written in the format of the Chat Completions API, so this module translates the request
and the reply between the two.
"""

from typing import Any

from benchsite.files.values import as_text
from benchsite.models.base import ResponseBody
from benchsite.models.json_text import parse_json, repair_surrogates
from benchsite.models.reasoning import with_content
from benchsite.records.item import Message
from benchsite.records.outcome import Call, Outcome, Turn
from benchsite.tasks.base import Mode, Task

_STATUSES_WITHOUT_AN_ANSWER = ("failed", "cancelled", "queued", "in_progress")


def request_response(task: Task) -> Outcome:
    """Send the item to the Responses API, and return the reply."""
    fields = {}
    for name, value in task.params.items():
        api_name = "max_output_tokens" if name == "max_tokens" else name
        fields[api_name] = value

    messages = task.build_messages()
    if len(messages) == 1 and isinstance(messages[0]["content"], str):
        fields["input"] = messages[0]["content"]
    else:
        fields["input"] = [_convert_message(message) for message in messages]

    if task.item.tools:
        fields["tools"] = [{"type": "function", **tool["function"]} for tool in task.item.tools]
    return task.post("/responses", fields, _read_reply, generates_text=True)


def _convert_message(message: Message) -> dict[str, Any]:
    """Return a chat message as an entry in the request's `input`."""
    role = message["role"]
    content = message.get("content")
    if isinstance(content, list):
        content = [_convert_part(part, role) for part in content]
    return {"role": role, "content": content}


def _convert_part(part: dict[str, Any], role: str) -> dict[str, Any]:
    """Return one image or text part of a chat message in the Responses API's format."""
    if part.get("type") == "image_url":
        return {"type": "input_image", "image_url": part["image_url"]["url"]}
    part_type = "output_text" if role == "assistant" else "input_text"
    return part | {"type": part_type}


def _read_reply(body: ResponseBody) -> Outcome:
    """Return a reply's text, reasoning and tool calls as one turn.

    Raise ValueError or KeyError if the reply does not hold an answer.
    """
    reply = repair_surrogates(parse_json(body.content.decode(errors="replace")))
    status = reply.get("status")
    if status in _STATUSES_WITHOUT_AN_ANSWER:
        raise ValueError(status)

    # Some servers send only `output_text`, in place of a list of output entries.
    has_only_text = "output_text" in reply and not reply.get("output")
    output = [] if has_only_text else reply["output"]

    full_text = _join_text(output, "message") or reply.get("output_text") or ""
    calls = [_read_call(entry) for entry in output if entry["type"] == "function_call"]

    if status == "incomplete":
        finish_reason = "length"
    elif calls:
        finish_reason = "tool_calls"
    else:
        finish_reason = "stop"
    turn = Turn(reasoning=_join_text(output, "reasoning"), calls=calls, finish_reason=finish_reason)
    return Outcome(turns=[with_content(turn, full_text)])


def _join_text(output: list[dict[str, Any]], entry_type: str) -> str:
    """Return all the text in the entries of one type, such as "message" or "reasoning"."""
    texts = []
    for entry in output:
        if entry["type"] != entry_type:
            continue
        # A reasoning entry may have only a summary of its content.
        parts = entry.get("content") or entry.get("summary") or []
        for part in parts:
            texts.append(part.get("text") or "")
    return "".join(texts)


def _read_call(entry: dict[str, Any]) -> Call:
    """Return the tool call in a `function_call` entry of the reply."""
    return Call(str(entry.get("call_id", "")), entry["name"], as_text(entry["arguments"]))


RESPONSES = Mode(
    run=request_response, options=frozenset({"tools", "images", "timeout"}), route="responses"
)

"""Scripts for the mock server that give one reply in whichever protocol it is asked in.

The shapes follow the types of each vendor's SDK, and `tests/models/test_sdks.py` shows that the
SDKs read them.
"""

import json
import re
from dataclasses import dataclass, field

from tests.support.server import DONE, event, stream, whole

APIS = ("chat", "responses", "anthropic", "gemini")
NATIVE_APIS = APIS[1:]

SIGNATURE = "c2lnbmVk"


@dataclass
class Reply:
    """What a model says, and its token counts. The totals include the cache and the reasoning."""

    text: str = ""
    reasoning: str = ""
    calls: list = field(default_factory=list)
    """Each is a pair of a name and its arguments."""
    reason: str | None = None
    """This is the protocol's own finish reason. The default is the normal one."""
    input_tokens: int = 100
    cached_tokens: int = 60
    output_tokens: int = 30
    reasoning_tokens: int = 20

    def __call__(self, request):
        return respond(request, self)


def api_of(request):
    path = request.path.partition("?")[0]
    if path.endswith("/responses"):
        return "responses"
    if path.endswith("/messages"):
        return "anthropic"
    return "gemini" if path.lower().endswith("generatecontent") else "chat"


def is_streamed(request):
    return bool(request.body.get("stream")) or ":streamGenerateContent" in request.path


def conversation_of(request):
    """Return the field of a request that holds its messages."""
    body = request.body
    return body.get("messages") or body.get("input") or body["contents"]


def last_text(request):
    """Return the text of the last message of a request."""
    conversation = conversation_of(request)
    if isinstance(conversation, str):
        return conversation
    content = conversation[-1].get("content") or conversation[-1].get("parts") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def adding(request):
    """Answer "What is N + 1?"."""
    return respond(request, Reply(str(int(re.search(r"\d+", last_text(request))[0]) + 1)))


def in_turn(*replies):
    """Return a script that gives these replies one after the other, and then repeats the last."""
    queue = list(replies)

    def script(request):
        reply = queue.pop(0) if len(queue) > 1 else queue[0]
        return reply(request) if callable(reply) else reply

    return script


def respond(request, reply):
    build_whole, build_events = _BUILDERS[api_of(request)]
    body = build_whole(reply)
    return stream(*build_events(body)) if is_streamed(request) else whole(body)


def named_event(data):
    return f"event: {data['type']}\n".encode() + event(data)


def _halves(text):
    middle = len(text) // 2
    return [half for half in (text[:middle], text[middle:]) if half]


def _chat_body(reply):
    message = {"role": "assistant", "content": reply.text}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    for index, (name, arguments) in enumerate(reply.calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"call_{index}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(call)
    reason = reply.reason or ("tool_calls" if reply.calls else "stop")
    return {
        "id": "c1",
        "object": "chat.completion",
        "created": 1,
        "model": "served",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": reply.input_tokens,
            "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
            "completion_tokens": reply.output_tokens,
            "completion_tokens_details": {"reasoning_tokens": reply.reasoning_tokens},
            "total_tokens": reply.input_tokens + reply.output_tokens,
        },
    }


def _chat_events(body):
    (choice,) = body["choices"]
    message = choice["message"]
    deltas = [{"role": "assistant"}]
    deltas += [
        {"reasoning_content": half} for half in _halves(message.get("reasoning_content", ""))
    ]
    deltas += [{"content": half} for half in _halves(message["content"])]
    for index, call in enumerate(message.get("tool_calls", [])):
        function = call["function"]
        start = call | {"index": index, "function": function | {"arguments": ""}}
        deltas.append({"tool_calls": [start]})
        for half in _halves(function["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": half}}]})

    chunk = body | {"object": "chat.completion.chunk", "usage": None}
    choices = [{"index": 0, "delta": delta} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
    events = [event(chunk | {"choices": [one_choice]}) for one_choice in choices]
    return [*events, event(chunk | {"choices": [], "usage": body["usage"]}), DONE]


def _responses_body(reply):
    output = []
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        output.append(
            {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": SIGNATURE}
        )
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        output.append(message | {"content": content})
    for index, (name, arguments) in enumerate(reply.calls):
        call = {"type": "function_call", "id": f"fc_{index}", "call_id": f"call_{index}"}
        output.append(call | {"name": name, "arguments": json.dumps(arguments)})
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "served",
        "status": "incomplete" if reply.reason else "completed",
        "incomplete_details": {"reason": reply.reason} if reply.reason else None,
        "error": None,
        "output": output,
        "usage": {
            "input_tokens": reply.input_tokens,
            "input_tokens_details": {"cached_tokens": reply.cached_tokens},
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"reasoning_tokens": reply.reasoning_tokens},
            "total_tokens": reply.input_tokens + reply.output_tokens,
        },
    }


def _responses_events(body):
    start = body | {"status": "in_progress", "output": [], "usage": None}
    events = [("created", {"response": start | {"incomplete_details": None}})]
    for index, item in enumerate(body["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "reasoning":
            empty = {"summary": [], "encrypted_content": "not-final"}
            text = item["summary"][0]["text"]
            place["summary_index"] = 0
            opening = []
            delta_name = "reasoning_summary_text.delta"
        elif item["type"] == "message":
            empty = {"content": [], "status": "in_progress"}
            text = item["content"][0]["text"]
            place |= {"content_index": 0, "logprobs": []}
            opening = [("content_part.added", place | {"part": item["content"][0] | {"text": ""}})]
            delta_name = "output_text.delta"
        else:
            empty = {"arguments": ""}
            text = item["arguments"]
            opening = []
            delta_name = "function_call_arguments.delta"
        events.append(("output_item.added", {"output_index": index, "item": item | empty}))
        events += opening + [(delta_name, place | {"delta": half}) for half in _halves(text)]
        events.append(("output_item.done", {"output_index": index, "item": item}))
    events.append((body["status"], {"response": body}))
    return [
        named_event({"type": f"response.{name}", "sequence_number": number, **fields})
        for number, (name, fields) in enumerate(events)
    ]


def _anthropic_body(reply):
    content = []
    if reply.reasoning:
        content.append({"type": "thinking", "thinking": reply.reasoning, "signature": SIGNATURE})
    if reply.text:
        content.append({"type": "text", "text": reply.text})
    for index, (name, arguments) in enumerate(reply.calls):
        content.append(
            {"type": "tool_use", "id": f"call_{index}", "name": name, "input": arguments}
        )
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "served",
        "content": content,
        "stop_reason": reply.reason or ("tool_use" if reply.calls else "end_turn"),
        "stop_sequence": None,
        "usage": {
            "input_tokens": reply.input_tokens - reply.cached_tokens,
            "cache_read_input_tokens": reply.cached_tokens,
            "cache_creation_input_tokens": 0,
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"thinking_tokens": reply.reasoning_tokens},
        },
    }


def _anthropic_events(body):
    usage = dict(body["usage"])
    final_usage = {name: usage.pop(name) for name in ("output_tokens", "output_tokens_details")}
    start = body | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": start}, {"type": "ping"}]
    for index, block in enumerate(body["content"]):
        if block["type"] == "thinking":
            empty = {"thinking": "", "signature": ""}
            deltas = [("thinking_delta", "thinking", half) for half in _halves(block["thinking"])]
            deltas.append(("signature_delta", "signature", block["signature"]))
        elif block["type"] == "text":
            empty = {"text": ""}
            deltas = [("text_delta", "text", half) for half in _halves(block["text"])]
        else:
            empty = {"input": {}}
            arguments = json.dumps(block["input"]) if block["input"] else ""
            pieces = ["", *_halves(arguments)]
            deltas = [("input_json_delta", "partial_json", piece) for piece in pieces]
        events.append(
            {"type": "content_block_start", "index": index, "content_block": block | empty}
        )
        for delta_type, key, piece in deltas:
            delta = {"type": delta_type, key: piece}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": body["stop_reason"], "stop_sequence": None}
    events.append({"type": "message_delta", "delta": ending, "usage": final_usage})
    return [named_event(data) for data in [*events, {"type": "message_stop"}]]


def _gemini_body(reply):
    parts = [{"text": half, "thought": True} for half in _halves(reply.reasoning)]
    parts += [{"text": half} for half in _halves(reply.text)]
    calls = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in reply.calls]
    if reply.reasoning and (calls or parts):
        # Of parallel calls, only the first is signed.
        (calls[0] if calls else parts[-1])["thoughtSignature"] = SIGNATURE
    candidate = {"content": {"role": "model", "parts": parts + calls}, "index": 0}
    candidate["finishReason"] = reply.reason or "STOP"
    if reply.reason == "CONTINUATION":
        candidate["continuationToken"] = SIGNATURE
    return {
        "candidates": [candidate],
        "modelVersion": "served",
        "usageMetadata": {
            "promptTokenCount": reply.input_tokens,
            "cachedContentTokenCount": reply.cached_tokens,
            "candidatesTokenCount": reply.output_tokens - reply.reasoning_tokens,
            "thoughtsTokenCount": reply.reasoning_tokens,
            "totalTokenCount": reply.input_tokens + reply.output_tokens,
        },
    }


def _gemini_events(body):
    (candidate,) = body["candidates"]
    parts = candidate["content"]["parts"]
    early_usage = {"promptTokenCount": body["usageMetadata"]["promptTokenCount"]}
    chunks = []
    for part in parts[:-1]:
        early_candidate = {"content": {"role": "model", "parts": [part]}, "index": 0}
        chunks.append(body | {"candidates": [early_candidate], "usageMetadata": early_usage})
    last_candidate = candidate | {"content": {"role": "model", "parts": parts[-1:]}}
    chunks.append(body | {"candidates": [last_candidate]})
    return [event(chunk).replace(b"\n", b"\r\n") for chunk in chunks]


_BUILDERS = {
    "chat": (_chat_body, _chat_events),
    "responses": (_responses_body, _responses_events),
    "anthropic": (_anthropic_body, _anthropic_events),
    "gemini": (_gemini_body, _gemini_events),
}

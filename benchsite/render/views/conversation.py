"""Shows the turns of one attempt: what the model wrote, the tools it called, and their results.

An *attempt* is one try at an item. Its `Outcome` holds the turns that followed the prompt.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from benchsite.records.outcome import Call, Outcome, Turn
from benchsite.render.blocks import Block, Code, Fold, Quote
from benchsite.render.detail import Detail
from benchsite.render.text import shorten
from benchsite.render.views.context import context_quote

# A tool's result can be a whole file, so it is cut shorter than the model's own text.
_MAX_TOOL_RESULT_CHARS = 2000
_MAX_TOOL_RESULT_CHARS_IN_TRANSCRIPT = 300

# A whole transcript may be this many times as long as the limit for one of its turns.
_TRANSCRIPT_LENGTH_FACTOR = 3

_HASH_CHARS_SHOWN = 12

_MAX_UNFOLDED_MESSAGES = 12
_MESSAGES_AT_EACH_END = 3


def is_conversation(outcome: Outcome) -> bool:
    """Return whether the outcome is more than a single answer: several turns, or a tool call."""
    return len(outcome.turns) > 1 or bool(outcome.calls)


def tighten_limit(max_chars: int | None, cap: int) -> int | None:
    """Return the lower of two length limits, or None if the reader asked for no limit at all."""
    if max_chars is None:
        return None
    return min(max_chars, cap)


def numbered_label(label: str, attempt_number: int | None) -> str:
    """Return a label such as "Answer 2", or only "Answer" if the attempt needs no number."""
    if attempt_number is None:
        return label
    return f"{label} {attempt_number}"


def turn_blocks(outcome: Outcome, attempt_number: int | None, detail: Detail) -> Iterator[Block]:
    """Yield the quotes that show each turn of an attempt.

    `attempt_number` counts from 1, and is None if the item has only one attempt.
    """
    unanswered_calls: list[Call] = []
    reply_number = 0
    for turn in outcome.turns:
        if turn.role == "assistant":
            unanswered_calls = [*turn.calls, *unanswered_calls]
            reply_number += 1
            label, reasoning_label = _reply_labels(outcome, attempt_number, reply_number)
            if turn.reasoning:
                yield _reasoning_block(turn.reasoning, reasoning_label, detail)
            yield from _reply_quotes(turn, label, detail.max_chars)
            if turn.context is not None:
                context_label = f"{label}: context" if label != "Answer" else "Context"
                yield context_quote(context_label, turn.context, detail.max_chars)
        elif turn.role == "tool":
            tool_name = _take_call_name(unanswered_calls, turn.call_id)
            max_chars = tighten_limit(detail.max_chars, _MAX_TOOL_RESULT_CHARS)
            yield Quote(("Result of ", Code(tool_name)), shorten(turn.text, max_chars))
        else:
            yield Quote(turn.role.capitalize(), shorten(turn.text, detail.max_chars))


def _take_call_name(unanswered_calls: list[Call], call_id: str | None) -> str:
    """Remove the call that a result answers from the list, and return its tool's name, or "?".

    Some servers use one id for many calls, so the first in the list that has the id is taken.
    """
    for index, call in enumerate(unanswered_calls):
        if call.id == (call_id or ""):
            return unanswered_calls.pop(index).name
    return "?"


def fold_long_conversation(blocks: list[Block]) -> list[Block]:
    """Return the blocks of a conversation, with its middle folded if there are many."""
    if len(blocks) <= _MAX_UNFOLDED_MESSAGES:
        return blocks
    opening = blocks[:_MESSAGES_AT_EACH_END]
    middle = blocks[_MESSAGES_AT_EACH_END:-_MESSAGES_AT_EACH_END]
    ending = blocks[-_MESSAGES_AT_EACH_END:]
    fold = Fold(f"{len(middle):,} more messages", middle, is_searched=True)
    return [*opening, fold, *ending]


def _reply_labels(
    outcome: Outcome, attempt_number: int | None, reply_number: int
) -> tuple[str, str]:
    """Return the labels for one of the model's replies and for the reasoning behind it."""
    if not is_conversation(outcome):
        return numbered_label("Answer", attempt_number), numbered_label("Reasoning", attempt_number)
    if attempt_number is None:
        label = f"Turn {reply_number}"
    else:
        label = f"Attempt {attempt_number}, turn {reply_number}"
    return label, f"{label}: reasoning"


def _reasoning_block(reasoning: str, label: str, detail: Detail) -> Block:
    """Return a quote of the model's reasoning, which a page of the site shows collapsed."""
    quote = Quote(label, shorten(reasoning, detail.max_chars))
    if detail.is_site_page:
        return Fold(label, [quote])
    return quote


def _reply_quotes(turn: Turn, label: str, max_chars: int | None) -> list[Quote]:
    """Return a quote for the text of a model's reply, and one for each of its tool calls."""
    quotes = []
    # An empty reply is worth showing, unless the model called a tool instead.
    if turn.text or not turn.calls:
        quotes.append(Quote(label, shorten(turn.text, max_chars)))
    for call in turn.calls:
        arguments = shorten(_format_arguments(call), max_chars)
        quotes.append(Quote((f"{label} calls ", Code(call.name)), arguments))
    if turn.finish_reason == "length":
        quotes[-1].note = "cut off at the token limit"
    return quotes


def _format_arguments(call: Call) -> str:
    """Return a tool call's arguments, one to a line, or their raw text if it is not valid JSON."""
    arguments = call.parsed
    if not arguments:
        return call.arguments if call.arguments.strip() else "(empty arguments)"
    lines = []
    for name, value in arguments.items():
        if isinstance(value, str) and "\n" in value:
            # Text such as a file's content is easier to read without JSON's escapes.
            lines.append(f"{name}:\n{value.rstrip()}")
        else:
            lines.append(f"{name}: {json.dumps(value, ensure_ascii=False)}")
    return "\n".join(lines)


def media_quotes(data: Mapping[str, Any], label: str) -> list[Quote]:
    """Return a quote that describes the media in `data`, or no quote if there is none.

    `data` is an item's `options`, for what was sent, or an outcome's `data`, for what came back.
    """
    lines = _media_lines(data)
    if not lines:
        return []
    return [Quote(label, "\n".join(lines))]


def _media_lines(data: Mapping[str, Any]) -> list[str]:
    """Return a line for each text to embed, image, audio clip and embedding vector in `data`."""
    lines = list(data.get("input", ()))
    media = [*data.get("images", ()), data.get("audio"), *data.get("embeddings", ())]
    for metadata in media:
        if metadata:
            lines.append(_describe_media(metadata))
    return lines


def _describe_media(metadata: Mapping[str, Any]) -> str:
    """Return the name, type, size and hash of a piece of media. Its content is never stored."""
    parts = [metadata[key] for key in ("name", "type", "size") if metadata.get(key)]
    if "bytes" in metadata:
        parts.append(f"{metadata['bytes']:,} bytes")
    else:
        parts.append(f"a vector of {metadata['length']:,} numbers")
    parts.append(f"sha256 {metadata['sha256'][:_HASH_CHARS_SHOWN]}")
    return ", ".join(parts)


def transcript(outcome: Outcome, max_chars: int | None) -> str:
    """Return an attempt's turns as one text, so that two attempts can be shown side by side.

    A tool call starts with "→" and its result with "←". Each turn is cut to `max_chars`.
    """
    if not is_conversation(outcome):
        answer = outcome.answer or "\n".join(_media_lines(outcome.data))
        return shorten(answer, max_chars)

    paragraphs = []
    for turn in outcome.turns:
        if turn.role == "tool":
            max_result_chars = tighten_limit(max_chars, _MAX_TOOL_RESULT_CHARS_IN_TRANSCRIPT)
            paragraphs.append(f"← {shorten(turn.text, max_result_chars)}")
        elif turn.text:
            speaker = "" if turn.role == "assistant" else f"[{turn.role}] "
            paragraphs.append(speaker + shorten(turn.text, max_chars))
        for call in turn.calls:
            paragraphs.append(f"→ {call.name}\n{shorten(_format_arguments(call), max_chars)}")

    max_total_chars = None if max_chars is None else max_chars * _TRANSCRIPT_LENGTH_FACTOR
    return shorten("\n\n".join(paragraphs), max_total_chars)

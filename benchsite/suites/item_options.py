"""Choosing an item's mode, and merging its options with the suite's.

A "mode" is the kind of request that an item makes, such as `chat`, `agent` or `embeddings`. Each
mode reads some options, such as `tools` or `voice`, and may require some.
"""

from typing import Any

from benchsite.errors import Problems
from benchsite.records.item import Message, message_text
from benchsite.tasks import MODES


def default_mode(options: dict[str, Any]) -> str:
    """Return the mode of an item that names none: `agent` if an option needs it, or else `chat`."""
    agent_only_options = MODES["agent"].options - MODES["chat"].options
    return "agent" if options.keys() & agent_only_options else "chat"


def merge_options(suite_options: dict[str, Any], item_options: dict[str, Any]) -> dict[str, Any]:
    """Return the suite's options overridden by an item's.

    Tools, fixtures and tool results are combined instead, and the item's take precedence.
    """
    merged = suite_options | item_options
    if "tools" in item_options:
        tools = suite_options.get("tools", []) + item_options["tools"]
        tools_by_name = {tool["function"]["name"]: tool for tool in tools}
        merged["tools"] = list(tools_by_name.values())
    if "fixtures" in item_options:
        merged["fixtures"] = suite_options.get("fixtures", {}) | item_options["fixtures"]
    if "tool_results" in item_options:
        # The first result that matches a call is used.
        suite_results = suite_options.get("tool_results", [])
        merged["tool_results"] = item_options["tool_results"] + suite_results
    return merged


def report_unused_options(
    mode: str, item_options: dict[str, Any], where: str, problems: Problems
) -> None:
    """Add a problem for each of an item's own options that its mode does not read."""
    for key in sorted(item_options.keys() - MODES[mode].options):
        modes_with_key = [name for name, other in MODES.items() if key in other.options]
        problems.add(
            f'{where}: "{key}" does nothing in mode {mode}. '
            f"Remove it, or use mode {' or '.join(modes_with_key)}."
        )


def report_missing_inputs(
    mode: str, messages: list[Message], options: dict[str, Any], where: str, problems: Problems
) -> None:
    """Add a problem for each input that `mode` requires and the item does not have."""
    available = set(options)
    if _has_prompt(messages):
        available.add("prompt")

    for requirement in MODES[mode].required_keys:
        alternatives = requirement.split("|")  # Either one satisfies "input|prompt".
        if not available.isdisjoint(alternatives):
            continue
        if requirement == "prompt":
            problems.add(
                f"{where}: the prompt is empty. Give it a `prompt:` or `messages:` with text."
            )
        else:
            problems.add(f"{where}: mode {mode} needs `{alternatives[0]}:`. Add it.")


def _has_prompt(messages: list[Message]) -> bool:
    """Return whether any message other than a system prompt has text."""
    for message in messages:
        if message["role"] != "system" and message_text(message).strip():
            return True
    return False

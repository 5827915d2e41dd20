"""Provides the tools for an agent's conversation, and the result of each call.

A result comes from the first of these that applies:

1. A canned result, which the suite lists under `tool_results`.
2. An MCP server, if the tool is one of its own. Only in this case does anything really run.
3. A simulated file system, which answers `read` and simple `bash` calls from the item's fixtures.

The model sees the results, including the error texts, so changing their wording can change scores.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from benchsite.checks.jsondata import same_json
from benchsite.checks.patterns import search
from benchsite.errors import suggest
from benchsite.files.values import as_text
from benchsite.models.toolservers import ToolServerError, ToolServers
from benchsite.records.item import Item
from benchsite.records.outcome import Call, Turn
from benchsite.tasks.simulated_files import SimulatedFiles

_SEARCHED_ARGUMENT_BY_TOOL = {
    "bash": "command",
    "read": "filePath",
    "write": "filePath",
    "edit": "filePath",
}
"""For these tools, a canned result's `pattern` is searched in one argument rather than in all."""


class _ServerTool(NamedTuple):
    """A tool that an MCP server provides."""

    server_name: str
    definition: dict[str, Any]


class Toolbox:
    """The tools of one attempt. Call `load_tools` first, and then `result_of` for each call."""

    def __init__(self, item: Item, servers: ToolServers) -> None:
        self._item = item
        self._servers = servers
        self._item_tool_names = {tool["function"]["name"] for tool in item.tools}
        self._server_tools: dict[str, _ServerTool] = {}
        self._canned_results: Sequence[dict[str, Any]] = item.options.get("tool_results", ())
        self._used_canned_indexes: set[int] = set()
        self._files = SimulatedFiles.for_item(item)

    def load_tools(self) -> list[dict[str, Any]]:
        """Return the tools to offer the model: the item's own, and then its MCP servers'.

        Of two tools with the same name, only the first is offered. If the item's `mcp_tools` names
        a tool that no server has, raise ToolServerError. But if the item sets `needs_tools`, return
        no tools instead, so that it is skipped.
        """
        options = self._item.options
        for server_name in options.get("mcp_servers", ()):
            for definition in self._servers.tools(server_name):
                name = definition["function"]["name"]
                if name not in self._item_tool_names and name not in self._server_tools:
                    self._server_tools[name] = _ServerTool(server_name, definition)

        selected_names = options.get("mcp_tools")
        if selected_names:
            for name in selected_names:
                if name in self._server_tools:
                    continue
                if options.get("needs_tools"):
                    return []
                suggestion = suggest(name, self._server_tools)
                raise ToolServerError(f'no MCP server has the tool "{name}". {suggestion}')
            self._server_tools = {name: self._server_tools[name] for name in selected_names}

        server_definitions = [tool.definition for tool in self._server_tools.values()]
        return self._item.tools + server_definitions

    def called_server_tools(self, turns: Sequence[Turn]) -> list[dict[str, Any]]:
        """Return the definitions of the MCP servers' tools that were called in `turns`."""
        called_names: set[str] = set()
        for turn in turns:
            called_names.update(call.name for call in turn.calls)
        return [
            tool.definition for name, tool in self._server_tools.items() if name in called_names
        ]

    def result_of(self, call: Call) -> str:
        """Return the text to send the model as the result of `call`.

        Raise ToolServerError if an MCP server fails, or a canned result's pattern takes too long.
        """
        canned_result = self._take_canned_result(call)
        if canned_result is not None:
            return canned_result

        # A call of a tool that takes no arguments may come with a blank string for them.
        arguments = call.parsed if call.arguments.strip() else {}
        if call.name in self._server_tools:
            if arguments is None:
                return "Error: the arguments are not a JSON object."
            server_name = self._server_tools[call.name].server_name
            return self._servers.call(server_name, call.name, arguments)
        if self._server_tools and call.name not in self._item_tool_names:
            return f"Error: there is no tool named {call.name}."
        return self._files.result(call.name, arguments or {})

    def _take_canned_result(self, call: Call) -> str | None:
        """Return the output of the first canned result that matches `call`, or None.

        Entries that give exact `arguments` may come from a recording, in which the same call got a
        different result each time. So they are used in order, and the last one then repeats.
        """
        entries = self._canned_results
        matching_indexes = [i for i, entry in enumerate(entries) if _entry_matches(entry, call)]
        if not matching_indexes:
            return None

        chosen_index = matching_indexes[0]
        if "arguments" in entries[chosen_index]:
            exact_indexes = [i for i in matching_indexes if "arguments" in entries[i]]
            unused_indexes = [i for i in exact_indexes if i not in self._used_canned_indexes]
            chosen_index = unused_indexes[0] if unused_indexes else exact_indexes[-1]
        self._used_canned_indexes.add(chosen_index)
        return str(entries[chosen_index]["output"])


def _entry_matches(entry: dict[str, Any], call: Call) -> bool:
    """Return whether `call` matches whichever of `tool`, `arguments` and `pattern` `entry` has."""
    if entry.get("tool") not in (None, call.name):
        return False
    if "arguments" in entry and not same_json(entry["arguments"], call.parsed or {}):
        return False
    if "pattern" not in entry:
        return True
    try:
        # A match of no characters does not count.
        return any(search(entry["pattern"], text, dot_all=True) for text in _searched_texts(call))
    except TimeoutError as error:
        raise ToolServerError(f"tool_results: {error}") from None


def _searched_texts(call: Call) -> list[str]:
    """Return the texts in which a canned result's `pattern` is searched for this call."""
    arguments = call.parsed or {}
    if call.name in _SEARCHED_ARGUMENT_BY_TOOL:
        argument_name = _SEARCHED_ARGUMENT_BY_TOOL[call.name]
        return [as_text(arguments.get(argument_name))]
    if not arguments:
        return [call.arguments]
    # The model may have written "é" as a JSON escape, so a copy without escapes is searched too.
    return [call.arguments, as_text(arguments)]

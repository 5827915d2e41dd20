"""Where a call's result comes from: a canned reply, an MCP server, or the stand-in file world."""

from collections.abc import Sequence
from typing import Any

from benchsite.checks.jsondata import same_json
from benchsite.checks.patterns import search
from benchsite.errors import suggest
from benchsite.files.values import as_text
from benchsite.models.toolservers import ToolServerError, ToolServers
from benchsite.records.item import Item
from benchsite.records.outcome import Call, Turn
from benchsite.tasks.simulated_files import SimulatedFiles

_SEARCHED = {"bash": "command", "read": "filePath", "write": "filePath", "edit": "filePath"}


class Toolbox:
    """For one attempt."""

    def __init__(self, item: Item, servers: ToolServers) -> None:
        self._item = item
        self._servers = servers
        self._served: dict[str, tuple[str, dict[str, Any]]] = {}
        self._used: set[int] = set()
        self._world = SimulatedFiles.of(item)

    def offered(self) -> list[dict[str, Any]]:
        """The item's own tools, and then its servers'. Of two with one name, the first is offered."""
        options, own = self._item.options, {tool["function"]["name"] for tool in self._item.tools}
        for server in options.get("mcp_servers", ()):
            for tool in self._servers.tools(server):
                if (name := tool["function"]["name"]) not in own:
                    self._served.setdefault(name, (server, tool))
        if wanted := options.get("mcp_tools"):
            if lacking := [name for name in wanted if name not in self._served]:
                if options.get("needs_tools"):
                    return []
                raise ToolServerError(
                    f'no MCP server has the tool "{lacking[0]}". {suggest(lacking[0], self._served)}'
                )
            self._served = {name: self._served[name] for name in wanted}
        return [*self._item.tools, *(tool for _, tool in self._served.values())]

    def served_and_called(self, turns: Sequence[Turn]) -> list[dict[str, Any]]:
        called = {call.name for turn in turns for call in turn.calls}
        return [tool for name, (_, tool) in self._served.items() if name in called]

    def result(self, call: Call) -> str:
        if (canned := self._canned(call)) is not None:
            return canned
        arguments = call.parsed if call.arguments.strip() else {}
        if call.name in self._served:
            if arguments is None:
                return "Error: the arguments are not a JSON object."
            return self._servers.call(self._served[call.name][0], call.name, arguments)
        if self._served and all(call.name != tool["function"]["name"] for tool in self._item.tools):
            return f"Error: there is no tool named {call.name}."
        return self._world.result(call.name, arguments or {})

    def _canned(self, call: Call) -> str | None:
        """The first that fits. Entries for the very same arguments are given in turn, as a recording had them."""
        entries = [
            (at, entry)
            for at, entry in enumerate(self._item.options.get("tool_results", ()))
            if _fits(entry, call)
        ]
        if not entries:
            return None
        if "arguments" in entries[0][1]:
            exact = [(at, entry) for at, entry in entries if "arguments" in entry]
            entries = [(at, entry) for at, entry in exact if at not in self._used] or exact[-1:]
        self._used.add(entries[0][0])
        return str(entries[0][1]["output"])


def _fits(entry: dict[str, Any], call: Call) -> bool:
    if entry.get("tool") not in (None, call.name):
        return False
    if "arguments" in entry and not same_json(entry["arguments"], call.parsed or {}):
        return False
    text = (
        as_text((call.parsed or {}).get(_SEARCHED[call.name]))
        if call.name in _SEARCHED
        else call.arguments
    )
    texts = (
        [text] if call.name in _SEARCHED or not call.parsed else [text, as_text(call.parsed)]
    )  # and unescaped
    try:
        return "pattern" not in entry or any(search(entry["pattern"], text, "S") for text in texts)
    except TimeoutError as error:
        raise ToolServerError(f"tool_results: {error}") from None

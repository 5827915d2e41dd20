"""Assembles tool calls from the fragments in which a stream delivers them."""

import json
from dataclasses import dataclass, field
from typing import Any

from benchsite.records.outcome import Call

_STANDARD_KEYS = ("index", "id", "type", "function")


@dataclass
class _PartialCall:
    """A tool call whose fragments may not all have arrived."""

    id: str = ""
    name: str = ""
    argument_pieces: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
    """These are fields that benchsite does not know. Some servers need to have them sent back."""

    def add(self, fragment: dict[str, Any]) -> None:
        """Add what one fragment says to the call."""
        if not self.id:
            self.id = str(fragment.get("id") or "")
        function = fragment.get("function")
        if isinstance(function, dict):
            self._add_function(function)
        for key, value in fragment.items():
            if key not in _STANDARD_KEYS and value is not None:
                self.extra[key] = value

    def _add_function(self, function: dict[str, Any]) -> None:
        """Add the pieces of the name and the arguments that one fragment holds."""
        # Some servers send the name in pieces, and others repeat all of it in each fragment.
        name = function.get("name")
        if name and name != self.name:
            self.name += str(name)
        arguments = function.get("arguments")
        if isinstance(arguments, str):
            self.argument_pieces.append(arguments)
        elif arguments is not None:  # Some servers send an object in place of its JSON text.
            self.argument_pieces.append(json.dumps(arguments, ensure_ascii=False))


class ToolCallAssembler:
    """Collects the tool calls of one reply.

    A fragment's `index` is meant to say which call it belongs to. But some servers leave it out,
    some give every call index 0, and some send an empty `id` in later fragments. So a new id starts
    a new call; failing that, the index decides; and failing that, the latest call continues.
    """

    def __init__(self) -> None:
        self._calls: list[_PartialCall] = []
        self._call_by_index: dict[int, _PartialCall] = {}

    def add_complete_call(self, entry: dict[str, Any]) -> None:
        """Add an entry of `tool_calls` from a reply that was not streamed."""
        self._start_call().add(entry)

    def add_fragment(self, fragment: dict[str, Any]) -> None:
        """Add an entry of `tool_calls` from a stream to the call that it belongs to."""
        call_id = fragment.get("id")
        index = fragment.get("index")
        if isinstance(index, int):
            call = self._call_at_index(index, call_id)
        elif call_id:
            call = self._call_with_id(call_id)
        elif self._calls:
            call = self._calls[-1]
        else:
            call = self._start_call()
        call.add(fragment)

    def calls(self) -> list[Call]:
        """Return the calls in the order in which they began."""
        return [
            Call(call.id, call.name, "".join(call.argument_pieces), call.extra)
            for call in self._calls
        ]

    def _call_at_index(self, index: int, call_id: Any) -> _PartialCall:
        """Return the call at an index, unless `call_id` shows that the index has been reused."""
        call = self._call_by_index.get(index)
        if call is None:
            call = self._start_call()
        elif call_id and call.id and call.id != call_id:
            call = self._call_with_id(call_id)
        self._call_by_index[index] = call
        return call

    def _call_with_id(self, call_id: Any) -> _PartialCall:
        """Return the call that has this id, or start a new one."""
        for call in self._calls:
            if call.id == call_id:
                return call
        return self._start_call()

    def _start_call(self) -> _PartialCall:
        call = _PartialCall()
        self._calls.append(call)
        return call

"""Folds the fragments of tool calls into whole calls."""

import json
from dataclasses import dataclass, field
from typing import Any

from benchsite.records.outcome import Call


@dataclass
class _Open:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)


class CallFolder:
    """Servers leave `index` out, or give every call index 0, or send an empty `id` on later fragments.

    So a new id opens a call; failing that the index decides; failing that the latest call goes on.
    """

    def __init__(self) -> None:
        self._calls: list[_Open] = []
        self._by_index: dict[int, _Open] = {}

    def add(self, fragment: dict[str, Any], *, whole: bool) -> None:
        call = self._open() if whole else self._call_for(fragment)
        call.id = call.id or str(fragment.get("id") or "")
        function = fragment.get("function")
        if isinstance(function, dict):
            if (name := function.get("name")) and name != call.name:
                call.name += str(name)
            if (arguments := function.get("arguments")) is not None:
                text = (
                    arguments
                    if isinstance(arguments, str)
                    else json.dumps(arguments, ensure_ascii=False)
                )
                call.arguments.append(text)
        for key, value in fragment.items():
            if key not in ("index", "id", "type", "function") and value is not None:
                call.extra[key] = value

    def calls(self) -> list[Call]:
        return [
            Call(call.id, call.name, "".join(call.arguments), call.extra) for call in self._calls
        ]

    def _open(self) -> _Open:
        self._calls.append(_Open())
        return self._calls[-1]

    def _call_for(self, fragment: dict[str, Any]) -> _Open:
        call_id, index = fragment.get("id"), fragment.get("index")
        if not isinstance(index, int):
            if call_id:
                return (
                    next((call for call in self._calls if call.id == call_id), None) or self._open()
                )
            return self._calls[-1] if self._calls else self._open()
        held = self._by_index.get(index)
        if held is None or (call_id and held.id and held.id != call_id):
            same_id = (call for call in self._calls if held and call.id == call_id)
            held = self._by_index[index] = next(same_id, None) or self._open()
        return held

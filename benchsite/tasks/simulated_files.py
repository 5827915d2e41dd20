"""A stand-in for a file system and a shell. It answers from an item's fixtures, and runs nothing."""

import json
import posixpath
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from benchsite.records.item import Item, Message

HOME = "/work/proj"
_NOTHING = "(exit 0)"


def as_read(path: str, content: str) -> str:
    lines = content.removesuffix("\n").split("\n") if content else []
    numbered = [f"{number}: {line}" for number, line in enumerate(lines, 1)]
    ending = ["", f"(End of file - total {len(lines)} lines)", "</content>"]
    return "\n".join([f"<path>{path}</path>", "<type>file</type>", "<content>", *numbered, *ending])


def preread_messages(files: Mapping[str, str], prefix: str) -> list[Message]:
    """One turn of `read` calls, and their results. `prefix` has five letters: Mistral's ids have nine in all."""
    ids = {path: f"{prefix}{at:04}" for at, path in enumerate(files)}
    calls = [
        {
            "id": ids[path],
            "type": "function",
            "function": {"name": "read", "arguments": json.dumps({"filePath": path})},
        }
        for path in files
    ]
    results = [
        {"role": "tool", "tool_call_id": ids[path], "content": as_read(path, text)}
        for path, text in files.items()
    ]
    return [{"role": "assistant", "content": "", "tool_calls": calls}, *results] if files else []


def _paths_in(checks: Iterable[dict[str, Any]]) -> Iterator[Any]:
    for check in checks:
        yield check.get("path")
        yield from check["value"] if check["type"] == "call_paths" else ()
        yield check.get("value") if check.get("key") == "filePath" else None


class SimulatedFiles:
    def __init__(self, files: Mapping[str, str], named: Iterable[str] = ()) -> None:
        """`named` paths show in listings, though they have no content."""
        self._files = {_resolve(path): text for path, text in files.items()}
        self._paths = sorted({*self._files, *map(_resolve, named)})

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(
            item.options.get("fixtures", {}),
            [path for path in _paths_in(item.checks) if isinstance(path, str)],
        )

    def result(self, tool: str, arguments: dict[str, Any]) -> str:
        match tool, arguments:
            case "read", {"filePath": str(path)}:
                return self._read(path)
            case "bash", {"command": str(command)}:
                workdir = arguments.get("workdir")
                return self._shell(command, _resolve(workdir) if isinstance(workdir, str) else HOME)
        return _NOTHING

    def _under(self, folder: str) -> list[str]:
        return [path for path in self._paths if path.startswith(folder.rstrip("/") + "/")]

    def _read(self, written: str) -> str:
        if (path := _resolve(written)) in self._files:
            return as_read(written, self._files[path])
        is_folder = path == HOME or self._under(path)
        return (
            f"Error: {written} is a directory, not a file."
            if is_folder
            else f"Error: File not found: {written}"
        )

    def _shell(self, command: str, folder: str) -> str:
        try:
            lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            program, *words = lexer
        except ValueError:
            return _NOTHING
        if any(word and not word.strip("();<>|&") for word in words):
            return _NOTHING
        operands = [word for word in words if not word.startswith("-") and not word.isdigit()]
        if program in ("cat", "head", "tail") and len(operands) == 1:
            return self._files.get(
                _resolve(operands[0], folder),
                f"{program}: {operands[0]}: No such file or directory",
            )
        if program in ("ls", "tree", "find"):
            places = (
                [word for word in words[:1] if word in operands] if program == "find" else operands
            )
            return self._listing(program, places[0] if places else ".", folder)
        return {"echo": " ".join(words), "pwd": HOME}.get(program, _NOTHING)

    def _listing(self, program: str, written: str, folder: str) -> str:
        if (place := _resolve(written, folder)) in self._paths:
            return written
        if not (paths := self._under(place)) and place != HOME:
            return f"{program}: {written}: No such file or directory"
        inner = (posixpath.relpath(path, place).partition("/") for path in paths)
        return (
            "\n".join(
                paths
                if program == "find"
                else dict.fromkeys(name + slash for name, slash, _ in inner)
            )
            or _NOTHING
        )


def _resolve(path: str, folder: str = HOME) -> str:
    return posixpath.normpath(posixpath.join(folder, path))

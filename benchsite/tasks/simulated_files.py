"""A simulated file system and shell, which answer an agent's `read` and `bash` calls.

The files are the item's "fixtures": contents that the suite lists by path. Nothing is ever run, and
the files never change, even when the model calls `write` or `edit`. Any call that is not simulated
gets the result of a command that succeeded silently.

The model sees all the text that is produced here, so changing its wording can change scores.
"""

import json
import posixpath
import shlex
from collections.abc import Iterable, Mapping
from typing import Any, Self

from benchsite.records.item import Item, Message

WORKING_DIRECTORY = "/work/proj"

_SILENT_SUCCESS = "(exit 0)"
_SHELL_OPERATOR_CHARACTERS = "();<>|&"


class SimulatedFiles:
    """A read-only set of files that responds to tool calls."""

    def __init__(self, files: Mapping[str, str], listed_paths: Iterable[str] = ()) -> None:
        """Take each file's content by its path. `listed_paths` appear only in listings."""
        self._contents = {_absolute_path(path): content for path, content in files.items()}
        all_paths = set(self._contents)
        all_paths.update(_absolute_path(path) for path in listed_paths)
        self._paths = sorted(all_paths)

    @classmethod
    def for_item(cls, item: Item) -> Self:
        """Return the item's fixtures, with the paths that its checks mention added to listings.

        A model that looks around before it writes then finds the folders that it was told about.
        """
        return cls(item.options.get("fixtures", {}), _paths_in_checks(item.checks))

    def result(self, tool: str, arguments: dict[str, Any]) -> str:
        """Return the text that a call of `tool` with these arguments produces."""
        match tool, arguments:
            case "read", {"filePath": str(path)}:
                return self._read(path)
            case "bash", {"command": str(command), "workdir": str(folder)}:
                return self._run_command(command, _absolute_path(folder))
            case "bash", {"command": str(command)}:
                return self._run_command(command, WORKING_DIRECTORY)
        return _SILENT_SUCCESS

    def _read(self, requested_path: str) -> str:
        """Return the `read` tool's result: the file's numbered lines, or an error."""
        path = _absolute_path(requested_path)
        if path in self._contents:
            return format_read_result(requested_path, self._contents[path])
        if self._is_folder(path):
            return f"Error: {requested_path} is a directory, not a file."
        return f"Error: File not found: {requested_path}"

    def _run_command(self, command: str, folder: str) -> str:
        """Return the output of a simple shell command that is run in `folder`."""
        words = _split_simple_command(command)
        if not words:
            return _SILENT_SUCCESS
        program = words[0]
        arguments = words[1:]
        operands = [word for word in arguments if _is_operand(word)]

        if program in ("cat", "head", "tail") and len(operands) == 1:
            # `head` and `tail` print the whole file too.
            path = _absolute_path(operands[0], folder)
            return self._contents.get(path, _no_such_file(program, operands[0]))
        if program in ("ls", "tree"):
            requested_path = operands[0] if operands else "."
            return self._list(program, requested_path, folder)
        if program == "find":
            # Only the first argument can be a path. Later ones belong to tests such as `-name`.
            starts_with_path = bool(arguments) and _is_operand(arguments[0])
            requested_path = arguments[0] if starts_with_path else "."
            return self._list(program, requested_path, folder)
        if program == "echo":
            return " ".join(arguments)
        if program == "pwd":
            return WORKING_DIRECTORY
        return _SILENT_SUCCESS

    def _list(self, program: str, requested_path: str, folder: str) -> str:
        """Return a listing: every file below a path for `find`, or else its direct entries."""
        path = _absolute_path(requested_path, folder)
        if path in self._paths:
            return requested_path
        if not self._is_folder(path):
            return _no_such_file(program, requested_path)
        lines = self._paths_under(path) if program == "find" else self._entries_of(path)
        return "\n".join(lines) or _SILENT_SUCCESS

    def _is_folder(self, path: str) -> bool:
        return path == WORKING_DIRECTORY or bool(self._paths_under(path))

    def _paths_under(self, folder: str) -> list[str]:
        """Return the absolute paths of all files inside `folder`, at any depth."""
        prefix = folder.rstrip("/") + "/"
        return [path for path in self._paths if path.startswith(prefix)]

    def _entries_of(self, folder: str) -> list[str]:
        """Return the names directly inside `folder`. A subfolder's name ends in a slash."""
        entries = []
        for path in self._paths_under(folder):
            name, slash, _ = posixpath.relpath(path, folder).partition("/")
            entries.append(name + slash)
        return list(dict.fromkeys(entries))  # This drops repeats and keeps the order.


def format_read_result(path: str, content: str) -> str:
    """Return a file as the `read` tool shows it, with numbered lines between tags."""
    file_lines = content.removesuffix("\n").split("\n") if content else []
    lines = [f"<path>{path}</path>", "<type>file</type>", "<content>"]
    for number, line in enumerate(file_lines, 1):
        lines.append(f"{number}: {line}")
    lines += ["", f"(End of file - total {len(file_lines)} lines)", "</content>"]
    return "\n".join(lines)


def preread_messages(files: Mapping[str, str], prefix: str) -> list[Message]:
    """Return messages in which the model appears to have read `files` already.

    They are one assistant message with a `read` call for each file, and then the calls' results. A
    call's id is `prefix` and four digits. `prefix` must have five letters, because Mistral accepts
    only ids of nine characters.
    """
    if not files:
        return []
    calls = []
    results = []
    for index, (path, content) in enumerate(files.items()):
        call_id = f"{prefix}{index:04}"
        function = {"name": "read", "arguments": json.dumps({"filePath": path})}
        calls.append({"id": call_id, "type": "function", "function": function})
        result = format_read_result(path, content)
        results.append({"role": "tool", "tool_call_id": call_id, "content": result})
    return [{"role": "assistant", "content": "", "tool_calls": calls}, *results]


def listed_paths_from_checks(item: Item) -> list[str]:
    """Return the paths that the model can see only because the item's checks mention them."""
    tool_names = {tool["function"]["name"] for tool in item.tools}
    if tool_names.isdisjoint({"bash", "read"}):
        return []
    return sorted(set(_paths_in_checks(item.checks)))


def _paths_in_checks(checks: Iterable[dict[str, Any]]) -> list[str]:
    """Return every file path that an item's checks mention."""
    candidates = []
    for check in checks:
        candidates.append(check.get("path"))
        if check["type"] == "call_paths":
            candidates.extend(check["value"])
        if check.get("key") == "filePath":
            candidates.append(check.get("value"))
    return [candidate for candidate in candidates if isinstance(candidate, str)]


def _split_simple_command(command: str) -> list[str]:
    """Split `command` into words as a shell would.

    Return no words if a quote is not closed, or if the command has an operator such as a pipe or a
    redirection, because those are not simulated.
    """
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return []
    if any(_is_shell_operator(word) for word in words):
        return []
    return words


def _is_shell_operator(word: str) -> bool:
    """Return whether `word` is an operator such as `|`, `&&` or `>`."""
    return word != "" and all(character in _SHELL_OPERATOR_CHARACTERS for character in word)


def _is_operand(word: str) -> bool:
    """Return whether `word` may be a path. In `head -n 5 a.py`, only `a.py` may be."""
    return not word.startswith("-") and not word.isdigit()


def _no_such_file(program: str, path: str) -> str:
    return f"{program}: {path}: No such file or directory"


def _absolute_path(path: str, folder: str = WORKING_DIRECTORY) -> str:
    """Return `path` in normal form, taking a relative path to start from `folder`."""
    return posixpath.normpath(posixpath.join(folder, path))

"""Works out what a file would contain after a model's `write` or `edit` tool calls.

Nothing is written to disk. The two tools have the arguments that coding agents commonly use:

    write(filePath, content)
    edit(filePath, oldString, newString, replaceAll)
"""

from collections.abc import Sequence
from typing import Any

from benchsite.checks.jsondata import display_json
from benchsite.records.outcome import Call


class NoFileContent(Exception):
    """The calls do not produce the file, because they never touch it or an edit is invalid."""

    def __init__(self, detail: str, *, reason: str) -> None:
        super().__init__(detail)
        self.detail = detail
        """This explains the failure to a person."""
        self.reason = reason
        """This is the reason code for the failing verdict."""


def content_after_writes(path: str, calls: Sequence[Call]) -> str:
    """Return the content of the last valid `write` to `path`, or raise NoFileContent."""
    for call in reversed(calls):
        if call.name != "write":
            continue
        arguments = call.parsed or {}
        content = arguments.get("content")
        if arguments.get("filePath") == path and isinstance(content, str):
            return content
    detail = f"no valid write of {path}{_describe_near_miss('write', path, calls)}"
    raise NoFileContent(detail, reason="no_call")


def content_after_edits(path: str, original: str, calls: Sequence[Call]) -> str:
    """Return `original` with every `edit` of `path` applied in order.

    Raise NoFileContent if there is no such edit, or if one cannot be applied.
    """
    content = original
    edit_count = 0
    for call in calls:
        if call.name != "edit":
            continue
        arguments = call.parsed
        if arguments is None:
            # There is no telling which file it was meant for, so it counts against this one.
            raise NoFileContent("an edit's arguments are not a JSON object", reason="bad_edit")
        if arguments.get("filePath") != path:
            continue

        edit_count += 1
        problem = _edit_problem(content, arguments)
        if problem:
            raise NoFileContent(f"edit {edit_count}: {problem}", reason="bad_edit")
        content = content.replace(arguments["oldString"], arguments["newString"])

    if edit_count == 0:
        detail = f"no edit of {path}{_describe_near_miss('edit', path, calls)}"
        raise NoFileContent(detail, reason="no_call")
    return content


def _describe_near_miss(tool: str, path: str, calls: Sequence[Call]) -> str:
    """Return a remark to end a detail with, on why no call counts for `path`, if any was made."""
    if not calls:
        return ""
    all_arguments = [call.parsed for call in calls if call.name == tool]
    if not all_arguments:
        names = dict.fromkeys(call.name for call in calls)
        return f"; it called only {', '.join(names)}"

    paths = []
    for arguments in all_arguments:
        if arguments is None:
            return f"; the arguments of {tool} are not a JSON object"
        if "filePath" not in arguments:
            return f"; {tool} has no filePath"
        if arguments["filePath"] == path:
            return f"; the content of {tool} is missing, or is not text"
        paths.append(arguments["filePath"])
    return f"; the paths of {tool} were {display_json(paths)}"


def _edit_problem(content: str, arguments: dict[str, Any]) -> str | None:
    """Return why an edit with these arguments cannot be applied to `content`, or None if it can."""
    old_string = arguments.get("oldString")
    new_string = arguments.get("newString")
    if not isinstance(old_string, str) or not isinstance(new_string, str):
        return "oldString and newString must both be text"
    if not old_string:
        return "oldString is empty"
    if old_string == new_string:
        return "oldString equals newString"

    occurrences = content.count(old_string)
    if occurrences == 0:
        if _without_white_space(old_string) in _without_white_space(content):
            return "oldString is not found: only its white space differs"
        return "oldString is not found"
    if occurrences > 1 and arguments.get("replaceAll") is not True:
        return f"oldString is found {occurrences} times, without replaceAll"
    return None


def _without_white_space(text: str) -> str:
    return "".join(text.split())

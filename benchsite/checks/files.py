"""Checks on a file that the model wrote with `write`, or changed with `edit`."""

import posixpath
from abc import abstractmethod
from collections import Counter
from html.parser import HTMLParser
from typing import ClassVar

from pydantic import Field

from benchsite.checks.base import Check, Expected, PythonCode, Services, decide, quoted
from benchsite.checks.jsondata import parse, same_json, written
from benchsite.checks.patterns import Pattern, search
from benchsite.files.schema import Json
from benchsite.processes.job import Job
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


class _NoFile(Exception):
    """With the reason code, and the detail."""


class FileCheck(Check):
    edits: ClassVar[bool] = False
    """It needs a fixture at its path."""

    path: Expected

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        try:
            text = self._edited(item, outcome) if self.edits else self._written(outcome)
        except _NoFile as why:
            return Verdict("fail", why.args[1], why.args[0])
        return self.judge_file(text, services)

    @abstractmethod
    def judge_file(self, text: str, services: Services) -> Verdict: ...

    def _written(self, outcome: Outcome) -> str:
        for call in reversed(outcome.calls):
            match call.name, call.parsed:
                case "write", {"filePath": self.path, "content": str(content)}:
                    return content
        raise _NoFile("no_call", f"no valid write of {self.path}")

    def _edited(self, item: Item, outcome: Outcome) -> str:
        text, count = item.options["fixtures"][self.path], 0
        for call in (call for call in outcome.calls if call.name == "edit"):
            if (arguments := call.parsed) is None:
                raise _NoFile("bad_edit", "an edit's arguments are not a JSON object")
            if arguments.get("filePath") == self.path:
                count += 1
                old, new = arguments.get("oldString"), arguments.get("newString")
                if not isinstance(old, str) or not isinstance(new, str):
                    raise _NoFile(
                        "bad_edit", f"edit {count}: oldString and newString must both be text"
                    )
                if why := _why_not(text, old, new, everywhere=arguments.get("replaceAll") is True):
                    raise _NoFile("bad_edit", f"edit {count}: oldString {why}")
                text = text.replace(old, new)
        if not count:
            raise _NoFile("no_call", f"no edit of {self.path}")
        return str(text)


def _why_not(text: str, old: str, new: str, *, everywhere: bool) -> str | None:
    if not old or old == new:
        return "equals newString" if old else "is empty"
    if old not in text:
        return "is not found" + ": only its white space differs" * (
            "".join(old.split()) in "".join(text.split())
        )
    return (
        f"is found {text.count(old)} times, without replaceAll"
        if text.count(old) > 1 and not everywhere
        else None
    )


def _decide(passed: bool, detail: str) -> Verdict:
    return decide(passed, detail, reason="wrong_content")


class WriteRegex(FileCheck):
    """The file matches `pattern`; with `absent`, it does not."""

    pattern: Pattern
    absent: bool = False

    def judge_file(self, text: str, services: Services) -> Verdict:
        found = search(self.pattern, text, "SM") is not None
        return _decide(
            found != self.absent,
            f"{'matches' if found else 'does not match'} {quoted(self.pattern)}",
        )


class WriteJsonEquals(FileCheck):
    """The file is the JSON `value`, types included."""

    value: Json

    def judge_file(self, text: str, services: Services) -> Verdict:
        try:
            data = parse(text)
        except ValueError as error:
            return Verdict("fail", f"not JSON: {error}", "invalid_json")
        return _decide(same_json(data, self.value), f"it is {written(data)}")


class _Tags(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.counts: Counter[str] = Counter()
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.counts[tag] += 1


class WriteHtml(FileCheck):
    """Each of `tags` occurs at least so often."""

    tags: dict[str, int] = Field(min_length=1)

    def judge_file(self, text: str, services: Services) -> Verdict:
        counts = _Tags(text).counts
        few = [
            f"{counts[tag.lower()]} of {n} <{tag}>"
            for tag, n in self.tags.items()
            if counts[tag.lower()] < n
        ]
        return _decide(not few, f"only {', '.join(few)}")


class _Sandboxed(FileCheck):
    needs_sandbox: ClassVar[bool] = True

    @property
    def script(self) -> str:
        return "solution.mjs" if posixpath.splitext(self.path)[1] == ".mjs" else "solution.js"


class WritePython(_Sandboxed):
    """The file loads as a module, and `test` passes in its namespace."""

    test: PythonCode

    def judge_file(self, text: str, services: Services) -> Verdict:
        return services.resources.sandbox.run(
            Job(kind="python", file="solution.py", source=text, test=self.test)
        )


class WriteCheck(_Sandboxed):
    """The Python `test` passes, with the file's text as CONTENT."""

    test: PythonCode

    def judge_file(self, text: str, services: Services) -> Verdict:
        job = Job(
            kind="python",
            file="solution.py",
            source="",
            test=self.test,
            variables={"CONTENT": text},
        )
        return services.resources.sandbox.run(job)


class WriteJsSyntax(_Sandboxed):
    """`node --check` accepts the file."""

    def judge_file(self, text: str, services: Services) -> Verdict:
        return services.resources.sandbox.run(
            Job(kind="node_syntax", file=self.script, source=text)
        )


class WriteNode(_Sandboxed):
    """The file, followed by `test`, runs under node."""

    test: Expected

    def judge_file(self, text: str, services: Services) -> Verdict:
        return services.resources.sandbox.run(
            Job(kind="node", file=self.script, source=text, test=self.test)
        )


class EditApplies(FileCheck):
    """There is an edit of the file, and all its edits apply in order."""

    edits: ClassVar[bool] = True

    def judge_file(self, text: str, services: Services) -> Verdict:
        return Verdict("pass")


class EditedRegex(WriteRegex):
    edits: ClassVar[bool] = True


class EditedPython(WritePython):
    edits: ClassVar[bool] = True


OnFile = FileCheck  # RENAMED

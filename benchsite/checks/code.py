"""The `code` check: Python in an answer, against tests."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator
from typing import ClassVar

from pydantic import Field

from benchsite.checks.base import Check, PythonCode, Services
from benchsite.processes.job import SECONDS, Job
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

_FENCE = re.compile(r"(?m)^[ \t]*+```++[ \t]*+[\w+-]*+[ \t]*+$\n?|(?<!`)```++[ \t]*+$")
_FUTURE = re.compile(r"(?m)^from __future__ import .*$")


def _parses(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(ast.parse(source), "answer", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _programs(code: str, prelude: str, whole: bool) -> Iterator[str]:
    if whole or not prelude:
        # The prelude's imports and helpers stay. Its own stub is overridden.
        stub = prelude if _parses(prelude) else f"{prelude}    pass\n"
        code = textwrap.dedent(code)
        yield "\n".join([*_FUTURE.findall(code), stub, _FUTURE.sub("", code)])
    else:
        # A body that lost the indentation of its first line, or of them all, is still that body.
        for body in (
            code,
            f"    {code}",
            textwrap.indent(code, "    "),
            textwrap.indent(textwrap.dedent(code), "    "),
        ):
            if body.lstrip("\n")[:1].isspace():
                yield prelude + body


def extract_program(answer: str, prelude: str, entry_point: str | None) -> str:
    """A fence may lack its tag, its opening or its end, so every stretch between fences is tried."""
    parts = _FENCE.split(answer.replace("\r\n", "\n"))
    stretches = [part for part in (*reversed(parts[1::2]), *parts[::2]) if part.strip()]
    defines = re.compile(rf"(?m)^[ \t]*(?:async )?def {re.escape(entry_point or '')}\b")
    whole = [part for part in stretches if entry_point and defines.search(part)]
    tries = [source for part in whole for source in _programs(part, prelude, True)]
    tries = tries or [source for part in stretches for source in _programs(part, prelude, False)]
    return next(filter(_parses, tries), tries[0] if tries else prelude)


class Code(Check):
    """`test` passes on the answer's code, which may be a whole function or the body that `prelude` lacks."""

    needs_sandbox: ClassVar[bool] = True

    test: PythonCode
    prelude: str = ""
    entry_point: str | None = None
    seconds: float = Field(SECONDS, gt=0, le=600)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        source = extract_program(outcome.answer, self.prelude, self.entry_point)
        job = Job(
            kind="python", file="solution.py", source=source, test=self.test, seconds=self.seconds
        )
        return services.resources.sandbox.run(job)


program = extract_program  # RENAMED

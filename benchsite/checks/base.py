"""What every check is."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator

from benchsite.files.schema import Spec
from benchsite.models.resources import RunResources
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


@dataclass(frozen=True)
class DescribeContext:
    """Where a check was written."""

    folder: Path
    identify: Callable[[str], dict[str, Any]]
    """Gives what decides a configured model's answers. Raises UserError if there is none of that name."""


@dataclass(frozen=True)
class Services:
    """What a task or a check may need besides the item."""

    folder: Path
    """The suite's, to which its paths are relative."""
    resources: RunResources = field(default_factory=RunResources)
    prepared: dict[str, Any] = field(default_factory=dict)
    """What checks loaded in `prepare`, for the length of a run."""


class Check(Spec, ABC):
    """A check's fields are its options, and its docstring is its manual."""

    version: ClassVar[int] = 1
    """Part of each item's fingerprint. Raise it whenever a verdict could change."""

    needs_sandbox: ClassVar[bool] = False

    type: str
    label: str | None = None
    """Shown in place of its options. It is in no fingerprint."""

    @abstractmethod
    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict: ...

    def describe(self, place: DescribeContext) -> dict[str, Any]:
        """All that decides its verdicts, as JSON. Runs none of the user's code; may raise ValueError."""
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    def prepare(self, services: Services) -> None:
        """Called before the first request. Raises UserError if the check cannot work here."""
        if self.needs_sandbox:
            services.resources.sandbox.require()


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty, so the check would say nothing. Give the expected text.")
    return text


Expected = Annotated[str, AfterValidator(_not_blank)]


_ONLY_DECLARES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def _compiles(code: str) -> str:
    """Or a slip in the test would be scored as the model's."""
    try:
        body = ast.parse(code).body
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"is not valid Python: {error}. Correct it.") from None
    acts = [
        statement for statement in body if not isinstance(statement, ast.Import | ast.ImportFrom)
    ]
    if acts and all(isinstance(statement, _ONLY_DECLARES) for statement in acts):
        raise ValueError("only defines things, so any code would pass. Call the tests at its end.")
    if "unittest.main(" in code:
        raise ValueError("calls unittest.main, which finds no test here. Use plain asserts.")
    return code


PythonCode = Annotated[Expected, AfterValidator(_compiles)]


def quoted(text: str) -> str:
    return f'"{text[:80]}..."' if len(text) > 80 else f'"{text}"'


def decide(
    passed: bool, detail: str, extracted: str | None = None, reason: str = "wrong_answer"
) -> Verdict:
    """`detail` explains a failure."""
    if passed:
        return Verdict("pass", extracted=extracted)
    return Verdict("fail", detail, reason, extracted)


Place = DescribeContext  # RENAMED

"""What every check is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator

from benchsite.files.schema import Spec
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


@dataclass(frozen=True)
class Services:
    """What a check may need besides the item and the outcome."""

    folder: Path
    """The suite's, to which its paths are relative."""
    prepared: dict[str, Any] = field(default_factory=dict)
    """What checks loaded in `prepare`, for the length of a run."""


class Check(Spec, ABC):
    """A check's fields are its options, and its docstring is its manual."""

    version: ClassVar[int] = 1
    """Part of each item's fingerprint. Raise it whenever a verdict could change."""

    type: str

    @abstractmethod
    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict: ...

    def describe(self, folder: Path) -> dict[str, Any]:
        """All that decides its verdicts, as JSON. Runs none of the user's code; may raise ValueError."""
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    def prepare(self, services: Services) -> None:
        """Called before the first request. Raises UserError if the check cannot work here."""


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty, so the check would say nothing. Give the expected text.")
    return text


Expected = Annotated[str, AfterValidator(_not_blank)]


def quoted(text: str) -> str:
    return f'"{text[:80]}..."' if len(text) > 80 else f'"{text}"'


def decide(passed: bool, detail: str, extracted: str | None = None) -> Verdict:
    """`detail` explains a failure."""
    if passed:
        return Verdict("pass", extracted=extracted)
    return Verdict("fail", detail, "wrong_answer", extracted)

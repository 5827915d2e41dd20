"""What a project can run."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SuiteEntry:
    id: str
    path: str
    items: int | None
    checks: int | None
    groups: list[str]
    retired: bool
    broken: bool
    """Its file has a mistake."""
    lacks: str | None


@dataclass(frozen=True, kw_only=True)
class ModelEntry:
    name: str
    kind: str
    id: str
    retired: bool
    lacks: str | None


@dataclass(frozen=True)
class Inventory:
    suites: list[SuiteEntry]
    models: list[ModelEntry]
    builtin: list[SuiteEntry]

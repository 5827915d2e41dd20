"""The suites and models that a project can run, as `benchsite list` shows them.

The field names are the keys of `benchsite list --json`.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SuiteEntry:
    """This describes one suite, and says whether it is ready to run."""

    id: str
    path: str
    items: int | None
    """This is the number of items, or None if it is not known."""
    checks: int | None
    """This is the number of checks over all the items, or None if it is not known."""
    groups: list[str]
    retired: bool
    """A retired suite keeps its results, but is no longer run by default."""
    broken: bool
    """This is True if the suite's file has a mistake."""
    lacks: str | None
    """This says why the suite cannot run here, or is None if it can."""


@dataclass(frozen=True, kw_only=True)
class ModelEntry:
    """This describes one model, and says whether it is ready to use."""

    name: str
    """This is the model's key in benchsite.yaml."""
    kind: str
    """This says how the model is reached, for example as an endpoint or as a command."""
    id: str
    """This is the name by which the server knows the model."""
    retired: bool
    """A retired model keeps its results, but is no longer run by default."""
    external: bool = False
    """An external model is run by others, who submit its results."""
    lacks: str | None
    """This says why the model cannot be used here, or is None if it can."""


@dataclass(frozen=True)
class Inventory:
    """This lists everything that a project can run."""

    suites: list[SuiteEntry]
    models: list[ModelEntry]
    builtin: list[SuiteEntry]
    """These are the suites that come with benchsite."""

"""The one Suite type."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchsite.checks.base import Check
from benchsite.config import Config, GateSettings
from benchsite.config.models import AnyModel, ArmSettings
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Item
from benchsite.records.metrics import Metric
from benchsite.records.outcome import Output
from benchsite.records.run import Run, Setup

if TYPE_CHECKING:
    from benchsite.suites.harness import Harness


@dataclass(frozen=True, slots=True)
class Case:
    """An item, with its checks ready to be run."""

    item: Item
    checks: Sequence[Check]
    problem: str | None = None
    """What stops a run that selects it."""
    attachments: Mapping[str, Path] = field(default_factory=dict)
    """By their SHA-256."""
    model: str | None = None
    """In a suite that is `routed`: the model that it names."""
    local: Any = None
    """What its mode needs that belongs to this machine, and so is not in the item."""


@dataclass(frozen=True, kw_only=True)
class SuiteMetadata:
    """What can be known of a suite without reading its items."""

    id: str
    path: Path
    title: str | None = None
    description: str | None = None
    reference: str | None = None
    was: Sequence[str] = ()
    builtin: str | None = None
    """The name under which it is built in."""
    gates: GateSettings = field(default_factory=GateSettings)


@dataclass(frozen=True, kw_only=True)
class Suite:
    metadata: SuiteMetadata
    cases: list[Case]
    setup: Setup
    repeats: int = 1
    files: Sequence[Path] = ()
    """All that it was read from."""
    warnings: Sequence[str] = ()
    metrics: dict[str, Metric] = field(default_factory=dict)
    settable: Collection[str] = ()
    """What it reads of `--set`, and `--data` if it reads that."""
    given: Mapping[str, str] = field(default_factory=dict)
    """Those of them that were given."""
    routed: bool = False
    """Unless models are named, each item goes to one model, rather than to all."""
    arms: Sequence[str] = ()
    """Models of its own, which it runs on unless others are named."""
    arms_alone: bool = False
    """Configured models take part only if they are named."""
    adopt: Callable[[str, AnyModel | None], AnyModel | None] = lambda _, model: (
        None if isinstance(model, ArmSettings) else model
    )
    """From a name, and its configured settings if any, to the model that it is here. None if it cannot take part."""
    harness: "Harness | None" = None
    """Then it has no cases: the harness yields all its items at once."""
    conclude: Callable[[Run, Iterable[Output]], Run] = lambda run, _: run
    """Adds to a finished run what only its suite knows."""

    @property
    def id(self) -> str:
        return self.metadata.id


@dataclass(frozen=True)
class LoadContext:
    """What a suite may depend on besides its own files."""

    config: Config = field(default_factory=Config)
    identify: Callable[[str], dict[str, Any]] = lambda name: {"id": name}
    data: Path | None = None
    """`--data`."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """`--set`."""
    root: Path = field(default_factory=Path)
    """The project's folder."""
    download: bool = True

    def given(self, settable: Collection[str]) -> dict[str, str]:
        given = {**self.settings, **({"--data": ""} if self.data else {})}
        return {name: value for name, value in given.items() if name in settable}


@dataclass(frozen=True)
class SuiteFile:
    """A suite whose items are read only if they are wanted, since a data set may be large."""

    metadata: SuiteMetadata
    load: Callable[[], Suite]


def item_fingerprint(
    data: Any,
    mode: str,
    params: dict[str, Any],
    checks: Sequence[Check],
    described: list[dict[str, Any]],
) -> str:
    """`data` is the item's own, without the suite's system prompt or template. Unset parts are left out."""
    versions = [check.version for check in checks]
    described = [
        {key: value for key, value in check.items() if key != "label"} for check in described
    ]
    parts = {
        "data": data,
        "mode": mode,
        "params": params,
        "checks": described,
        "versions": versions,
    }
    return fingerprint({name: part for name, part in parts.items() if part})

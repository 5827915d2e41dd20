"""One suite on one model."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from pydantic import AwareDatetime

from benchsite.records.capability import Finding
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Item, Message
from benchsite.records.metrics import Metric
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.records.summary import Summary

FORMAT = 1

BUILTIN = "builtin:"
"""Starts the `source` of a built-in suite."""

RunKind = Literal["standard", "probe", "arms", "harness"]
"""How a run was made, which decides how it is compared and shown.

- "standard": a model answered a suite's items, or another tool's results were imported.
- "probe": benchsite tested which features an endpoint supports. The run has findings, not a score.
- "arms": commands carried out tasks, under settings that are held equal for every arm.
- "harness": an outside evaluation harness ran, and benchsite stored its report.
"""

Origin = Literal["live", "replayed", "imported", "canned"]
Spending = Literal["latency", "throughput", "cost"]
Key = tuple[str, str]
"""A suite and a model."""


@dataclass(frozen=True, slots=True)
class Fingerprints:
    items: str
    setup: str
    model: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Setup:
    """How a suite's items were put to the model."""

    system: str | None = None
    template: list[Message] = field(default_factory=list)
    params: dict[str, Any] = field(default_factory=dict)
    tools: list[dict[str, Any]] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    """What the suite sets for its mode, such as `max_turns`."""
    held: dict[str, str | None] = field(default_factory=dict)
    """For tasks done by commands: what has to be the same for all arms. None is not stated."""
    watch: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelIdentity:
    """What was measured. It leaves out where and how fast, which do not decide the answers."""

    kind: str
    id: str
    command: list[str] = field(default_factory=list)
    params: dict[str, Any] = field(default_factory=dict)
    extra_body: dict[str, Any] = field(default_factory=dict)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    watch: dict[str, str] = field(default_factory=dict)


def settings_fingerprint(settings: Setup | ModelIdentity) -> str:
    """Unset fields are left out, so that a later version can add one without changing any fingerprint."""
    return fingerprint(
        {name: value for name in settings.__slots__ if (value := getattr(settings, name))}
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Gates:
    alpha: float = 0.05
    min_drop: float = 0.0
    min_coverage: float = 0.95
    min_score: float | None = None
    max_latency_rise: float = 0.2
    max_throughput_drop: float = 0.2
    max_cost_rise: float = 0.05
    fail_on: list[Spending] = field(default_factory=list)
    """Which of those three fail the gate. The others warn."""
    anchor: str | None = None


@dataclass(frozen=True, slots=True)
class Shard:
    index: int
    """From 1."""
    count: int
    whole: str
    """The `items` fingerprint of all the shards together."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    setup: Setup
    model: ModelIdentity
    source: str | None = None
    """The suite's file, if it is inside the project."""
    repeats: int = 1
    profile: str | None = None
    warmup: int = 0
    pass_rate: float | None = None
    """The share of its attempts that each item has to pass."""
    selection: dict[str, Any] = field(default_factory=dict)
    """The options that narrowed the run."""
    shard: Shard | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    """The values of `--param`."""
    set: dict[str, str] = field(default_factory=dict)
    """The values of `--set`."""
    given: list[str] = field(default_factory=list)
    """The other settings that came from the command line, by name."""
    concurrency: int | None = None
    stream: bool | None = None
    timeout: float | None = None
    price: dict[str, float] | None = None
    gates: Gates = field(default_factory=Gates)


@dataclass(frozen=True, slots=True, kw_only=True)
class Provenance:
    origin: Origin = "live"
    started: AwareDatetime
    finished: AwareDatetime
    benchsite: str
    commit: str | None = None
    tree: str | None = None
    subject: str | None = None
    pull_request: int | None = None
    head: str | None = None
    """In a pull request: its own commit, where `commit` is a merge of that into `base` made for the job."""
    base: str | None = None
    dirty: bool | None = None
    served_models: list[str] = field(default_factory=list)
    backends: list[str] = field(default_factory=list)
    imported: str | None = None
    """The format, and a hash of what was read."""
    rescored_from: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """The content of run.json."""

    format: int = FORMAT
    id: str
    suite: str
    model: str
    kind: RunKind = "standard"
    complete: bool
    """Coverage reached the `min_coverage` in force when it ran."""
    partial: bool = False
    unranked: str | None = None
    """Any other reason to keep it off leaderboards."""
    totals_only: bool = False
    """Its score was stated by another tool, and it has no items."""
    summary: Summary
    metrics: dict[str, Metric] = field(default_factory=dict)
    findings: dict[str, Finding] = field(default_factory=dict)
    """Only a probe has them."""
    warnings: list[str] = field(default_factory=list)
    """Sentences for people to read. No behaviour may depend on their wording."""
    latency_inflated: bool = False
    """True if benchsite could not keep up with the replies, so that the latencies are too high."""
    settings: Settings
    fingerprints: Fingerprints
    provenance: Provenance
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of the bundle's other files."""

    @property
    def key(self) -> Key:
        return self.suite, self.model

    @property
    def is_full_run(self) -> bool:
        """Fit for a snapshot."""
        return self.complete and not self.partial


class StoredRun(Hashable, Protocol):
    """A run whose items are read when they are wanted."""

    @property
    def run(self) -> Run: ...

    @property
    def path(self) -> str:
        """Of the bundle, from the project's folder."""

    def items(self, ids: Iterable[str] | None = None) -> list[ItemResult]: ...

    def inputs(self, ids: Iterable[str] | None = None) -> dict[str, Item]:
        """Empty if they were pruned, as `outputs` is."""

    def outputs(self, ids: Iterable[str] | None = None) -> dict[str, list[Output]]: ...

"""The record of a run, which is one suite on one model. It is stored as run.json.

These terms are used below:

- A *bundle* is the folder that holds run.json and the run's items, prompts and answers.
- A *fingerprint* is a hash of the things that decide a run's answers.
- The *gate* is the check that fails a pull request when its results are worse than before.
- *Coverage* is the share of attempts that got a score, rather than ending in an error.
- An *arm* is one of several commands that are compared on the same tasks.
"""

from collections.abc import Hashable, Iterable
from dataclasses import astuple, dataclass, field, fields, replace
from typing import Any, Literal, Protocol

from pydantic import AwareDatetime

from benchsite.records.capability import Finding
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Item, Message, code_fingerprints_match
from benchsite.records.metrics import Metric
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.records.summary import Summary

FORMAT_VERSION = 2
"""This is the newest version of the format that can be read. It adds files stored in parts."""

PLAIN_FORMAT_VERSION = 1
"""Whatever has no file in parts is written in this version, so that every release can read it."""

_INPUTS_HASH_CHARS = 16

BUILTIN_PREFIX = "builtin:"
"""The `source` of a suite that comes with benchsite starts with this."""

RunKind = Literal["standard", "probe", "arms", "harness"]
"""This says how a run was made, which decides how it is compared and shown.

- "standard": a model answered a suite's items, or another tool's results were imported.
- "probe": benchsite tested which features an endpoint supports. The run has findings, not a score.
- "arms": commands carried out tasks, under settings that are held equal for every arm.
- "harness": an outside evaluation harness ran, and benchsite stored its report.
"""

Origin = Literal["live", "replayed", "imported", "canned"]
"""This says where a run's answers came from.

- "live": the model was called.
- "replayed": recorded answers were played back, so their timing is not the model's.
- "imported": the results were read from another tool's files.
- "canned": prepared results stood in for real work, so the run is never ranked.
"""

Spending = Literal["latency", "throughput", "cost"]
"""These are the measures of time and money that the gate can limit."""

RunKey = tuple[str, str]
"""This is a suite's id and a model's name. Runs with the same key form one history."""


@dataclass(frozen=True, slots=True)
class Fingerprints:
    """These hashes tell whether two runs had the same items, the same setup and the same model."""

    items: str
    setup: str
    model: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Addresses:
    """These are hashes of where a run's requests went. None means unused, or not recorded.

    They are kept out of the fingerprints, because runs from version 0.1.0 do not have them.
    """

    model: str | None = None
    judges: str | None = None
    mcp_servers: str | None = None

    def differing(self, other: "Addresses") -> list[str]:
        """Return the names of the addresses that both record, and that are not the same."""
        names = []
        for address in fields(self):
            own_hash = getattr(self, address.name)
            other_hash = getattr(other, address.name)
            if own_hash and other_hash and own_hash != other_hash:
                names.append(address.name)
        return names


@dataclass(frozen=True, slots=True, kw_only=True)
class Setup:
    """These are the suite's settings that decide how its items are put to the model."""

    system: str | None = None
    """This is the system prompt."""
    template: list[Message] = field(default_factory=list)
    """These are the messages into which each item's values are filled."""
    params: dict[str, Any] = field(default_factory=dict)
    """These are the sampling settings, such as `temperature`."""
    tools: list[dict[str, Any]] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    """These are the settings of the suite's mode, such as `max_turns`."""
    held: dict[str, str | None] = field(default_factory=dict)
    """These settings must be equal for all arms. None means that a value was not stated."""
    watch: dict[str, str] = field(default_factory=dict)
    """These are the hashes of the files that the suite lists under `watch`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelIdentity:
    """These are the model's settings that affect its answers.

    Its rate limits are left out, because they do not. Its address is recorded in `Addresses`.
    """

    kind: str
    id: str
    api: str | None = None
    """This is the protocol in which the model was asked. It is None for chat completions."""
    api_version: str | None = None
    """This is the version of Anthropic's protocol, if that was used."""
    command: list[str] = field(default_factory=list)
    http: dict[str, Any] = field(default_factory=dict)
    """For an HTTP application, these are the method, the body and the paths into the reply."""
    params: dict[str, Any] = field(default_factory=dict)
    extra_body: dict[str, Any] = field(default_factory=dict)
    inputs: list[str] = field(default_factory=list)
    """These are the kinds of content that the model accepts, such as "text" and "image"."""
    outputs: list[str] = field(default_factory=list)
    """These are the kinds of content that the model produces."""
    labels: dict[str, str] = field(default_factory=dict)
    """The user states here what benchsite cannot see, such as the model's quantisation."""
    watch: dict[str, str] = field(default_factory=dict)
    """These are the hashes of the files that the model lists under `watch`."""


def settings_fingerprint(settings: Setup | ModelIdentity) -> str:
    """Return the hash of a setup or of a model's identity.

    Empty fields are left out, so that a later version can add a field without changing the
    fingerprints of projects that do not use it.
    """
    fields_in_use = {}
    for name in settings.__slots__:
        value = getattr(settings, name)
        if value:
            fields_in_use[name] = value
    return fingerprint(fields_in_use)


@dataclass(frozen=True, slots=True, kw_only=True)
class Gates:
    """These are the thresholds at which the gate fails or warns."""

    alpha: float = 0.05
    """This is the significance level for calling a change in score real."""
    min_drop: float = 0.0
    """A significant drop in score fails the gate only if it is at least this large."""
    min_coverage: float = 0.95
    """A run with less coverage than this is incomplete."""
    min_score: float | None = None
    min_scores: dict[str, float] = field(default_factory=dict)
    """These are the floors of groups, classes and named scores, by name."""
    overall: bool = True
    """If this is True, the suite is part of the test for a drop over all the comparisons."""
    slices: bool = True
    """If this is True, each group, class and named score is tested for a drop of its own."""
    max_broken: int = 0
    """A comparison may have this many items that are confirmed to be broken."""
    margin: float | None = None
    """If this is set, a comparison has to rule out a drop of this size."""
    max_latency_rise: float = 0.2
    """This and the next two limits are fractions of the earlier run's figure."""
    max_throughput_drop: float = 0.2
    max_cost_rise: float = 0.05
    fail_on: list[Spending] = field(default_factory=list)
    """This lists which of those three limits fail the gate. The others only cause a warning."""
    anchor: str | None = None
    """Runs are also compared with this fixed revision, so that small drops cannot add up."""


@dataclass(frozen=True, slots=True)
class Shard:
    """This identifies one part of a run that was split among several machines."""

    index: int
    """The first shard has the index 1."""
    count: int
    whole: str
    """This is the `items` fingerprint of all the shards together."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """These are all the settings that were in force for a run."""

    setup: Setup
    model: ModelIdentity
    addresses: Addresses = field(default_factory=Addresses)
    source: str | None = None
    """This is the path of the suite's file, if that is inside the project."""
    repeats: int = 1
    """This is the number of attempts at each item."""
    profile: str | None = None
    warmup: int = 0
    """Each item first got this many attempts that were neither scored nor timed."""
    pass_rate: float | None = None
    """Each item has to pass at least this share of its attempts."""
    selection: dict[str, Any] = field(default_factory=dict)
    """These are the options, such as `--limit`, that chose a subset of the suite's items."""
    shard: Shard | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    """These are the values of `--param`."""
    set: dict[str, str] = field(default_factory=dict)
    """These are the values of `--set`."""
    given: list[str] = field(default_factory=list)
    """These are the names of the other settings that came from the command line."""
    own_prompts: list[str] = field(default_factory=list)
    """This names the fields of `setup` that came from the model, and not from the suite."""
    concurrency: int | None = None
    stream: bool | None = None
    timeout: float | None = None
    price: dict[str, float] | None = None
    gates: Gates = field(default_factory=Gates)

    @property
    def has_flags(self) -> bool:
        """Return whether flags, such as `--param`, overrode what the project's files say."""
        return bool(self.overrides or self.given)


def inputs_hash(fingerprints: Fingerprints, settings: Settings) -> str:
    """Return one short hash of all that a run measures: its fingerprints and its addresses."""
    return fingerprint([astuple(fingerprints), astuple(settings.addresses)])[:_INPUTS_HASH_CHARS]


@dataclass(frozen=True, slots=True, kw_only=True)
class Provenance:
    """This records when a run was made, and what was checked out in git at the time."""

    origin: Origin = "live"
    started: AwareDatetime
    finished: AwareDatetime
    benchsite: str
    """This is the version of benchsite that made the run."""
    commit: str | None = None
    tree: str | None = None
    """This is the id of the commit's tree, which stays the same when the commit is squashed."""
    subject: str | None = None
    """This is the first line of the commit's message."""
    pull_request: int | None = None
    head: str | None = None
    """If `commit` is the temporary merge that CI makes for a pull request, this is its tip."""
    base: str | None = None
    """This is the other parent of that merge: the tip of the branch being merged into."""
    dirty: bool | None = None
    """This is True if there were uncommitted changes, and None if there was no commit."""
    served_models: list[str] = field(default_factory=list)
    """These are the model names that the server reported in its replies."""
    backends: list[str] = field(default_factory=list)
    """These are the values of `system_fingerprint` that the server reported."""
    imported: str | None = None
    """For results from another tool, this is the format's name and a hash of what was read."""
    rescored_from: str | None = None
    """This is the id of the run whose answers were checked again to make this one."""


@dataclass(frozen=True, slots=True)
class Calls:
    """This counts a run's calls to the model under test, one for each turn of a conversation.

    Warm-up calls are counted. Retries and calls to judges are not.
    """

    made: int
    reused: int


def total_calls(counts: Iterable[Calls]) -> Calls:
    """Return the sum of several counts of calls."""
    made = 0
    reused = 0
    for calls in counts:
        made += calls.made
        reused += calls.reused
    return Calls(made, reused)


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """This is the content of run.json: a run's totals, settings and origin, without its items."""

    format: int = PLAIN_FORMAT_VERSION
    id: str
    suite: str
    model: str
    kind: RunKind = "standard"
    complete: bool
    """This is True if coverage reached the `min_coverage` that was in force for the run."""
    partial: bool = False
    """This is True if only a subset of the items was run. A partial run can still be complete."""
    unranked: str | None = None
    """This gives any other reason to keep the run off leaderboards."""
    stand_in: bool = False
    """This is True for a rescored copy that takes its original's place in comparisons only."""
    private: bool = False
    """This is True if the suite was private, so that the bundle has no prompts or answers."""
    totals_only: bool = False
    """This is True if another tool reported only a total score, so that the run has no items."""
    summary: Summary
    calls: Calls | None = None
    """This is None if another tool made the calls, or a release that did not count them."""
    spent: float | None = None
    """This is what the run paid in dollars, with judges and warm-up, or None if unknown."""
    check_revisions: dict[str, int] = field(default_factory=dict)
    """This gives the latest revision of each type of check that was used, if it is above 1."""
    metrics: dict[str, Metric] = field(default_factory=dict)
    """These define the metrics whose values are in the summary."""
    findings: dict[str, Finding] = field(default_factory=dict)
    """Only a probe has findings: one for each capability."""
    warnings: list[str] = field(default_factory=list)
    """These sentences are for people to read. No behaviour may depend on their wording."""
    latency_inflated: bool = False
    """This is True if benchsite could not keep up with the replies, so latencies are too high."""
    read_unwatched_files: bool = False
    """This is True if the model is a function that read files which no fingerprint covers."""
    settings: Settings
    fingerprints: Fingerprints
    code_fingerprint: str | None = None
    """If checks run files of the user's, this is the items' hash without those files' comments."""
    provenance: Provenance
    files: dict[str, str] = field(default_factory=dict)
    """This maps the name of each other file in the bundle to its SHA-256."""

    @property
    def key(self) -> RunKey:
        """Return the suite's id and the model's name."""
        return self.suite, self.model

    def under_key(self, key: RunKey) -> "Run":
        """Return the run with these names for its suite and its model."""
        if key == self.key:
            return self
        suite, model = key
        return replace(self, suite=suite, model=model)

    @property
    def is_full_run(self) -> bool:
        """Return True if the run is complete, covers the entire suite, and is no stand-in."""
        return self.complete and not self.partial and not self.stand_in

    def matches(self, fingerprints: Fingerprints, addresses: Addresses) -> bool:
        """Return True if the run has these fingerprints, and recorded no other address."""
        if self.fingerprints != fingerprints:
            return False
        return not self.settings.addresses.differing(addresses)

    def has_same_items_as(self, other: "Run") -> bool:
        """Return True if both runs have the same items, whatever their checks' comments are."""
        if self.fingerprints.items == other.fingerprints.items:
            return True
        return code_fingerprints_match(self.code_fingerprint, other.code_fingerprint)

    def measured_the_same_as(self, other: "Run") -> bool:
        """Return True if both runs put the same items and prompts to the same model."""
        if self.key != other.key or not self.has_same_items_as(other):
            return False
        other_fingerprints = replace(other.fingerprints, items=self.fingerprints.items)
        return self.matches(other_fingerprints, other.settings.addresses)

    @property
    def original_id(self) -> str:
        """Return the run's id or, for a stand-in, the id of the run whose place it takes."""
        if self.stand_in and self.provenance.rescored_from:
            return self.provenance.rescored_from
        return self.id

    @property
    def has_reused_answers(self) -> bool:
        """Return True if an earlier run paid for any of this run's answers."""
        return self.calls is not None and self.calls.reused > 0

    @property
    def has_only_reused_answers(self) -> bool:
        """Return True if the run asked the model nothing, so that it measured nothing new."""
        if self.provenance.rescored_from:
            return True
        return self.calls is not None and self.calls.reused > 0 and self.calls.made == 0


class StoredRun(Hashable, Protocol):
    """This is a stored run whose items, prompts and answers are read only on request.

    Each method reads all the items or, if it is given `ids`, at least those items.
    """

    @property
    def run(self) -> Run:
        """Return the content of run.json."""

    @property
    def path(self) -> str:
        """Return the path of the bundle, relative to the project's folder."""

    def items(self, ids: Iterable[str] | None = None) -> list[ItemResult]:
        """Return the result of each item."""

    def verdicts(self) -> list[ItemResult]:
        """Return `items()` more quickly, but perhaps without timings, tokens and costs.

        Other runs may share the results, so they must not be changed.
        """

    def inputs(self, ids: Iterable[str] | None = None) -> dict[str, Item]:
        """Return the prompts and checks by item id. It is empty if they have been pruned."""

    def outputs(self, ids: Iterable[str] | None = None) -> dict[str, list[Output]]:
        """Return each attempt's answer and verdicts by item id. It is empty if they were pruned."""

"""What one run will ask, worked out before any request."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benchsite.config import Profile
from benchsite.config.models import AnyModel, CommandSettings
from benchsite.errors import Problems, UserError, suggest
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Item
from benchsite.records.redact import Redactor, without_folders, without_paths
from benchsite.records.result import items_fingerprint
from benchsite.records.run import (
    BUILTIN,
    Fingerprints,
    Gates,
    Key,
    ModelIdentity,
    Settings,
    Setup,
    Shard,
    settings_fingerprint,
)
from benchsite.suites.suite import Case, Suite


@dataclass(frozen=True)
class ModelUnderTest:
    """A model under its name."""

    name: str
    settings: AnyModel
    watched: dict[str, str] = field(default_factory=dict)
    files: Sequence[Path] = ()
    """All that it was read from."""
    given: Sequence[str] = ()
    """The settings that came from the command line."""

    @property
    def identity(self) -> ModelIdentity:
        settings, redactor = self.settings, Redactor()
        # A bundle holds no local path, but two folders may hold different models of one name.
        ids = (
            i if (short := without_folders(i)) == i else f"{short}#{fingerprint(i)[:8]}"
            for i in settings.ids(self.name)
        )
        return ModelIdentity(
            kind=settings.kind,
            id=", ".join(ids),
            command=[*map(redactor.diagnostic, settings.command)]
            if isinstance(settings, CommandSettings)
            else [],
            params=redactor.data(settings.params),
            extra_body=redactor.data(settings.extra_body),
            inputs=sorted(settings.inputs),
            outputs=sorted(settings.outputs),
            labels=settings.labels,
            watch=self.watched,
        )


@dataclass(frozen=True, kw_only=True)
class ItemFilter:
    """Narrows a suite, in the order of these fields."""

    item: Sequence[str] = ()
    group: Sequence[str] = ()
    sample: int | None = None
    seed: int = 0
    limit: int | None = None
    shard: tuple[int, int] | None = None
    """Which one, from 1, and of how many."""

    def apply(self, cases: list[Case]) -> list[Case]:
        if self.item:
            cases = [case for case in cases if case.item.id in self.item]
        if self.group:
            cases = [case for case in cases if case.item.group in self.group]
        if self.sample is not None:
            # By a hash of the id, so that every model gets the same sample and a new item barely moves it.
            ids = sorted(
                (case.item.id for case in cases),
                key=lambda item_id: fingerprint([self.seed, item_id]),
            )
            chosen = set(ids[: self.sample])
            cases = [case for case in cases if case.item.id in chosen]
        return cases[: self.limit]

    def in_shard(self, case: Case) -> bool:
        """By a hash of the id alone, so that adding an item moves no other."""
        return (
            self.shard is None
            or int(fingerprint(case.item.id)[:12], 16) % self.shard[1] + 1 == self.shard[0]
        )

    def check(self, suites: Sequence[Suite]) -> None:
        if not (suites := [suite for suite in suites if not suite.harness]):
            return
        items = [case.item for suite in suites for case in suite.cases]
        problems = Problems()
        for option, wanted, known in (
            ("item", self.item, {item.id for item in items}),
            ("group", self.group, {item.group for item in items if item.group}),
        ):
            for name in wanted:
                if name not in known:
                    problems.add(
                        f'--{option}: there is no {option} "{name}". {suggest(name, known)}'
                    )
        problems.raise_any()
        if not any(self.apply(suite.cases) for suite in suites):
            raise UserError("--item and --group have no item in common. Leave one out.")

    def as_recorded(self, *, narrows: bool) -> dict[str, Any]:
        options = (
            vars(self) | {"item": sorted(self.item), "group": sorted(self.group)} if narrows else {}
        )
        options["shard"] = self.shard and f"{self.shard[0]}/{self.shard[1]}"
        return {name: value for name, value in options.items() if value}


@dataclass(frozen=True, kw_only=True)
class Plan:
    suite: Suite
    subject: ModelUnderTest
    cases: list[Case]
    positions: dict[str, int]
    """For a shard: each item's place in the whole run."""
    params: dict[str, Any]
    """To be sent, under each item's own."""
    settings: Settings
    fingerprints: Fingerprints

    @property
    def key(self) -> Key:
        return self.suite.id, self.subject.name

    @property
    def name(self) -> str:
        return f"{self.suite.id} on {self.subject.name}"

    @property
    def attempts(self) -> int:
        return sum(self.repeats(case.item) for case in self.cases)

    def repeats(self, item: Item) -> int:
        """`--repeats` beats an item's own, which beats the suite's."""
        return (
            item.repeats
            if item.repeats and "repeats" not in self.settings.given
            else self.settings.repeats
        )

    @property
    def partial(self) -> bool:
        return bool(self.settings.selection)


def sampling(suite: Suite, stronger: dict[str, Any], extra_body: dict[str, Any]) -> dict[str, Any]:
    """The settings to send. `extra_body` beats the suite's, and a null is kept only to hide a field there."""
    merged = {
        name: value for name, value in suite.setup.params.items() if name not in extra_body
    } | stronger
    return {
        name: value for name, value in merged.items() if value is not None or name in extra_body
    }


def recorded_setup(suite: Suite, params: dict[str, Any]) -> Setup:
    redactor = Redactor()
    template = redactor.data(suite.setup.template, fields=False)
    return replace(suite.setup, template=template, params=redactor.data(params))


def make_plan(
    suite: Suite,
    subject: ModelUnderTest,
    *,
    root: Path,
    gates: Gates,
    selection: ItemFilter | None = None,
    overrides: dict[str, Any] | None = None,
    repeats: int | None = None,
    profile: tuple[str, Profile] | None = None,
) -> Plan:
    profile_name, chosen = profile or (None, Profile())
    repeats = repeats or chosen.repeats
    model, redactor = subject.settings, Redactor()
    selection, overrides = selection or ItemFilter(), overrides or {}
    whole = selection.apply(suite.cases)
    cases = list(filter(selection.in_shard, whole))
    shard = (
        Shard(*selection.shard, items_fingerprint(case.item for case in whole))
        if selection.shard and whole
        else None
    )
    params = sampling(suite, model.params | overrides, model.extra_body)
    setup = recorded_setup(suite, params)
    path = suite.metadata.path.resolve()
    inside = path.relative_to(root).as_posix() if path.is_relative_to(root) else None
    settings = Settings(
        setup=setup,
        model=subject.identity,
        source=f"{BUILTIN}{suite.metadata.builtin}" if suite.metadata.builtin else inside,
        repeats=repeats or suite.repeats,
        profile=profile_name,
        warmup=chosen.warmup,
        pass_rate=chosen.pass_rate,
        selection=selection.as_recorded(
            narrows=len(whole) < len(suite.cases) or bool(suite.harness)
        ),
        shard=shard,
        overrides=redactor.data(overrides),
        set={name: without_paths(value) for name, value in suite.given.items() if name != "--data"},
        given=sorted([*subject.given, *suite.given, *["repeats"] * bool(repeats)]),
        concurrency=model.concurrency,
        stream=model.stream,
        timeout=model.timeout,
        price=model.price.model_dump() if model.price else None,
        gates=gates,
    )
    fingerprints = Fingerprints(
        items=items_fingerprint(case.item for case in cases),
        setup=settings_fingerprint(setup),
        model=settings_fingerprint(settings.model),
    )
    positions = {case.item.id: at for at, case in enumerate(whole)} if shard else {}
    return Plan(
        suite=suite,
        subject=subject,
        cases=cases,
        positions=positions,
        params=params,
        settings=settings,
        fingerprints=fingerprints,
    )

"""A plan describes one run, which is one suite on one model, before any request is sent."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from benchsite.config.connection import ConnectionSettings
from benchsite.config.http import HttpRoute
from benchsite.config.models import AnyModel, HttpSettings
from benchsite.hosts import DEFAULT_API
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Item, code_fingerprints_match
from benchsite.records.redact import Redactor, without_folders
from benchsite.records.result import items_code_fingerprint
from benchsite.records.run import Fingerprints, ModelIdentity, RunKey, Settings
from benchsite.suites.suite import Case, Prompts, Suite

_PATH_HASH_LENGTH = 8


@dataclass(frozen=True)
class ModelUnderTest:
    """This is a model's settings, with the name under which its results are stored."""

    name: str
    settings: AnyModel
    watched_hashes: dict[str, str] = field(default_factory=dict)
    """This maps each file under the model's `watch:` to a hash of its content."""
    files: Sequence[Path] = ()
    """These are all the files that define the model: watched ones, prompts, and benchsite.yaml."""
    overridden_settings: Sequence[str] = ()
    """These are the names of the settings that came from the command line."""
    prompts: Prompts = field(default_factory=Prompts)
    """These are stored and hashed with each suite's setup, and not with the model's identity."""

    @property
    def identity(self) -> ModelIdentity:
        """Return the settings that decide the model's answers, without secrets or local paths."""
        settings = self.settings
        redactor = Redactor()
        model_ids = [_without_local_path(model_id) for model_id in settings.ids(self.name)]
        command = [redactor.redact_error(word) for word in settings.command_words]
        return ModelIdentity(
            kind=settings.kind,
            id=", ".join(model_ids),
            api=_stored_api(settings.connections),
            api_version=_stored_api_version(settings.connections),
            command=command,
            http=_stored_route(settings.http) if isinstance(settings, HttpSettings) else {},
            params=redactor.redact_json(settings.params),
            extra_body=redactor.redact_json(settings.extra_body),
            inputs=sorted(settings.inputs),
            outputs=sorted(settings.outputs),
            labels=settings.labels,
            watch=self.watched_hashes,
        )


def _stored_api(connections: Sequence[ConnectionSettings]) -> str | None:
    """Return the protocols of a model's servers. The default is None, which no hash covers."""
    apis = {connection.api for connection in connections}
    if apis <= {DEFAULT_API}:
        return None
    return ", ".join(sorted(apis))


def _stored_api_version(connections: Sequence[ConnectionSettings]) -> str | None:
    """Return the versions of Anthropic's protocol that a model's servers are sent, or None."""
    versions = {connection.api_version for connection in connections if connection.api_version}
    return ", ".join(sorted(versions)) or None


def _stored_route(route: HttpRoute) -> dict[str, Any]:
    """Return the settings of an HTTP application that decide its answers, as they may be stored.

    An address or a path in `body` or `start` is left out, so a hash has to show that it changed.
    """
    redactor = Redactor()
    stored = route.model_dump(include={"output", "context"}, exclude_none=True)
    stored["method"] = route.method_to_send
    body = redactor.redact_json(route.body)
    if body is not None:
        stored["body"] = redactor.redact_settings(body)
    written = [body, route.start]
    if redactor.redact_settings(written) != written:
        stored["hash_of_redacted_text"] = fingerprint(written)[:_PATH_HASH_LENGTH]
    return stored


def _without_local_path(model_id: str) -> str:
    """Return a model id that is safe to store, even if it is the path of a local file.

    Two folders may hold different models of the same name, so a hash of the path takes their place.
    """
    short_id = without_folders(model_id)
    if short_id == model_id:
        return model_id
    return f"{short_id}#{fingerprint(model_id)[:_PATH_HASH_LENGTH]}"


@dataclass(frozen=True, kw_only=True)
class Plan:
    """This says what one run will ask, of which model, and with which settings."""

    suite: Suite
    model: ModelUnderTest
    cases: list[Case]
    """These are the suite's cases that are left after flags such as `--limit` and `--shard`."""
    positions: dict[str, int]
    """For a shard, this maps each item's id to its index in the unsharded run."""
    params: dict[str, Any]
    """These sampling settings are sent with every request, unless an item overrides them."""
    settings: Settings
    """These are the settings as the run will store them."""
    fingerprints: Fingerprints
    """These hashes of the items, the setup and the model tell whether a stored run matches."""
    judges: dict[str, ModelUnderTest]
    """These are the models that the cases' checks ask for verdicts, by name."""

    @property
    def key(self) -> RunKey:
        """Return the suite's id and the model's name."""
        return self.suite.id, self.model.name

    @property
    def name(self) -> str:
        """Return what messages call this run, such as "sums on small"."""
        return f"{self.suite.id} on {self.model.name}"

    @property
    def files(self) -> list[Path]:
        """Return the files that define the suite, the model and the judges."""
        paths = [*self.suite.files, *self.model.files]
        for judge in self.judges.values():
            paths.extend(judge.files)
        return paths

    @cached_property
    def code_fingerprint(self) -> str | None:
        """Return the `code_fingerprint` that the run will have."""
        return items_code_fingerprint([case.item for case in self.cases])

    def fingerprints_to_match(
        self, earlier: Fingerprints, earlier_code_fingerprint: str | None
    ) -> Fingerprints:
        """Return the plan's fingerprints, with an earlier `items` if only comments have changed."""
        if code_fingerprints_match(earlier_code_fingerprint, self.code_fingerprint):
            return replace(self.fingerprints, items=earlier.items)
        return self.fingerprints

    @property
    def attempt_count(self) -> int:
        """Return the number of attempts in the whole run, counting every repeat."""
        return sum(self.repeats_for(case.item) for case in self.cases)

    @property
    def repeats_overridden(self) -> bool:
        """Return whether `--repeats` or a profile set the number of repeats."""
        return "repeats" in self.settings.given

    def repeats_for(self, item: Item) -> int:
        """Return an item's number of attempts: from `--repeats`, or the item, or the suite."""
        if item.repeats and not self.repeats_overridden:
            return item.repeats
        return self.settings.repeats

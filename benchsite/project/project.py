"""A folder with its settings, suites and results."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from benchsite.config import FILE_NAME, ConfigFile, find_config, load_config
from benchsite.config.models import AnyModel, EndpointSettings, kind_of
from benchsite.errors import Problems, UserError, suggest
from benchsite.files.schema import validate
from benchsite.files.text import display_path, nearest_file
from benchsite.files.watch import watched_files
from benchsite.records.codec import to_data
from benchsite.records.redact import without_folders
from benchsite.records.run import BUILTIN, Gates, Key
from benchsite.runner.plan import ModelUnderTest
from benchsite.store.bundle import RUN
from benchsite.store.results import Renames, Results
from benchsite.suites.discover import (
    FOLDER,
    builtin_names,
    is_cases_folder,
    open_builtin,
    open_suite,
    suite_paths,
)
from benchsite.suites.suite import LoadContext, SuiteFile


def model_from_flags(name: str, configured: AnyModel | None, flags: dict[str, Any]) -> AnyModel:
    if not name.strip() or not name.isprintable():
        raise UserError(
            "--model: the name is empty or holds a control character. Give it a plain one."
        )
    given = (configured.model_dump(exclude_unset=True) if configured else {}) | flags
    if "base_url" in flags:
        given = {key: value for key, value in given.items() if key in EndpointSettings.model_fields}
    return validate(
        kind_of(given), given, lambda location: f"--{str(location[0]).replace('_', '-')}"
    )


class Project:
    def __init__(
        self, file: ConfigFile, data: Path | None = None, settings: dict[str, str] | None = None
    ) -> None:
        """`data` and `settings` are the values of --data and --set."""
        self._data = data
        self._settings = settings or {}
        self.file = file
        self.root = file.folder
        self.config = file.config

    @classmethod
    def open(cls, config: Path | None = None) -> "Project":
        return cls(load_config(config) if config else find_config(Path.cwd().resolve()))

    @property
    def suite_paths(self) -> list[Path]:
        return [
            path for path in suite_paths(self.root / FOLDER) if path.resolve() != self.file.path
        ]

    @cached_property
    def load_context(self) -> LoadContext:
        return LoadContext(self.config, self._identify, self._data, self._settings, self.root)

    def _identify(self, name: str) -> dict[str, Any]:
        if name not in self.config.models:
            raise UserError(
                f'the judge "{name}" is not a model in {FILE_NAME}. {suggest(name, self.config.models)}'
            )
        return {key: value for key, value in to_data(self.subject(name).identity).items() if value}

    def open_suite(self, path: Path) -> SuiteFile:
        return open_suite(path, self.load_context)

    @cached_property
    def suite_files(self) -> dict[str, SuiteFile]:
        """Those in suites/, by id."""
        problems = Problems()
        found = []
        for path in self.suite_paths:
            with problems.gathering():
                found.append(self.open_suite(path))
        problems.raise_any()
        return _by_id(found)

    @cached_property
    def results(self) -> Results:
        renames = Renames(
            suites={
                old: file.metadata.id
                for file in self.suite_files.values()
                for old in file.metadata.was
            },
            models={old: name for name, model in self.config.models.items() for old in model.was},
        )
        return Results(self.root, self.config.results, renames)

    def suite_file(self, suite: str, source: str | None) -> SuiteFile | None:
        """The file of a stored run's suite: in suites/, or else where the run says that it was."""
        if suite in self.suite_files:
            return self.suite_files[suite]
        if (
            source
            and source.startswith(BUILTIN)
            and (name := source.removeprefix(BUILTIN)) in builtin_names()
        ):
            return open_builtin(name, self.load_context)
        path = (self.root / source).resolve() if source else None
        if path and path.is_relative_to(self.root) and path.exists():
            file = self.open_suite(path)
            return file if suite in (file.metadata.id, *file.metadata.was) else None
        return None

    def choose_suites(self, written: Sequence[str]) -> list[SuiteFile]:
        """Each is an id in suites/, a file, or a folder of files. None means all that are not retired."""
        if not written:
            active = [
                file for name, file in self.suite_files.items() if name not in self.config.retired
            ]
            if not active:
                raise UserError(
                    f"There is no suite in {display_path(self.root / FOLDER)}. Run `benchsite init`, or name a file."
                )
            return active
        problems = Problems()
        chosen: list[SuiteFile] = []
        for word in written:
            with problems.gathering():
                chosen += self._suites_named(word)
        problems.raise_any()
        return list(
            _by_id(list({file.metadata.path.resolve(): file for file in chosen}.values())).values()
        )

    def _suites_named(self, word: str) -> list[SuiteFile]:
        path = Path(word)
        if path.is_file():
            return [self.open_suite(path)]
        if word in self.suite_files:
            return [self.suite_files[word]]
        if by_stem := [
            file for file in self.suite_files.values() if file.metadata.path.stem == word
        ]:
            return by_stem
        if (name := word.removeprefix(BUILTIN)) in builtin_names():
            return [open_builtin(name, self.load_context)]
        if (path / RUN).is_file():
            return [self.open_suite(path / RUN)]
        if is_cases_folder(path):
            return [self.open_suite(path)]
        if path.is_dir() and (paths := [p for p in suite_paths(path) if p.name != FILE_NAME]):
            return [self.open_suite(inner) for inner in paths]
        if path.suffix in (".yaml", ".yml") or len(path.parts) > 1:
            raise UserError(f"{word}: no such file. {nearest_file(path)}")
        advice = suggest(word, [*self.suite_files, *builtin_names()])
        raise UserError(
            f'There is no suite "{word}" in {display_path(self.root / FOLDER)}, or built in. {advice}'
        )

    @property
    def active_models(self) -> list[str]:
        models = self.config.models
        return [
            name
            for name in models
            if name not in self.config.retired and models[name].role == "contestant"
        ]

    def choose_models(
        self, names: Sequence[str], overrides: dict[str, Any]
    ) -> dict[str, ModelUnderTest]:
        """No names means all that are not retired. With a `base_url` override, a name need not be configured."""
        if not names and not self.active_models:
            raise UserError(
                f"No model to run. Pass --model NAME --base-url URL, or add `models:` to {FILE_NAME}."
            )
        if not names and "base_url" in overrides and len(self.active_models) > 1:
            raise UserError(
                "--base-url would send every configured model to one server. Say which, with --model NAME."
            )
        return {name: self.subject(name, overrides) for name in names or self.active_models}

    def subject(self, name: str, overrides: dict[str, Any] | None = None) -> ModelUnderTest:
        settings = self.config.models.get(name)
        if settings is None and "base_url" not in (overrides or {}):
            advice = f" {suggest(name, self.config.models)}" if self.config.models else ""
            raise UserError(
                f'--model: "{name}" is not in {FILE_NAME}.{advice} For a new model, add --base-url URL.'
            )
        if settings is None and without_folders(name) != name:  # a bundle holds no local path
            name, overrides = without_folders(name), {"model": name, **(overrides or {})}
        if settings is None or overrides:
            settings = model_from_flags(name, settings, overrides or {})
        watched = watched_files(
            settings.watch, self.root, self.file.document.where(("models", name, "watch"))
        )
        files = [self.root / path for path in watched] + (
            [self.file.path] if self.file.path else []
        )
        return ModelUnderTest(name, settings, watched, files, list(overrides or {}))

    def gates(self, file: SuiteFile | None) -> Gates:
        gates = self.config.gates.over(Gates())
        return file.metadata.gates.over(gates) if file else gates

    def is_retired(self, key: Key) -> bool:
        return any(name in self.config.retired for name in key)


def _by_id(files: list[SuiteFile]) -> dict[str, SuiteFile]:
    owners: dict[str, SuiteFile] = {}
    for file in files:
        for name in (file.metadata.id, *file.metadata.was):
            if (other := owners.setdefault(name, file)) is not file:
                raise UserError(
                    f'{display_path(file.metadata.path)}:1: the suite id "{name}" is also used by '
                    f"{display_path(other.metadata.path)}. Give each its own `id:`."
                )
    return {file.metadata.id: file for file in files}

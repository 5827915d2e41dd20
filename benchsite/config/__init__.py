"""Finds, reads and validates benchsite.yaml, the file that holds a project's settings.

The field names of the classes here are the keys that users write in that file. The models that
have files of their own, in the folder models/ beside it, are added to those that it defines.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from benchsite.config.external import validating_class_for
from benchsite.config.fields import Command, GitName, Url, Variable, Weights
from benchsite.config.inheritance import parent_name_of, with_inherited_settings
from benchsite.config.model_files import MODELS_FOLDER, ModelFile, read_model_files
from benchsite.config.model_folder import (
    advice_on_invalid_files,
    files_with_models,
    index_by_model_name,
    settings_of,
)
from benchsite.config.models import AnyModel
from benchsite.errors import Problems, suggest
from benchsite.files.document import Document, Location, Locator, read_document
from benchsite.files.schema import Name, OneOrMore, Spec, null_to_none, text_to_list, validate
from benchsite.records.run import Gates, RunKey, Spending

FILE_NAME = "benchsite.yaml"
OTHER_FILE_NAME = "benchsite.yml"
"""This spelling is accepted too."""

_DEFAULT_GATES = Gates()


def _check_is_fraction(drop: float) -> float:
    """Return the size of a drop. Raise ValueError unless it is at least 0, and less than 1."""
    if not 0 <= drop < 1:
        raise ValueError(
            "is a fraction, so it must be at least 0 and less than 1. "
            "For one percentage point, write 0.01."
        )
    return drop


class GateSettings(Spec):
    """The rules that decide whether a diff passes or fails."""

    alpha: float = Field(_DEFAULT_GATES.alpha, gt=0, lt=1)
    """A change in score counts only if its adjusted p-value is below this."""
    min_drop: Annotated[float, AfterValidator(_check_is_fraction)] = Field(
        _DEFAULT_GATES.min_drop, json_schema_extra={"minimum": 0, "exclusiveMaximum": 1}
    )
    """A smaller drop in score is not a regression. It is a fraction, so 0.01 is one point."""
    min_coverage: float = Field(_DEFAULT_GATES.min_coverage, ge=0, le=1)
    """A run is incomplete if less than this fraction of its attempts was scored."""
    min_score: float | None = Field(None, ge=0, le=1)
    """A lower score fails, whatever the score was before."""
    min_scores: dict[Name, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    """These are the floors of groups, of classes' recall, of named scores and of `macro_f1`."""
    overall: bool = _DEFAULT_GATES.overall
    """A small drop over all the suites and models together fails."""
    slices: bool = _DEFAULT_GATES.slices
    """A drop in one group, class or named score fails."""
    max_broken: int = Field(_DEFAULT_GATES.max_broken, ge=0)
    """A comparison fails if `benchsite confirm` finds more broken items than this."""
    margin: float | None = Field(None, gt=0, lt=1)
    """A comparison fails unless its confidence interval rules out a drop of this size."""
    max_latency_rise: float = Field(_DEFAULT_GATES.max_latency_rise, ge=0)
    max_throughput_drop: float = Field(_DEFAULT_GATES.max_throughput_drop, ge=0, le=1)
    max_cost_rise: float = Field(_DEFAULT_GATES.max_cost_rise, ge=0)
    fail_on: Annotated[list[Spending], BeforeValidator(text_to_list)] = Field(default_factory=list)
    """Passing the latency, throughput or cost limit only warns, unless it is listed here."""
    anchor: Name | None = None
    """Runs are also compared with this fixed git revision, to catch a slow decline."""

    def apply_to(self, gates: Gates) -> Gates:
        """Return `gates`, with each value that the user set here replacing its own."""
        return replace(gates, **self.model_dump(exclude_unset=True))

    def within(self, project_gates: Gates) -> Gates:
        """Return the gates of a suite with these settings. Its floors add to the project's."""
        floors = project_gates.min_scores | self.min_scores
        return replace(self.apply_to(project_gates), min_scores=floors)


class ToolServerSettings(Spec):
    """An MCP server: either a command that speaks MCP on its standard streams, or a URL."""

    command: Command | None = None
    env: OneOrMore = Field(default_factory=list)
    """The command gets these environment variables, besides basic ones such as PATH and HOME."""
    url: Url | None = None
    api_key_env: Variable | None = None
    timeout: float = Field(15, gt=0, le=3600)
    """This is in seconds."""

    @model_validator(mode="after")
    def _check_command_or_url(self) -> Self:
        """Raise ValueError unless exactly one of `command` and `url` is set."""
        if (self.command is None) == (self.url is None):
            raise ValueError('needs either a "command" or a "url". Set exactly one of them.')
        return self


class ResultsSettings(Spec):
    """Where runs are stored."""

    dir: Name = "results"
    branch: GitName | None = None
    """If this is set, runs are committed to this branch and not to the one that is checked out."""
    remote: GitName = "origin"


class Profile(Spec):
    """A named set of run options, chosen with `--profile`."""

    warmup: int = Field(0, ge=0, le=100)
    """This many requests are sent first, and are not scored."""
    repeats: int | None = Field(None, ge=1, le=10_000)
    """Each item is asked this many times."""
    pass_rate: float | None = Field(None, ge=0, le=1)
    """Each item must pass this fraction of its attempts."""


PROFILES = {
    "local": Profile(warmup=1, repeats=3, pass_rate=1),
    "ci": Profile(warmup=2, repeats=5, pass_rate=1),
}
"""Every project has these profiles, besides those that it defines."""


class Config(Spec):
    """The settings in benchsite.yaml."""

    title: str = "Benchmarks"
    models: dict[Name, AnyModel] = Field(default_factory=dict)
    model_files: bool | None = None
    """This says whether the YAML files in models/ are models. By default, their keys decide."""
    mcp_servers: dict[Name, ToolServerSettings] = Field(default_factory=dict)
    profiles: dict[Name, Profile] = Field(default_factory=dict)
    probe_days: float = Field(7, ge=0)
    """A test of a model's capabilities is out of date after this many days."""
    reuse_days: float = Field(30, ge=0, le=36_500)
    """A stored answer is reused only if it was given at most this many days ago."""
    retired: OneOrMore = Field(default_factory=list)
    """These suites and models keep their history, but are no longer run, gated or ranked."""
    gates: GateSettings = GateSettings()
    results: ResultsSettings = ResultsSettings()

    # The remaining settings shape the site.
    description: str | None = None
    reference: Name | None = None
    """A leaderboard shows every model's difference from this model."""
    overall: Weights = Field(default_factory=dict)
    """These suites make up the overall standing, each with its weight. The default is all."""
    publish: Literal["all", "scores"] = "all"
    """With "scores", the site shows no prompts or answers."""
    recent_runs: int = Field(20, ge=0)
    """This many of the newest runs have their answers shown, besides those on a leaderboard."""
    max_answers: int = Field(200_000, ge=0)
    """The whole site shows at most this many answers."""
    pages: OneOrMore = Field(default_factory=list)
    """These Markdown files become pages in the site's menu."""
    extra_css: OneOrMore = Field(default_factory=list)
    """These style sheets are added after the site's own."""
    templates: Name | None = None
    """The Jinja templates in this folder replace the built-in ones with the same file names."""
    site_url: Url | None = None
    """The feed uses this address for its links, which are otherwise relative."""

    @property
    def active_models(self) -> list[str]:
        """Return the names of the contestants that the project runs: not retired, nor external."""
        return [name for name in self._contestants if not self.models[name].external]

    @property
    def external_models(self) -> list[str]:
        """Return the names of the contestants that others run, and that are not retired."""
        return [name for name in self._contestants if self.models[name].external]

    @property
    def has_own_models(self) -> bool:
        """Return whether any model is configured that is not external."""
        return not all(settings.external for settings in self.models.values())

    @property
    def _contestants(self) -> list[str]:
        """Return the names of the contestants that are not retired."""
        names = []
        for name, settings in self.models.items():
            if name not in self.retired and settings.role == "contestant":
                names.append(name)
        return names

    def is_external(self, model_name: str) -> bool:
        """Return whether a model is configured, with `external: true`."""
        return model_name in self.models and self.models[model_name].external

    def is_retired(self, key: RunKey) -> bool:
        """Return whether a run's suite or its model is listed under `retired:`."""
        suite_id, model_name = key
        return suite_id in self.retired or model_name in self.retired


@dataclass(frozen=True)
class ConfigFile:
    """A project's settings, with where they came from."""

    folder: Path
    """This is the project's folder. Paths in the settings start from it."""
    config: Config
    document: Document
    """This is the parsed file, which knows the line of each setting for error messages."""
    path: Path | None = None
    """This is None if the project has no settings file, and so uses the defaults."""
    file_by_model: Mapping[str, ModelFile] = field(default_factory=dict)
    """These are the files of the models that are defined in models/."""

    @property
    def model_paths(self) -> list[Path]:
        """Return the paths of the files in models/ that define models."""
        return [self._path_of(file) for file in self.file_by_model.values()]

    def paths_defining(self, model_name: str) -> list[Path]:
        """Return the settings file, and the files of a model and of those that it is `like`."""
        paths = [self.path] if self.path else []
        name: str | None = model_name
        while name in self.config.models:
            if name in self.file_by_model:
                paths.append(self._path_of(self.file_by_model[name]))
            name = self.config.models[name].like
        return paths

    def model_locator(self, name: str) -> Locator:
        """Return a function that gives `file:line` for a location in a model's settings."""
        if name in self.file_by_model:
            return self.file_by_model[name].document.where
        return self.document.locator_within("models", name)

    def _path_of(self, file: ModelFile) -> Path:
        return self.folder / MODELS_FOLDER / file.file_name


def find_config(start: Path) -> ConfigFile:
    """Return the nearest benchsite.yaml in or above the folder `start`, or else the defaults.

    The search stops at the top of a git repository.
    """
    for folder in (start, *start.parents):
        for name in (FILE_NAME, OTHER_FILE_NAME):
            if (folder / name).exists():
                return load_config(folder / name)
        if (folder / ".git").exists():
            break
    return default_config(start)


def default_config(folder: Path) -> ConfigFile:
    """Return the settings of a project that has no settings file. It may still have models/."""
    return _with_model_files(folder, Document(FILE_NAME, {}), None)


def load_config(path: Path) -> ConfigFile:
    """Read the settings file at `path`. Raise UserError if it has mistakes."""
    return _with_model_files(path.parent.resolve(), read_document(path), path.resolve())


def _with_model_files(folder: Path, document: Document, path: Path | None) -> ConfigFile:
    """Return the settings in a parsed file, together with the models in the folder's models/."""
    config, file_by_model = parse_project_settings(document, read_model_files(folder.resolve()))
    return ConfigFile(folder, config, document, path, file_by_model)


def parse_config(document: Document) -> Config:
    """Return the settings in a parsed file. Raise UserError with all of its mistakes together."""
    config, _file_by_model = parse_project_settings(document, ())
    return config


def parse_project_settings(
    document: Document, yaml_files: Sequence[ModelFile]
) -> tuple[Config, dict[str, ModelFile]]:
    """Return the settings in benchsite.yaml and in models/, and the file of each model there.

    Raise UserError with all of their mistakes together.
    """
    problems = Problems()
    data = {} if document.data is None else document.data
    file_by_model: dict[str, ModelFile] = {}
    raw_models = _raw_models_in(data)
    if raw_models is not None:
        files = files_with_models(yaml_files, _model_files_setting(document))
        places = {name.strip(): document.where(["models", name]) for name in raw_models}
        file_by_model = index_by_model_name(files, places, problems)
        for name, file in file_by_model.items():
            raw_models[name] = settings_of(file).data

    locate = partial(_describe_location, document, file_by_model)
    if raw_models is not None:
        data = data | {"models": _validate_models(raw_models, locate, problems)}
        valid_files = [file_by_model[name] for name in data["models"] if name in file_by_model]
        problems.messages += advice_on_invalid_files(files, valid_files)
    with problems.gathering():
        config = validate(Config, data, locate)
    problems.raise_any()
    _check_former_names(config, locate)
    return config, file_by_model


def _raw_models_in(data: Any) -> dict[str, Any] | None:
    """Return a copy of the `models:` in benchsite.yaml, or None if that is not a mapping."""
    if not isinstance(data, dict):
        return None
    raw_models = null_to_none(data.get("models"))
    if raw_models is None:
        return {}
    return dict(raw_models) if isinstance(raw_models, dict) else None


class _ModelFilesSetting(Spec):
    """This validates the one setting that has to be known before the models are read."""

    model_files: bool | None = None


def _model_files_setting(document: Document) -> bool | None:
    """Return the value of `model_files:`. Raise UserError if it is neither true nor false."""
    if not document.data or "model_files" not in document.data:
        return None
    data = {"model_files": document.data["model_files"]}
    return validate(_ModelFilesSetting, data, document.where).model_files


def _describe_location(
    document: Document, file_by_model: Mapping[str, ModelFile], location: Location
) -> str:
    """Return the start of a message about a setting: its file, its line, and its model if any."""
    file_and_line = document.where(location)
    if len(location) < 2 or location[0] != "models":
        return file_and_line
    name = str(location[1])
    if name in file_by_model:
        file_and_line = file_by_model[name].document.where(location[2:])
    return f'{file_and_line}: model "{name}"'


def _validate_models(
    raw_models: dict[str, Any], locate: Callable[[Location], str], problems: Problems
) -> dict[str, Spec]:
    """Return the models that are valid, and add the mistakes of the others to `problems`.

    Each is validated against its own kind of model. Pydantic, given the union of all kinds, would
    report a mistake once for every kind that the model is not.
    """

    def locate_in_model(name: str, location: Location) -> str:
        return locate(("models", name, *location))

    models: dict[str, Spec] = {}
    settings_by_name: dict[str, Any] = {}
    for name in _parents_first(raw_models, locate, problems):
        settings = raw_models[name]
        parent_name = parent_name_of(settings)
        if parent_name is not None:
            if parent_name not in models:
                continue  # The mistake is in the parent, and is reported only once.
            settings = with_inherited_settings(settings, parent_name, settings_by_name[parent_name])
        settings_by_name[name] = settings
        with problems.gathering():
            settings_class = validating_class_for(settings)
            models[name] = validate(settings_class, settings, partial(locate_in_model, name))
    return {name: models[name] for name in raw_models if name in models}


def _parents_first(
    raw_models: dict[str, Any], locate: Callable[[Location], str], problems: Problems
) -> list[str]:
    """Return the models' names, each after the one that it is `like`.

    A `like:` that names no model, or that leads round in a circle, is added to `problems`.
    """
    ordered_names: dict[str, None] = {}
    for name in raw_models:
        chain = [name]
        where = locate(("models", name, "like"))
        parent_name = parent_name_of(raw_models[name])
        while parent_name in raw_models and parent_name not in chain:
            chain.append(parent_name)
            parent_name = parent_name_of(raw_models[parent_name])

        if parent_name == name:
            circle = " is like ".join([*chain, name])
            problems.add(f"{where}: {circle}. Give one of them settings of its own instead.")
        elif parent_name is not None and chain == [name]:
            other_names = [other for other in raw_models if other != name]
            advice = suggest(parent_name, other_names)
            problems.add(f'{where}: there is no model "{parent_name}" to be like. {advice}')
        ordered_names.update(dict.fromkeys(reversed(chain)))
    return list(ordered_names)


def _check_former_names(config: Config, locate: Callable[[Location], str]) -> None:
    """Raise UserError if a name under a model's `was:` also belongs to another model."""
    problems = Problems()
    names_in_use = set(config.models)
    for name, model in config.models.items():
        for former_name in model.was:
            if former_name in names_in_use:
                problems.add(
                    f'{locate(("models", name, "was"))}: "{former_name}" already names a model. '
                    "Only one model can inherit that name's results, so remove it here or there."
                )
            names_in_use.add(former_name)
    problems.raise_any()

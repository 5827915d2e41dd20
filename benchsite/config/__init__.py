"""benchsite.yaml."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from benchsite.config.fields import Command, GitName, Url, Variable
from benchsite.config.models import AnyModel, kind_of
from benchsite.errors import Problems
from benchsite.files.document import Document, Location, read_document
from benchsite.files.schema import Name, OneOrMore, Spec, listed, validate
from benchsite.records.run import Gates, Spending

FILE_NAME = "benchsite.yaml"


class GateSettings(Spec):
    alpha: float = Field(Gates().alpha, gt=0, lt=1)
    min_drop: float = Field(Gates().min_drop, ge=0, le=1)
    min_coverage: float = Field(Gates().min_coverage, ge=0, le=1)
    min_score: float | None = Field(None, ge=0, le=1)
    max_latency_rise: float = Field(Gates().max_latency_rise, ge=0)
    max_throughput_drop: float = Field(Gates().max_throughput_drop, ge=0, le=1)
    max_cost_rise: float = Field(Gates().max_cost_rise, ge=0)
    fail_on: Annotated[list[Spending], BeforeValidator(listed)] = Field(default_factory=list)
    anchor: Name | None = None

    def over(self, gates: Gates) -> Gates:
        """`gates`, with whatever was set here in their place."""
        return replace(gates, **self.model_dump(exclude_unset=True))


class ToolServerSettings(Spec):
    """An MCP server: a command that speaks on its standard streams, or an address."""

    command: Command | None = None
    env: OneOrMore = Field(default_factory=list)
    """The variables that the command is given, besides PATH, HOME and the like."""
    url: Url | None = None
    api_key_env: Variable | None = None
    timeout: float = Field(15, gt=0, le=3600)

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError('needs either a "command" or a "url". Give it one.')
        return self


class ResultsSettings(Spec):
    dir: Name = "results"
    branch: GitName | None = None
    remote: GitName = "origin"


class Profile(Spec):
    warmup: int = Field(0, ge=0, le=100)
    repeats: int | None = Field(None, ge=1, le=10_000)
    pass_rate: float | None = Field(None, ge=0, le=1)


PROFILES = {
    "local": Profile(warmup=1, repeats=3, pass_rate=1),
    "ci": Profile(warmup=2, repeats=5, pass_rate=1),
}


class Config(Spec):
    title: str = "Benchmarks"
    models: dict[Name, AnyModel] = Field(default_factory=dict)
    mcp_servers: dict[Name, ToolServerSettings] = Field(default_factory=dict)
    profiles: dict[Name, Profile] = Field(default_factory=dict)
    probe_days: float = Field(7, ge=0)
    retired: OneOrMore = Field(default_factory=list)
    gates: GateSettings = GateSettings()
    results: ResultsSettings = ResultsSettings()

    description: str | None = None
    reference: Name | None = None
    publish: Literal["all", "scores"] = "all"
    recent_runs: int = Field(20, ge=0)
    max_answers: int = Field(200_000, ge=0)
    pages: OneOrMore = Field(default_factory=list)
    extra_css: OneOrMore = Field(default_factory=list)
    site_url: Url | None = None


@dataclass(frozen=True)
class ConfigFile:
    """The settings, with where they came from. Without a file, they are the defaults."""

    folder: Path
    config: Config
    document: Document
    path: Path | None = None


def find_config(start: Path) -> ConfigFile:
    """The nearest benchsite.yaml at or above `start`, within one repository."""
    for folder in (start, *start.parents):
        for name in (FILE_NAME, "benchsite.yml"):
            if (folder / name).exists():
                return load_config(folder / name)
        if (folder / ".git").exists():
            break
    return ConfigFile(start, Config(), Document(FILE_NAME, {}))


def load_config(path: Path) -> ConfigFile:
    document = read_document(path)
    return ConfigFile(path.parent.resolve(), parse_config(document), document, path.resolve())


def parse_config(document: Document) -> Config:
    def where(location: Location) -> str:
        inside_model = len(location) > 1 and location[0] == "models"
        return document.where(location) + (f': model "{location[1]}"' if inside_model else "")

    data, problems, models = {} if document.data is None else document.data, Problems(), {}
    if isinstance(data, dict) and isinstance(data.get("models"), dict):
        for name, raw in data[
            "models"
        ].items():  # one by one, so that a mistake is worded for its own kind
            with problems.gathering():
                models[name] = validate(
                    kind_of(raw), raw, partial(_inside, where, ("models", name))
                )
        data = data | {"models": models}
    with problems.gathering():
        config = validate(Config, data, where)
    problems.raise_any()
    taken = set(config.models)
    for name, model in config.models.items():
        for earlier in model.was:
            if earlier in taken:
                problems.add(
                    f'{where(("models", name, "was"))}: "{earlier}" already names a model. '
                    "Only one model can continue a history: remove this, or the other."
                )
            taken.add(earlier)
    problems.raise_any()
    return config


def _inside(where: Callable[[Location], str], base: Location, location: Location) -> str:
    return where((*base, *location))

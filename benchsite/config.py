"""benchsite.yaml."""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from benchsite.errors import Problems
from benchsite.files.document import Document, Location, read_document
from benchsite.files.schema import JsonObject, Name, OneOrMore, Spec, listed, validate
from benchsite.records.run import Gates, Spending

FILE_NAME = "benchsite.yaml"

_OWN_FIELDS = {
    "model": "Use the model's `model:` setting.",
    "messages": "Use `prompt:` or `messages:` in the suite.",
    "stream": "Use the model's `stream:` setting.",
}


def check_params(params: dict[str, Any]) -> dict[str, Any]:
    for name, advice in _OWN_FIELDS.items():
        if name in params:
            raise ValueError(f'cannot set "{name}". {advice}')
    if params.get("n") not in (None, 1):
        raise ValueError('cannot set "n", since only one choice is read. Use `repeats:`.')
    return params


def check_base_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not re.fullmatch(r"[!-~]+", url.strip()):
        raise ValueError("must be an http or https address, such as http://127.0.0.1:8080/v1.")
    if parts.password:
        raise ValueError("must not hold a password. Put it in a variable, and name that in `api_key_env:`.")
    return url.strip()


def check_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("must be the name of an environment variable, such as OPENAI_API_KEY, not the key.")
    return name


def _git_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*(/\w[\w.+-]*)*", name) or re.search(r"\.\.|\.$|\.lock(/|$)|^HEAD$", name):
        raise ValueError("is not a name that git allows. Use letters, digits and dashes.")
    return name


def _words(command: Any) -> Any:
    """Text is split as a shell would split it, though no shell runs it."""
    try:
        return shlex.split(command) if isinstance(command, str) else command
    except ValueError:
        raise ValueError("has a quote that is not closed. Close it, or write the command as a list.") from None


Command = Annotated[list[str], BeforeValidator(_words), Field(min_length=1)]
GitName = Annotated[str, AfterValidator(_git_name)]
Params = Annotated[JsonObject, AfterValidator(check_params)]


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


class Price(Spec):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class ModelSettings(Spec):
    """What every kind of model has."""

    kind: ClassVar[str]

    params: Params = Field(default_factory=dict)
    labels: dict[str, str] = Field(default_factory=dict)
    price: Price | None = None
    concurrency: int = Field(4, ge=1, le=1024)
    timeout: float = Field(300, gt=0, le=86_400)
    retries: int = Field(3, ge=0, le=100)
    watch: OneOrMore = Field(default_factory=list)
    was: OneOrMore = Field(default_factory=list)
    origin: Literal["live", "replayed"] = "live"


class EndpointSettings(ModelSettings):
    """An OpenAI-compatible server."""

    kind: ClassVar[str] = "endpoint"

    base_url: Annotated[str, AfterValidator(check_base_url)]
    model: Name | None = None
    api_key_env: Annotated[str, AfterValidator(check_variable)] | None = None
    api_key_header: str = Field("Authorization", pattern=r"^[A-Za-z0-9-]+$")
    query: dict[str, str] = Field(default_factory=dict)
    extra_body: Params = Field(default_factory=dict)
    stream: bool = True


AnyModel: TypeAlias = EndpointSettings
"""The union of the kinds of model, which `kind` tells apart."""


class ToolServerSettings(Spec):
    """An MCP server: a command that speaks on its standard streams, or an address."""

    command: Command | None = None
    env: OneOrMore = Field(default_factory=list)
    """The variables that the command is given, besides PATH, HOME and the like."""
    url: Annotated[str, AfterValidator(check_base_url)] | None = None
    api_key_env: Annotated[str, AfterValidator(check_variable)] | None = None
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


class Config(Spec):
    title: str = "Benchmarks"
    models: dict[Name, AnyModel] = Field(default_factory=dict)
    mcp_servers: dict[Name, ToolServerSettings] = Field(default_factory=dict)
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
    site_url: Annotated[str, AfterValidator(check_base_url)] | None = None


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

    config = validate(Config, {} if document.data is None else document.data, where)
    problems = Problems()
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

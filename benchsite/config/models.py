"""The kinds of model."""

from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from benchsite.config.fields import Command, Params, Url, Variable
from benchsite.files.schema import Name, OneOrMore, Spec, listed

Medium = Literal["text", "image", "audio", "embedding"]
_Media = Annotated[list[Medium], BeforeValidator(listed)]
_Header = Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")]


class Price(Spec):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class ModelSettings(Spec):
    """What every kind of model has."""

    kind: ClassVar[str]

    params: Params = Field(default_factory=dict)
    extra_body: Params = Field(default_factory=dict)
    inputs: _Media = Field(default_factory=list)
    outputs: _Media = Field(default_factory=list)
    labels: dict[str, str] = Field(default_factory=dict)
    price: Price | None = None
    concurrency: int = Field(4, ge=1, le=1024)
    timeout: float = Field(300, gt=0, le=86_400)
    retries: int = Field(3, ge=0, le=100)
    requests_per_minute: float | None = Field(None, gt=0)
    stream: bool = True
    watch: OneOrMore = Field(default_factory=list)
    was: OneOrMore = Field(default_factory=list)
    role: Literal["contestant", "judge"] = "contestant"
    origin: Literal["live", "replayed"] = "live"

    def ids(self, name: str) -> list[str]:
        """What it is known by, wherever it is."""
        return [name]

    @property
    def variables(self) -> list[str]:
        """Those that it reads from the environment."""
        return []


class ConnectionSettings(Spec):
    """How to reach an OpenAI-compatible server. None of it is stored but `model`."""

    base_url: Url
    model: Name | None = None
    api_key_env: Variable | None = None
    api_key_header: _Header = "Authorization"
    headers: dict[_Header, Annotated[str, Field(pattern=r"^[ -~]*$")]] = Field(default_factory=dict)
    headers_env: dict[_Header, Variable] = Field(default_factory=dict)
    query: dict[str, str] = Field(default_factory=dict)
    query_env: dict[str, Variable] = Field(default_factory=dict)
    proxy: Url | None = None
    ca_file: str | None = None

    @property
    def variables(self) -> list[str]:
        return [
            name
            for name in (self.api_key_env, *self.headers_env.values(), *self.query_env.values())
            if name
        ]


class EndpointSettings(ConnectionSettings, ModelSettings):
    kind: ClassVar[str] = "endpoint"

    def ids(self, name: str) -> list[str]:
        return [self.model or name]


class MemberSettings(ConnectionSettings):
    name: Name
    price: Price | None = None
    requests_per_minute: float | None = Field(None, gt=0)


class PoolSettings(ModelSettings):
    """Several servers for one model. The first is preferred."""

    kind: ClassVar[str] = "pool"

    model: Name | None = None
    endpoints: list[MemberSettings] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _name_members(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(members := data.get("endpoints"), list):
            entries = (
                ({"base_url": m} if isinstance(m, str) else m, f"endpoint-{n}")
                for n, m in enumerate(members, 1)
            )
            return data | {
                "endpoints": [
                    {"name": name, **m} if isinstance(m, dict) else m for m, name in entries
                ]
            }
        return data

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({member.name for member in self.endpoints}) < len(self.endpoints):
            raise ValueError("two endpoints have one name. Give each its own.")
        return self

    def ids(self, name: str) -> list[str]:
        return sorted({member.model or self.model or name for member in self.endpoints})

    @property
    def variables(self) -> list[str]:
        return [variable for member in self.endpoints for variable in member.variables]


class CommandSettings(ModelSettings):
    """A program: it is given a request on standard input, or a task in its arguments."""

    kind: ClassVar[str] = "command"

    command: Command
    folder: str = "."
    reply: Literal["auto", "text"] = "auto"


ReferenceArm = Literal[
    "single-agent", "multi-agent-minimal", "full-wave", "full-wave-plus-improvement"
]


class ArmSettings(ModelSettings):
    """A reference arm for coordination cases, or with `arm: null` only a name, for a suite that has the command."""

    kind: ClassVar[str] = "arm"

    arm: ReferenceArm | None

    def ids(self, name: str) -> list[str]:
        return [self.arm or name]


AnyModel: TypeAlias = EndpointSettings | PoolSettings | CommandSettings | ArmSettings

KINDS: dict[str, type[AnyModel]] = {
    "endpoints": PoolSettings,
    "command": CommandSettings,
    "arm": ArmSettings,
}
"""By the key that only that kind has. Any other model is an endpoint."""


def kind_of(data: Any) -> type[AnyModel]:
    return next(
        (kind for key, kind in KINDS.items() if isinstance(data, dict) and key in data),
        EndpointSettings,
    )

"""The settings of a model, as written under `models:` in benchsite.yaml.

There are four kinds of model, each with its own class:

- an *endpoint* is one OpenAI-compatible server;
- a *pool* is several endpoints (its *members*) that serve one model, with failover;
- a *command* is a program that benchsite starts for each request;
- an *arm* is one of the ways of doing a task that a suite compares, such as one agent or several.
"""

import re
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from benchsite.config.fields import Command, Params, Url, Variable
from benchsite.files.schema import Name, OneOrMore, Spec, null_to_none, text_to_list

PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


def is_proxy_url(url: str) -> bool:
    """Return True if `url` has a host, a valid port and a scheme that is in PROXY_SCHEMES."""
    try:
        parts = urlsplit(url)
        return parts.scheme in PROXY_SCHEMES and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _check_proxy_setting(url: str) -> str:
    """Return the `proxy` setting without surrounding spaces, or raise ValueError if it is bad."""
    url = url.strip()
    # The pattern matches printable ASCII with no spaces.
    if not is_proxy_url(url) or not re.fullmatch(r"[!-~]+", url):
        raise ValueError(
            "must be an http, https, socks5 or socks5h address, such as http://127.0.0.1:3128."
        )
    if urlsplit(url).password:
        raise ValueError(
            "must not contain a password. "
            "Put the whole address in the variable HTTPS_PROXY or HTTP_PROXY instead."
        )
    return url


Medium = Literal["text", "image", "audio", "embedding"]
_Media = Annotated[list[Medium], BeforeValidator(text_to_list)]
_ProxyUrl = Annotated[str, AfterValidator(_check_proxy_setting)]
# Neither pattern allows a line break, which would let a setting add lines to an HTTP request.
_HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")]
_HeaderValue = Annotated[str, Field(pattern=r"^[ -~]*$")]


class Price(Spec):
    """What a model costs, in US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class ModelSettings(Spec):
    """The settings that every kind of model has."""

    kind: ClassVar[str]

    params: Params = Field(default_factory=dict)
    """These are the sampling settings, such as `temperature`."""
    extra_body: Params = Field(default_factory=dict)
    """These are further fields to send in each request."""
    inputs: _Media = Field(default_factory=list)
    """These are the media that the model accepts."""
    outputs: _Media = Field(default_factory=list)
    """These are the media that the model produces."""
    labels: dict[str, str] = Field(default_factory=dict)
    """These record what the model's id does not tell, such as its quantisation."""
    price: Price | None = None
    concurrency: int = Field(4, ge=1, le=1024)
    timeout: float = Field(300, gt=0, le=86_400)
    """This is the limit in seconds for one whole request."""
    retries: int = Field(3, ge=0, le=100)
    requests_per_minute: float | None = Field(None, gt=0)
    rate_limit_wait: float = Field(120, ge=0, le=86_400)
    """A rate limit is waited out until nothing has been answered for this many seconds."""
    stream: bool = True
    watch: OneOrMore = Field(default_factory=list)
    """These globs match files that affect the answers. Editing one makes the results stale."""
    was: OneOrMore = Field(default_factory=list)
    """These are the model's earlier names, whose history it continues."""
    role: Literal["contestant", "judge"] = "contestant"
    """A judge grades other models' answers, and is left out of runs."""
    origin: Literal["live", "replayed"] = "live"
    """A replayed model gives recorded answers, so its runs are not timed."""

    def ids(self, name: str) -> list[str]:
        """Return the ids by which servers know the model that benchsite.yaml calls `name`."""
        return [name]

    @property
    def variables(self) -> list[str]:
        """Return the names of the environment variables that the model needs."""
        return []

    @property
    def connections(self) -> list["ConnectionSettings"]:
        """Return how to reach each of the model's servers. A program has none."""
        return []

    def price_at(self, member_name: str | None) -> Price | None:
        """Return the price of an answer. For a pool, `member_name` says which server gave it."""
        return self.price


class ConnectionSettings(Spec):
    """How to reach an OpenAI-compatible server. Of these, only `model` is stored with results."""

    base_url: Url
    model: Name | None = None
    """This is the id that is sent to the server. The default is the model's name."""
    api_key_env: Variable | None = None
    api_key_header: _HeaderName = "Authorization"
    headers: dict[_HeaderName, _HeaderValue] = Field(default_factory=dict)
    headers_env: dict[_HeaderName, Variable] = Field(default_factory=dict)
    """Each header here takes its value from an environment variable."""
    query: dict[str, str] = Field(default_factory=dict)
    query_env: dict[str, Variable] = Field(default_factory=dict)
    """Each query parameter here takes its value from an environment variable."""
    proxy: _ProxyUrl | None = None
    ca_file: str | None = None
    """This is the path of a file of certificate authorities to trust."""

    @property
    def variables(self) -> list[str]:
        """Return the names of the variables that hold the key, headers and query parameters."""
        names = [self.api_key_env, *self.headers_env.values(), *self.query_env.values()]
        return [name for name in names if name]


class EndpointSettings(ConnectionSettings, ModelSettings):
    """A model on one OpenAI-compatible server."""

    kind: ClassVar[str] = "endpoint"

    def ids(self, name: str) -> list[str]:
        """Return the one id that is sent to the server."""
        return [self.model or name]

    @property
    def connections(self) -> list[ConnectionSettings]:
        """Return the settings themselves, which say how to reach the one server."""
        return [self]


class MemberSettings(ConnectionSettings):
    """One server of a pool. A setting that it leaves out is taken from the pool."""

    name: Name
    price: Price | None = None
    requests_per_minute: float | None = Field(None, gt=0)


class PoolSettings(ModelSettings):
    """A model on several servers. The first is preferred, and the others take over if it fails."""

    kind: ClassVar[str] = "pool"

    model: Name | None = None
    endpoints: list[MemberSettings] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _expand_members(cls, data: Any) -> Any:
        """Accept a bare address as a member, and give `endpoint-N` to a member with no name."""
        if not isinstance(data, dict) or not isinstance(data.get("endpoints"), list):
            return data
        members = []
        for number, member in enumerate(data["endpoints"], start=1):
            if isinstance(member, str):
                member = {"base_url": member}
            if isinstance(member, dict):
                member = {"name": f"endpoint-{number}", **member}
            members.append(member)
        return data | {"endpoints": members}

    @model_validator(mode="after")
    def _check_names_are_unique(self) -> Self:
        """Raise ValueError if two members have the same name."""
        names = {member.name for member in self.endpoints}
        if len(names) < len(self.endpoints):
            raise ValueError("two endpoints have the same name. Give each a different `name`.")
        return self

    def ids(self, name: str) -> list[str]:
        """Return the distinct ids that are sent to the members, in order."""
        return sorted({member.model or self.model or name for member in self.endpoints})

    @property
    def variables(self) -> list[str]:
        """Return the names of the environment variables that the members need."""
        names = []
        for member in self.endpoints:
            names.extend(member.variables)
        return names

    @property
    def connections(self) -> list[ConnectionSettings]:
        """Return the members."""
        return list(self.endpoints)

    def price_at(self, member_name: str | None) -> Price | None:
        """Return the member's own price if it has one, or else the pool's."""
        for member in self.endpoints:
            if member.name == member_name and member.price:
                return member.price
        return self.price


class CommandSettings(ModelSettings):
    """A model that is a program. It gets a request on standard input, or a task as arguments."""

    kind: ClassVar[str] = "command"

    command: Command
    folder: str = "."
    """The program runs in this folder."""
    reply: Literal["auto", "json", "text"] = "auto"
    """The output is JSON that wraps the answer (`json`), the answer itself (`text`), or either."""
    env: Annotated[list[Variable], BeforeValidator(text_to_list)] = Field(default_factory=list)
    """The program needs these environment variables. It inherits all the others too."""

    @property
    def variables(self) -> list[str]:
        """Return the names of the environment variables that the program needs."""
        return list(self.env)


ReferenceArm = Literal[
    "single-agent", "multi-agent-minimal", "full-wave", "full-wave-plus-improvement"
]
"""These are the built-in ways of solving a coordination case."""


class ArmSettings(ModelSettings):
    """A built-in solver of coordination cases.

    With `arm: null` it is only a name, for a suite that supplies the command to run.
    """

    kind: ClassVar[str] = "arm"

    arm: Annotated[ReferenceArm | None, BeforeValidator(null_to_none)]

    def ids(self, name: str) -> list[str]:
        """Return the name of the built-in solver, or `name` if there is none."""
        return [self.arm or name]


AnyModel: TypeAlias = EndpointSettings | PoolSettings | CommandSettings | ArmSettings

_CLASS_BY_DISTINCTIVE_KEY: dict[str, type[AnyModel]] = {
    "endpoints": PoolSettings,
    "command": CommandSettings,
    "arm": ArmSettings,
}


def settings_class_for(data: Any) -> type[AnyModel]:
    """Return the class that validates one model's raw settings.

    Each kind is recognised by a key that only it has. A model with none of them is an endpoint.
    """
    if isinstance(data, dict):
        for key, settings_class in _CLASS_BY_DISTINCTIVE_KEY.items():
            if key in data:
                return settings_class
    return EndpointSettings

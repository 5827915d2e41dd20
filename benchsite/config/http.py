"""The `http:` mapping of a model: what an application takes, and where its answer is."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from benchsite.config.access import AccessSettings
from benchsite.config.fields import Command, Url, check_base_url
from benchsite.errors import suggest
from benchsite.files.json_data import texts_in
from benchsite.files.schema import Json, Name
from benchsite.files.values import is_template

SERVICE_KEYS = ("start", "ready", "start_timeout")
TEMPLATE_VARIABLES = ("prompt", "messages", "vars", "params")

# Matches an address up to the end of its host and port.
_ORIGIN = re.compile(r"[^/?#]*//[^/?#]*")
_START_OF_JSON = re.compile(r'[\s\[]*\{\s*"')


def with_service_keys_in_http(raw_model: Any) -> Any:
    """Return a model's raw settings, with any of SERVICE_KEYS moved from beside `http` into it."""
    if not isinstance(raw_model, dict) or not isinstance(raw_model.get("http"), dict):
        return raw_model
    model_keys = dict(raw_model)
    service_keys = {key: model_keys.pop(key) for key in SERVICE_KEYS if key in raw_model}
    return model_keys | {"http": raw_model["http"] | service_keys}


def split_origin(url: str) -> tuple[str, str]:
    """Return an address's scheme, host and port as one text, and then the rest of it."""
    origin = _ORIGIN.match(url)
    end = origin.end() if origin else 0
    return url[:end], url[end:]


def templates_in(value: Any) -> list[str]:
    """Return the texts in a JSON value that are templates."""
    return [text for text in texts_in(value) if is_template(text)]


def _check_url(url: str) -> str:
    """Return `url` trimmed. Raise ValueError unless it is an address with a fixed host."""
    url = url.strip()
    origin, rest = split_origin(url)
    if is_template(origin):
        raise ValueError(
            "cannot have a template in its host or port, since an item would then choose where "
            "your keys are sent. Put the template after the first /."
        )
    check_base_url(origin)
    _check_templates(rest)
    return url


def _check_body(body: Any) -> Any:
    """Return `body`. Raise ValueError if it is JSON typed as text, or has a bad template."""
    if isinstance(body, str) and _START_OF_JSON.match(body):
        raise ValueError(
            "is JSON typed as one text, which a quote in a prompt would break. "
            'Write it as a mapping, as in `body: {question: "{{ prompt }}"}`.'
        )
    return _check_templates(body)


def _check_templates(value: Any) -> Any:
    """Return `value`. Raise ValueError if any text in it is not a template over a request."""
    for text in templates_in(value):
        _check_template(text)
    return value


def _check_template(text: str) -> None:
    """Raise ValueError if a template is malformed, or uses a name that a request does not have."""
    from benchsite.templating.template import BadTemplate, Template  # Jinja is slow to import.

    try:
        template = Template(text)
    except BadTemplate as error:
        raise ValueError(f"has a bad template: {error}. Write it like {{{{ prompt }}}}.") from None
    for variable, name in sorted(template.column_by_variable.items()):
        if name not in TEMPLATE_VARIABLES:
            raise ValueError(
                f'uses "{variable}", which a request does not have. '
                f"{suggest(variable, TEMPLATE_VARIABLES)} "
                f"For a column or a variable of the item, write vars.{variable}."
            )


def _in_capitals(method: Any) -> Any:
    return method.upper() if isinstance(method, str) else method


_Method = Annotated[Literal["GET", "POST", "PUT", "PATCH"], BeforeValidator(_in_capitals)]


class HttpRoute(AccessSettings):
    """One route of an application: what to send to it, and how to read its reply."""

    url: Annotated[str, AfterValidator(_check_url)]
    """After the host, this is a template. The values that fill it in are escaped."""
    method: _Method | None = None
    """The default is POST if there is a body, and GET if there is none."""
    body: Annotated[Json, AfterValidator(_check_body)] = None
    """This structure is sent as JSON, after the templates in its texts are filled in."""
    output: Name | None = None
    """This is the dotted path of the answer in the reply. The default is the whole reply."""
    context: Name | None = None
    """This is the dotted path of the list of passages that the application retrieved."""
    start: Command | None = None
    """This command runs the service. benchsite starts it when it is needed, and then stops it."""
    ready: Url | None = None
    """This address answers once the service has started. The default is the root of `url`."""
    start_timeout: float = Field(60, gt=0, le=86_400)
    """The service has this many seconds to become ready."""

    @model_validator(mode="after")
    def _check_keys_go_together(self) -> Self:
        """Raise ValueError if a key is of no use without another, or if no item would be sent."""
        if self.ready and not self.start:
            raise ValueError('has a "ready" address, but no "start" command. Add one.')
        if templates_in([self.headers, self.query]):
            raise ValueError(
                'has a template in "headers" or "query", which are sent as they are. '
                "To take a value from an environment variable, use `headers_env` or `query_env`."
            )
        if self.context and not self.output:
            raise ValueError('has a "context", but no "output". Give the path of the answer too.')
        if not templates_in([self.url, self.body]):
            raise ValueError(
                "would send the same request for every item. "
                'Put a template in "body" or "url", as in `body: {question: "{{ prompt }}"}`.'
            )
        return self

    @property
    def method_to_send(self) -> str:
        """Return the HTTP method, or its default."""
        if self.method:
            return self.method
        return "GET" if self.body is None else "POST"

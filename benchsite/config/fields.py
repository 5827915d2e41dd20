"""Kinds of value that several settings share."""

import re
import shlex
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from benchsite.files.schema import JsonObject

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
        raise ValueError(
            "must not hold a password. Put it in a variable, and name that in `api_key_env:`."
        )
    return url.strip()


def check_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError(
            "must be the name of an environment variable, such as OPENAI_API_KEY, not the key."
        )
    return name


def _git_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*(/\w[\w.+-]*)*", name) or re.search(
        r"\.\.|\.$|\.lock(/|$)|^HEAD$", name
    ):
        raise ValueError("is not a name that git allows. Use letters, digits and dashes.")
    return name


def split_words(command: Any) -> Any:
    """Text is split as a shell would split it, though no shell runs it."""
    try:
        return shlex.split(command) if isinstance(command, str) else command
    except ValueError:
        raise ValueError(
            "has a quote that is not closed. Close it, or write the command as a list."
        ) from None


Command = Annotated[list[str], BeforeValidator(split_words), Field(min_length=1)]
GitName = Annotated[str, AfterValidator(_git_name)]
Params = Annotated[JsonObject, AfterValidator(check_params)]
Url = Annotated[str, AfterValidator(check_base_url)]
Variable = Annotated[str, AfterValidator(check_variable)]

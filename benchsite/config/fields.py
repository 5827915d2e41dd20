"""Field types that several settings share, with their validators.

A validator's `ValueError` is shown after the name of the key, so its text starts with a verb.
"""

import re
import shlex
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from benchsite.files.schema import JsonObject, Name, text_to_list
from benchsite.files.values import PlainScalar

# benchsite fills in these fields of a request itself. Each has advice on what to use instead.
_RESERVED_PARAMS = {
    "model": "Use the model's `model:` setting.",
    "messages": "Use `prompt:` or `messages:` in the suite.",
    "stream": "Use the model's `stream:` setting.",
}

# Matches the names of the sampling parameters that take a number, true or false.
_NEVER_TEXT = re.compile(
    r"temperature|seed|logprobs|top_logprobs|parallel_tool_calls|(top|min|typical)_[akp]"
    r"|\w+_penalty|(max|min)_\w*tokens"
)
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")

_VISIBLE_ASCII = re.compile(r"[!-~]+")
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# Matches parts that are separated by slashes, each starting with a letter, digit or underscore.
_GIT_NAME = re.compile(r"\w[\w.+-]*(/\w[\w.+-]*)*")
# git also forbids two dots together, a final dot, a part that ends in .lock, and the name HEAD.
_FORBIDDEN_IN_GIT_NAME = re.compile(r"\.\.|\.$|\.lock(/|$)|^HEAD$")


def check_params(params: dict[str, Any]) -> dict[str, Any]:
    """Return sampling parameters, in which text such as "0.2" is now a number or a truth value.

    Raise `ValueError` if one is a field that benchsite controls.
    """
    for name, advice in _RESERVED_PARAMS.items():
        if name in params:
            raise ValueError(f'cannot set "{name}". {advice}')
    if params.get("n") not in (None, 1):
        raise ValueError('cannot set "n", since only one choice is read. Use `repeats:`.')
    return {name: _without_quotes(name, value) for name, value in params.items()}


def _without_quotes(name: str, value: Any) -> Any:
    """Return 0.2 for `temperature: "0.2"`, because a server may ignore the text without a word.

    Other text is left as it is, since an item may test that the server rejects it.
    """
    if not isinstance(value, str) or not _NEVER_TEXT.fullmatch(name):
        return value
    if _DECIMAL_COMMA.fullmatch(value):
        raise ValueError(f'has "{value}" for "{name}". Write the number without a comma.')
    resolved = PlainScalar(value.strip()).resolve()
    return resolved if isinstance(resolved, int | float) else value


def check_base_url(url: str) -> str:
    """Return `url` trimmed. Raise `ValueError` if it is not HTTP(S), or contains a password."""
    url = url.strip()
    if not _is_http_url(url):
        raise ValueError("must be an http or https address, such as http://127.0.0.1:8080/v1.")
    if urlsplit(url).password:
        raise ValueError(
            "must not contain a password. Put it in an environment variable, and name that "
            "variable in `api_key_env:`."
        )
    return url


def _is_http_url(url: str) -> bool:
    """Return whether `url` is an ASCII http or https URL with a host and a usable port."""
    if not _VISIBLE_ASCII.fullmatch(url):
        return False
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:  # The host or the port is malformed.
        return False


def check_variable(name: str) -> str:
    """Return `name`. Raise `ValueError` unless it can name an environment variable."""
    if not _VARIABLE_NAME.fullmatch(name):
        raise ValueError(
            "must be the name of an environment variable, such as OPENAI_API_KEY, not the key."
        )
    return name


def _check_function_reference(reference: str) -> str:
    """Return `reference`. Raise `ValueError` unless it names a function in a file or a module."""
    place, _, name = reference.strip().rpartition(":")
    is_file = place.endswith(".py") and ":" not in place and not Path(place).is_absolute()
    if not _is_dotted_name(name) or not (is_file or _is_dotted_name(place)):
        raise ValueError(
            "must name a Python file by its relative path, or a module, and then a function in "
            "it, as in app.py:answer or package.module:answer."
        )
    return reference.strip()


def _is_dotted_name(text: str) -> bool:
    """Return whether `text` is one Python name, or several that are joined by dots."""
    return all(part.isidentifier() for part in text.split("."))


def _check_git_name(name: str) -> str:
    """Return `name`. Raise `ValueError` unless it can name a git branch or remote."""
    if not _GIT_NAME.fullmatch(name) or _FORBIDDEN_IN_GIT_NAME.search(name):
        raise ValueError("is not a name that git allows. Use letters, digits and dashes.")
    return name


def split_words(command: Any) -> Any:
    """Split a command written as text into words, as a shell would. Return a list unchanged."""
    if not isinstance(command, str):
        return command
    try:
        return shlex.split(command)
    except ValueError:
        raise ValueError(
            "has a quote that is not closed. Close it, or write the command as a list."
        ) from None


def _names_to_equal_weights(value: Any) -> Any:
    """Give a weight of 1 to each name in a list, or to a single name. Return a mapping as it is."""
    if isinstance(value, str):
        value = text_to_list(value)
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return dict.fromkeys(value, 1)
    return value


def _check_any_weight(weights: dict[str, float]) -> dict[str, float]:
    """Return `weights`. Raise `ValueError` if there are some, and every one of them is 0."""
    if weights and not any(weights.values()):
        raise ValueError("gives every suite a weight of 0. Give at least one a weight, such as 1.")
    return weights


Command = Annotated[list[str], BeforeValidator(split_words), Field(min_length=1)]
FunctionReference = Annotated[str, AfterValidator(_check_function_reference)]
GitName = Annotated[str, AfterValidator(_check_git_name)]
Params = Annotated[JsonObject, AfterValidator(check_params)]
Url = Annotated[str, AfterValidator(check_base_url)]
Variable = Annotated[str, AfterValidator(check_variable)]
Weights = Annotated[
    dict[Name, Annotated[float, Field(ge=0, le=1_000_000)]],
    BeforeValidator(_names_to_equal_weights),
    AfterValidator(_check_any_weight),
]

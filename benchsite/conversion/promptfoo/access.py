"""A provider's address, key and headers. No secret is copied: a variable takes its place."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from benchsite.conversion.promptfoo import nunjucks
from benchsite.conversion.promptfoo.providers import Provider
from benchsite.conversion.promptfoo.secrets import names_a_secret
from benchsite.conversion.promptfoo.source import Node
from benchsite.conversion.result import Unsupported
from benchsite.records.redact import Redactor

_VARIABLE = re.compile(
    r"""\{\{\s* env(?:\.|\[["']) (?P<name>\w+) (?:["']\])? \s* (?:\|[^}]*)? \}\}""", re.VERBOSE
)


def variable_named_by(text: str) -> str | None:
    """Return NAME if `text` is `{{ env.NAME }}` and nothing else."""
    match = _VARIABLE.fullmatch(text.strip())
    return match["name"] if match else None


def address_variable(provider: Provider, name: str) -> str | None:
    """Return the value of an environment variable that is part of an address, if it has one."""
    source = provider.node.source
    own_value = provider.node["env"][name].text
    if own_value or name in source.env:
        return own_value or source.env[name]
    value = os.environ.get(name)
    if value:
        reason = "Its present value was written into benchsite.yaml, as part of an address."
        source.notes.change(f"environment variable {name}", provider.node.where, reason)
    return value


def with_variables_filled_in(provider: Provider, address: str) -> str:
    """Return an address or an id, with the value of each `{{ env.NAME }}` that is no secret."""

    def fill_in(match: re.Match[str]) -> str:
        name = match["name"]
        if Redactor.names_a_secret(name):
            raise Unsupported(f"Its address has the secret {name}, which is not copied to a file.")
        value = address_variable(provider, name)
        if value is None and "default" not in match[0]:
            raise Unsupported(f"It needs the environment variable {name}. Set that first.")
        return nunjucks.render(match[0], {"env": {name: value} if value else {}}, {})

    return _VARIABLE.sub(fill_in, address)


def require_no_password(address: str) -> None:
    """Raise `Unsupported` if an address is malformed, or has a user's name and password in it."""
    try:
        has_user = "@" in urlsplit(address).netloc
    except ValueError:
        raise Unsupported("Its address is not valid.") from None
    if has_user:
        raise Unsupported("Its address has a password in it. Send that in a header instead.")


def key_variable(key: Node, default_variable: str) -> str:
    """Return the environment variable for a key that the configuration names, or holds itself."""
    variable = variable_named_by(key.text)
    if variable is None:
        variable = default_variable
        reason = f"It is not copied. Put it in the environment variable {variable}."
        key.source.notes.change("key", key.where, reason)
    return variable


def header_settings(headers: dict[str, Node], owner: str) -> dict[str, Any]:
    """Return a model's settings for these headers. `owner` starts the name of a new variable."""
    settings: dict[str, Any] = {}
    for name, node in headers.items():
        scheme, _, token = node.text.partition(" ")
        if name.lower() == "authorization" and scheme == "Bearer":
            settings["api_key_env"] = key_variable(node.holding(token), new_variable(owner, "key"))
        elif is_private(name, node):
            settings.setdefault("headers_env", {})[name] = key_variable(
                node, new_variable(owner, name)
            )
        elif nunjucks.has_tags(node.text):
            reason = "A header is the same for every item, so it cannot be a template."
            node.source.notes.leave_out(f"header {name}", node.where, reason)
        else:
            settings.setdefault("headers", {})[name] = node.text
    return settings


def is_private(name: str, node: Node) -> bool:
    """Return whether a header or a query parameter must come from the environment."""
    has_secret = node.source.secrets.hide(node.text) != node.text
    return has_secret or names_a_secret(name) or _VARIABLE.search(node.text) is not None


def new_variable(owner: str, name: str) -> str:
    """Return a name for an environment variable, such as SHOP_X_API_KEY."""
    variable = re.sub(r"[^A-Z0-9]+", "_", f"{owner}_{name}".upper()).strip("_")
    return f"APP_{variable}" if variable[:1].isdigit() else variable

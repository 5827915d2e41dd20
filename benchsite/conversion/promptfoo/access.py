"""A provider's address, key and headers. No secret is copied: a variable takes its place."""

import os
import re
from typing import Any
from urllib.parse import unquote_plus, urlsplit

from benchsite.conversion.names import unused_name
from benchsite.conversion.promptfoo import nunjucks, vendors
from benchsite.conversion.promptfoo.providers import Provider
from benchsite.conversion.promptfoo.secrets import looks_random, names_a_secret
from benchsite.conversion.promptfoo.source import Node, Source
from benchsite.conversion.result import Unsupported
from benchsite.records.redact import Redactor

_VARIABLE = re.compile(
    r"""\{\{\s* env(?:\.|\[["']) (?P<name>\w+) (?:["']\])? \s* (?:\|[^}]*)? \}\}""", re.VERBOSE
)
_SCHEME = re.compile(r"(?i)(api-?key|basic|bearer|bot|key|token) ")
_VENDORS_VARIABLES = {vendor.key_variable for vendor in vendors.VENDORS.values()}


def variable_named_by(text: str) -> str | None:
    """Return NAME if `text` is `{{ env.NAME }}` and nothing else."""
    match = _VARIABLE.fullmatch(text.strip())
    return match["name"] if match else None


def variables_mentioned_in(text: str) -> list[str]:
    """Return the NAME of each `{{ env.NAME }}` in a text."""
    return [match["name"] for match in _VARIABLE.finditer(text)]


def address_variable(provider: Provider, name: str) -> str | None:
    """Return the value of an environment variable that is part of an address, if it has one."""
    source = provider.node.source
    own_value = provider.node["env"][name].text or source.private_env.get(name)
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
        if Redactor.names_a_secret(name) or names_a_secret(name):
            raise Unsupported(f"Its address has the secret {name}, which is not copied to a file.")
        value = address_variable(provider, name)
        if value is None and "default" not in match[0]:
            raise Unsupported(f"It needs the environment variable {name}. Set that first.")
        return nunjucks.render(match[0], {"env": {name: value} if value else {}}, {})

    return _VARIABLE.sub(fill_in, address)


def split_address(provider: Provider, written_address: str) -> tuple[str, dict[str, Node]]:
    """Return an address with its variables filled in, and the parameters of its query apart.

    Raise `Unsupported` if it is malformed, or has a secret anywhere but in its query.
    """
    address, _, query = written_address.partition("?")
    # The value of a variable can bring a query of its own.
    address, _, query_of_variable = with_variables_filled_in(provider, address).partition("?")
    try:
        # An address may lack its scheme, as an `apiHost` does.
        has_user = "@" in urlsplit(address if "://" in address else f"//{address}").netloc
    except ValueError:
        raise Unsupported("Its address is not valid.") from None
    if has_user:
        raise Unsupported("Its address has a password in it. Send that in a header instead.")
    if provider.node.source.secrets.are_in_setting("", address):
        raise Unsupported("Its address has a key in it. Send that in a header instead.")

    parameters = {}
    for pair in filter(None, f"{query_of_variable}&{query}".split("&")):
        name, _, value = pair.partition("=")
        parameters[unquote_plus(name)] = provider.node.holding(unquote_plus(value))
    return address, parameters


def key_variable(key: Node, wanted_variable: str, *, is_for_vendor: bool = False) -> str:
    """Return the environment variable for a key that the configuration names, or holds itself.

    A vendor's usual variable is chosen only with `is_for_vendor`, which says that the key is for
    that vendor's own address.
    """
    notes = key.source.notes
    variable = variable_named_by(key.text)
    if variable is not None:
        if "|" in key.text:
            reason = "It must be set, and is sent as it is. Its default or filter is not applied."
            notes.change(f"environment variable {variable}", key.where, reason)
        return variable

    if wanted_variable in _VENDORS_VARIABLES and not is_for_vendor:
        wanted_variable = f"APP_{wanted_variable}"
    variable = _reserve_variable(key.text, wanted_variable, key.source)
    reason = f"It is not copied. Put it in the environment variable {variable}"
    scheme = _SCHEME.match(key.text)
    if scheme:
        reason += f", including the `{scheme[0]}` at its start"
    elif _VARIABLE.search(key.text):
        reason += ", as the whole text with its variables filled in"
    notes.change("key", key.where, f"{reason}.")
    return variable


def _reserve_variable(key: str, wanted_variable: str, source: Source) -> str:
    """Return the wanted variable, with a number after it if it already stands for another key."""
    taken = [name for name, other_key in source.key_by_variable.items() if other_key != key]
    variable = unused_name(wanted_variable, taken, separator="_")
    source.key_by_variable[variable] = key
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


def query_settings(parameters: dict[str, Node], owner: str) -> dict[str, Any]:
    """Return a model's `query`, and its `query_env` for any parameter that holds a key."""
    settings: dict[str, Any] = {}
    for name, node in parameters.items():
        if is_private(name, node):
            variable = key_variable(node, new_variable(owner, name))
            settings.setdefault("query_env", {})[name] = variable
        else:
            settings.setdefault("query", {})[name] = node.text
    return settings


def is_private(name: str, node: Node) -> bool:
    """Return whether a header or a query parameter must come from the environment."""
    if names_a_secret(name) or _VARIABLE.search(node.text):
        return True
    # Azure Functions take their key as `code`.
    if name == "code" and looks_random(node.text) and not nunjucks.has_tags(node.text):
        return True
    return node.source.secrets.are_in_setting(name, node.text)


def new_variable(owner: str, name: str) -> str:
    """Return a name for an environment variable, such as SHOP_X_API_KEY."""
    variable = re.sub(r"[^A-Z0-9]+", "_", f"{owner}_{name}".upper()).strip("_")
    return f"APP_{variable}" if variable[:1].isdigit() else variable

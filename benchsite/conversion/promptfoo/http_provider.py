"""Turning an HTTP provider into the `http:` settings of a model."""

import json
import re
from typing import Any
from urllib.parse import quote

from benchsite.conversion.promptfoo import access, nunjucks
from benchsite.conversion.promptfoo.providers import Provider
from benchsite.conversion.promptfoo.secret_fields import (
    ADVICE_FOR_A_REQUEST,
    KeyRemover,
    holds_a_key,
)
from benchsite.conversion.promptfoo.source import Node
from benchsite.conversion.result import Unsupported
from benchsite.files.json_data import map_texts

_KEYS = ("url", "method", "headers", "body", "queryParams", "transformResponse", "responseParser")
# Without any one of these, the request would not be the same.
_KEYS_WITHOUT_COUNTERPART = (
    "request",
    "transformRequest",
    "multipart",
    "auth",
    "signatureAuth",
    "session",
    "tls",
)
_EXPRESSION = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
_SIMPLE_EXPRESSION = re.compile(
    r"\s*(?P<name>[A-Za-z_]\w*)(?P<fields>(\.\w+)*)\s*(\|\s*(?P<filter>dump|safe|urlencode)\s*)?"
)
# This matches JavaScript that only picks a part of the reply, such as `json.choices[0].text`.
_PATH_IN_REPLY = re.compile(r"""json(\??\.(?!length\b)\w+|(\?\.)?\[(\d+|'[\w-]+'|"[\w-]+")\])+;?""")


def is_http(provider: Provider) -> bool:
    """Return whether a provider is an HTTP provider."""
    return provider.id in ("http", "https") or provider.id.startswith(("http:", "https:"))


def transforms_reply(provider: Provider) -> bool:
    """Return whether a provider runs JavaScript on its reply, other than to pick a part of it."""
    transform = _transform_of(provider.config)
    return transform not in ("", "text", "json") and not _PATH_IN_REPLY.fullmatch(transform)


def reads_text(provider: Provider) -> bool:
    """Return whether a provider's answer is the text of its reply, even if that is JSON."""
    return _transform_of(provider.config) == "text"


def _transform_of(config: dict[str, Node]) -> str:
    node = config.get("transformResponse") or config.get("responseParser")
    return node.text.strip() if node else ""


class HttpConverter:
    """This converts an HTTP provider, for one of the prompts that it is sent."""

    def __init__(
        self, provider: Provider, name: str, typed_variables: set[str], *, sends_conversation: bool
    ) -> None:
        self._provider = provider
        self._config = provider.node["config"].loaded()
        self._name = name
        self._typed_variables = typed_variables
        self._sends_conversation = sends_conversation
        self.variables: set[str] = set()
        """The request uses these variables of a test."""

    def settings(self) -> dict[str, Any]:
        """Return the mapping that goes under `http:`, or raise `Unsupported`."""
        config = self._config
        for key in _KEYS_WITHOUT_COUNTERPART:
            if config[key].is_set:
                raise Unsupported(f"benchsite has no counterpart for its `{key}`.")
        config.source.note_other_keys(config.fields(), _KEYS, "provider")

        settings = self._address_settings()
        method = config["method"].text.upper() or "GET"
        if method != "POST" or not config["body"].is_set:
            settings["method"] = method
        headers = config["headers"].fields()
        body_settings = {}
        if config["body"].is_set and method != "GET":
            body_settings["body"] = self._body(headers)
        settings |= access.header_settings(headers, self._name) | body_settings

        transform = _transform_of(config.fields())
        if _PATH_IN_REPLY.fullmatch(transform):
            settings["output"] = ".".join(re.findall(r"[\w-]+", transform)[1:])
        elif transform in ("", "json"):
            reason = "Checks get the reply as it was sent. promptfoo takes the spaces out of JSON."
            config.source.notes.change(self._provider.title, self._provider.node.where, reason)
        return settings

    def _address_settings(self) -> dict[str, Any]:
        """Return `url`, and `query_env` for any parameter that holds a key."""
        written_address = self._config["url"].text or self._provider.id
        address, parameters = access.split_address(self._provider, written_address)
        parameters |= self._config["queryParams"].fields()

        settings = access.query_settings(parameters, self._name)
        # The other parameters go into the address, since only there can they be templates.
        pairs = []
        for name, text in settings.pop("query", {}).items():
            value = self._template(_with_text_escaped(text))
            pairs.append(f"{quote(name)}={value}")
        url = self._template(address)
        if pairs:
            url += "?" + "&".join(pairs)
        return {"url": url} | settings

    def _body(self, headers: dict[str, Node]) -> Any:
        """Return the body. Leave in `headers` only a content type that is not the default."""
        body = self._config["body"].value_with_files()
        owner = f"the body of provider {self._name}"
        remover = KeyRemover(self._config["body"], owner, ADVICE_FOR_A_REQUEST)
        type_header = next((name for name in headers if name.lower() == "content-type"), None)
        content_type = headers[type_header].text if type_header else ""
        if isinstance(body, str) and "application/json" not in content_type:
            if not content_type:
                headers["Content-Type"] = self._config.holding("application/x-www-form-urlencoded")
            body = remover.form_without_keys(body)
            self._require_no_key(body)
            return self._template(body)

        if isinstance(body, str):
            try:
                body = json.loads(body)
            except ValueError:
                raise Unsupported("Its body is not valid JSON. Write it as a mapping.") from None
        if type_header and content_type == "application/json":
            del headers[type_header]
        body = remover.without_keys(body)
        self._require_no_key(body)
        return map_texts(body, self._field_of_body)

    def _require_no_key(self, body: Any) -> None:
        """Raise `Unsupported` if a body has a key that is not a field, and so cannot be removed."""
        node = self._config["body"]
        if holds_a_key(node, "", body):
            raise Unsupported(
                f"The text of its body, at {node.where}, has a key in it, which is not copied. "
                "Send that in a header instead."
            )

    def _field_of_body(self, text: str) -> str:
        """Return the template for one text in a JSON body."""
        lone = _EXPRESSION.fullmatch(text)
        expression = _SIMPLE_EXPRESSION.fullmatch(lone[1]) if lone else None
        if expression is None or expression["name"] == "env":
            return self._template(text)
        # promptfoo reads a field that has become JSON text back as a structure.
        if expression["name"] == "prompt" and self._sends_conversation:
            return "{{ messages }}"
        if expression["filter"] == "dump" and expression["name"] in self._typed_variables:
            return f"{{{{ {self._reference(expression)} }}}}"
        if expression["name"] not in self._typed_variables or expression["filter"]:
            return self._template(text)
        # benchsite would send a lone number as a number, where promptfoo sends its text.
        return f'{{{{ {self._reference(expression)} ~ "" }}}}'

    def _template(self, text: str) -> str:
        """Return a Nunjucks template as one over benchsite's `prompt`, `messages` and `vars`."""
        if "{%" in text:
            raise Unsupported("Its request has a loop or a condition.")
        return _EXPRESSION.sub(self._translate, text)

    def _translate(self, match: re.Match[str]) -> str:
        expression = _SIMPLE_EXPRESSION.fullmatch(match[1])
        if expression is None:
            raise Unsupported(f"Its request has the expression {match[0]}, which is not plain.")
        if expression["name"] == "env":
            return nunjucks.render(match[0], {}, self._config.source.env)
        reference = self._reference(expression)
        if expression["filter"] == "dump":
            reference += " | tojson"
        return f"{{{{ {reference} }}}}"

    def _reference(self, expression: re.Match[str]) -> str:
        if expression["name"] != "prompt":
            self.variables.add(expression["name"])
            return f"vars.{expression['name']}{expression['fields']}"
        if self._sends_conversation:
            raise Unsupported("It puts a conversation inside a text, as JavaScript writes JSON.")
        return "prompt"


def _with_text_escaped(template: str) -> str:
    """Return a template for an address, with all that is outside its expressions escaped."""
    pieces = re.split(r"(\{\{.*?\}\})", template)
    return "".join(piece if piece.startswith("{{") else quote(piece, safe="") for piece in pieces)

"""Keeps keys, addresses, local paths and blobs out of everything that is stored or shown."""

import base64
import binascii
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from benchsite.records.codec import from_data, to_data, to_line
from benchsite.records.item import Item

T = TypeVar("T")

REDACTED = "[redacted]"

# What local servers' manuals tell people to use as a key. They are words, and may be in an answer.
_PLACEHOLDER_KEYS = {"ollama", "lm-studio", "not-needed", "anything", "password", "secret"}
_SHORTEST_KEY = 6
_SECRET_FIELD = re.compile(
    r"(?i)(.*[_-])?(api[_-]?key|authorization|secret|password|(access|auth|api)[_-]?token)"
)
_SECRET_VARIABLE = re.compile(r"(?i)(key|token|secret|passw(or)?d|credential)s?(_|$)")
_DATA_URL = re.compile(r"data:([\w.+/-]+);base64,([A-Za-z0-9+/=]+)")
_ADDRESS = re.compile(r"\bhttps?://[^\s\"'<>)]+|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?\b")
_LOCAL_PATH = re.compile(
    r"(?<![\w/:.])(?:~?/|[A-Za-z]:\\+)(?!v1/|chat/)(?:[^\s/\\\"']+[/\\]+)+(?=[^\s/\\\"'])"
)
_PERSONAL_PATH = re.compile(
    r"(?:file://)?(?<![\w.])(?:/(?:home|Users|root|tmp|mnt|private|var|work\w*)/|[A-Za-z]:\\)(?:[^\s\"']*[/\\])?"
)
_KEY_SHAPED = re.compile(r"\b(?:sk-|Bearer )[\w*.-]{8,}")


def without_folders(model_id: str) -> str:
    """A model id less its folders, if it is a local path. `org/name` is not one."""
    if re.match(r"~|\.{0,2}[/\\]|[A-Za-z]:[/\\]", model_id):
        return re.split(r"[/\\]", model_id.rstrip("/\\"))[-1]
    return model_id


def without_paths(message: str) -> str:
    """A diagnostic in which each absolute path is cut to its last part."""
    return _LOCAL_PATH.sub(".../", message)


def scrubbed(value: Any) -> Any:
    """JSON from another program, less its users' folders. A path such as /usr/bin/env is no one's own, and stays."""
    if isinstance(value, str):
        return _PERSONAL_PATH.sub(".../", value).encode(errors="replace").decode()
    if isinstance(value, dict):
        return {key: scrubbed(inner) for key, inner in value.items()}
    return [*map(scrubbed, value)] if isinstance(value, list) else value


class Redactor:
    def __init__(self, secrets: Iterable[str] = (), hosts: Iterable[str] = ()) -> None:
        real = {
            key for key in secrets if len(key) >= _SHORTEST_KEY and key not in _PLACEHOLDER_KEYS
        }
        self._secrets = sorted(real, key=len, reverse=True)
        self._hosts = [
            re.compile(rf"(?<![\w-]){re.escape(host)}(:\d+)?(?![\w-])") for host in hosts
        ]

    @staticmethod
    def names_a_secret(variable: str) -> bool:
        return bool(_SECRET_VARIABLE.search(variable))

    @staticmethod
    def secrets_in(environment: Mapping[str, str]) -> list[str]:
        """The values of the variables that are named like a secret."""
        named = (
            value.strip() for name, value in environment.items() if Redactor.names_a_secret(name)
        )
        return [value for value in named if not value.isdigit()]

    def text(self, text: str) -> str:
        """For prompts and answers, which lose only known secrets."""
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        return text

    def diagnostic(self, message: str) -> str:
        """For what a server or library says of an error, which also loses addresses and paths."""
        message = _ADDRESS.sub("[address]", _KEY_SHAPED.sub(REDACTED, self.text(message)))
        for host in self._hosts:
            message = host.sub("[address]", message)
        return without_paths(message)

    def data(self, value: Any, *, fields: bool = True) -> Any:
        """For JSON. With `fields`, the value of a field that is named like a secret goes too."""
        if isinstance(value, str):
            return (
                _DATA_URL.sub(_describe_blob, self.text(value))
                if ";base64," in value
                else self.text(value)
            )
        if isinstance(value, list):
            return [self.data(inner, fields=fields) for inner in value]
        if isinstance(value, dict):
            return {
                key: REDACTED
                if fields and isinstance(inner, str) and _SECRET_FIELD.fullmatch(key)
                else self.data(inner, fields=fields)
                for key, inner in value.items()
            }
        return value

    def record(self, record: T) -> T:
        """For a whole record, wherever in it a secret or a blob may be."""
        line = to_line(record)
        if b";base64," not in line and not any(
            json.dumps(s)[1:-1].encode() in line for s in self._secrets
        ):
            return record
        return from_data(type(record), self.data(to_data(record), fields=False))


def _describe_blob(match: re.Match[str]) -> str:
    try:
        blob = base64.b64decode(match[2])
    except binascii.Error:
        blob = match[2].encode()
    return f"[{match[1]}, {len(blob)} bytes, sha256 {hashlib.sha256(blob).hexdigest()}]"


_NO_SECRETS = Redactor()


def storable(item: Item) -> Item:
    messages, params = _NO_SECRETS.data(item.messages, fields=False), _NO_SECRETS.data(item.params)
    return (
        item
        if (messages, params) == (item.messages, item.params)
        else replace(item, messages=messages, params=params)
    )

"""Finding the keys in a promptfoo project, so that none is written to a file or printed.

A provider's key and headers are turned into the names of environment variables elsewhere. This
module is the net below that: it hides a key wherever else the project has it.
"""

import re
from typing import Any

from benchsite.files.document import Document, Location
from benchsite.files.values import is_template
from benchsite.records.redact import Redactor

# This matches the name of a setting that holds a secret, such as "apiKey" or "X-Auth-Token".
_SECRET_SETTING = re.compile(
    r"(?i).*(key|token|secret|passw(or)?d|passphrase|credentials?|authorization|cookie|signature)"
    r"|(.*[_-])?(auth|sig)"
)
# Test data may well have a "key" or a "password", so there only these names count.
_SECRET_IN_TEST_DATA = re.compile(r"(?i).*(api[_-]?key|(access|auth|api|bearer)[_-]?token)")
_SETTINGS_SECTIONS = {"config", "env", "headers"}
_ORDINARY_WORD = re.compile(r"[a-z_]{1,15}")
_KEY_LIKE_TEXT = re.compile(r"\b(?:sk-|gsk_|xai-|hf_|AIza)(?=[\w-]*\d)[\w-]{20,}")
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_QUERY_PARAMETER = re.compile(r"[?&]([\w-]+)=([^&#\s]+)")


def names_a_secret(name: str) -> bool:
    """Return whether a setting, a header or an environment variable of this name holds a secret."""
    return _SECRET_SETTING.fullmatch(name) is not None


class Secrets:
    """The keys that have been found so far."""

    def __init__(self) -> None:
        self.places: dict[str, str] = {}
        """This has the `file:line` at which each secret was first found."""

    def find_in(self, document: Document) -> None:
        """Remember the secrets in a file."""
        self._find(document, document.data, ())

    def _find(self, document: Document, data: Any, location: Location) -> None:
        if isinstance(data, dict):
            for key, child in data.items():
                self._find(document, child, (*location, key))
        elif isinstance(data, list):
            for index, child in enumerate(data):
                self._find(document, child, (*location, index))
        elif isinstance(data, str):
            for secret in _secrets_in(data, location):
                self.places.setdefault(secret, document.where(location))

    def find_in_text(self, name: str, text: str, where: str) -> None:
        """Remember the secrets in a text that is not in a YAML file, such as a cell of a table."""
        for secret in _secrets_in(text, [name]):
            self.places.setdefault(secret, where)

    def hide(self, data: Any) -> Any:
        """Return text or JSON data, with "[redacted]" in place of each secret."""
        return _hide(data, Redactor(self.places)) if self.places else data


def _hide(data: Any, redactor: Redactor) -> Any:
    if isinstance(data, dict):
        return type(data)({key: _hide(child, redactor) for key, child in data.items()})
    if isinstance(data, list):
        return [_hide(child, redactor) for child in data]
    return redactor.redact_text(data) if isinstance(data, str) else data


def _secrets_in(text: str, location: Location) -> list[str]:
    """Return the secrets in the text that is at `location` in a file."""
    secrets = _KEY_LIKE_TEXT.findall(text)
    name = str(location[-1]) if location else ""
    is_setting = not _SETTINGS_SECTIONS.isdisjoint(location)
    if is_setting or "providers" in location or "targets" in location:
        secrets += _PASSWORD_IN_ADDRESS.findall(text)
        for parameter, value in _QUERY_PARAMETER.findall(text):
            if names_a_secret(parameter):
                secrets.append(value)

    # A setting such as `sortKey: relevance` has a word, which must not be hidden in the prompts.
    is_ordinary_key = name.lower().endswith("key") and _ORDINARY_WORD.fullmatch(text)
    is_secret_setting = is_setting and names_a_secret(name) and not is_ordinary_key
    if is_secret_setting or _SECRET_IN_TEST_DATA.fullmatch(name):
        secrets.append(re.sub(r"(?i)^(bearer|basic|token) ", "", text))
    return [secret for secret in secrets if not is_template(secret)]

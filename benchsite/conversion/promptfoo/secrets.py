"""Telling the keys in a promptfoo project from its ordinary text.

A provider's settings are judged strictly, by their names as well as their values, because a key in
one is left out or moved to an environment variable. A prompt or a test loses only text that looks
like a real key, because changing it changes what is measured.
"""

import re
from typing import Any

from benchsite.files.document import Document, Location
from benchsite.files.json_data import texts_in
from benchsite.files.values import is_template
from benchsite.records.redact import Redactor

# A setting with one of these names holds a secret, whatever its value looks like.
_CERTAIN_NAME = re.compile(
    r"(?i).*(secret|passw(or)?d|passphrase)s?([_-]?key.*)?"
    r"|.*(api|access|account|auth|bearer|private|refresh|subscription)[_-]?(key|token)s?"
    r"|.*(credentials?|authorization|cookie)|token|pwd"
)
# A setting with one of these names may instead hold a word, as in `sortKey: customerId`.
_POSSIBLE_NAME = re.compile(r"(?i).*(keys?|token|signature|secret.*)|(.*[_-])?(auth|sig|pass|pat)")
_HARMLESS_NAME = re.compile(r"(?i).*(cache|sort|partition|primary|foreign)[_-]?keys?")
# Test data may well have a "key" or a "password", so there only these names count.
_NAME_IN_TEST_DATA = re.compile(r"(?i).*(api[_-]?key|(access|auth|api|bearer)[_-]?token)")
_SETTINGS_SECTIONS = {"config", "env", "headers", "provider", "providers", "targets"}

_MIN_RANDOM_CHARACTERS = 6
_MAX_DIGITS_AMONG_WORDS = 5
# This matches a word such as "postgres", "customerId", "EMPTY" or "llama3", or else a number.
_WORD = re.compile(r"([A-Z]?[a-z]{1,15}([A-Z][a-z]{1,15}){0,3}|[A-Z]{1,12})?\d*")
_VENDOR_KEY = re.compile(r"\b(?:sk-|gsk_|xai-|hf_|AIza)(?=[\w-]*\d)[\w-]{20,}")
# A test may check that an invented key is not revealed. This matches within such a key.
_SIGN_OF_INVENTED_KEY = re.compile(r"(?i)12345678|abcdefgh|xxxxxxxx|\b(test|example|dummy|canary)")
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
# Azure Functions take their key as `code`.
_CODE_IN_ADDRESS = re.compile(r"[?&]code=([^&#\s{]+)")
# These match a name and its value in a query, a form or a connection string, and in JSON text.
_ASSIGNMENT = re.compile(r"""(?<![\w-])([\w-]+)=["']?([^&;#?\s"']+)""")
_JSON_FIELD = re.compile(r""""([\w-]+)"\s*:\s*\[?\s*(?=("[^"]*"|\d+))""")
_SCHEME = re.compile(r"(?i)^(bearer|basic|token) ")


def names_a_secret(name: str) -> bool:
    """Return whether a header, a setting or a variable of this name usually holds a secret."""
    if _HARMLESS_NAME.fullmatch(name):
        return False
    return bool(_CERTAIN_NAME.fullmatch(name) or _POSSIBLE_NAME.fullmatch(name))


def looks_random(text: str) -> bool:
    """Return whether a text looks like a generated key, and not like words or a small number."""
    if len(text) < _MIN_RANDOM_CHARACTERS or " " in text or not text.isascii():
        return False
    if sum(character.isdigit() for character in text) > _MAX_DIGITS_AMONG_WORDS:
        return True
    return not all(_WORD.fullmatch(piece) for piece in re.split(r"[\W_]+", text))


def secrets_in_setting(name: str, text: str) -> list[str]:
    """Return the secrets in one of a provider's settings: its whole value, or parts of that."""
    secrets: list[str] = _VENDOR_KEY.findall(text)
    secrets += _PASSWORD_IN_ADDRESS.findall(text)
    secrets += [code for code in _CODE_IN_ADDRESS.findall(text) if looks_random(code)]
    named_values = [(name, text), *_ASSIGNMENT.findall(text), *_JSON_FIELD.findall(text)]
    for value_name, written_value in named_values:
        value = _SCHEME.sub("", written_value.strip('"'))
        is_certain = _CERTAIN_NAME.fullmatch(value_name) is not None
        if is_certain or (names_a_secret(value_name) and looks_random(value)):
            secrets.append(value)
    return [secret for secret in secrets if secret and not is_template(secret)]


def _secrets_in_test_data(name: str, text: str) -> list[str]:
    """Return what looks like a real key in a prompt, or in a value of a test."""
    secrets: list[str] = _VENDOR_KEY.findall(text)
    value = _SCHEME.sub("", text)
    if _NAME_IN_TEST_DATA.fullmatch(name) and looks_random(value) and not is_template(value):
        secrets.append(value)
    return [secret for secret in secrets if not _SIGN_OF_INVENTED_KEY.search(secret)]


class Secrets:
    """The keys that have been found so far."""

    def __init__(self) -> None:
        self._all_secrets: set[str] = set()
        self._places: dict[str, str] = {}
        """This has the `file:line` of each secret that looks like a real key."""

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
            # An entry of a list goes by the name of that list.
            names = [step for step in location if isinstance(step, str)]
            name = names[-1] if names else ""
            is_setting = not _SETTINGS_SECTIONS.isdisjoint(names) and "vars" not in names
            find_secrets = secrets_in_setting if is_setting else _secrets_in_test_data
            for secret in find_secrets(name, data):
                self._remember(secret, document.where(location))

    def find_in_text(self, name: str, text: str, where: str) -> None:
        """Remember the secrets in test data that is not in a YAML file, such as a table's cell."""
        for secret in _secrets_in_test_data(name, text):
            self._remember(secret, where)

    def _remember(self, secret: str, where: str) -> None:
        self._all_secrets.add(secret)
        if looks_random(secret):
            self._places.setdefault(secret, where)

    def are_in_setting(self, name: str, text: str) -> bool:
        """Return whether a provider's setting has a secret, or repeats a key from elsewhere."""
        return bool(secrets_in_setting(name, text) or self.places_of_keys_in(text))

    def places_of_keys_in(self, data: Any) -> list[str]:
        """Return the `file:line` of each key that `hide` would replace in text or JSON data."""
        texts = texts_in(data)
        return [where for key, where in self._places.items() if any(key in text for text in texts)]

    def hide(self, data: Any) -> Any:
        """Return text or JSON data, with "[redacted]" for each secret that looks like a key."""
        return _hide(data, Redactor(self._places)) if self._places else data

    def hide_in_message(self, message: str) -> str:
        """Return a message without any secret, even a password that is an ordinary word."""
        return Redactor(self._all_secrets).redact_text(message)


def _hide(data: Any, redactor: Redactor) -> Any:
    """Redact each text. Unlike `map_texts`, this keeps a `OneLine` mapping as one."""
    if isinstance(data, dict):
        return type(data)({key: _hide(child, redactor) for key, child in data.items()})
    if isinstance(data, list):
        return [_hide(child, redactor) for child in data]
    return redactor.redact_text(data) if isinstance(data, str) else data

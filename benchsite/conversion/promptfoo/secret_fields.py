"""Leaving out the fields that hold a key, where no environment variable can take their place."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_plus

from benchsite.conversion.promptfoo.secrets import looks_random, names_a_secret
from benchsite.conversion.promptfoo.source import Node

ADVICE_FOR_A_REQUEST = (
    "Requests are sent without it. If the server needs it, pass it with `headers_env` or "
    "`query_env`, or from a `function` model."
)
_ENVIRONMENT_VARIABLE = re.compile(r"\{\{\s*env\b")


def holds_a_key(node: Node, name: str, value: Any) -> bool:
    """Return whether a value, which has this name and is within `node`, has a key in it."""
    if isinstance(value, dict):
        return any(holds_a_key(node, key, child) for key, child in value.items())
    if isinstance(value, list):
        return any(holds_a_key(node, name, entry) for entry in value)
    if value is None or isinstance(value, bool):
        return False
    text = str(value)
    if names_a_secret(name) and _ENVIRONMENT_VARIABLE.search(text):
        return True
    return node.source.secrets.are_in_setting(name, text)


@dataclass(frozen=True)
class KeyRemover:
    """This takes the keys out of one of a provider's settings, and notes each field that goes."""

    node: Node
    owner: str
    """This names the setting in a note, as in "the body of provider shop"."""
    advice: str

    def without_keys(self, data: Any, path: tuple[str, ...] = ()) -> Any:
        """Return JSON data without the fields that hold a key. `path` leads to that data."""
        if isinstance(data, list):
            return [self.without_keys(entry, path) for entry in data]
        if not isinstance(data, dict):
            return data
        kept_fields = {}
        for name, value in data.items():
            field_path = (*path, name)
            if self._is_a_key(field_path, value):
                self._note(".".join(field_path))
            else:
                kept_fields[name] = self.without_keys(value, field_path)
        return kept_fields

    def form_without_keys(self, form: str) -> str:
        """Return a form such as `a=1&b=2` without the fields that hold a key."""
        kept_pairs = []
        for pair in form.split("&"):
            name, _, value = pair.partition("=")
            is_a_field = re.fullmatch(r"[\w.%\[\]-]+", name) is not None
            if is_a_field and holds_a_key(self.node, name, unquote_plus(value)):
                self._note(name)
            else:
                kept_pairs.append(pair)
        return "&".join(kept_pairs)

    def _is_a_key(self, path: tuple[str, ...], value: Any) -> bool:
        """Return whether a whole field must go. The fields of a mapping are judged one by one."""
        if isinstance(value, dict):
            return False
        if isinstance(value, list):
            return any(self._is_a_key(path, entry) for entry in value)
        # In `apiKeys: {openai: ...}`, only the outer name says that the value is a key.
        if any(names_a_secret(name) for name in path[:-1]) and looks_random(str(value)):
            return True
        return holds_a_key(self.node, path[-1], value)

    def _note(self, field_name: str) -> None:
        reason = f"It holds a key, which is not copied. {self.advice}"
        self.node.source.notes.leave_out(f"`{field_name}` in {self.owner}", self.node.where, reason)

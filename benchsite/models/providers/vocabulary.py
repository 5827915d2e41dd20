"""Translates sampling settings from the names of chat completions into another protocol's fields.

A *path* names a field of a request's body, with a dot for each level, as in `reasoning.effort`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from benchsite.errors import closest_name
from benchsite.models.providers.base import Untranslatable
from benchsite.models.providers.loose_json import JsonObject, object_in
from benchsite.records.outcome import Fault, FaultKind

Translator = Callable[[Any], dict[str, Any] | None]
"""This takes a setting's value, and returns values by path, or None if the protocol lacks it."""


@dataclass
class Body:
    """This is a request's body while it is being built."""

    fields: JsonObject = field(default_factory=dict)
    setting_by_path: dict[str, str] = field(default_factory=dict)
    """This names the user's setting that each field came from."""

    def put(self, path: str, value: Any, *, setting: str | None = None) -> None:
        """Set a field, or remove it if `value` is None. `setting` is the user's name for it.

        Raise Untranslatable if another of the user's settings has given the field another value.
        """
        *parents, name = path.split(".")
        holder = self.fields
        for parent in parents:
            # This is a copy, because the object may belong to the model's settings.
            holder[parent] = dict(object_in(holder, parent))
            holder = holder[parent]

        if value is None:
            holder.pop(name, None)
            return
        holder[name] = self._merged(holder.get(name), value, path, setting)
        if setting:
            self.setting_by_path[path] = setting

    def _merged(self, earlier: Any, value: Any, path: str, setting: str | None) -> Any:
        """Return two objects or two lists of tools as one, and otherwise the later value."""
        if isinstance(earlier, dict) and isinstance(value, dict):
            merged = dict(earlier)
            for key, child in value.items():
                merged[key] = self._merged(earlier.get(key), child, f"{path}.{key}", setting)
            return merged
        if path in ("tools", "include") and isinstance(earlier, list) and isinstance(value, list):
            return earlier + value

        other_setting = self._setting_at(path)
        has_other_value = earlier not in (None, value)
        is_from_other_setting = other_setting not in (None, setting)
        if has_other_value and is_from_other_setting:
            message = f"`{setting}` and `{other_setting}` give `{path}` different values"
            raise Untranslatable(Fault(FaultKind.BAD_SETTING, message, setting))
        return value

    def _setting_at(self, path: str) -> str | None:
        """Return the setting that a field came from, by itself or inside an object."""
        while path and path not in self.setting_by_path:
            path, _, _name = path.rpartition(".")
        return self.setting_by_path.get(path)


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """These are the settings that one protocol has."""

    api: str
    translators: Mapping[str, Translator]
    """These are for the settings whose values take another form."""
    paths: Mapping[str, str]
    """These say where each of the other settings goes, including the protocol's own."""

    def add_params(self, body: Body, params: Mapping[str, Any]) -> None:
        """Put the settings into the body. Raise Untranslatable for one that the protocol lacks."""
        # As in chat completions, a null unsets a key of `extra_body`.
        for name, value in params.items():
            if value is None:
                body.put(name, None)
        for name, value in params.items():
            if value is None:
                continue
            for path, translated in self._translate(name, value).items():
                body.put(path, translated, setting=name)

    def has(self, name: str) -> bool:
        """Return whether the protocol has a setting, for at least some of its values."""
        return name in self.translators or name in self.paths

    def _translate(self, name: str, value: Any) -> dict[str, Any]:
        if name in self.paths:
            return {self.paths[name]: value}
        if name == "n":
            return {}  # Its value can only be 1, which every protocol gives.
        if name not in self.translators:
            raise lacking_setting(
                self.api, name, closest_name(name, [*self.paths, *self.translators])
            )
        translated = self.translators[name](value)
        if translated is None:
            message = f"`api: {self.api}` has no equivalent of this value of `{name}`"
            raise Untranslatable(Fault(FaultKind.BAD_SETTING, message, name))
        return translated


def lacking_setting(api: str, name: str, similar_name: str | None = None) -> Untranslatable:
    """Return the exception for a setting that a protocol does not have."""
    message = f"`api: {api}` has no setting `{name}`"
    if similar_name:
        message += f" (it has `{similar_name}`)"
    return Untranslatable(Fault(FaultKind.BAD_SETTING, message, name))


def same_names(*names: str, under: str = "") -> dict[str, str]:
    """Return the paths of settings that keep their names. `under` names the object they go in."""
    prefix = f"{under}." if under else ""
    return {name: prefix + name for name in names}


def list_at(path: str) -> Translator:
    """Return the translator of a setting that may be one text, to a field that must be a list."""
    return lambda value: {path: [value] if isinstance(value, str) else value}


def only_if(usual_value: bool) -> Translator:
    """Return the translator of a switch that is always at `usual_value` in the protocol."""
    return lambda value: {} if value is usual_value else None

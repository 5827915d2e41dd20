"""Applies `like:`, with which one model inherits the settings of another.

This works on the settings as they were typed, before they are validated. The model that `like:`
names is the *parent*.
"""

from typing import Any

from benchsite.config.http import with_service_keys_in_http
from benchsite.config.models import KIND_KEYS, settings_class_for
from benchsite.files.schema import null_to_none

RawModel = dict[str, Any]

# A model's entries in these mappings are added to its parent's. Any other key is replaced whole.
_MERGED_KEYS = (
    "params",
    "extra_body",
    "labels",
    "about",
    "headers",
    "headers_env",
    "query",
    "query_env",
    "http",
)
_SYSTEM_PROMPT_KEYS = ("system", "system_file")


def parent_name_of(raw_model: Any) -> str | None:
    """Return the name that a model gives under `like:`, or None if it gives none."""
    if not isinstance(raw_model, dict):
        return None
    name = null_to_none(raw_model.get("like"))
    return name.strip() if isinstance(name, str) else None


def with_inherited_settings(own: RawModel, parent_name: str, parent: RawModel) -> RawModel:
    """Return a model's own settings on top of its parent's."""
    inherited = dict(with_service_keys_in_http(parent))
    inherited.pop("was", None)  # Only one model can continue the history of an earlier name.
    if isinstance(inherited.get("about"), dict):
        # Whoever submitted the parent need not have submitted this model.
        inherited["about"] = dict(inherited["about"])
        inherited["about"].pop("submitted_by", None)
    if any(key in own for key in _SYSTEM_PROMPT_KEYS):
        for key in _SYSTEM_PROMPT_KEYS:
            inherited.pop(key, None)
    # A model's name is the default for the id that is sent, and the parent's is the one meant.
    if "model" in settings_class_for(parent).model_fields and not null_to_none(parent.get("model")):
        inherited["model"] = parent_name

    states_a_kind = any(key in own for key in KIND_KEYS)
    own_class = settings_class_for(own)
    if states_a_kind and own_class is not settings_class_for(parent):
        inherited = {key: inherited[key] for key in inherited if key in own_class.model_fields}
    return _merged(inherited, own)


def _merged(inherited: RawModel, own: RawModel) -> RawModel:
    """Return the inherited keys, replaced by the model's own or merged with them."""
    merged = inherited | own
    for key in _MERGED_KEYS:
        if isinstance(inherited.get(key), dict) and isinstance(own.get(key), dict):
            merged[key] = _merged(inherited[key], own[key])
    return merged

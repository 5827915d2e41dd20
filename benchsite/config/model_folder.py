"""Decides which files in models/ define models, and under which names.

Many projects have a models/ folder for something else, so the folder is benchsite's only if one of
its YAML files looks like a model's settings. From then on every YAML file in it has to be a valid
model, so that a mistake is never passed over. The exceptions are files of dbt and of Hydra.

`model_files:` in benchsite.yaml takes the place of this guess.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, get_args

from benchsite.config.about import WELL_KNOWN_KEYS
from benchsite.config.model_files import MODELS_FOLDER, ModelFile
from benchsite.config.models import KIND_KEYS, AnyModel
from benchsite.config.spelling import intended_key
from benchsite.errors import Problems, UserError
from benchsite.files.document import Document
from benchsite.files.schema import Name, Spec, validate
from benchsite.files.values import is_number, resolve_scalars

_ADVICE_ON_OTHER_FILES = (
    f"Each YAML file in {MODELS_FOLDER}/ is read as a model. Move any other to a subfolder, or set "
    "`model_files: false` in benchsite.yaml if none is a model."
)

# A model cannot do without one of these, apart from the last two, which few other tools have.
_TELLTALE_KEYS = (*KIND_KEYS, "api", "like", "external", "about", "api_key_env")
_HYDRA_KEY = "_target_"
_LIST_KEYS_OF_OTHER_TOOLS = ("defaults", "models", "sources", "exposures", "semantic_models")
# Matches a key at the start of a line, and the rest of that line.
_TOP_LEVEL_ENTRY = re.compile(r"^([\w-]+)[ \t]*[:=](.*)", re.MULTILINE)
_REMEMBERED_FILES = 4096


class _NameKey(Spec):
    """This validates the one key that only a model's own file has."""

    name: Name | None = None


def files_with_models(files: Sequence[ModelFile], setting: bool | None) -> list[ModelFile]:
    """Return the files that are meant to define models. `setting` is that of `model_files:`."""
    if setting is not None:
        return list(files) if setting else []
    candidates = [file for file in files if not _is_of_another_tool(file)]
    if any(_looks_like_a_model(file) for file in candidates):
        return candidates
    return []


@lru_cache(maxsize=_REMEMBERED_FILES)
def _is_of_another_tool(file: ModelFile) -> bool:
    """Return whether a file has the marks of Hydra or of dbt."""
    entries = _top_level_entries(file)
    if _HYDRA_KEY in entries:
        return True
    has_their_list = any(isinstance(entries.get(key), list) for key in _LIST_KEYS_OF_OTHER_TOOLS)
    return has_their_list and not _are_settings_of_a_model(entries)


def _looks_like_a_model(file: ModelFile) -> bool:
    """Return whether a file seems to hold a model's settings, with or without mistakes."""
    entries = _top_level_entries(file)
    return _are_settings_of_a_model(entries) or _has_settings_under_a_heading(file)


def _top_level_entries(file: ModelFile) -> dict[str, Any]:
    """Return a file's keys and values, or as many of them as its text shows if it is invalid."""
    if isinstance(file.document.data, dict):
        return file.document.data
    return dict(_TOP_LEVEL_ENTRY.findall(file.text))


def _are_settings_of_a_model(entries: dict[str, Any]) -> bool:
    """Return whether one key is a telltale one, and at least half are known. Typos count too."""
    has_telltale_key = False
    known_count = 0
    for typed_key, value in entries.items():
        key = intended_key(typed_key, _known_keys())
        # No telltale key takes a number, so `base_lr: 0.1` is no misspelling of `base_url`.
        if key is None or (key in _TELLTALE_KEYS and is_number(resolve_scalars(value))):
            continue
        known_count += 1
        if key in _TELLTALE_KEYS:
            has_telltale_key = True
    return has_telltale_key and 2 * known_count >= len(entries)


@cache
def _known_keys() -> list[str]:
    """Return the keys of every kind of model, and those that belong under `about`."""
    keys = {"name", *WELL_KNOWN_KEYS}
    for settings_class in get_args(AnyModel):
        keys.update(settings_class.model_fields)
    return sorted(keys)


def _has_settings_under_a_heading(file: ModelFile) -> bool:
    """Return whether the settings are still under `models:` or a name, as in benchsite.yaml."""
    data = file.document.data
    if not isinstance(data, dict) or len(data) != 1:
        return False
    if isinstance(data.get("models"), dict):
        nested = list(data["models"].values())
    else:
        nested = [data.get(file.stem)]
    return any(isinstance(value, dict) and _are_settings_of_a_model(value) for value in nested)


def index_by_model_name(
    files: Sequence[ModelFile], main_places: dict[str, str], problems: Problems
) -> dict[str, ModelFile]:
    """Return the files by the names of their models, and add their mistakes to `problems`.

    `main_places` has the file and the line of each model that benchsite.yaml defines.
    """
    place_by_name = dict(main_places)
    file_by_name = {}
    for file in files:
        with problems.gathering():
            name = _model_name(file)
            place = file.document.where(["name"])
            if name in place_by_name:
                raise UserError(
                    f'{place}: the model "{name}" is also defined at {place_by_name[name]}. '
                    "Remove one of them, or give it another name."
                )
            place_by_name[name] = place
            file_by_name[name] = file
    return file_by_name


@lru_cache(maxsize=_REMEMBERED_FILES)
def _model_name(file: ModelFile) -> str:
    """Return the name of a file's model. Raise UserError if the file cannot define one."""
    if file.problems:
        raise UserError(*file.problems)
    document = file.document
    if not isinstance(document.data, dict):
        raise UserError(
            f"{document.where()}: this file has no settings. Write them as `key: value` lines, "
            "such as `external: true`, or remove the file."
        )
    if _has_settings_under_a_heading(file):
        (heading,) = document.data
        raise UserError(
            f"{document.where([heading])}: the file's name is the model's name, so its settings "
            f'need no heading. Remove "{heading}:", and start each setting at the left margin.'
        )
    stated = validate(_NameKey, {"name": document.data.get("name")}, document.where)
    return stated.name or file.stem.strip()


def advice_on_invalid_files(
    files: Sequence[ModelFile], valid_files: Sequence[ModelFile]
) -> list[str]:
    """Return how to keep files from being read, if an invalid one may not be meant as a model."""
    for file in set(files).difference(valid_files):
        if not valid_files or not _looks_like_a_model(file):
            return [_ADVICE_ON_OTHER_FILES]
    return []


def note_on_unread_files(unread_files: Sequence[ModelFile]) -> str | None:
    """Return a sentence that says why these files are not models, unless that is beyond doubt."""
    doubtful_files = [file for file in unread_files if not _is_of_another_tool(file)]
    if not doubtful_files:
        return None
    first, *others = doubtful_files
    subject = f"{first.document.name} is"
    if others:
        subject = f"{first.document.name} and {len(others):,} more are"
    return (
        f"{subject} not read, for lack of a model's keys, such as `base_url` or `external`. "
        f"Set `model_files` in benchsite.yaml to say whether {MODELS_FOLDER}/ holds models."
    )


def settings_of(file: ModelFile) -> Document:
    """Return a file's settings, as they would be under the model's name in benchsite.yaml."""
    return file.document.without_key("name")

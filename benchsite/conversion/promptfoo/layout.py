"""Laying the converted models, prompts and items out as files."""

from pathlib import Path
from typing import Any

from benchsite.config import FILE_NAME
from benchsite.conversion.names import ascii_slug, relative_path, unused_name, unused_path
from benchsite.conversion.promptfoo.attachments import Attachments
from benchsite.conversion.promptfoo.prompts import Prompt
from benchsite.conversion.promptfoo.rows import Row
from benchsite.conversion.promptfoo.source import DATA_SUFFIXES, Node
from benchsite.conversion.promptfoo.templates import PromptTemplate
from benchsite.conversion.yaml_text import OneLine, to_yaml
from benchsite.errors import UserError
from benchsite.files.document import parse_document
from benchsite.files.text import display_path
from benchsite.files.values import resolve_scalars
from benchsite.suites.discover import SUITES_FOLDER, builtin_names, suite_paths

_PROMPTS_FOLDER = "prompts"
_CONFIG_HEADER = "# yaml-language-server: $schema=.schemas/config.json\n"
_SUITE_HEADER = "# yaml-language-server: $schema=../.schemas/suite.json\n"


class Layout:
    """This decides the name and the text of each file. It avoids the names of existing files."""

    def __init__(self, config: Node, attachments: Attachments) -> None:
        self._config = config
        self._source = config.source
        self._attachments = attachments
        self._folder = attachments.folder
        self._title: str = self._hide(config["description"].text.strip(), "the title")
        self._files: dict[Path, str] = {}
        suite_id = unused_name(ascii_slug(self._title) or "tests", builtin_names())
        self.suite_path = unused_path(self._folder / SUITES_FOLDER / f"{suite_id}.yaml")

    def files(
        self,
        rows: list[Row],
        graders: dict[str, dict[str, Any]],
        templates: dict[str, PromptTemplate],
        items: list[dict[str, Any]],
    ) -> dict[Path, str]:
        """Return the text of each file, by its path."""
        suite: dict[str, Any] = {"title": self._title} if self._title else {}
        prompts = {row.prompt.name: row.prompt for row in rows}
        prompt_files = {}
        for name, template in templates.items():
            original = self._original_file(prompts[name], template)
            if original and len(templates) == 1:
                suite["prompt_file"] = relative_path(original, self.suite_path.parent)
            elif original:
                prompt_files[name] = relative_path(original, self._folder)
            elif len(templates) == 1:
                suite[template.key] = self._hide(template.value, "the prompt")
            else:
                prompt_files[name] = self._add_prompt_file(name, template)
        items = [self._hide(item, f"item `{item['id']}`") for item in items]
        suite |= self._suite_settings(items)

        checks = [check for item in items for check in item.get("checks", ())]
        checks += suite.get("checks", ())
        models = _models(rows, prompt_files) | _graders_in_use(graders, checks)
        functions = [check["function"] for check in checks if "function" in check]
        functions += [model["function"] for model in models.values() if "function" in model]
        self._files |= self._attachments.files_for(functions)

        self._note_other_suites()
        models = {name: self._hide(model, f"model `{name}`") for name, model in models.items()}
        settings = {"title": self._title or "Benchmarks", "models": models}
        suite_text = _SUITE_HEADER + to_yaml(suite) if suite else _SUITE_HEADER
        item_texts = [_as_entry_of_items(item) for item in items]
        return {
            self._folder / FILE_NAME: _CONFIG_HEADER + to_yaml(settings),
            self.suite_path: suite_text + "items:\n" + "\n".join(item_texts),
        } | self._files

    def _suite_settings(self, items: list[dict[str, Any]]) -> dict[str, Any]:
        """Return the suite's keys apart from its title, its prompt and its items."""
        settings = {
            "repeats": self._config["evaluateOptions"]["repeat"].value,
            "watch": self._attachments.watched,
            "checks": _take_shared_checks(items),
        }
        return {key: value for key, value in settings.items() if value}

    def _original_file(self, prompt: Prompt, template: PromptTemplate) -> Path | None:
        """Return the prompt's own file, if benchsite would read just this template from it."""
        path = prompt.path
        if path is None or self._source.secrets.places_of_keys_in(template.value):
            return None
        text = self._source.read_text(path)
        if template.key == "messages":
            is_same = path.suffix.lower() in DATA_SUFFIXES and _data_in(text) == template.value
        else:
            is_same = text == template.value

        if is_same:
            self._source.copied_files.discard(path)
            self._attachments.note_if_outside(path, prompt.where)
            return path
        if text.strip() == template.value:
            self._source.copied_files.discard(path)
            reason = (
                "It is a copy, so an edit of this file changes nothing. promptfoo drops the white "
                "space around the text, such as its last line break, and benchsite would send it. "
                "To use the file itself, name it as `prompt_file`."
            )
            self._source.notes.change("copied prompt", prompt.where, reason)
        return None

    def _add_prompt_file(self, name: str, template: PromptTemplate) -> str:
        """Add the file for a prompt, and return its path as benchsite.yaml gives it."""
        value = self._hide(template.value, f"prompt `{name}`")
        # A carriage return would be lost when a text file is read.
        if template.key == "prompt" and "\r" not in value:
            file_name = f"{name}.txt"
            text = value
        else:
            file_name = f"{name}.yaml"
            if template.key == "prompt":
                value = [{"role": "user", "content": value}]
            text = to_yaml(value)
        # A glob of the promptfoo project could match a file that is added to one of its folders.
        folder = unused_path(self._folder / _PROMPTS_FOLDER)
        path = unused_path(folder / file_name, self._files)
        self._files[path] = text
        return relative_path(path, self._folder)

    def _note_other_suites(self) -> None:
        for path in suite_paths(self._folder / SUITES_FOLDER):
            reason = "benchsite takes each YAML file in this folder for a suite. Move any other."
            self._source.notes.change("file", f"{display_path(path)}:1", reason)

    def _hide(self, data: Any, owner: str) -> Any:
        """Return data without what looks like a real key, and note that `owner` was changed."""
        secrets = self._source.secrets
        for where in secrets.places_of_keys_in(data):
            reason = "It looks like a real key, so [redacted] stands in its place. Edit that."
            self._source.notes.change(f"key in {owner}", where, reason)
        return secrets.hide(data)


def _as_entry_of_items(item: dict[str, Any]) -> str:
    """Return the YAML of one item, indented as it is under `items:`."""
    _key_line, _, entry = to_yaml({"items": [item]}).partition("\n")
    return entry


def _data_in(text: str) -> Any:
    """Return the data that benchsite would read from YAML or JSON text, or None if it is not."""
    try:
        return resolve_scalars(parse_document(text, "the prompt").data)
    except UserError:
        return None


def _models(rows: list[Row], prompt_files: dict[str, str]) -> dict[str, dict[str, Any]]:
    """Return the settings of each row's model. A row that repeats another is `like` that one."""
    models: dict[str, dict[str, Any]] = {}
    first_rows: dict[str, tuple[str, Row]] = {}
    for row in rows:
        name = row.provider_name
        if prompt_files:
            name = f"{name}-{row.prompt.name}"
        name = unused_name(name, models)

        first_name, first_row = first_rows.setdefault(row.provider_name, (name, row))
        if row is not first_row and row.settings == first_row.settings:
            models[name] = {"like": first_name}
        else:
            models[name] = dict(row.settings)
        if prompt_files:
            models[name]["prompt_file"] = prompt_files[row.prompt.name]
    return models


def _graders_in_use(
    graders: dict[str, dict[str, Any]], checks: list[dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """Return the graders that the checks name. A check need not name the only one of its role."""
    names = {check["model"] for check in checks if "model" in check}
    used_graders = {name: settings for name, settings in graders.items() if name in names}
    roles = [settings["role"] for settings in used_graders.values()]
    for check in checks:
        if "model" in check and roles.count(graders[check["model"]]["role"]) == 1:
            del check["model"]
    return used_graders


def _take_shared_checks(items: list[dict[str, Any]]) -> list[OneLine]:
    """Remove the checks that every item starts with, as from `defaultTest`, and return them."""
    shared_checks = []
    while len(items) > 1 and all(item.get("checks") for item in items):
        check = items[0]["checks"][0]
        # A suite's checks are templates, so one with a brace in it stays with the items.
        has_brace = any("{" in str(value) for value in check.values())
        # A threshold goes by the order of the checks whose weight is 0, so those stay too.
        if has_brace or check.get("weight") == 0:
            break
        if any(item["checks"][0] != check for item in items):
            break
        shared_checks.append(check)
        for item in items:
            del item["checks"][0]
            if not item["checks"]:
                del item["checks"]
    return shared_checks

"""Reading the `system_file` and the `prompt_file` of a suite, or of a model."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchsite.config.models import ModelSettings
from benchsite.errors import UserError
from benchsite.files.document import Document, Location, Locator, read_document
from benchsite.files.schema import validate
from benchsite.files.text import display_path, read_text
from benchsite.files.yaml_parser import MappingWithLines
from benchsite.suites.native_spec import ItemSpec, SuiteSpec
from benchsite.suites.suite import Prompts

# Matches the way in which other tools name a prompt's file, but not a question about an address.
_FILE_REFERENCE = re.compile(r"file://(?P<path>[^/\s]\S*|.*\.(md|txt|j2|jinja2?|json|ya?ml))")
# A prompt file of these types may hold a list of messages.
_STRUCTURED_SUFFIXES = (".json", ".yaml", ".yml")
# Matches the key of a message's role, or the start of a list whose first entry is a template.
_SIGN_OF_MESSAGES = re.compile(r"""\brole["']?\s*:|^\s*[-\[]\s*["']\{\{""", re.MULTILINE)


def prompt_files(spec: SuiteSpec | ModelSettings, folder: Path) -> dict[str, Path]:
    """Return the path of each file that stands in for a key, by the name of that key."""
    names = {"system": spec.system_file, "prompt": spec.prompt_file}
    return {key: folder / name for key, name in names.items() if name}


def with_prompt_files(document: Document, paths: dict[str, Path]) -> Document:
    """Return the document as it would be if each file's text were typed in place of its key."""
    data = MappingWithLines(document.data)
    data.lines = dict(document.data.lines)
    warnings = list(document.warnings)
    for key, path in paths.items():
        file_key = f"{key}_file"
        where = document.where([file_key])
        replaced_keys = ["prompt", "messages"] if key == "prompt" else [key]
        for replaced_key in replaced_keys:
            # A key that `extends` supplied has no line, and gives way to the file.
            if replaced_key in data.lines:
                raise UserError(
                    f'{where}: the suite has both "{replaced_key}" and "{file_key}". Keep one.'
                )
            data.pop(replaced_key, None)
        suite_key, value = _read_prompt_file(key, path, where, warnings)
        data[suite_key] = value
        data.lines[suite_key] = data.lines[file_key]
    return replace(document, data=data, warnings=warnings)


def read_model_prompts(settings: ModelSettings, folder: Path, where: Locator) -> Prompts:
    """Return a model's own prompts. `where` gives the `file:line` of each of its settings."""
    paths = prompt_files(settings, folder)
    if not paths and settings.system is None:
        return Prompts()

    warnings: list[str] = []
    suite_keys: dict[str, Any] = {"system": settings.system}
    where_by_key = {"system": where(["system"])}
    for key, path in paths.items():
        suite_key, value = _read_prompt_file(key, path, where([f"{key}_file"]), warnings)
        suite_keys[suite_key] = value
        where_by_key[suite_key] = f"{display_path(path)}:1"

    def locate(location: Location) -> str:
        return where_by_key[str(location[0])]

    spec = validate(SuiteSpec, suite_keys, locate)
    refuse_file_references(spec, locate)
    # The template always takes the place of the suite's `messages`.
    if "prompt" in where_by_key:
        where_by_key["messages"] = where_by_key["prompt"]
    return Prompts(
        system=spec.system,
        literal_system=settings.literal_system,
        template=spec.conversation,
        where_by_key=where_by_key,
        files=list(paths.values()),
        warnings=warnings,
    )


def _read_prompt_file(key: str, path: Path, where: str, warnings: list[str]) -> tuple[str, Any]:
    """Return the suite's key that a file stands in for, and its value.

    That is `key` with the file's text, unless the file is a prompt that holds `messages`.
    """
    try:
        text = read_text(path, warnings)
    except UserError as error:
        raise UserError(f"{where}: {error}") from None
    if not text.strip():
        raise UserError(f'{where}: "{path.name}" is empty. Put the text in it.')
    is_structured = key == "prompt" and path.suffix.lower() in _STRUCTURED_SUFFIXES
    if is_structured and _SIGN_OF_MESSAGES.search(text):
        data = read_document(path).data
        if isinstance(data, list):
            return "messages", data
    return key, text


def refuse_file_references(spec: SuiteSpec | ItemSpec, where: Locator) -> None:
    """Raise `UserError` if a prompt is only a `file://` address, which would be sent as it is."""
    texts = [("prompt", spec.prompt)]
    texts += [("messages", message.get("content")) for message in spec.messages]
    if isinstance(spec, SuiteSpec):
        texts.append(("system", spec.system))

    for key, text in texts:
        reference = _FILE_REFERENCE.fullmatch(text.strip()) if isinstance(text, str) else None
        if reference is None or "{{" in reference[0]:
            continue
        if isinstance(spec, SuiteSpec) and key != "messages":
            advice = f"To send the file's text, write `{key}_file: {reference['path']}`."
        else:
            advice = "Put the text here. Only a whole suite has `system_file` and `prompt_file`."
        raise UserError(f"{where([key])}: {reference[0]} would be sent as it is. {advice}")

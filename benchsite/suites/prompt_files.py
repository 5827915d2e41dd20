"""Taking a suite's `system` and `prompt` from its `system_file` and `prompt_file`."""

import re
from dataclasses import replace
from pathlib import Path

from benchsite.errors import UserError
from benchsite.files.document import Document, Locator
from benchsite.files.text import read_text
from benchsite.files.yaml_parser import MappingWithLines
from benchsite.suites.native_spec import ItemSpec, SuiteSpec

# Matches the way in which other tools name a prompt's file, but not a question about an address.
_FILE_REFERENCE = re.compile(r"file://(?P<path>[^/\s]\S*|.*\.(md|txt|j2|jinja2?|json|ya?ml))")


def prompt_files(spec: SuiteSpec, folder: Path) -> dict[str, Path]:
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
        # A key that `extends` supplied has no line, and gives way to the file.
        if key in data.lines:
            raise UserError(f'{where}: the suite has both "{key}" and "{file_key}". Keep one.')
        try:
            data[key] = read_text(path, warnings)
        except UserError as error:
            raise UserError(f"{where}: {error}") from None
        if not data[key].strip():
            raise UserError(f'{where}: "{path.name}" is empty. Put the text in it.')
        data.lines[key] = data.lines[file_key]
    return replace(document, data=data, warnings=warnings)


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

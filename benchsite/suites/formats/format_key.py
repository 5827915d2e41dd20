"""Opening a suite file in the format that its top-level `format:` states, or else by detection.

The key is removed before the format's opener sees the file, so it never affects a result.

Two other uses of a top-level `format` are valid, and are left to detection. In a native suite it
may be the format to ask the model for, such as `mp3`. In a format that ignores unknown keys, it may
be something that another tool wrote.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from benchsite.errors import UserError, did_you_mean, suggest
from benchsite.files.document import Document
from benchsite.files.schema import null_to_none
from benchsite.files.values import as_text
from benchsite.suites.formats import (
    FORMAT_NAMES,
    NATIVE,
    SuiteFormat,
    detect_format,
    format_named,
    pack_keys,
)
from benchsite.suites.suite import LoadContext, Suite, SuiteFile

FORMAT_KEY = "format"

# Any native suite may set these as the format of a response, whether or not an item reads it.
_AUDIO_FORMATS = ("aac", "flac", "m4a", "mp3", "ogg", "opus", "pcm", "wav", "webm")
_TEXT_FORMATS = ("csv", "html", "json", "jsonl", "markdown", "text", "tsv", "xml", "yaml")
_RESPONSE_FORMATS = _AUDIO_FORMATS + _TEXT_FORMATS
_SPEECH_MODE = "audio_speech"


def open_document(path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
    """Open `document`, which was read from `path`, in its stated or detected format."""
    data = document.data
    if not isinstance(data, dict) or FORMAT_KEY not in data:
        return _open_in_detected_format(path, document, load_context)
    if data[FORMAT_KEY] in FORMAT_NAMES:
        return _open_in_stated_format(path, document, load_context)

    detected = detect_format(data)
    where = document.where([FORMAT_KEY])
    value = as_text(data[FORMAT_KEY])
    if detected is NATIVE and _is_response_format(data):
        suite_file = detected.open(path, document, load_context)
        if value.lower() not in _TEXT_FORMATS or _generates_speech(data):
            return suite_file
        return _with_warning(
            suite_file,
            f'{where}: "{value}" is not a suite format, and only speech items use `format` as a '
            "setting. Adding or removing it still makes the suite's results stale.",
        )

    advice = suggest(value, FORMAT_NAMES)
    if not detected.ignores_unknown_keys:
        raise UserError(f'{where}: unknown suite format "{value}". {advice}')
    suite_file = detected.open(path, document.without_key(FORMAT_KEY), load_context)
    return _with_warning(
        suite_file,
        f'{where}: unknown suite format "{value}", so the file is read as "{detected.name}". '
        f"{advice}",
    )


def _open_in_detected_format(
    path: Path, document: Document, load_context: LoadContext
) -> SuiteFile:
    """Open a file that states no format, and speak up if one stray key may have decided it."""
    detected = detect_format(document.data)
    if detected is NATIVE:
        return _open_as_native(path, document, load_context)

    suite_file = detected.open(path, document, load_context)
    if detected.name != "pack":
        return suite_file
    evidence = pack_keys(document.data)
    if len(evidence) > 1:
        return suite_file
    key = evidence.pop()
    return _with_warning(
        suite_file,
        f'{document.where([key])}: the file is read as a tools pack only because it has "{key}". '
        "A pack runs in agent mode, by default at temperature 0. Write `format: pack` if it is "
        "one, and `format: native` if not.",
    )


def _open_as_native(path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
    """Open a file that no other format recognised. An error says so if it could be a pack."""
    try:
        return NATIVE.open(path, document, load_context)
    except UserError as error:
        has_tools = isinstance(document.data, dict) and "tools" in document.data
        pack = format_named("pack", document.data)
        if not has_tools or not _can_open(pack, path, document, load_context):
            raise
        advice = f"{document.where()}: if the file is a tools pack, write `format: pack`."
        raise UserError(*error.problems, advice) from None


def _open_in_stated_format(path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
    """Open a file whose `format:` names a format. Raise `UserError` if it is not in that format."""
    name = document.data[FORMAT_KEY]
    where = document.where([FORMAT_KEY])
    document = document.without_key(FORMAT_KEY)
    stated = format_named(name, document.data)
    detected = detect_format(document.data)

    for key in stated.required_keys:
        if key in document.data:
            continue
        advice = "Add it, or correct `format:`."
        # Detection falls back to the native format, so that is evidence only if there are items.
        if detected is not NATIVE or "items" in document.data:
            advice = f"Add it, or write `format: {detected.name}`, which the file looks like."
        raise UserError(f'{where}: `format: {name}` needs a top-level "{key}". {advice}')

    try:
        return stated.open(path, document, load_context)
    except UserError as error:
        # The key may be there because detection is wrong, so blame it only with evidence.
        if detected.name == name or not _can_open(detected, path, document, load_context):
            raise
        raise UserError(
            *error.problems,
            f'{where}: the file was read as "{name}", but its keys suggest "{detected.name}". '
            f"If that is what it is, write `format: {detected.name}`.",
        ) from None


def _can_open(
    suite_format: SuiteFormat, path: Path, document: Document, load_context: LoadContext
) -> bool:
    """Return whether the document's top-level keys are valid in `suite_format`."""
    try:
        suite_format.open(path, document, load_context)
    except UserError:
        return False
    return True


def _is_response_format(data: dict[str, Any]) -> bool:
    """Return whether a native suite's `format` is unset, or is a format to ask the model for."""
    value = null_to_none(data[FORMAT_KEY])
    if value is None or as_text(value).lower() in _RESPONSE_FORMATS:
        return True
    # A speech server may offer any format, but a near miss of a suite format is a typing mistake.
    return _generates_speech(data) and did_you_mean(as_text(value), FORMAT_NAMES) is None


def _generates_speech(data: dict[str, Any]) -> bool:
    """Return whether a native suite, or any of its items, is in the mode that reads `format`."""
    if data.get("mode") == _SPEECH_MODE:
        return True
    items = data.get("items")
    if not isinstance(items, list):
        return False
    return any(isinstance(item, dict) and item.get("mode") == _SPEECH_MODE for item in items)


def _with_warning(suite_file: SuiteFile, warning: str) -> SuiteFile:
    """Return `suite_file`, changed so that the loaded suite also has `warning`."""

    def load() -> Suite:
        suite = suite_file.load()
        return replace(suite, warnings=[warning, *suite.warnings])

    return replace(suite_file, load=load)

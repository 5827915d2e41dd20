"""Finds suite files, and opens each in its format."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from benchsite.errors import UserError, suggest
from benchsite.files.document import Document, read_document
from benchsite.files.text import display_path
from benchsite.store.bundle import RUN
from benchsite.suites.formats.pack import is_pack
from benchsite.suites.formats.scenarios import is_scenarios
from benchsite.suites.suite import LoadContext, SuiteFile

FOLDER = "suites"

_Opener = Callable[[Path, Document, LoadContext], SuiteFile]


def _has(*keys: str) -> Callable[[Any], bool]:
    return lambda data: isinstance(data, dict) and all(key in data for key in keys)


_FORMATS: list[tuple[Callable[[Any], bool], str]] = [
    (_has("harness"), "harness:open_harness"),
    (_has("cases"), "formats.coordination:open_cases"),
    (_has("fixture", "familyId"), "formats.coordination:open_cases"),
    (_has("benchmarkId", "tasks"), "formats.pilots:open_pilot"),
    (
        lambda data: isinstance(data, dict) and data.get("mode") == "command",
        "native_tasks:open_tasks",
    ),
    (is_pack, "formats.pack:open_pack"),
    (is_scenarios, "formats.scenarios:open_scenarios"),
    (lambda _: True, "native:open_native"),
]
"""Each opener is named, so that its module is imported only for a file of its format."""

_YAML = (".yaml", ".yml")
_BUILTIN = Path(__file__).with_name("builtin")


def open_suite(path: Path, load_context: LoadContext) -> SuiteFile:
    if path.is_dir():
        path = path.resolve()
        document = Document(display_path(path), {"cases": path.name})
    elif path.name == RUN:
        document = Document(
            display_path(path),
            {"replay": path.name, "id": f"replay-{path.absolute().parents[2].name}"},
        )
    else:
        document = read_document(path)
    if (
        isinstance(document.data, list)
        and not is_scenarios(document.data)
        and path.suffix.lower() not in _YAML
    ):
        document = Document(document.name, {"replay": path.name})
    if isinstance(document.data, dict) and document.data.get("extends"):
        document = _extended(document)
    opener: _Opener = resolve_name(
        f"{__package__}.{next(name for fits, name in _FORMATS if fits(document.data))}"
    )
    return opener(path.absolute(), document, load_context)


def _extended(document: Document) -> Document:
    """Its own keys take the place of the built-in's. `params` are merged."""
    if (name := str(document.data["extends"])) not in builtin_names():
        raise UserError(
            f'{document.where(["extends"])}: no suite "{name}" is built in. {suggest(name, builtin_names())}'
        )
    base = {
        key: value
        for key, value in read_document(_BUILTIN / f"{name}.yaml").data.items()
        if key not in ("id", "title")
    }
    if "messages" in document.data:
        base.pop("prompt", None)
    for item in base.get("items", []):
        item |= {
            "fixture_files": {
                path: str(_BUILTIN / file) for path, file in item.get("fixture_files", {}).items()
            }
        }
    extended = document.with_defaults(base)
    if isinstance(own := document.data.get("params"), dict):
        extended.data["params"] = base.get("params", {}) | own
    return extended


def is_cases_folder(path: Path) -> bool:
    first = min(path.glob("*.json"), default=None)
    return first is not None and _has("fixture")(read_document(first).data)


def builtin_names() -> list[str]:
    return [path.stem for path in suite_paths(_BUILTIN)]


def open_builtin(name: str, load_context: LoadContext) -> SuiteFile:
    file = open_suite(_BUILTIN / f"{name}.yaml", load_context)
    metadata = replace(file.metadata, builtin=name)
    return SuiteFile(metadata, lambda: replace(file.load(), metadata=metadata))


def suite_paths(folder: Path) -> list[Path]:
    """The YAML files directly in `folder`. Its other files, and its subfolders, are left for data."""
    files = (path for path in folder.glob("*") if path.suffix.lower() in _YAML)
    return sorted(path for path in files if not path.name.startswith("."))

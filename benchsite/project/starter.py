"""Writes the files that `benchsite init` starts a project with. It never overwrites a file."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Literal

from benchsite.config import FILE_NAME, OTHER_FILE_NAME
from benchsite.config.loading import default_config
from benchsite.errors import UserError
from benchsite.files.text import display_path, read_text
from benchsite.hosts import DEFAULT_API, Host
from benchsite.project.project import Project
from benchsite.suites.discover import SUITES_FOLDER, suite_paths

if TYPE_CHECKING:
    from benchsite.conversion.result import Conversion

FileAction = Literal["created", "updated", "kept", "removed"]
"""What `init` did with a file. These words are values in the output of `init --json`."""

_RESULTS_BRANCH_SETTING = """
# Runs are committed to this branch, so that CI can store them even if the main branch is protected.
results: {{branch: {branch}}}
"""
_NEXT_LINE_OF_MODEL = "\n    "
# Matches `models:` in the starter file, with the indented lines under it.
_MODELS_SECTION = re.compile(r"^models:\n(?: .*\n)+", re.MULTILINE)
_NOTE_ON_MODEL_FILES = "# Each model has a file of its own in models/.\n"
_SCHEMA_FOLDER = ".schemas"
_SCHEMA_FILES = ("config.json", "model.json", "suite.json")
_GITIGNORE_LINES = ("/.benchsite/", "/site/")
# GitHub collapses generated files in a pull request, so these long ones do not crowd out the rest.
_GITATTRIBUTES_LINES = (
    "/results/**/*.jsonl linguist-generated=true",
    f"/{_SCHEMA_FOLDER}/* linguist-generated=true",
)


def initialise(
    folder: Path, *, model: str, host: Host, branch: str | None = None, is_example: bool = False
) -> dict[Path, FileAction]:
    """Write benchsite.yaml, a starter suite, schemas for editors, and rules for git.

    Return what was done with each file. The first entry is always the settings file. `branch`
    names a branch to store results on, in place of the branch that is checked out.
    `is_example` says that the user did not choose the model, so it is left out if models/ has any.
    """
    actions: dict[Path, FileAction] = {}
    config_path = folder / OTHER_FILE_NAME
    if not config_path.exists():
        config_path = folder / FILE_NAME
    config_text = _config_text(model, host, branch)
    if not config_path.exists():
        names_in_files = default_config(folder).config.models
        if model in names_in_files or (is_example and names_in_files):
            config_text = _MODELS_SECTION.sub(_NOTE_ON_MODEL_FILES, config_text)
    actions[config_path] = create_file(config_path, config_text)

    existing_suites = suite_paths(folder / SUITES_FOLDER)
    suite_path = existing_suites[0] if existing_suites else folder / SUITES_FOLDER / "starter.yaml"
    actions[suite_path] = create_file(suite_path, _read_starter_file("starter.yaml"))
    return actions | _write_schemas_and_rules(folder)


def initialise_from_promptfoo(
    folder: Path, promptfoo_config: Path, *, branch: str | None = None
) -> tuple[dict[Path, FileAction], "Conversion"]:
    """Write the project that a promptfoo configuration converts to, or else nothing at all.

    Return what was done with each file, and the conversion with its notes.
    """
    from benchsite.conversion.promptfoo.convert import convert_project

    for name in (FILE_NAME, OTHER_FILE_NAME):
        if (folder / name).exists():
            raise UserError(
                f"{display_path(folder / name)}: there is already a project here, and it is never "
                "overwritten. Remove this file, or name another folder to convert into."
            )
    conversion = convert_project(promptfoo_config, folder)
    texts = dict(conversion.files)
    if branch:
        texts[folder / FILE_NAME] += _RESULTS_BRANCH_SETTING.format(branch=branch)

    new_folders = {parent for path in texts for parent in path.parents if not parent.exists()}
    new_paths = [path for path in texts if not path.exists()]
    try:
        actions = {path: create_file(path, text) for path, text in texts.items()}
        _require_loadable(folder / FILE_NAME, conversion.suite_path)
    except BaseException:
        _remove(new_paths, new_folders)
        raise
    return actions | _write_schemas_and_rules(folder), conversion


def _require_loadable(config_path: Path, suite_path: Path) -> None:
    """Raise `UserError` if benchsite cannot load a converted project. This runs no code."""
    try:
        Project.open(config_path).open_suite(suite_path).load()
    except UserError as error:
        raise UserError(
            "The converted project would not load, so nothing was written. "
            "Correct what these problems came from in the promptfoo project.",
            *error.problems,
        ) from None


def _remove(paths: Sequence[Path], folders: set[Path]) -> None:
    """Remove the files that a failed conversion wrote, and the folders that it made for them."""
    for path in paths:
        with suppress(OSError):
            path.unlink()
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def _write_schemas_and_rules(folder: Path) -> dict[Path, FileAction]:
    """Write the schemas for editors and the rules for git, and return what was done with each."""
    actions: dict[Path, FileAction] = {}
    for name in _SCHEMA_FILES:
        schema = (files("benchsite") / "schemas" / name).read_text(encoding="utf-8")
        schema_path = folder / _SCHEMA_FOLDER / name
        actions[schema_path] = create_file(schema_path, schema)

    gitignore = folder / ".gitignore"
    actions[gitignore] = _add_rules(gitignore, _GITIGNORE_LINES)
    gitattributes = folder / ".gitattributes"
    actions[gitattributes] = _add_rules(gitattributes, _GITATTRIBUTES_LINES)
    return actions


def _config_text(model: str, host: Host, branch: str | None) -> str:
    """Return the text of a new benchsite.yaml with one model."""
    # A JSON string is also a quoted YAML string, so any name or URL is safe to insert this way.
    address_lines = [f"base_url: {json.dumps(host.base_url)}"]
    if host.api != DEFAULT_API:
        address_lines.insert(0, f"api: {host.api}")
    key_lines = ["# api_key_env: OPENAI_API_KEY"]
    if host.key_variable:
        key_lines = [f"api_key_env: {host.key_variable}"]
    if host.key_header:
        key_lines.append(f"api_key_header: {host.key_header}")

    text = Template(_read_starter_file("benchsite.yaml")).substitute(
        model=json.dumps(model),
        address_lines=_NEXT_LINE_OF_MODEL.join(address_lines),
        key_lines=_NEXT_LINE_OF_MODEL.join(key_lines),
    )
    if branch:
        text += _RESULTS_BRANCH_SETTING.format(branch=branch)
    return text


def _read_starter_file(name: str) -> str:
    return (files("benchsite.project") / "templates" / name).read_text(encoding="utf-8")


def create_file(path: Path, text: str) -> FileAction:
    """Write a file, unless it already exists."""
    if path.exists():
        return "kept"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return "created"


def _add_rules(path: Path, rules: Sequence[str]) -> FileAction:
    """Append to .gitignore or .gitattributes those of the rules that it does not yet cover."""
    if not path.exists():
        return create_file(path, _as_lines(rules))
    text = read_text(path)
    existing_rules = text.split("\n")
    missing_rules = [rule for rule in rules if not _is_covered(rule, existing_rules)]
    if not missing_rules:
        return "kept"

    addition = _as_lines(missing_rules)
    if text and not text.endswith("\n"):
        addition = "\n" + addition
    with path.open("ab") as file:
        file.write(addition.encode())
    return "updated"


def _is_covered(rule: str, existing_rules: Sequence[str]) -> bool:
    """Return whether the user already has this rule, or one for something inside its folder.

    A rule such as "/site/assets/" shows that the user has chosen which parts of the folder to keep.
    """
    wanted = rule.strip("/")
    for line in existing_rules:
        existing = line.strip().strip("/")
        if existing == wanted or existing.startswith(f"{wanted}/"):
            return True
    return False


def _as_lines(rules: Sequence[str]) -> str:
    return "".join(f"{rule}\n" for rule in rules)

"""Reading promptfoo's files, so that every value knows its `file:line`."""

import glob
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchsite.conversion.promptfoo.secrets import Secrets
from benchsite.conversion.result import Notes, Unsupported
from benchsite.errors import UserError, did_you_mean
from benchsite.files.document import Document, read_document
from benchsite.files.text import display_path, read_text, suggest_file
from benchsite.files.values import PlainScalar, VerbatimFloat

FILE_PREFIX = "file://"
DATA_SUFFIXES = (".json", ".yaml", ".yml")
JAVASCRIPT_SUFFIXES = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts")
CODE_SUFFIXES = (*JAVASCRIPT_SUFFIXES, ".py", ".rb", ".go", ".sh")

_MAX_DEPTH = 100
# promptfoo reads these as numbers, where benchsite would keep the text.
_WITH_LEADING_ZEROS = re.compile(r"[-+]?0[0-9]{1,15}")
_HEXADECIMAL_OR_OCTAL = re.compile(r"0x[0-9a-fA-F]{1,13}|0o[0-7]{1,17}")


@dataclass(frozen=True)
class Node:
    """One value in a file of the project. A key that is absent gives a node whose value is None."""

    raw: Any
    where: str
    source: "Source"
    document: Document | None = None

    @property
    def value(self) -> Any:
        """Return the value as JSON data, with the types that promptfoo would give it."""
        return self._value_at_depth(0)

    def _value_at_depth(self, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            raise Unsupported("It has a `$ref` to itself.")
        if isinstance(self.raw, dict):
            return {key: self[key]._value_at_depth(depth + 1) for key in self.raw}
        if isinstance(self.raw, list):
            return [entry._value_at_depth(depth + 1) for entry in self.entries()]
        return _scalar_value(self.raw)

    @property
    def is_set(self) -> bool:
        """Return whether there is a value other than null."""
        return _scalar_value(self.raw) is not None

    @property
    def text(self) -> str:
        """Return the value as it was typed, or empty text. Raise `UserError` for a collection."""
        if isinstance(self.raw, dict | list):
            raise UserError(f"{self.where}: this must be text. Put it in quotes.")
        return str(self.raw) if self.is_set else ""

    @property
    def number(self) -> float | None:
        """Return the number, or None if there is none. Raise `UserError` for any other value."""
        value = _scalar_value(self.raw)
        if value is None or (isinstance(value, int | float) and not isinstance(value, bool)):
            return value
        raise UserError(f"{self.where}: this must be a number, such as 0.5, without quotes.")

    def __getitem__(self, key: str) -> "Node":
        """Return the value of a key. Raise `UserError` if this is not a mapping."""
        if key not in self.names():
            return Node(None, self.where, self.source)
        return self._child(key)

    def names(self) -> Collection[str]:
        """Return the keys of a mapping. Raise `UserError` if this is some other value."""
        if isinstance(self.raw, dict):
            return self.raw.keys()
        if self.is_set:
            raise UserError(
                f"{self.where}: this must have keys and values, as in `name: value`. "
                "Check the indentation and the dashes."
            )
        return ()

    def fields(self) -> dict[str, "Node"]:
        """Return the values of a mapping, by their keys."""
        return {key: self[key] for key in self.names()}

    def entries(self) -> list["Node"]:
        """Return the entries of a list. A single value counts as a list of one."""
        if isinstance(self.raw, list):
            return [self._child(index) for index in range(len(self.raw))]
        return [self] if self.is_set else []

    def holding(self, value: Any) -> "Node":
        """Return a node at the same place, with another value."""
        return Node(value, self.where, self.source)

    def _child(self, step: Any) -> "Node":
        return self._child_as_written(step).followed()

    def _child_as_written(self, step: Any) -> "Node":
        line = getattr(self.raw, "lines", {}).get(step)
        where = f"{self.document.name}:{line}" if self.document and line else self.where
        return Node(self.raw[step], where, self.source, self.document)

    def followed(self) -> "Node":
        """Return what a `$ref` points to, or this node if it has none that leads anywhere."""
        node = self
        for _ in range(_MAX_DEPTH):
            target = node._target_of_reference()
            if target is None:
                return node
            node = target
        raise UserError(f"{self.where}: this `$ref` leads back to itself. Correct it.")

    def _target_of_reference(self) -> "Node | None":
        reference = self.raw.get("$ref") if isinstance(self.raw, dict) else None
        if not isinstance(reference, str) or self.document is None:
            return None
        file_name, _, pointer = reference.removeprefix(FILE_PREFIX).partition("#")
        if file_name and (self.source.folder / file_name).is_file():
            target = self.source.read_data(self.source.folder / file_name)
        elif not file_name and pointer:
            target = Node(self.document.data, self.where, self.source, self.document)
        else:
            return None

        for part in pointer.split("/")[1:]:
            key = part.replace("~1", "/").replace("~0", "~")
            if isinstance(target.raw, dict) and key in target.raw:
                target = target._child_as_written(key)
            elif isinstance(target.raw, list) and key.isdecimal() and int(key) < len(target.raw):
                target = target._child_as_written(int(key))
            else:
                return None  # A JSON Schema has references of its own.

        own_fields = {key: value for key, value in self.raw.items() if key != "$ref"}
        if own_fields and isinstance(target.raw, dict):
            return Node(target.raw | own_fields, self.where, self.source, target.document)
        return target

    @property
    def names_a_file(self) -> bool:
        """Return whether the value is a `file://` address."""
        return isinstance(self.raw, str) and self.raw.startswith(FILE_PREFIX)

    def loaded(self) -> "Node":
        """Return the content of the file that the value names, or else this node."""
        if not self.names_a_file:
            return self
        path = self.source.path_of(self.raw)
        if path.suffix in CODE_SUFFIXES:
            raise Unsupported(f"It comes from the program {path.name}, which is not run.")
        if path.suffix.lower() in DATA_SUFFIXES:
            return self.source.read_data(path)
        return self.holding(self.source.read_text(path))

    def value_with_files(self, depth: int = 0) -> Any:
        """Return the value as JSON data, with each `file://` address replaced by its content."""
        if depth > _MAX_DEPTH:
            raise Unsupported("It includes itself.")
        node = self.loaded()
        if isinstance(node.raw, dict):
            return {key: child.value_with_files(depth + 1) for key, child in node.fields().items()}
        if isinstance(node.raw, list):
            return [entry.value_with_files(depth + 1) for entry in node.entries()]
        return node.value


def _scalar_value(raw: Any) -> Any:
    if isinstance(raw, VerbatimFloat):
        return float(raw)
    if not isinstance(raw, PlainScalar):
        return raw
    if _WITH_LEADING_ZEROS.fullmatch(raw):
        return int(raw)
    if _HEXADECIMAL_OR_OCTAL.fullmatch(raw):
        return int(raw, 0)
    return raw.resolve()


@dataclass
class Source:
    """The promptfoo project that is being read, and what has been learned about it so far."""

    folder: Path
    """This is the folder of the configuration. Paths in the project are relative to it."""
    config_where: str
    """This is the `file:line` for a note on the project as a whole."""
    notes: Notes = field(default_factory=Notes)
    secrets: Secrets = field(default_factory=Secrets)
    env: dict[str, str] = field(default_factory=dict)
    """These are the variables under the configuration's `env`, apart from any keys."""
    private_env: dict[str, str] = field(default_factory=dict)
    """These are the other variables under `env`. They are a key, or have one in them."""
    key_by_variable: dict[str, str] = field(default_factory=dict)
    """The user is asked to put each of these keys in an environment variable."""
    copied_files: set[Path] = field(default_factory=set)
    """These files have been read, and the new project does not refer to them."""
    prompt_columns: set[str] = field(default_factory=set)
    """The prompts use these variables, by which the header of a table can be recognised."""
    _documents: dict[Path, Document] = field(default_factory=dict)

    def path_of(self, reference: str) -> Path:
        """Return the path in a reference such as `file://checks.py:is_valid`."""
        file_name, _function = split_reference(reference)
        return self.folder / file_name

    def find_files(self, reference: str, folder: Path | None = None) -> list[Path]:
        """Return the files that a path or a glob names. Raise `Unsupported` if there are none."""
        folder = folder or self.folder
        pattern, _function = split_reference(reference)
        paths = {folder / pattern}
        if not is_file(folder / pattern):
            paths = set()
            for alternative in _without_braces(pattern):
                matches = glob.glob(alternative, root_dir=folder, recursive=True)  # noqa: PTH207
                paths.update(folder / match for match in matches if is_file(folder / match))
        if not paths:
            raise Unsupported(describe_missing(folder / pattern))
        return sorted(paths)

    def read_data(self, path: Path) -> Node:
        """Read a YAML, JSON or JSON Lines file. Raise `Unsupported` if it is missing."""
        require_file(path)
        self.copied_files.add(path)
        if path not in self._documents:
            self._documents[path] = read_document(path)
            self.note_warnings(self._documents[path].warnings, path)
            self.secrets.find_in(self._documents[path])
        document = self._documents[path]
        return Node(document.data, document.where(), self, document)

    def read_text(self, path: Path) -> str:
        """Read a text file. Raise `Unsupported` if it is missing."""
        require_file(path)
        self.copied_files.add(path)
        warnings: list[str] = []
        text = read_text(path, warnings)
        self.note_warnings(warnings, path)
        return text

    def note_warnings(self, warnings: Collection[str], path: Path) -> None:
        """Note what had to be assumed in order to read a file."""
        name = display_path(path)
        for warning in warnings:
            self.notes.change("file", f"{name}:1", warning.removeprefix(f"{name}: "))

    def note_other_keys(self, fields: dict[str, Node], known: Collection[str], owner: str) -> None:
        """Note as left out each key that is not `known`. `owner` is a word such as "test"."""
        for key, node in fields.items():
            if key not in known and node.is_set:
                reason = f"benchsite has no such setting. {did_you_mean(key, known) or ''}"
                self.notes.leave_out(f"{owner} key `{key}`", node.where, reason.strip())


def split_reference(reference: str) -> tuple[str, str]:
    """Return the file and the function in a reference. The function may be empty text."""
    reference = reference.removeprefix(FILE_PREFIX).replace("\\", "/")
    file_name, _, function = reference.rpartition(":")
    if file_name.endswith(CODE_SUFFIXES):
        return file_name, function
    return reference, ""


def is_file(path: Path) -> bool:
    """Return whether a file exists. The path may be any text, such as a long prompt."""
    try:
        return path.is_file()
    except OSError:
        return False


def require_file(path: Path) -> None:
    """Raise `Unsupported` unless a file exists."""
    if not is_file(path):
        raise Unsupported(describe_missing(path))


def describe_missing(path: Path) -> str:
    """Return the sentences that report a missing file."""
    return f"There is no file {display_path(path)}. {suggest_file(path)}"


def _without_braces(pattern: str) -> list[str]:
    """Return `a.yml` and `a.yaml` for the glob `a.{yml,yaml}`."""
    match = re.fullmatch(r"(.*?)\{([^{}]*,[^{}]*)\}(.*)", pattern)
    if match is None:
        return [pattern]
    patterns = []
    for alternative in match[2].split(","):
        patterns += _without_braces(match[1] + alternative + match[3])
    return patterns

"""The `python` check, which lets a function of the user's decide the verdict.

The user's file is handled in two steps. Loading a suite only parses the file, to hash it and to
catch a misspelt name, so that commands such as `status` never run the user's code. The file is
imported when a run starts.
"""

import ast
import inspect
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import field_validator

from benchsite.checks.base import Check, DescribeContext, Services, pass_or_fail
from benchsite.checks.function_results import verdict_for_result
from benchsite.errors import UserError, suggest
from benchsite.files.text import display_path, read_text
from benchsite.files.watch import content_hash
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict
from benchsite.records.redact import without_paths

_OPTIONAL_PARAMETERS = ("value", "item", "outcome")
"""After the answer, the user's function can take any of these, by name."""


@dataclass(frozen=True)
class _SourceFile:
    """What can be learned about the user's file without running it."""

    path: Path
    sha256: str
    names: frozenset[str]
    """These are the names that it defines, imports or assigns, at any depth."""


@dataclass(frozen=True)
class _LoadedFunction:
    """The user's function, imported and ready to call."""

    path: Path
    function: Callable[..., Any]
    parameters: list[str]
    """These are the optional parameters that it takes."""


class Python(Check):
    """Passes if your own function says so. `function` is `file.py:name`, relative to the suite.

    The function gets the answer as its first argument, and then whichever of `value`, `item` and
    `outcome` it has a parameter for. It returns true, false, or a grade from 0 to 1, either alone
    or in a pair with a line of explanation. Only true or a grade of 1 passes. A dictionary of such
    results gives several named scores, which must all pass. A failed `assert` fails the check, and
    any other exception is an error.
    """

    function: str
    value: str | None = None

    @field_validator("function")
    @classmethod
    def _require_file_and_name(cls, reference: str) -> str:
        file_name, _, function_name = reference.rpartition(":")
        is_relative_python_file = file_name.endswith(".py") and not Path(file_name).is_absolute()
        if not is_relative_python_file or not function_name.isidentifier():
            raise ValueError(
                "must name a Python file, relative to the suite, and a function in it, "
                "as in checks.py:is_valid."
            )
        return reference

    def describe(self, context: DescribeContext) -> dict[str, Any]:
        """Return the options and the file's hash, so that editing it changes the fingerprint."""
        source_file, _ = self._locate(context.folder)
        return super().describe(context) | {"sha256": source_file.sha256}

    def prepare(self, services: Services) -> None:
        """Import the function, and keep it for the whole run.

        Editing the file during a run then cannot give different verdicts under one fingerprint.
        """
        if self.function not in services.prepared:
            source_file, function_name = self._locate(services.folder)
            services.prepared[self.function] = _load_function(source_file, function_name)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        loaded: _LoadedFunction = services.prepared[self.function]
        available = {"value": self.value, "item": item, "outcome": outcome}
        arguments = {name: available[name] for name in loaded.parameters}
        try:
            result = loaded.function(outcome.answer, **arguments)
        except AssertionError as error:
            return pass_or_fail(False, without_paths(str(error)) or "an assertion failed")
        except (Exception, SystemExit) as error:
            return Verdict("error", f"{loaded.path.name}:{_line_and_error(error, loaded.path)}")
        return verdict_for_result(result, self.function)

    def _locate(self, folder: Path) -> tuple[_SourceFile, str]:
        """Return the file and the function's name, or raise UserError if either does not exist."""
        file_name, _, function_name = self.function.rpartition(":")
        path = folder / file_name
        source_file = _inspect_file(path, _file_version(path))
        if function_name not in source_file.names:
            suggestion = suggest(function_name, source_file.names)
            raise UserError(f'{file_name} has no function "{function_name}". {suggestion}')
        return source_file, function_name


def _file_version(path: Path) -> tuple[int, int] | None:
    """Return the file's modification time and size, or None if it does not exist."""
    if not path.exists():
        return None
    status = path.stat()
    return status.st_mtime_ns, status.st_size


@lru_cache(maxsize=64)
def _inspect_file(path: Path, version: tuple[int, int] | None) -> _SourceFile:
    """Parse the user's file without running it. Raise UserError if it is missing or invalid.

    Thousands of items may share one file, so the result is cached. `version` is only part of the
    cache's key: it makes an edited file be read again.
    """
    source = read_text(path)
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise UserError(
            f"{display_path(path)}:{error.lineno}: {error.msg}. Fix the syntax error."
        ) from None

    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return _SourceFile(path, content_hash(source.encode()), frozenset(names))


def _load_function(source_file: _SourceFile, name: str) -> _LoadedFunction:
    """Import the function `name`. Raise UserError if it cannot be called as a check."""
    path = source_file.path
    function = getattr(_import_file(path, source_file.sha256), name, None)
    if not callable(function):
        raise UserError(
            f'{display_path(path)}: "{name}" is not a function. Define it at the top level.'
        )

    signature = inspect.signature(function)
    after_the_answer = list(signature.parameters)[1:]
    parameters = [parameter for parameter in after_the_answer if parameter in _OPTIONAL_PARAMETERS]
    # Try the call's shape with placeholder values, to find a wrong signature before any request.
    placeholders = dict.fromkeys(parameters)
    try:
        signature.bind("", **placeholders)
    except TypeError:
        raise UserError(
            f"{display_path(path)}: {name}{signature} cannot be called as a check. "
            f"Take the answer first, then any of: {', '.join(_OPTIONAL_PARAMETERS)}."
        ) from None
    return _LoadedFunction(path, function, parameters)


@lru_cache(maxsize=64)
def _import_file(path: Path, sha256: str) -> ModuleType:
    """Run the user's file as a module, once for each content. Raise UserError if that fails."""
    module = ModuleType(f"benchsite_check_{sha256[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # This lets it import the files beside it.
    try:
        code = compile(read_text(path), path, "exec")
        exec(code, module.__dict__)
    except (Exception, SystemExit) as error:
        raise UserError(
            f"{display_path(path)}:{_line_and_error(error, path)}. "
            "Fix the file so that it can be imported."
        ) from None
    return module


def _line_and_error(error: BaseException, path: Path) -> str:
    """Return text such as "12: KeyError: 'x'", with the last line of `path` in the traceback."""
    line_number: int | None = 1
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename == str(path):
            line_number = frame.lineno
    return f"{line_number}: {type(error).__name__}: {error}"

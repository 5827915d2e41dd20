"""Imports and calls the function of a `python` check. This runs in the worker process."""

import inspect
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from benchsite.checks.base import pass_or_fail
from benchsite.checks.function_results import verdict_for_result
from benchsite.errors import UserError
from benchsite.files.text import display_path
from benchsite.records.outcome import Verdict
from benchsite.records.redact import without_paths

_OPTIONAL_PARAMETERS = ("value", "item", "outcome")
"""After the answer, the user's function can take any of these, by name."""

_IMPORT_LOCK = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class SourceFile:
    """What can be learned about the user's file without running it."""

    path: Path
    source: str
    sha256: str
    code_sha256: str
    """This hash does not change with the file's comments or its layout."""
    names: frozenset[str]
    """These are the names that it defines, imports or assigns, at any depth."""


@dataclass(frozen=True)
class _LoadedFunction:
    """The user's function, imported and ready to call."""

    function: Callable[..., Any]
    parameters: list[str]
    """These are the optional parameters that it takes."""


def require_callable(source_file: SourceFile, name: str) -> None:
    """Raise UserError unless the file can be imported, and `name` can be called as a check."""
    with _IMPORT_LOCK:
        _load_function(source_file, name)


def call_function(
    source_file: SourceFile, name: str, answer: str, available: dict[str, Any], reference: str
) -> Verdict:
    """Return the verdict of the function `name` on an answer.

    `available` has a value for each optional parameter. `reference` names the function in messages.
    """
    with _IMPORT_LOCK:
        loaded = _load_function(source_file, name)
    arguments = {parameter: available[parameter] for parameter in loaded.parameters}
    try:
        result = loaded.function(answer, **arguments)
    except AssertionError as error:
        return pass_or_fail(False, without_paths(str(error)) or "an assertion failed")
    except BaseException as error:
        path = source_file.path
        return Verdict("error", f"{path.name}:{_line_and_error(error, path)}")
    return verdict_for_result(result, reference)


@cache
def _load_function(source_file: SourceFile, name: str) -> _LoadedFunction:
    """Import the function `name`. Raise UserError if it cannot be called as a check."""
    path = source_file.path
    function = getattr(_import_file(source_file), name, None)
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
    return _LoadedFunction(function, parameters)


@cache
def _import_file(source_file: SourceFile) -> ModuleType:
    """Run the user's file as a module, once for each content. Raise UserError if that fails."""
    path = source_file.path
    module = ModuleType(f"benchsite_check_{source_file.sha256[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # This lets it import the files beside it.
    try:
        code = compile(source_file.source, path, "exec")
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

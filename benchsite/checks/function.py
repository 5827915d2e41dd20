"""The `python` check."""

import ast
import inspect
import sys
import traceback
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import field_validator

from benchsite.checks.base import Check, DescribeContext, Services, decide
from benchsite.errors import UserError, suggest
from benchsite.files.text import display_path, read_text
from benchsite.files.watch import content_hash
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict
from benchsite.records.redact import without_paths

_ARGUMENTS = ("value", "item", "outcome")


@lru_cache(maxsize=64)
def _survey(path: Path, _changed: tuple[int, int] | None) -> tuple[str, frozenset[str]]:
    """A file's hash and the names that it binds, found without running it."""
    source = read_text(path)
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise UserError(
            f"{display_path(path)}:{error.lineno}: {error.msg}. Correct the Python there."
        ) from None
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return content_hash(source.encode()), frozenset(names)


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


@lru_cache(maxsize=64)
def _module(path: Path, digest: str) -> ModuleType:
    module = ModuleType(f"benchsite_check_{digest[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import its neighbours
    try:
        exec(compile(read_text(path), path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise UserError(
            f"{display_path(path)}:{_failure(error, path)}. Make the file import cleanly."
        ) from None
    return module


def _failure(error: BaseException, path: Path) -> str:
    lines = [
        frame.lineno
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename == str(path)
    ]
    return f"{lines[-1] if lines else 1}: {type(error).__name__}: {error}"


class Python(Check):
    """Your own function decides. `function` is `file.py:name`, relative to the suite.

    It is called with the answer, and with whichever of `value`, `item` and `outcome` it names. It
    returns true or false, or a grade from 0 to 1, alone or in a pair with a line of explanation.
    """

    function: str
    value: str | None = None

    @field_validator("function")
    @classmethod
    def _names_a_function(cls, reference: str) -> str:
        file, _, name = reference.rpartition(":")
        if not file.endswith(".py") or not name.isidentifier() or Path(file).is_absolute():
            raise ValueError(
                "must be a file beside the suite and a function in it, as in checks.py:is_valid."
            )
        return reference

    def _locate(self, folder: Path) -> tuple[Path, str, str]:
        file, _, name = self.function.rpartition(":")
        path = folder / file
        digest, names = _survey(path, _stamp(path))
        if name not in names:
            raise UserError(f'{file} has no function "{name}". {suggest(name, names)}')
        return path, name, digest

    def _load(self, folder: Path) -> tuple[Path, Callable[..., Any], list[str]]:
        path, name, digest = self._locate(folder)
        function = getattr(_module(path, digest), name, None)
        if not callable(function):
            raise UserError(
                f'{display_path(path)}: "{name}" is not a function. Define it at the top level.'
            )
        signature = inspect.signature(function)
        wanted = [argument for argument in list(signature.parameters)[1:] if argument in _ARGUMENTS]
        try:
            signature.bind("", **dict.fromkeys(wanted))
        except TypeError:
            raise UserError(
                f"{display_path(path)}: {name}{signature} cannot be called. "
                f"Take the answer first, then any of: {', '.join(_ARGUMENTS)}."
            ) from None
        return path, function, wanted

    def describe(self, place: DescribeContext) -> dict[str, Any]:
        return super().describe(place) | {"sha256": self._locate(place.folder)[2]}

    def prepare(self, services: Services) -> None:
        # Kept, so that editing the file during a run cannot change verdicts under one fingerprint.
        if self.function not in services.prepared:
            services.prepared[self.function] = self._load(services.folder)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        path, function, wanted = services.prepared[self.function]
        available = {"value": self.value, "item": item, "outcome": outcome}
        try:
            result = function(outcome.answer, **{name: available[name] for name in wanted})
        except AssertionError as error:
            return decide(False, without_paths(str(error)) or "an assertion failed")
        except (Exception, SystemExit) as error:
            return Verdict("error", f"{path.name}:{_failure(error, path)}")
        result, detail = result if isinstance(result, tuple) and len(result) == 2 else (result, "")
        detail = without_paths(str(detail))
        if isinstance(result, bool):
            return decide(result, detail or f"{self.function} said no")
        if isinstance(result, int | float) and 0 <= result <= 1:
            if result == 1:
                return Verdict("pass", detail, grade=1.0)
            return Verdict(
                "fail", detail or f"graded {result:g}", "wrong_answer", grade=float(result)
            )
        return Verdict(
            "error",
            f"{self.function} returned {result!r:.60}, not true, false or a grade from 0 to 1",
        )

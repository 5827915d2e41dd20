"""Runs promptfoo's Python assertions as benchsite checks, with the verdicts that they had."""

import asyncio
import importlib.util
import inspect
import json
import math
import os
import sys
import textwrap
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

Result = tuple[bool, str]

# Assertions run in this folder, as they did under promptfoo. It is relative to this file.
PROMPTFOO_FOLDER = ".."

_OWN_FOLDER = Path(__file__).resolve().parent
_LOADING = threading.Lock()


def run_code(answer: str, value: str, item: Any) -> Result:
    """Run the expression, or the body of a function, that is in `value`."""
    return run(answer, json.dumps({"code": value}), item)


def run(answer: str, value: str, item: Any) -> Result:
    """Run an assertion. `value` is JSON with its `code`, or with its `file` and `function`.

    It may also have the assertion's `config`, `threshold` and `not`. With `parse`, an answer that
    is JSON is passed as data.
    """
    os.chdir(_OWN_FOLDER / PROMPTFOO_FOLDER)
    settings = json.loads(value)
    if "code" in settings:
        function = _compile(settings["code"])
    else:
        with _LOADING:
            function = getattr(_load(settings["file"]), settings["function"])
    context = {"prompt": _prompt_of(item.messages), "vars": dict(item.vars)}
    if "config" in settings:
        context["config"] = settings["config"]

    output = answer
    if settings.get("parse"):
        with suppress(ValueError):
            output = json.loads(answer)

    try:
        result = function(output, context)
        if inspect.iscoroutine(result):
            result = asyncio.run(result)
        passed, reason = _read_result(result, settings.get("threshold"))
    except Exception as error:
        if _says_nothing_of_the_answer(error):
            raise  # The attempt is then an error, and not a wrong answer.
        return False, f"{type(error).__name__}: {error}"
    return passed != settings.get("not", False), reason


def _says_nothing_of_the_answer(error: BaseException) -> bool:
    """Return whether an exception came from a missing library or file, or from a server."""
    errors = [error]
    for current in errors:  # The list grows as it is read.
        # ConnectionError and TimeoutError are kinds of OSError.
        if isinstance(current, ImportError | OSError):
            return True
        response = getattr(current, "response", None)
        if hasattr(current, "status_code") or hasattr(response, "status_code"):
            return True
        cause = current.__cause__ or current.__context__
        if cause is not None and cause not in errors:
            errors.append(cause)
    return False


@cache
def _compile(code: str) -> Callable[..., Any]:
    body = code if "\n" in code else f"return {code}"
    names: dict[str, Any] = {"json": json, "math": math}
    exec(f"def main(output, context):\n{textwrap.indent(body, '    ')}", names)
    function: Callable[..., Any] = names["main"]
    return function


@cache
def _load(file_name: str) -> ModuleType:
    path = (_OWN_FOLDER / file_name).resolve()
    sys.path.append(str(path.parent))  # This lets it import the files beside it.
    spec = importlib.util.spec_from_file_location(f"assertion_{path.stem}", path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _prompt_of(messages: list[dict[str, Any]]) -> Any:
    if len(messages) == 1 and messages[0]["role"] == "user":
        return messages[0]["content"]
    return json.dumps(messages, indent=2, ensure_ascii=False)


def _read_result(result: Any, threshold: float | None) -> Result:
    """Return the verdict for a truth value, a score, or a result with `pass` and `score`."""
    if isinstance(result, str):
        result = json.loads(result.lower() if result.lower() in ("true", "false") else result)
    if isinstance(result, bool):
        return result, f"it returned {result}"
    if isinstance(result, int | float):
        passed = result > 0 if threshold is None else result >= threshold
        return passed, f"it returned {result}"

    fields = result if isinstance(result, dict) else vars(result)
    passed = fields["pass"] if "pass" in fields else fields["pass_"]
    reaches_threshold = threshold is None or fields["score"] >= threshold
    return passed is True and reaches_threshold, str(fields.get("reason", ""))

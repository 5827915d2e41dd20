"""The program of a worker that loads an application's function, and calls it for each request.

The application's own Python runs this file as a script, and need not have benchsite installed. So
the two files beside it that it needs are loaded by their paths. It works on Python 3.9.
"""

from __future__ import annotations

import importlib
import inspect
import operator
import os
import runpy
import sys
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent
_OLDEST_PYTHON = (3, 9)


class _FileLog:
    """This notes the project's files that are read, so that benchsite can say which to watch."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._seen_paths: set[str] = set()
        self.paths: list[str] = []
        sys.addaudithook(self._note_event)

    def _note_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open":
            return
        file, _mode, flags = arguments
        if isinstance(file, int):
            return  # It is a descriptor, so its file was opened earlier.
        path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100
        if path in self._seen_paths:
            return
        self._seen_paths.add(path)
        # A file that is written before it is read is the application's output.
        is_written = flags & (os.O_WRONLY | os.O_RDWR)
        if path.startswith(self._root) and "site-packages" not in path and not is_written:
            self.paths.append(path)


class _Application:
    """This holds the function, once it has been loaded."""

    def __init__(self) -> None:
        self._calling: dict[str, Any] = {}
        self._function: Any = None
        self._paths_read: list[str] = []
        self.takes_calls_at_once = False

    def load(self, setup: dict[str, Any]) -> str | None:
        """Import the function that `setup` names. Return None, or else what went wrong."""
        if sys.version_info < _OLDEST_PYTHON:
            return f"it needs Python 3.9 or later, and `python` is {sys.version.split()[0]}"
        self._calling = runpy.run_path(str(_FOLDER / "function_calling.py"))
        self._paths_read = _FileLog(setup["root"]).paths
        sys.path[:0] = setup["search_path"]
        self.takes_calls_at_once = setup["concurrency"] > 1
        try:
            module = importlib.import_module(setup["module"])
        except BaseException as error:
            return f"importing it raised {self._calling['describe_exception'](error)}"
        if setup["file"] and getattr(module, "__file__", None) != setup["file"]:
            return f'Python has a module "{setup["module"]}" of its own, so rename the file'
        try:
            function = operator.attrgetter(setup["name"])(module)
        except AttributeError:
            names = [name for name, value in vars(module).items() if inspect.isfunction(value)]
            return f'it has no "{setup["name"]}". Its functions are: {", ".join(names) or "none"}'
        if not _takes_one_argument(function):
            return f'"{setup["name"]}" must be a function that takes one argument, the request'
        self._function = function
        return None

    def answer(self, request_json: str) -> dict[str, Any]:
        """Return what came of one call, with the files that have been read so far."""
        result: dict[str, Any] = self._calling["call_function"](self._function, request_json)
        result["files"] = list(self._paths_read)
        return result


def _takes_one_argument(function: Any) -> bool:
    """Return whether something can be called with one argument, as far as its signature shows."""
    try:
        inspect.signature(function, follow_wrapped=False).bind(None)
    except TypeError:
        return False
    except ValueError:
        pass  # A function that is written in C may have no signature.
    return True


def main() -> None:
    """Load the function, and answer requests until there are no more."""
    # Python puts this script's folder on the path, where its files could hide the application's.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != _FOLDER.resolve()]
    channel = runpy.run_path(str(_FOLDER / "worker_main.py"))["Channel"]()
    application = _Application()
    channel.answer_one(application.load)
    channel.answer_all(application.answer, in_threads=application.takes_calls_at_once)


if __name__ == "__main__":
    main()

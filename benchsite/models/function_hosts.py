"""The two places in which a model's function can run.

A function from benchsite.yaml runs in a worker process. A callable that is passed to the Python API
exists only in this process, so it runs here.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any, Protocol

from benchsite.config.models import CallableSettings, FunctionSettings
from benchsite.models.function_source import locate_function
from benchsite.processes import function_main
from benchsite.processes.function_calling import call_function
from benchsite.processes.launcher import Launcher
from benchsite.processes.worker import Worker, WorkerFailed, WorkerNotReady, WorkerProgram


class FunctionHost(Protocol):
    """This calls one function, for all the runs of a command. Many threads use it at once."""

    files_read: list[Path]
    """These are the project's files that the function is known to have read."""

    def call(self, request_json: str, seconds: float) -> dict[str, Any]:
        """Return the result of `call_function`, or raise WorkerFailed or WorkerNotReady."""

    def close(self) -> None:
        """Release whatever runs the function."""


class WorkerHost:
    """This runs a function in a process of its own, which starts at the first request."""

    def __init__(
        self,
        settings: FunctionSettings,
        launcher: Launcher,
        root: Path,
        notify: Callable[[str], None],
        *,
        shows_prints: bool,
    ) -> None:
        """`root` is the project's folder. `notify` tells the user something at once."""
        self._root = root.resolve()
        self.files_read: list[Path] = []
        self._names_seen: set[str] = set()
        self._files_lock = threading.Lock()
        source = locate_function(settings, root)
        program = WorkerProgram(
            # With -B, importing the application leaves no __pycache__ among the project's files.
            arguments=[settings.interpreter, "-B", function_main.__file__],
            folder=self._root / settings.folder,
            # The worker can unpickle only plain types, and a setting may be a subclass of `str`.
            setup={
                "module": str(source.module),
                "name": str(source.name),
                "file": str(source.file) if source.file else None,
                "search_path": [str(folder) for folder in source.search_path],
                "root": str(self._root),
                "concurrency": settings.concurrency,
            },
            shows_prints=shows_prints,
        )
        message = (
            f"{settings.function}: a call ran out of time or ended its process while others were "
            "running, so each that was cut off is made again alone. If calls hold each other up, "
            "as blocking code in an async function does, lower `concurrency`."
        )
        self._worker = Worker(launcher, program, on_first_retry=partial(notify, message))

    def call(self, request_json: str, seconds: float) -> dict[str, Any]:
        """Return what came of one call in the worker's process."""
        try:
            result: dict[str, Any] = self._worker.send(request_json, seconds)
        except OSError as error:
            raise WorkerNotReady(
                f"Python did not start: {error}. Check `python:` and `folder:`"
            ) from None
        with self._files_lock:
            new_names = set(result["files"]) - self._names_seen
            self._names_seen |= new_names
            new_files = {self._project_file(name) for name in new_names}
            self.files_read += [file for file in new_files if file]
        return result

    def close(self) -> None:
        """End the process."""
        self._worker.close()

    def _project_file(self, name: str) -> Path | None:
        """Return the path of a file that was read, unless it is hidden or is not the project's."""
        with suppress(ValueError):
            name = source_from_cache(name)
        path = Path(name).resolve()
        if not path.is_relative_to(self._root) or not path.is_file():
            return None
        is_hidden = any(part.startswith(".") for part in path.relative_to(self._root).parts)
        return None if is_hidden else path


class InProcessHost:
    """This runs a callable in threads of this process."""

    def __init__(self, settings: CallableSettings) -> None:
        self._function = settings.target
        self.files_read: list[Path] = []

    def call(self, request_json: str, seconds: float) -> dict[str, Any]:
        """Return what came of one call. One that passes its time limit is left to run on."""
        future: Future[dict[str, Any]] = Future()

        def make_call() -> None:
            future.set_result(call_function(self._function, request_json))

        threading.Thread(target=make_call, daemon=True).start()
        try:
            return future.result(timeout=seconds)
        except TimeoutError:
            raise WorkerFailed(f"ran for over {seconds:g} s", "time") from None

    def close(self) -> None:
        """Do nothing, since the callable belongs to the caller."""

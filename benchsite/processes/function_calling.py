"""Calls an application's function with a request, and describes what came of it as plain data.

An application's own Python runs this file. It therefore imports nothing from benchsite, and works
on Python 3.9.
"""

from __future__ import annotations

import dataclasses
import inspect
import json
import re
import threading
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import asyncio

_MAX_FRAMES_SHOWN = 4
_MODULES_OF_TEXT_VALUES = ("datetime", "decimal", "pathlib", "uuid")
# Matches what asyncio says of a connection that was opened on another event loop.
_WRONG_LOOP = re.compile(r"Event loop is closed|different (event )?loop")
_HTTP_STATUSES_OF_OUTAGES = (408, 429, *range(500, 600))


def _plain_name(name: str) -> str:
    """Return a name in lower case, with `_` between words, as the names of columns are spelt.

    This repeats `benchsite.files.table_source.column_name`, which cannot be imported here.
    """
    return re.sub(r"\W+", "_", name.strip().casefold()).strip("_")


class Variables(dict[str, Any]):
    """These are an item's variables. As in a template, a name's case and punctuation may differ."""

    def __missing__(self, name: str) -> Any:
        for key, value in self.items():
            if _plain_name(key) == _plain_name(str(name)):
                return value
        raise KeyError(name)

    def __contains__(self, name: object) -> bool:
        return any(_plain_name(key) == _plain_name(str(name)) for key in self)

    def get(self, name: str, default: Any = None) -> Any:
        """Return the variable with this name, or else `default`."""
        try:
            return self[name]
        except KeyError:
            return default


class Request:
    """This is what a function is asked.

    Attributes:
        id: The item's id.
        prompt: The text of the user's last message.
        messages: The whole conversation in OpenAI's format, with any system prompt.
        vars: The cells of the item's row, or the item's `vars`.
        params: The sampling settings, and the model's `extra_body`.
        tools: The definitions of the item's tools, in OpenAI's format.
    """

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.id: str = fields["id"]
        self.prompt: str = fields["prompt"]
        self.messages: list[dict[str, Any]] = fields["messages"]
        self.vars: dict[str, Any] = Variables(fields["vars"])
        self.params: dict[str, Any] = fields["params"]
        self.tools: list[dict[str, Any]] = fields["tools"]

    def __repr__(self) -> str:
        return f"<Request {self.id}: {self.prompt!r}>"


class _EventLoop:
    """This is the one loop for all async calls, since a client from one loop fails in another.

    It starts when it is first needed, and lasts as long as the process.
    """

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    def wait_for(self, awaitable: Awaitable[Any]) -> Any:
        """Return the result of an async call, or raise what it raised."""
        import asyncio  # This is slow to import, and a plain function does not need it.

        async def result_or_error() -> tuple[Any, BaseException | None]:
            try:
                return await awaitable, None
            except BaseException as error:  # SystemExit would otherwise stop the loop.
                return None, error

        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, daemon=True).start()
        result, error = asyncio.run_coroutine_threadsafe(result_or_error(), self._loop).result()
        if error:
            raise error
        return result


_EVENT_LOOP = _EventLoop()


def call_function(function: Callable[[Request], Any], request_json: str) -> dict[str, Any]:
    """Call a plain or an async function with a request, and return what happened.

    The result has `json`, which is the returned value, with `seconds`. Or else it has `outage` or
    `crash`, which describes an exception.
    """
    request = Request(json.loads(request_json))
    start_time = time.perf_counter()
    try:
        value = function(request)
        if inspect.isawaitable(value):
            value = _EVENT_LOOP.wait_for(value)
        seconds = time.perf_counter() - start_time
        return {"json": json.dumps(value, default=_as_json_data), "seconds": seconds}
    except BaseException as error:  # A call of sys.exit is a crash like any other.
        if any(_is_outage(cause) for cause in _with_causes(error)):
            return {"outage": _type_and_message(error)}
        return {"crash": describe_exception(error)}


def _with_causes(error: BaseException) -> list[BaseException]:
    """Return an exception with all those that led to it, and those that it groups."""
    errors = [error]
    for current in errors:  # The list grows as it is read.
        related = [current.__cause__, current.__context__]
        if type(current).__name__.endswith("ExceptionGroup"):
            related += getattr(current, "exceptions", ())
        for other in related:
            if other is not None and not any(other is known for known in errors):
                errors.append(other)
    return errors


def _is_outage(error: BaseException) -> bool:
    """Return whether an exception says that a server could not be reached, or could not answer."""
    if isinstance(error, (ConnectionError, TimeoutError)):
        return True
    if isinstance(error, RuntimeError) and _WRONG_LOOP.search(_type_and_message(error)):
        return True  # A notebook has used the same client. The retry opens a new connection.
    if type(error).__module__ == "socket":  # A name could not be looked up, or a read timed out.
        return True
    # The clients of model providers, httpx and requests, and urllib each keep the status elsewhere.
    response = getattr(error, "response", None)
    for holder, name in ((error, "status_code"), (response, "status_code"), (error, "status")):
        status = getattr(holder, name, None)
        if isinstance(status, int) and status in _HTTP_STATUSES_OF_OUTAGES:
            return True
    return False


def _as_json_data(value: Any) -> Any:
    """Return the JSON data for a value such as a dataclass, a UUID or a NumPy array."""
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, BaseException):
        return _type_and_message(value)
    if type(value).__module__.partition(".")[0] in _MODULES_OF_TEXT_VALUES:
        return str(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(
        f"the function returned a value of the type {type(value).__name__}. "
        "Return text, or a mapping of JSON values"
    )


def _type_and_message(error: BaseException) -> str:
    """Return text such as "KeyError: 'tier'", or only the type if its own code for that fails."""
    try:
        return f"{type(error).__name__}: {error}"
    except Exception:
        return type(error).__name__


def describe_exception(error: BaseException) -> str:
    """Return an exception's type and message, and the last few places that it passed through."""
    places = []
    for frame in traceback.extract_tb(error.__traceback__):
        is_own_frame = frame.filename.endswith(("function_calling.py", "function_main.py"))
        if not is_own_frame and not frame.filename.startswith("<frozen"):
            places.append(f"{frame.filename}:{frame.lineno} in {frame.name}")
    description = _type_and_message(error)
    if not places:
        return description
    innermost_first = reversed(places[-_MAX_FRAMES_SHOWN:])
    return f"{description}, at {', from '.join(innermost_first)}"

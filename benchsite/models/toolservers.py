"""MCP servers, through the official SDK. Each is started when it is first wanted, and serves every thread."""

import math
import os
import tempfile
import threading
from collections.abc import Mapping
from contextlib import AsyncExitStack, ExitStack, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from benchsite.config import ToolServerSettings
from benchsite.errors import UserError
from benchsite.records.redact import Redactor

if TYPE_CHECKING:
    from anyio.abc import TaskStatus
    from anyio.from_thread import BlockingPortal
    from mcp import Client

_SECONDS_TO_START = 60.0
_LONGEST_RESULT = 200_000


class ToolServerError(Exception):
    """The server's doing, and not the model's."""


@dataclass(frozen=True)
class _Connected:
    client: "Client"
    tools: list[dict[str, Any]]


class ToolServers:
    def __init__(self, settings: Mapping[str, ToolServerSettings], folder: Path) -> None:
        self._settings = settings
        self._folder = folder
        self._connected: dict[str, _Connected | ToolServerError] = {}
        self._lock = threading.Lock()
        self._resources = ExitStack()
        self._portal: BlockingPortal | None = None
        self._closed = False

    @property
    def secrets(self) -> list[str]:
        """What their results must not carry into a bundle."""
        named = (
            (*(n for n in s.env if Redactor.names_a_secret(n)), s.api_key_env)
            for s in self._settings.values()
        )
        return [os.environ.get(name, "").strip() for names in named for name in names if name]

    def require(self, name: str) -> None:
        """Raises UserError for what is plainly lacking. It starts nothing."""
        if find_spec("mcp") is None:
            raise UserError(
                f'MCP server "{name}": the SDK is not installed. Install benchsite with its `mcp` extra, '
                "as in `pip install '.[mcp]'`."
            )
        settings = self._settings[name]
        if unset := [
            variable
            for variable in (*settings.env, settings.api_key_env)
            if variable and not os.getenv(variable)
        ]:
            raise UserError(f'MCP server "{name}": the variable {unset[0]} is not set. Export it.')

    def tools(self, name: str) -> list[dict[str, Any]]:
        """In OpenAI's form."""
        return self._connect(name).tools

    def call(self, name: str, tool: str, arguments: dict[str, Any]) -> str:
        """An error that the server reports of the call is its result, for the model to read."""
        from mcp import ConnectionClosedError, MCPError

        connected, seconds = self._connect(name), self._settings[name].timeout
        assert self._portal
        try:
            return str(self._portal.call(_call, connected.client, tool, arguments, seconds))[
                :_LONGEST_RESULT
            ]
        except TimeoutError:
            raise self._error(name, f'"{tool}" gave no result within {seconds:g} s') from None
        except Exception as error:
            if (
                isinstance(error, MCPError)
                and not isinstance(error, ConnectionClosedError)
                and error.code in (-32601, -32602)
            ):
                return f"Error: {error.message}"
            with self._lock:  # the next attempt starts it again
                if self._connected.get(name) is connected:
                    del self._connected[name]
            raise self._error(name, f'"{tool}" failed: {_cause(error)}') from None

    def close(self) -> None:
        self._closed = True
        if self._portal:
            with suppress(RuntimeError):
                self._portal.call(self._portal.stop, True)
        self._resources.close()

    def _error(self, name: str, what: str) -> ToolServerError:
        return ToolServerError(f'MCP server "{name}": {Redactor(self.secrets).diagnostic(what)}')

    def _connect(self, name: str) -> _Connected:
        from anyio.from_thread import start_blocking_portal

        with self._lock:
            if self._closed:
                raise self._error(name, "the run was stopped")
            if name not in self._connected:
                log = self._resources.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
                self._portal = self._portal or self._resources.enter_context(
                    start_blocking_portal()
                )
                try:
                    self._connected[name] = self._portal.start_task(
                        self._serve, self._settings[name], log
                    )[1]
                except Exception as error:
                    log.seek(0)
                    said = log.read().strip().rpartition("\n")[2][:300] or _cause(error)
                    self._connected[name] = self._error(name, f"it did not start: {said}")
            found = self._connected[name]
        if isinstance(found, ToolServerError):
            raise found
        return found

    async def _serve(
        self, settings: ToolServerSettings, log: IO[str], *, task_status: "TaskStatus[_Connected]"
    ) -> None:
        """Holds the connection until it is cancelled. Leaving the SDK's contexts ends the server."""
        import anyio
        from mcp import Client

        with anyio.fail_after(max(_SECONDS_TO_START, settings.timeout)) as scope:
            async with AsyncExitStack() as stack:
                client = await stack.enter_async_context(
                    Client(await self._transport(settings, log, stack))
                )
                tools = await _list_tools(client)
                scope.deadline = math.inf
                task_status.started(_Connected(client, tools))
                await anyio.sleep_forever()

    async def _transport(
        self, settings: ToolServerSettings, log: Any, stack: AsyncExitStack
    ) -> Any:
        if settings.command:
            from mcp import StdioServerParameters, stdio_client

            program, *arguments = settings.command
            variables = {name: os.environ[name] for name in settings.env}
            return stdio_client(
                StdioServerParameters(
                    command=program, args=arguments, env=variables, cwd=self._folder
                ),
                log,
            )
        import httpx2
        from mcp.client.streamable_http import streamable_http_client

        headers = (
            {"Authorization": f"Bearer {os.environ[settings.api_key_env].strip()}"}
            if settings.api_key_env
            else {}
        )
        client = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=None))
        return streamable_http_client(str(settings.url), http_client=client)


async def _list_tools(client: "Client") -> list[dict[str, Any]]:
    tools, cursor = [], None
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            function = {
                "name": tool.name,
                "description": tool.description or "",
                "parameters": tool.input_schema,
            }
            tools.append({"type": "function", "function": function})
        if not (cursor := page.next_cursor):
            return tools


async def _call(client: "Client", tool: str, arguments: dict[str, Any], seconds: float) -> str:
    import anyio

    with anyio.fail_after(seconds):
        result = await client.call_tool(tool, arguments)
    text = "\n".join(getattr(part, "text", f"[{part.type}]") for part in result.content)
    return f"Error: {text}" if result.is_error and not text.startswith("Error") else text


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return (
        "it took too long"
        if isinstance(error, TimeoutError)
        else str(error) or type(error).__name__
    )

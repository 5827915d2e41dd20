"""What tasks and checks call on, besides the model under test."""

from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from benchsite.config import ConfigFile
from benchsite.models.toolservers import ToolServers

if TYPE_CHECKING:
    from benchsite.processes.launcher import Launcher
    from benchsite.processes.sandbox import Sandbox


class Equipment:
    """What all the runs of one call share. Each part is made when it is first wanted."""

    def __init__(self, file: ConfigFile | None = None, *, confined: bool = True) -> None:
        self._file = file
        self._confined = confined
        self._resources = ExitStack()

    @cached_property
    def launcher(self) -> "Launcher":
        from benchsite.processes.launcher import Launcher

        return self._resources.enter_context(closing(Launcher()))

    @cached_property
    def sandbox(self) -> "Sandbox":
        from benchsite.processes.sandbox import Sandbox

        return Sandbox(self.launcher, confined=self._confined)

    @cached_property
    def tool_servers(self) -> ToolServers:
        servers, folder = (self._file.config.mcp_servers, self._file.folder) if self._file else ({}, Path())
        return self._resources.enter_context(closing(ToolServers(servers, folder)))

    @property
    def secrets(self) -> list[str]:
        return self.tool_servers.secrets

    def close(self) -> None:
        self._resources.close()

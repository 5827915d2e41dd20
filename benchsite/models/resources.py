"""Models, and all else that tasks and checks call on."""

from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchsite.config import ConfigFile
from benchsite.config.models import (
    AnyModel,
    ArmSettings,
    CommandSettings,
    EndpointSettings,
    PoolSettings,
)
from benchsite.errors import UserError
from benchsite.models.base import Model, lacks
from benchsite.models.pacing import Pacer
from benchsite.models.toolservers import ToolServers

if TYPE_CHECKING:
    from benchsite.processes.launcher import Launcher
    from benchsite.processes.sandbox import Sandbox


class RunResources:
    """What all the runs of one call share. Each part is made when it is first wanted."""

    def __init__(self, file: ConfigFile | None = None, *, confined: bool = True) -> None:
        self._file = file
        self._confined = confined
        self._resources = ExitStack()
        self._pacers: dict[tuple[str, ...], Pacer] = {}
        self._judges: dict[str, Model] = {}
        self.folder = file.folder if file else Path()

    def connect(self, name: str, settings: AnyModel) -> Model:
        """Raises UserError if the model lacks something, such as its key. Nothing is sent yet."""
        if lacking := lacks(settings):
            raise UserError(f'model "{name}": {lacking}')
        pacer = self._pacers.setdefault((name,), Pacer(settings.requests_per_minute))
        match settings:
            case EndpointSettings():
                from benchsite.models.endpoint import Endpoint

                return Endpoint(name, settings, pacer, self.folder)
            case PoolSettings():
                from benchsite.models.pool import Pool

                own = [
                    self._pacers.setdefault((name, m.name), Pacer(m.requests_per_minute))
                    for m in settings.endpoints
                ]
                return Pool(name, settings, pacer, own, self.folder)
            case CommandSettings():
                from benchsite.models.command import CommandModel

                return CommandModel(settings, pacer, self.launcher, self.folder)
            case ArmSettings():
                from benchsite.models.arm import Arm

                return Arm(settings)

    def judge(self, name: str) -> tuple[Model, dict[str, Any]]:
        """A configured model, with its sampling settings. It is first asked for before any thread starts."""
        assert self._file
        settings = self._file.config.models[name]
        if name not in self._judges:
            self._judges[name] = self._resources.enter_context(
                closing(self.connect(name, settings))
            )
        return self._judges[name], settings.params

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
        servers = self._file.config.mcp_servers if self._file else {}
        return self._resources.enter_context(closing(ToolServers(servers, self.folder)))

    @property
    def secrets(self) -> list[str]:
        return [
            *self.tool_servers.secrets,
            *(secret for judge in self._judges.values() for secret in judge.secrets),
        ]

    def close(self) -> None:
        self._resources.close()

"""Creates models from their settings, and holds what else tasks and checks need while they run."""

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
from benchsite.models.base import Model, missing_requirement
from benchsite.models.toolservers import ToolServers
from benchsite.models.transport.pacing import Pacer

if TYPE_CHECKING:
    from benchsite.processes.launcher import Launcher
    from benchsite.processes.sandbox import Sandbox


class RunResources:
    """What all the runs of one command share: judges, tool servers, the sandbox and rate limits.

    Each part is imported and created when it is first needed, which keeps start-up fast.
    """

    def __init__(self, file: ConfigFile | None = None, *, confined: bool = True) -> None:
        """`file` is the project's benchsite.yaml. If not `confined`, code runs with no sandbox."""
        self.folder = file.folder if file else Path()
        self._config_file = file
        self._confined = confined
        self._to_close = ExitStack()
        self._pacers: dict[tuple[str, ...], Pacer] = {}
        self._judges: dict[str, Model] = {}

    def connect(self, name: str, settings: AnyModel) -> Model:
        """Return a model that is ready for requests. Nothing is sent yet, and the caller closes it.

        Raise UserError if something that the model needs, such as its key, is missing.
        """
        problem = missing_requirement(settings)
        if problem:
            raise UserError(f'model "{name}": {problem}')
        pacer = self._pacer((name,), settings.requests_per_minute)
        match settings:
            case EndpointSettings():
                from benchsite.models.endpoint import Endpoint

                return Endpoint(name, settings, pacer, self.folder)
            case PoolSettings():
                from benchsite.models.pool import Pool

                member_pacers = []
                for member in settings.endpoints:
                    key = (name, member.name)
                    member_pacers.append(self._pacer(key, member.requests_per_minute))
                return Pool(name, settings, pacer, member_pacers, self.folder)
            case CommandSettings():
                from benchsite.models.command import CommandModel

                return CommandModel(settings, pacer, self.launcher, self.folder)
            case ArmSettings():
                from benchsite.models.arm import Arm

                return Arm(settings)

    def judge(self, name: str) -> tuple[Model, dict[str, Any]]:
        """Return the configured model of this name, and its sampling settings, for use as a judge.

        There is no lock, so the first call for each name must come before any worker thread starts.
        """
        assert self._config_file
        settings = self._config_file.config.models[name]
        if name not in self._judges:
            model = self.connect(name, settings)
            self._judges[name] = self._to_close.enter_context(closing(model))
        return self._judges[name], settings.params

    @cached_property
    def launcher(self) -> "Launcher":
        """Return the object that starts programs, and ends those that remain when it is closed."""
        from benchsite.processes.launcher import Launcher

        return self._to_close.enter_context(closing(Launcher()))

    @cached_property
    def sandbox(self) -> "Sandbox":
        """Return the sandbox, which runs code that a model wrote."""
        from benchsite.processes.sandbox import Sandbox

        return Sandbox(self.launcher, confined=self._confined)

    @cached_property
    def tool_servers(self) -> ToolServers:
        """Return the project's MCP servers, each of which starts when it is first used."""
        settings = self._config_file.config.mcp_servers if self._config_file else {}
        return self._to_close.enter_context(closing(ToolServers(settings, self.folder)))

    @property
    def secrets(self) -> list[str]:
        """Return the keys of the tool servers and the judges, which must never be stored."""
        secrets = list(self.tool_servers.secrets)
        for judge in self._judges.values():
            secrets.extend(judge.secrets)
        return secrets

    def close(self) -> None:
        """Close the judges and the tool servers, and end any program that is still running."""
        self._to_close.close()

    def _pacer(self, key: tuple[str, ...], requests_per_minute: float | None) -> Pacer:
        """Return the pacer of a model or a pool's member. It is kept from suite to suite."""
        return self._pacers.setdefault(key, Pacer(requests_per_minute))

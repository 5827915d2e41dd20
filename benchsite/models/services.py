"""Starts and stops the services that HTTP applications name under `start`.

Only one service can listen at an address. Two that want the same one take turns, as the base and
the head of a pull request do in `benchsite confirm`.
"""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from benchsite.config.http import split_origin
from benchsite.config.models import HttpSettings
from benchsite.models.addresses import host_and_port_of
from benchsite.models.transport.client import Transport
from benchsite.models.transport.messages import request_head
from benchsite.models.transport.pacing import Pacer
from benchsite.processes.commands import why_cannot_start
from benchsite.processes.launcher import Launcher
from benchsite.retrying import Retries

_SECONDS_BETWEEN_PROBES = 0.05
_PROBE_TIMEOUT_SECONDS = 5.0
_SECONDS_TO_STOP = 10.0
_SECONDS_TO_SEE_EXIT = 0.5
_OUTPUT_BYTES_SHOWN = 1500
_LOWEST_ERROR_STATUS = 400


class ServiceNotReady(Exception):
    """A service could not be started. The message says why, and how to fix that."""


@dataclass(frozen=True)
class _Service:
    """This says how a service is started. Models with equal ones share a process."""

    command: tuple[str, ...]
    folder: Path
    origin: str
    ready_url: str | None
    start_timeout: float
    ca_file: Path | None
    is_in_checkout: bool
    """This is true if `folder` is in a checkout of an earlier commit."""

    def environment(self) -> dict[str, str]:
        """Return the variables to start the service with.

        A checkout's code goes first on Python's path. Otherwise an editable install would lead to
        the work tree, and the base would run the head's code.
        """
        variables = dict(os.environ)
        if self.is_in_checkout:
            entries = [str(self.folder), str(self.folder / "src"), variables.get("PYTHONPATH")]
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, entries))
        return variables


class _ServiceRunner:
    """This runs the services that want one address, one at a time."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._condition = threading.Condition()
        self._service: _Service | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._request_count = 0
        self._is_reserved = False
        self._problem_by_service: dict[_Service, str] = {}
        self._closed = threading.Event()
        self._output = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115

    @contextmanager
    def running(self, service: _Service, *, alone: bool) -> Iterator[None]:
        """Keep `service` running during the block, and with `alone`, let no other block use it.

        Raise ServiceNotReady if it cannot start.
        """

        def can_go_on() -> bool:
            can_share = not alone and not self._is_reserved and self._is_running(service)
            return can_share or not self._request_count

        with self._condition:
            self._condition.wait_for(can_go_on)
            if not self._is_running(service):
                self._switch_to(service)
            self._is_reserved = alone
            self._request_count += 1
        try:
            yield
        finally:
            with self._condition:
                self._request_count -= 1
                self._condition.notify_all()

    def exit_status(self) -> int | None:
        """Return the status with which the service has just ended, or None if it is running."""
        process = self._process
        # A dying process closes its sockets a moment before its end can be seen.
        with suppress(subprocess.TimeoutExpired):
            return process.wait(_SECONDS_TO_SEE_EXIT) if process else None
        return None

    def _is_running(self, service: _Service) -> bool:
        process = self._process
        return self._service == service and process is not None and process.poll() is None

    def describe(self) -> str:
        """Return whether the service has ended, and the end of what it has printed."""
        process = self._process
        if process is None:
            return ""
        exit_status = process.poll()
        state = "is running" if exit_status is None else f"ended with status {exit_status}"
        return f"The service {state}. Its last output was:\n{self._last_output()}"

    def _last_output(self) -> str:
        """Return the end of what the service has printed."""
        if self._closed.is_set():
            return ""
        size = os.fstat(self._output.fileno()).st_size
        self._output.seek(max(0, size - _OUTPUT_BYTES_SHOWN))
        return self._output.read().decode(errors="replace").strip() or "(nothing)"

    def close(self) -> None:
        """Stop the service, even if it is still starting."""
        self._closed.set()
        self._stop()
        self._output.close()

    def _switch_to(self, service: _Service) -> None:
        """Stop the service that has the address, and start this one, unless it failed before."""
        if service not in self._problem_by_service:
            self._stop()
            problem = self._start(service)
            if problem is None:
                self._service = service
                return
            self._stop()
            self._problem_by_service[service] = problem
        raise ServiceNotReady(self._problem_by_service[service])

    def _start(self, service: _Service) -> str | None:
        """Start a service and wait until it is ready. Return None, or else what went wrong."""
        problem = why_cannot_start(service.command, service.folder)
        if problem:
            return problem
        if _probe(service.origin, service) is not None:
            return (
                f"something is listening at {service.origin} already, and it may run other code. "
                "Stop it, or remove `start` to measure it as it is"
            )
        if self._closed.is_set():
            return "the run was stopped"

        self._output.seek(0)
        self._output.truncate()
        output = self._output.fileno()
        try:
            self._process = self._launcher.start(
                service.command,
                folder=service.folder,
                environment=service.environment(),
                stdout=output,
                stderr=output,
            )
        except OSError as error:
            return f"{error}. Check `start`"
        if self._process is None:
            return "the run was stopped"
        problem = self._wait_until_ready(service, self._process)
        if problem:
            return f"{problem}. Its last output was:\n{self._last_output()}"
        return None

    def _wait_until_ready(self, service: _Service, process: subprocess.Popen[bytes]) -> str | None:
        """Probe a service until it answers. Return None, or else why it never did."""
        url = service.ready_url or service.origin
        retries = Retries(within_seconds=service.start_timeout, cancelled=self._closed)
        while True:
            status = _probe(url, service)
            # Without a `ready` address, even "not found" shows that the service is listening.
            if status is not None and (service.ready_url is None or status < _LOWEST_ERROR_STATUS):
                return None
            if process.poll() is not None:
                return (
                    f"`start` ended with status {process.returncode} before the service was ready. "
                    "It has to keep running in the foreground"
                )
            if not retries.wait_for_next(_SECONDS_BETWEEN_PROBES):
                symptom = "did not answer" if status is None else f"still gave HTTP {status}"
                return (
                    f"{url} {symptom} after {service.start_timeout:g} s. "
                    "Check `start` and `ready`, or raise `start_timeout`"
                )

    def _stop(self) -> None:
        """Stop the service that has the address, if one has."""
        process = self._process
        self._process = None
        self._service = None
        if process:
            self._launcher.stop(process, _SECONDS_TO_STOP)


def _probe(address: str, service: _Service) -> int | None:
    """Return the status with which an address answers a GET, or None if it does not answer."""
    url = urlsplit(address)
    with closing(Transport(url, Pacer(None), max_retries=0, ca_file=service.ca_file)) as transport:
        head = request_head("GET", url, {})
        try:
            with transport.connection().send(head, b"", _PROBE_TIMEOUT_SECONDS) as response:
                return response.status
        except OSError:
            return None


@dataclass(frozen=True)
class ManagedService:
    """This is one model's handle on the service that it needs."""

    _runner: _ServiceRunner
    _service: _Service

    def running(self, *, alone: bool) -> AbstractContextManager[None]:
        """Keep the service running during a block. Raise ServiceNotReady if it cannot start."""
        return self._runner.running(self._service, alone=alone)

    def exit_status(self) -> int | None:
        """Return the status with which the service has just ended, or None if it is running."""
        return self._runner.exit_status()

    def describe(self) -> str:
        """Return whether the service has ended, and the end of what it has printed."""
        return self._runner.describe()


class ServiceManager:
    """This holds the services of one command. Each starts when it gets its first request."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._runner_by_address: dict[tuple[str, int], _ServiceRunner] = {}
        self._lock = threading.Lock()

    def service_of(
        self, settings: HttpSettings, root: Path, *, is_checkout: bool
    ) -> ManagedService:
        """Return the service of a model whose settings are in the folder `root`."""
        route = settings.http
        origin, _target = split_origin(route.url)
        service = _Service(
            command=tuple(settings.command_words),
            folder=root / settings.folder,
            origin=origin,
            ready_url=route.ready,
            start_timeout=route.start_timeout,
            ca_file=root / route.ca_file if route.ca_file else None,
            is_in_checkout=is_checkout,
        )
        address = host_and_port_of(origin)
        with self._lock:
            if address not in self._runner_by_address:
                self._runner_by_address[address] = _ServiceRunner(self._launcher)
            return ManagedService(self._runner_by_address[address], service)

    def close(self) -> None:
        """Stop every service."""
        for runner in list(self._runner_by_address.values()):
            runner.close()

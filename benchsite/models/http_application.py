"""A model that is an HTTP application: a service with a request and a reply of its own design."""

import os
from pathlib import Path

from benchsite.config.models import HttpSettings
from benchsite.models.advice import advice_for_application
from benchsite.models.base import ChatRequest, RouteRequest
from benchsite.models.client import ServerClient
from benchsite.models.providers.application.provider import ApplicationProvider
from benchsite.models.providers.application.request import CannotFill
from benchsite.models.services import ManagedService, ServiceNotReady
from benchsite.models.transport.pacing import Pacer
from benchsite.models.transport.throttle import Throttle
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.records.redact import Redactor


class HttpApplication(ServerClient):
    """An application that is reached at a `url`. It implements the `Model` protocol."""

    def __init__(
        self,
        name: str,
        settings: HttpSettings,
        pacer: Pacer,
        throttle: Throttle,
        folder: Path,
        service: ManagedService | None,
    ) -> None:
        """`service` starts the application, unless it is running already. Nothing is sent yet."""
        # The client keeps the values in the query of its address out of stored errors.
        (connection,) = settings.connections
        provider = ApplicationProvider(settings)
        super().__init__(name, settings, connection, provider, pacer, throttle, folder)
        self._service = service
        if service:
            # The service inherits the whole environment, so it could reply with any secret in it.
            self.secrets = [*self.secrets, *Redactor.secrets_in(os.environ)]

    def chat(self, request: ChatRequest) -> Outcome:
        """Return the application's answer, after starting it if need be, and after any retries."""
        try:
            if self._service is None:
                return super().chat(request)
            with self._service.running():
                return super().chat(request)
        except ServiceNotReady as problem:
            message = Redactor(self.secrets).redact_text(str(problem))
            return Outcome(fault=Fault(FaultKind.NO_COMMAND, message))
        except CannotFill as problem:
            message = f'for the item "{request.item}", {problem}'
            return Outcome(fault=Fault(FaultKind.BAD_TEMPLATE, message))

    def post(self, request: RouteRequest) -> Outcome:
        """Return an `unsupported` fault, since an application has only the one route."""
        message = "an HTTP application can only be asked to chat"
        return Outcome(fault=Fault(FaultKind.UNSUPPORTED, message))

    def advice(self, fault: Fault) -> str:
        """Return a sentence that tells the user how to fix a fault that stopped the run."""
        last_output = self._service.last_output() if self._service else ""
        if fault.kind in (FaultKind.UNREACHABLE, FaultKind.SERVER) and last_output:
            safe_output = Redactor(self.secrets).redact_text(last_output)
            return f"The service's last output was:\n{safe_output}"
        if fault.kind is FaultKind.UNREACHABLE:
            return self.advice_if_unreachable("url")
        return advice_for_application(fault, self.last_failed_url)

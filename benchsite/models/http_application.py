"""A model that is an HTTP application: a service with a request and a reply of its own design."""

import os
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path

from benchsite.config.models import HttpSettings
from benchsite.files.values import is_template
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

# A reply that states no length ends with its connection, so one that is cut off is only unreadable.
_CUT_OFF_FAULTS = (FaultKind.NETWORK, FaultKind.UNREACHABLE, FaultKind.BAD_REPLY)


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
        self._url_names_item = is_template(settings.http.url)
        self._has_answered = False
        if service:
            # The service inherits the whole environment, so it could reply with any secret in it.
            self.secrets = [*self.secrets, *Redactor.secrets_in(os.environ)]

    def chat(self, request: ChatRequest) -> Outcome:
        """Return the application's answer, after starting it if need be, and after any retries."""
        try:
            if self._service:
                outcome = self._ask_service(self._service, request)
            else:
                outcome = super().chat(request)
        except ServiceNotReady as problem:
            message = Redactor(self.secrets).redact_text(str(problem))
            return Outcome(fault=Fault(FaultKind.NO_COMMAND, message))
        except CannotFill as problem:
            place = f'for the item "{request.item}", ' if request.item else ""
            return Outcome(fault=Fault(FaultKind.BAD_TEMPLATE, f"{place}{problem}"))

        if outcome.fault is None:
            self._has_answered = True
        elif self._is_about_one_item(outcome.http_status):
            return replace(outcome, fault=Fault(FaultKind.REJECTED, outcome.fault.message))
        return outcome

    def _ask_service(self, service: ManagedService, request: ChatRequest) -> Outcome:
        """Ask a service that benchsite starts. If it ends meanwhile, start it and ask once more.

        The second time no other request is sent, so that only the item that ends it is lost.
        """
        for alone in (False, True):
            with service.running(alone=alone):
                outcome = super().chat(request)
                was_cut_off = outcome.fault is not None and outcome.fault.kind in _CUT_OFF_FAULTS
                exit_status = service.exit_status() if was_cut_off else None
            if exit_status is None:
                return outcome
        message = f"the service ended with status {exit_status} when it was asked this"
        return replace(outcome, fault=Fault(FaultKind.SERVER, message))

    def _is_about_one_item(self, http_status: int | None) -> bool:
        """Return whether "not found" or "forbidden" is about an item, and not a wrong setting."""
        if http_status == HTTPStatus.NOT_FOUND:
            return self._has_answered or self._url_names_item
        return http_status == HTTPStatus.FORBIDDEN and self._has_answered

    def post(self, request: RouteRequest) -> Outcome:
        """Return an `unsupported` fault, since an application has only the one route."""
        message = "an HTTP application can only be asked to chat"
        return Outcome(fault=Fault(FaultKind.UNSUPPORTED, message))

    def advice(self, fault: Fault) -> str:
        """Return a sentence that tells the user how to fix a fault that stopped the run."""
        if self._service and fault.kind in (FaultKind.UNREACHABLE, FaultKind.SERVER):
            return Redactor(self.secrets).redact_text(self._service.describe())
        if fault.kind is FaultKind.UNREACHABLE:
            return self.advice_if_unreachable("url")
        return advice_for_application(fault, self.last_failed_url)

"""A model on one server that speaks a provider's protocol."""

from pathlib import Path

from benchsite.config.models import EndpointSettings
from benchsite.models.advice import advice_for_fault
from benchsite.models.client import ServerClient
from benchsite.models.providers import DEFAULT_PROTOCOL, PROVIDERS
from benchsite.models.transport.pacing import Pacer
from benchsite.models.transport.throttle import Throttle
from benchsite.records.outcome import Fault, FaultKind


class Endpoint(ServerClient):
    """A model that is reached at a `base_url`. It implements the `Model` protocol."""

    def __init__(
        self, name: str, settings: EndpointSettings, pacer: Pacer, throttle: Throttle, folder: Path
    ) -> None:
        """Raise UserError if the address, the proxy or `ca_file` is unusable. Nothing is sent."""
        self._model_id = settings.model or name
        self._endpoint_settings = settings
        provider = PROVIDERS[DEFAULT_PROTOCOL](self._model_id, settings)
        super().__init__(name, settings, settings, provider, pacer, throttle, folder)

    def advice(self, fault: Fault) -> str:
        """Return a sentence that tells the user how to fix a fault that stopped the run."""
        if fault.kind is FaultKind.UNREACHABLE:
            return self.advice_if_unreachable("base_url")
        return advice_for_fault(
            fault, self._endpoint_settings, self._model_id, self.last_failed_url
        )

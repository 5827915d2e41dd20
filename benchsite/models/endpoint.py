"""A model on one server that speaks a provider's protocol."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from benchsite.config.models import EndpointSettings
from benchsite.hosts import OPENAI_APIS
from benchsite.models.advice import advice_for_fault
from benchsite.models.base import ChatRequest, RouteRequest
from benchsite.models.client import ServerClient
from benchsite.models.contents import non_chat_content
from benchsite.models.merging import join_paused_reply
from benchsite.models.providers import PROVIDERS
from benchsite.models.providers.finish_reasons import Ending
from benchsite.models.providers.openai_chat.provider import OpenAIChat
from benchsite.models.transport.pacing import Pacer
from benchsite.models.transport.throttle import Throttle
from benchsite.records.outcome import Fault, FaultKind, Outcome

# A reply that is still not finished after this many pauses is taken never to end.
_MAX_PAUSES = 10


class Endpoint(ServerClient):
    """A model that is reached at a `base_url`. It implements the `Model` protocol."""

    def __init__(
        self, name: str, settings: EndpointSettings, pacer: Pacer, throttle: Throttle, folder: Path
    ) -> None:
        """Raise UserError if the address, the proxy or `ca_file` is unusable. Nothing is sent."""
        self._model_id = settings.model or name
        self._endpoint_settings = settings
        provider = PROVIDERS[settings.api](self._model_id, settings)
        # The routes for embeddings, images and audio are the same for `chat` and `responses`.
        self._provider_of_other_routes = OpenAIChat(self._model_id, settings)
        super().__init__(name, settings, settings, provider, pacer, throttle, folder)

    def chat(self, request: ChatRequest) -> Outcome:
        """Return the model's next turn, after any retries. A paused reply is asked to continue."""
        outcome = super().chat(request)
        pause_count = 0
        while _is_paused(outcome):
            pause_count += 1
            if pause_count > _MAX_PAUSES:
                message = f"still generating after the server had paused {_MAX_PAUSES} times"
                return replace(outcome, fault=Fault(FaultKind.RUNAWAY, message))
            rest = super().chat(replace(request, paused_reply=outcome.turns[-1].echo))
            outcome = join_paused_reply(outcome, rest)
        return outcome

    def post(self, request: RouteRequest) -> Outcome:
        """Return the reply from a route other than chat, after any retries."""
        api = self._endpoint_settings.api
        if api not in OPENAI_APIS:
            message = f"`api: {api}` has no route {request.route}"
            return Outcome(fault=Fault(FaultKind.NO_ROUTE, message, "api"))
        download = partial(self._transport.download, timeout=self._settings.timeout)
        return self._ask(
            self._provider_of_other_routes,
            build_request=partial(self._provider_of_other_routes.build_post, request),
            read_content=lambda _sent, result: non_chat_content(request, result, download),
            timeout=request.timeout,
        )

    def advice(self, fault: Fault) -> str:
        """Return a sentence that tells the user how to fix a fault that stopped the run."""
        if fault.kind is FaultKind.UNREACHABLE:
            return self.advice_if_unreachable("base_url")
        return advice_for_fault(
            fault, self._endpoint_settings, self._model_id, self.last_failed_url
        )


def _is_paused(outcome: Outcome) -> bool:
    """Return whether the server has stopped a reply that another request can continue."""
    return outcome.fault is None and outcome.turns[-1].finish_reason == Ending.PAUSED

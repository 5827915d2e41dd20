"""A model in the role of a judge, which grades answers, or of an embedder, which compares them."""

import threading
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from benchsite.config.models import AnyModel
from benchsite.models.base import ChatRequest, Model, ResponseBody, RouteRequest
from benchsite.models.vectors import EMBEDDINGS_ROUTE, cosine, read_vectors
from benchsite.records.item import Message
from benchsite.records.outcome import Outcome, Turn

_COSINE_DECIMALS = 6


class JudgeModel:
    """This puts questions to a judge. All the runs of a command share it, from many threads."""

    def __init__(self, model: Model, settings: AnyModel) -> None:
        self._model = model
        self._params = settings.params
        self.secrets = model.secrets
        # Unless the user has limited the judge, it keeps up with the models that it grades.
        self._slots: AbstractContextManager[object] = nullcontext()
        if "concurrency" in settings.model_fields_set:
            self._slots = threading.Semaphore(settings.concurrency)

    def ask(self, messages: list[Message]) -> Outcome:
        """Return the judge's reply, once its `concurrency` allows another request."""
        with self._slots:
            return self._model.chat(ChatRequest(messages, self._params))

    def compare(self, first_text: str, second_text: str) -> Outcome:
        """Return a reply whose text is the cosine of two texts' embeddings.

        In that form it is stored and reused like any judge's reply, and no vector has to be kept.
        """
        fields = self._params | {"input": [first_text, second_text]}
        request = RouteRequest(route=EMBEDDINGS_ROUTE, fields=fields, read=_read_cosine)
        with self._slots:
            response = self._model.post(request)
        if response.fault:
            return response
        return replace(response, turns=[Turn(text=str(response.data["cosine"]))])


def _read_cosine(body: ResponseBody) -> Outcome:
    """Return the cosine of the two vectors in a reply."""
    first, second = read_vectors(body, input_count=2)
    return Outcome(data={"cosine": round(cosine(first, second), _COSINE_DECIMALS)})

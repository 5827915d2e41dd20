"""A model in the role of a judge, which grades other models' answers."""

import threading
from contextlib import AbstractContextManager, nullcontext

from benchsite.config.models import AnyModel
from benchsite.models.base import ChatRequest, Model
from benchsite.records.item import Message
from benchsite.records.outcome import Outcome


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

"""One request, and one reply."""

from benchsite.models.base import ChatRequest
from benchsite.records.outcome import Outcome
from benchsite.tasks.base import Mode, Task


def chat(task: Task) -> Outcome:
    return task.model.chat(ChatRequest(task.item.messages, task.params, task.item.tools))


CHAT = Mode(run=chat, options=frozenset({"tools"}))

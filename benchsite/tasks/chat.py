"""One request, and one reply."""

from benchsite.records.outcome import Outcome
from benchsite.tasks.base import Mode, Task


def chat(task: Task) -> Outcome:
    return task.chat(task.messages(), task.item.tools)


CHAT = Mode(run=chat, options=frozenset({"tools", "images", "timeout"}))

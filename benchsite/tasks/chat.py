"""The `chat` mode, which is the default: one chat request, and one reply."""

from benchsite.records.outcome import Outcome
from benchsite.tasks.base import Mode, Task


def chat(task: Task) -> Outcome:
    """Send the item's messages, images and tools, and return the reply. No tool call is run."""
    return task.chat(task.build_messages(), task.item.tools)


CHAT = Mode(run=chat, options=frozenset({"tools", "images", "timeout"}))

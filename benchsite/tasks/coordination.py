"""Asks an arm for its projection of a fixture."""

from benchsite.config.models import ArmSettings
from benchsite.models.base import ChatRequest
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.tasks.base import Mode, Task


def coordinate(task: Task) -> Outcome:
    item, settings = task.item, task.settings
    if isinstance(settings, ArmSettings) and settings.arm not in item.options["arms"]:
        return Outcome(
            fault=Fault(FaultKind.UNSUPPORTED, "the case's supportedArms leave this arm out")
        )
    data = {"fixture": item.options["fixture"]}
    return task.model.chat(ChatRequest(item.messages, task.params, item=item.id, data=data))


COORDINATION = Mode(run=coordinate, internal=True)

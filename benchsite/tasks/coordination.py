"""The `coordination` mode, which asks a coordinator to brief a team of agents.

The item holds a "fixture": the agents, and a log of their records. The coordinator under test can
be a chat model, a command, or one of the built-in rule-based coordinators, which are called arms.
"""

from benchsite.config.models import ArmSettings
from benchsite.models.base import ChatRequest
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.tasks.base import Mode, Task


def coordinate(task: Task) -> Outcome:
    """Send the fixture to the coordinator, unless it is an arm that the case does not support."""
    item = task.item
    if isinstance(task.settings, ArmSettings) and task.settings.arm not in item.options["arms"]:
        message = "this arm is not listed in the case's supportedArms"
        return Outcome(fault=Fault(FaultKind.UNSUPPORTED, message))
    # A chat model reads the fixture in the messages. An arm or a command gets it as data too.
    data = {"fixture": item.options["fixture"]}
    return task.model.chat(ChatRequest(item.messages, task.params, item=item.id, data=data))


COORDINATION = Mode(run=coordinate, internal=True)

"""A conversation of several turns: the model calls tools and is given their results, until it answers."""

from collections import deque
from dataclasses import replace

from benchsite.checks.base import Services
from benchsite.models.toolservers import ToolServerError
from benchsite.records.item import Item, Message
from benchsite.records.outcome import Fault, FaultKind, Outcome, Turn, Usage
from benchsite.records.summary import total
from benchsite.tasks.base import Mode, Task
from benchsite.tasks.toolbox import Toolbox

MAX_TURNS = 6


def converse(task: Task) -> Outcome:
    """The turn limit is for each message of the user's."""
    item, options = task.item, task.item.options
    follow_ups, most = deque(options.get("follow_ups", ())), options.get("max_turns", MAX_TURNS)
    steps: list[Outcome] = []
    turns: list[Turn] = []
    toolbox, taken = Toolbox(item, task.services.resources.tool_servers), 0
    try:
        if not (tools := toolbox.offered()) and options.get("needs_tools"):
            return Outcome(
                fault=Fault(FaultKind.UNSUPPORTED, "it needs a tool, and none is available")
            )
        opening = task.messages()
        while True:
            step = task.chat([*opening, *map(turn_to_message, turns)], tools)
            steps.append(step)
            turns += [_with_ids(turn, len(steps)) for turn in step.turns]
            if fault := step.fault:
                break
            calls, taken = turns[-1].calls, taken + 1
            if calls and taken >= most:
                if options.get("turn_limit_fails", True):
                    fault = Fault(FaultKind.TURN_LIMIT, f"still calling tools after {most} turns")
                break
            if calls:
                turns += [
                    Turn(role="tool", text=toolbox.result(call), call_id=call.id) for call in calls
                ]
            elif follow_ups:
                turns.append(Turn(role="user", text=follow_ups.popleft()))
                taken = 0
            else:
                break
    except ToolServerError as error:
        fault = Fault(FaultKind.TOOL_SERVER, str(error))
    return replace(_joined(steps), turns=turns, fault=fault, tools=toolbox.served_and_called(turns))


def _with_ids(turn: Turn, number: int) -> Turn:
    """A result has to name its call, and some servers give none a name, or all the same one."""
    ids = [call.id for call in turn.calls]
    calls = [
        call if call.id and call.id not in ids[:at] else replace(call, id=f"call{number:02}{at:03}")
        for at, call in enumerate(turn.calls)
    ]
    return replace(turn, calls=calls)


def turn_to_message(turn: Turn) -> Message:
    message: Message = {"role": turn.role, "content": turn.text}
    if turn.call_id:
        message["tool_call_id"] = turn.call_id
    if turn.reasoning:  # servers read only one of these
        message |= {"reasoning": turn.reasoning, "reasoning_content": turn.reasoning}
    if turn.calls:
        # A server that cannot parse earlier arguments refuses the request, which would hide the model's slip.
        message["tool_calls"] = [
            {
                **call.extra,
                "id": call.id,
                "type": "function",
                "function": {
                    "name": call.name,
                    "arguments": "{}" if call.parsed is None else call.arguments,
                },
            }
            for call in turn.calls
        ]
    return message


def _joined(steps: list[Outcome]) -> Outcome:
    """Times are the model's own: what tools take is left out."""
    answered = [step for step in steps if step.turns]
    first_call, waited = None, 0.0
    for step in answered:
        if step.calls:
            first_call = step.first_call_ms and round(waited + step.first_call_ms, 2)
            break
        waited += step.latency_ms or 0
    usages, latency = (
        [step.usage for step in answered],
        total([step.latency_ms for step in answered]),
    )
    return replace(
        answered[0] if answered else Outcome(),
        http_status=steps[-1].http_status if steps else None,
        latency_ms=latency and round(latency, 2),
        first_call_ms=first_call,
        metrics={
            name: sum(step.metrics.get(name, 0) for step in steps) for name in steps[0].metrics
        }
        if steps
        else {},
        usage=Usage(
            **{name: total([getattr(usage, name) for usage in usages]) for name in Usage.__slots__}
        ),
        exchanges=[exchange for step in steps for exchange in step.exchanges],
        warnings=list(dict.fromkeys(warning for step in steps for warning in step.warnings)),
    )


def _prepare(item: Item, services: Services) -> None:
    for name in item.options.get("mcp_servers", ()):
        services.resources.tool_servers.require(name)


_OF_TOOLS = {
    "tools",
    "mcp_servers",
    "mcp_tools",
    "needs_tools",
    "tool_results",
    "fixtures",
    "fixture_files",
    "preread",
}
AGENT = Mode(
    run=converse,
    options=frozenset(
        _OF_TOOLS | {"max_turns", "turn_limit_fails", "follow_ups", "images", "timeout"}
    ),
    prepare=_prepare,
)


as_message = turn_to_message  # RENAMED

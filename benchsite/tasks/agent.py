"""The `agent` mode: a conversation in which the model calls tools until it has an answer.

After each reply with tool calls, the model is sent their results and asked again. After a reply
without calls, it is sent the item's next follow-up message, if there is one. The responses to all
these requests are merged into one outcome.
"""

from collections import deque
from dataclasses import replace
from typing import Any

from benchsite.checks.base import Services
from benchsite.models.merging import merge_responses
from benchsite.models.toolservers import ToolServerError
from benchsite.records.item import Item, Message
from benchsite.records.outcome import Call, Fault, FaultKind, Outcome, Turn
from benchsite.tasks.base import Mode, Task
from benchsite.tasks.simulated_files import listed_paths_from_checks
from benchsite.tasks.toolbox import Toolbox

DEFAULT_MAX_TURNS = 6
"""The model gets this many replies to each user message, unless the item sets `max_turns`."""


def converse(task: Task) -> Outcome:
    """Hold the whole conversation for one attempt, and return it as one outcome."""
    toolbox = Toolbox(task.item, task.services.resources.tool_servers)
    conversation = _Conversation(task, toolbox)
    try:
        tools = toolbox.load_tools()
        if not tools and task.item.options.get("needs_tools"):
            message = "the item needs a tool, and none is available"
            return Outcome(fault=Fault(FaultKind.UNSUPPORTED, message))
        fault = conversation.run(tools)
    except ToolServerError as error:
        fault = Fault(FaultKind.TOOL_SERVER, str(error))

    return replace(
        merge_responses(conversation.responses),
        turns=conversation.turns,
        fault=fault,
        tools=toolbox.called_server_tools(conversation.turns),
    )


class _Conversation:
    """One attempt's conversation. What has happened so far remains readable if it breaks off."""

    def __init__(self, task: Task, toolbox: Toolbox) -> None:
        self._task = task
        self._toolbox = toolbox
        self.responses: list[Outcome] = []
        """This has the response to each request."""
        self.turns: list[Turn] = []
        """This has every message after the item's own: replies, tool results and follow-ups."""

    def run(self, tools: list[dict[str, Any]]) -> Fault | None:
        """Continue until the model has given its last answer. Return any fault that prevents that.

        Raise ToolServerError if a tool's result cannot be obtained.
        """
        options = self._task.item.options
        max_turns = options.get("max_turns", DEFAULT_MAX_TURNS)
        follow_ups = deque(options.get("follow_ups", ()))
        opening_messages = self._task.build_messages()

        replies_to_this_message = 0
        while True:
            fault = self._request_reply(opening_messages, tools)
            if fault:
                return fault
            replies_to_this_message += 1

            calls = self.turns[-1].calls
            if calls and replies_to_this_message >= max_turns:
                if not options.get("turn_limit_fails", True):
                    return None
                return Fault(FaultKind.TURN_LIMIT, f"still calling tools after {max_turns} turns")
            if calls:
                self._answer_calls(calls)
            elif follow_ups:
                self.turns.append(Turn(role="user", text=follow_ups.popleft()))
                replies_to_this_message = 0
            else:
                return None

    def _request_reply(
        self, opening_messages: list[Message], tools: list[dict[str, Any]]
    ) -> Fault | None:
        """Send the conversation so far, and add the model's reply. Return the fault, if any."""
        later_messages = [turn_to_message(turn) for turn in self.turns]
        echoes = {}
        for index, turn in enumerate(self.turns, start=len(opening_messages)):
            if turn.echo:
                echoes[index] = turn.echo
        response = self._task.chat(opening_messages + later_messages, tools, echoes)
        self.responses.append(response)
        for turn in response.turns:
            self.turns.append(_with_unique_call_ids(turn, request_number=len(self.responses)))
        return response.fault

    def _answer_calls(self, calls: list[Call]) -> None:
        """Add a turn with the result of each call. If one raises an error, none is added."""
        results = []
        for call in calls:
            results.append(Turn(role="tool", text=self._toolbox.result_of(call), call_id=call.id))
        self.turns.extend(results)


def turn_to_message(turn: Turn) -> Message:
    """Return `turn` as a chat message in OpenAI's format, to send back to the model."""
    message: Message = {"role": turn.role, "content": turn.text}
    if turn.call_id:
        message["tool_call_id"] = turn.call_id
    if turn.reasoning:
        # This field has two names. A server's provider sends only those that its server takes.
        message["reasoning"] = turn.reasoning
        message["reasoning_content"] = turn.reasoning
    if turn.calls:
        message["tool_calls"] = [_call_to_message_entry(call) for call in turn.calls]
    return message


def _call_to_message_entry(call: Call) -> dict[str, Any]:
    """Return `call` as an entry in a chat message's `tool_calls`."""
    # A server rejects a request whose history has arguments that it cannot parse. The model's
    # mistake would then look like a server error, so such arguments go back as an empty object.
    arguments = "{}" if call.parsed is None else call.arguments
    return {
        **call.extra,
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": arguments},
    }


def _with_unique_call_ids(turn: Turn, request_number: int) -> Turn:
    """Return `turn` with a new id for each call whose id is missing or repeated.

    A tool's result refers to its call by id, but some servers send no ids, or the same for all.
    """
    calls = []
    seen_ids = set()
    for index, call in enumerate(turn.calls):
        if call.id and call.id not in seen_ids:
            seen_ids.add(call.id)
            calls.append(call)
        else:
            # This has nine letters and digits, which is the only form that Mistral accepts.
            calls.append(replace(call, id=f"call{request_number:02}{index:03}"))
    return replace(turn, calls=calls)


def _require_tool_servers(item: Item, services: Services) -> None:
    """Raise UserError if an MCP server that the item names cannot be used."""
    for name in item.options.get("mcp_servers", ()):
        services.resources.tool_servers.require(name)


AGENT = Mode(
    run=converse,
    options=frozenset(
        {
            "tools",
            "mcp_servers",
            "mcp_tools",
            "needs_tools",
            "tool_results",
            "fixtures",
            "fixture_files",
            "preread",
            "max_turns",
            "turn_limit_fails",
            "follow_ups",
            "images",
            "timeout",
        }
    ),
    prepare=_require_tool_servers,
    visible_check_details=listed_paths_from_checks,
)

"""The `responses` mode: one request to OpenAI's Responses route, not streamed.

It lets a suite test that route of a model whose `api` is `chat`. The request is translated, and the
reply is read, by the provider of `api: responses`.
"""

from functools import partial

from benchsite.models.base import ChatRequest, ResponseBody
from benchsite.models.providers.base import Untranslatable
from benchsite.models.providers.loose_json import count_in
from benchsite.models.providers.openai_responses.items import translate_conversation
from benchsite.models.providers.openai_responses.provider import NOT_STORED, RESPONSES_ROUTE
from benchsite.models.providers.openai_responses.reply import ResponsesReply
from benchsite.models.providers.openai_responses.settings import VOCABULARY
from benchsite.models.providers.vocabulary import Body
from benchsite.records.outcome import Outcome
from benchsite.tasks.base import Mode, Task


def request_response(task: Task) -> Outcome:
    """Send the item to the Responses route, and return the reply.

    The route itself is under test, so a setting that the protocol lacks is left to the server.
    """
    params = dict(task.params)
    if task.item.tools:
        params["tools"] = task.item.tools
    known_params = {name: value for name, value in params.items() if VOCABULARY.has(name)}
    body = Body({name: value for name, value in params.items() if name not in known_params})
    has_instructions = bool((task.settings.extra_body | params).get("instructions"))
    try:
        VOCABULARY.add_params(body, known_params)
        conversation = translate_conversation(
            ChatRequest(task.build_messages()), has_instructions=has_instructions
        )
    except Untranslatable as problem:
        return Outcome(fault=problem.fault)

    # A null has to reach the provider, where it unsets a key of `extra_body`.
    unset_params = {name: None for name, value in known_params.items() if value is None}
    fields = unset_params | body.fields | conversation
    read = partial(_read_reply, token_cap=count_in(fields, "max_output_tokens"))
    return task.post(RESPONSES_ROUTE, fields, read, generates_text=True, preferred=NOT_STORED)


def _read_reply(body: ResponseBody, token_cap: int | None) -> Outcome:
    """Return a reply's text, reasoning and tool calls as one turn, with any fault that it has."""
    reply = ResponsesReply(token_cap)
    reply.add_body(body.content.decode(errors="replace"))
    return Outcome(turns=[reply.turn()], fault=reply.fault())


RESPONSES = Mode(
    run=request_response, options=frozenset({"tools", "images", "timeout"}), route="responses"
)

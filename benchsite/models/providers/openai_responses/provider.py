"""Builds requests in OpenAI's Responses protocol."""

from benchsite.models.base import ChatRequest
from benchsite.models.providers.base import WireRequest
from benchsite.models.providers.loose_json import JsonObject
from benchsite.models.providers.native import NativeProvider
from benchsite.models.providers.openai_responses.items import translate_conversation
from benchsite.models.providers.openai_responses.reply import ResponsesReply
from benchsite.models.providers.openai_responses.settings import VOCABULARY
from benchsite.models.providers.vocabulary import Body

RESPONSES_ROUTE = "/responses"

NOT_STORED = {"store": False}
"""By default, OpenAI would keep each conversation. benchsite sends all of it every time instead."""


class OpenAIResponses(NativeProvider):
    """The provider for `api: responses`."""

    chat_routes = (RESPONSES_ROUTE,)
    vocabulary = VOCABULARY
    token_cap_path = "max_output_tokens"

    def new_reply(self, request: WireRequest) -> ResponsesReply:
        """Return an empty reply, to be filled from the response to `request`."""
        return ResponsesReply(request.token_cap[1] if request.token_cap else None)

    def _conversation(self, request: ChatRequest) -> JsonObject:
        has_instructions = bool(self._settings.extra_body.get("instructions"))
        return translate_conversation(request, has_instructions=has_instructions)

    def _base_fields(self, *, stream: bool) -> JsonObject:
        return super()._base_fields(stream=stream) | NOT_STORED

    def _add_preferred_fields(self, body: Body) -> list[str]:
        """Ask for encrypted reasoning, which some hosts leave out otherwise, and others refuse."""
        if "include" in body.fields or "include" in self._refused_names:
            return []
        body.put("include", ["reasoning.encrypted_content"])
        return ["include"]

    def _users_names(self, body: Body) -> dict[str, str]:
        """Return the user's name for each setting, by its path."""
        # "text" is too common a word to show that an error is about the setting of that name.
        return {path: name for path, name in body.setting_by_path.items() if path != "text"}

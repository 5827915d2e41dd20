"""Builds requests in Anthropic's Messages protocol."""

from benchsite.models.base import ChatRequest
from benchsite.models.providers.anthropic.messages import translate_conversation
from benchsite.models.providers.anthropic.reply import MessagesReply
from benchsite.models.providers.anthropic.settings import VOCABULARY
from benchsite.models.providers.base import WireRequest
from benchsite.models.providers.loose_json import JsonObject, object_in
from benchsite.models.providers.native import NativeProvider
from benchsite.models.providers.vocabulary import Body

# The protocol requires a limit. No fingerprint covers this one, so it must never change.
_DEFAULT_MAX_TOKENS = 8192


class AnthropicMessages(NativeProvider):
    """The provider for `api: anthropic`."""

    chat_routes = ("/messages",)
    vocabulary = VOCABULARY
    token_cap_path = "max_tokens"

    def new_reply(self, request: WireRequest) -> MessagesReply:
        """Return an empty reply, to be filled from the response to `request`."""
        return MessagesReply()

    def _conversation(self, request: ChatRequest) -> JsonObject:
        return translate_conversation(request)

    def _add_required_fields(self, body: Body) -> None:
        if "max_tokens" not in body.fields:
            body.put("max_tokens", _DEFAULT_MAX_TOKENS, setting="max_tokens")
        asks_for_effort = body.setting_by_path.get("output_config.effort") == "reasoning_effort"
        if asks_for_effort and "thinking" not in body.fields:
            body.put("thinking", {"type": "adaptive"}, setting="reasoning_effort")

        # `parallel_tool_calls` goes into the choice of tool, which needs a type that allows calls.
        tool_choice = object_in(body.fields, "tool_choice")
        if tool_choice and "type" not in tool_choice:
            body.put("tool_choice.type", "auto")
        elif tool_choice.get("type") == "none":
            body.put("tool_choice.disable_parallel_tool_use", None)

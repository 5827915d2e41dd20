"""Builds requests in Gemini's protocol, where the address names the model and asks for a stream."""

from urllib.parse import quote

from pydantic.alias_generators import to_snake

from benchsite.models.base import ChatRequest
from benchsite.models.providers.base import WireRequest
from benchsite.models.providers.gemini.contents import translate_conversation
from benchsite.models.providers.gemini.reply import GeminiReply
from benchsite.models.providers.gemini.settings import VOCABULARY
from benchsite.models.providers.loose_json import JsonObject
from benchsite.models.providers.native import NativeProvider
from benchsite.models.providers.vocabulary import Body

_WHOLE_ROUTE = ":generateContent"
_STREAMED_ROUTE = ":streamGenerateContent"

# Gemini refuses some settings in plain words, as in "Penalty is not enabled for this model".
_WORDS_BY_FIELD = {
    "thinkingLevel": "Thinking level",
    "thinkingBudget": "Budget",
    "presencePenalty": "Penalty",
    "frequencyPenalty": "Penalty",
    "responseLogprobs": "Logprobs",
}


class Gemini(NativeProvider):
    """The provider for `api: gemini`."""

    chat_routes = (_WHOLE_ROUTE, _STREAMED_ROUTE)
    vocabulary = VOCABULARY
    token_cap_path = "generationConfig.maxOutputTokens"

    def path(self, base_path: str, route: str) -> str:
        """Return the route's path. The model's id may start with its collection already."""
        name = self._model_id
        if not name.startswith(("models/", "tunedModels/")):
            name = f"models/{name}"
        return f"{base_path.rstrip('/')}/{quote(name)}{route}"

    def new_reply(self, request: WireRequest) -> GeminiReply:
        """Return an empty reply, to be filled from the response to `request`."""
        return GeminiReply()

    def _conversation(self, request: ChatRequest) -> JsonObject:
        return translate_conversation(request)

    def _base_fields(self, *, stream: bool) -> JsonObject:
        return {}

    def _route_and_query(self, *, stream: bool) -> tuple[str, str]:
        return (_STREAMED_ROUTE, "alt=sse") if stream else (_WHOLE_ROUTE, "")

    def _users_names(self, body: Body) -> dict[str, str]:
        """Return the user's name for each setting. Errors give a field's name in several styles."""
        users_names: dict[str, str] = {}
        for path, setting in body.setting_by_path.items():
            field_name = path.rpartition(".")[2]
            words = _WORDS_BY_FIELD.get(field_name, field_name)
            users_names |= dict.fromkeys([field_name, to_snake(field_name), words], setting)
        return users_names

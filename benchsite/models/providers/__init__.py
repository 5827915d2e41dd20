"""The wire protocols that model servers speak. A *provider* is the code for one of them.

The rest of benchsite writes messages, tools and settings in the form of OpenAI's chat completions.
A provider for another protocol translates them. To add one, extend `native.NativeProvider` and
`json_reply.JsonReply` in a new package, and add it to NATIVE_PROVIDERS and to `hosts.Api`.
"""

from benchsite.hosts import Api
from benchsite.models.providers.anthropic.provider import AnthropicMessages
from benchsite.models.providers.base import EndpointProvider
from benchsite.models.providers.gemini.provider import Gemini
from benchsite.models.providers.native import NativeProvider
from benchsite.models.providers.openai_chat.provider import OpenAIChat
from benchsite.models.providers.openai_responses.provider import OpenAIResponses

NATIVE_PROVIDERS: dict[Api, type[NativeProvider]] = {
    "responses": OpenAIResponses,
    "anthropic": AnthropicMessages,
    "gemini": Gemini,
}
"""These translate each request, and their protocols may lack some of its settings."""

PROVIDERS: dict[Api, type[EndpointProvider]] = {"chat": OpenAIChat, **NATIVE_PROVIDERS}

"""Takes the *content* out of a reply: its turns, its data and its token counts.

The content is an `Outcome` that has no timings, fault or record of the requests yet.
"""

from collections.abc import Callable
from dataclasses import replace

from benchsite.files.media import blob_facts
from benchsite.models.base import BadMedia, ChatRequest, ResponseBody, RouteRequest
from benchsite.models.exchange import TryResult
from benchsite.models.providers.base import WireRequest
from benchsite.records.item import message_text
from benchsite.records.outcome import Fault, FaultKind, Outcome, Usage

# These faults are the model's own doing, so what it wrote up to then is worth keeping.
_FAULTS_WITH_CONTENT = (FaultKind.RUNAWAY, FaultKind.FILTERED, FaultKind.MALFORMED)
_MAX_BYTES_QUOTED = 200
# A prompt seems to have been cut if it is long, and has more characters for each token that the
# server counted than any tokeniser would put in one.
_LONG_PROMPT_CHARACTERS = 2000
_MAX_CHARACTERS_PER_TOKEN = 10


def chat_content(request: ChatRequest, sent: WireRequest, result: TryResult) -> Outcome | None:
    """Return the content of a chat reply, or None if a fault left nothing worth keeping."""
    if result.fault and result.fault.kind not in _FAULTS_WITH_CONTENT:
        return None
    # A fault with no latency is a refusal that came before the model wrote anything.
    if result.fault and not result.latency:
        return None
    data = {}
    audio = result.reply.audio()
    if audio is not None:
        data["audio"] = blob_facts(audio)
    usage = result.reply.usage()
    warnings = _warnings_about_server(request, sent, usage)
    return Outcome(turns=[result.reply.turn()], usage=usage, data=data, warnings=warnings)


def non_chat_content(
    request: RouteRequest, result: TryResult, download: Callable[[str], bytes]
) -> Outcome | None:
    """Return the content of a reply from a route other than chat, or None if there is none.

    The request's own `read` function reads the body. Any fault goes into `result.fault`.
    """
    if result.fault:
        return None
    try:
        content = request.read(ResponseBody(result.content, result.content_type, download))
    except BadMedia as error:
        result.fault = Fault(FaultKind.BAD_MEDIA, str(error))
        content = Outcome()
    except (ValueError, LookupError, TypeError, AttributeError):
        start = result.content[:_MAX_BYTES_QUOTED].decode(errors="replace")
        message = f"the reply is not in this route's form: {' '.join(start.split())}"
        result.fault = Fault(FaultKind.BAD_REPLY, message)
        return None
    except OSError as error:
        message = f"the file that the reply links to cannot be downloaded: {error}"
        result.fault = Fault(FaultKind.NETWORK, message)
        return None

    if content.fault:
        result.fault = content.fault
        if content.fault.kind not in _FAULTS_WITH_CONTENT:
            return None

    usage = result.reply.usage()
    # A route that produces no text has 0 output tokens, which is not the same as an unknown number.
    if usage.input_tokens and usage.output_tokens is None and not content.turns:
        usage = replace(usage, output_tokens=0)
    return replace(content, usage=usage)


def _warnings_about_server(request: ChatRequest, sent: WireRequest, usage: Usage) -> list[str]:
    """Return a warning for each sign that the server silently did not do what it was asked."""
    warnings = []
    if sent.token_cap:
        cap_name, cap = sent.token_cap
        # Reasoning is left out, because some hosts do not count it against the limit.
        if 0 < cap < usage.answer_tokens:
            warnings.append(
                f"The server went past `{cap_name}`, so it may be ignoring that setting."
            )

    characters = sum(len(message_text(message)) for message in request.messages)
    is_long = characters > _LONG_PROMPT_CHARACTERS
    if is_long and usage.input_tokens:
        most_characters_expected = usage.input_tokens * _MAX_CHARACTERS_PER_TOKEN
        if characters > most_characters_expected:
            warnings.append(
                "The server counted far fewer tokens than the prompt holds, "
                "so it may have cut the prompt. Raise its context size."
            )
    return warnings

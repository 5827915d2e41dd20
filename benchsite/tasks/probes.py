"""The probes. Servers drop what they do not know in silence, so each looks for a sign that its input was used."""

import io
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchsite.checks.base import quoted
from benchsite.checks.jsondata import parse
from benchsite.files.media import sound_facts
from benchsite.models.base import Body, ChatRequest
from benchsite.records.capability import Finding
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.tasks import audio, embeddings, images, responses
from benchsite.tasks.base import Task

PROBE_VERSION = 1
"""Raise it whenever a finding could change."""

_FEW_TOKENS, _ROOM_TO_THINK = 64, 2048
_HELLO = "Say hello."
_SPEECH = Path(__file__).with_name("probe.wav")
"""It says "The weather is sunny today", in Piper's voice made from the public-domain LJ Speech recordings."""
_SPOKEN = ("weather", "sunny")
_COLOURS = {"green": (0, 170, 0), "red": (255, 0, 0), "blue": (0, 0, 255)}
_WEATHER = {
    "type": "function",
    "function": {
        "name": "get_weather",
        "description": "Gives the weather in one city.",
        "parameters": {
            "type": "object",
            "properties": {"city": {"type": "string"}},
            "required": ["city"],
        },
    },
}


class Refused(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Prober:
    """Its requests raise Refused on a fault."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._steady = {"temperature": 0}
        """Asked for, unless the model has its own or refuses it."""
        self.steps: list[Outcome] = []

    def _note(self, outcome: Outcome) -> Outcome:
        self.steps.append(outcome)
        if outcome.fault:
            raise Refused(outcome.fault)
        return outcome

    def ask(
        self, content: Any, *, stream: bool | None = False, tools: bool = False, **params: Any
    ) -> Outcome:
        """A model that spends the few tokens on reasoning is given more."""
        messages = [{"role": "user", "content": content}]
        for most in (_FEW_TOKENS, _ROOM_TO_THINK):
            fields = self._task.params | {"max_tokens": most} | params
            request = ChatRequest(
                messages, self._steady | fields, [_WEATHER] * tools, stream=stream
            )
            outcome = self._task.model.chat(request)
            if outcome.fault and outcome.fault.setting in self._steady.keys() - fields.keys():
                self._steady = {}
                outcome = self._task.model.chat(replace(request, params=fields))
            self._note(outcome)
            if "max_tokens" in params or not (
                outcome.truncated and (_reasoned(outcome) or not outcome.answer)
            ):
                break
        return outcome

    def ask_preferring(self, content: str, optional: dict[str, Any], **params: Any) -> Outcome:
        """Again without `optional`, if that is what was refused."""
        try:
            return self.ask(content, **optional, **params)
        except Refused as refused:
            if refused.fault.setting not in optional:
                raise
        return self.ask(content, **params)

    def run(self, mode: Callable[[Task], Outcome], prompt: str = "", **options: Any) -> Outcome:
        item = replace(
            self._task.item,
            messages=[{"role": "user", "content": prompt}] * bool(prompt),
            options=options,
        )
        attachments = {options["audio"]["sha256"]: _SPEECH} if "audio" in options else {}
        params = self._task.params | {
            "max_tokens": _ROOM_TO_THINK if mode is responses.respond else _FEW_TOKENS
        }
        return self._note(
            mode(replace(self._task, item=item, params=params, attachments=attachments))
        )

    def edit(self, prompt: str, image: bytes, read: Callable[[Body], Outcome]) -> Outcome:
        files, fields = {"image": ("probe.png", image, "image/png")}, {"prompt": prompt}
        return self._note(
            self._task.post("/images/edits", fields, read, files=files, preferred=images.INLINE)
        )


def _reasoned(outcome: Outcome) -> bool:
    return bool(outcome.usage.reasoning_tokens) or any(turn.reasoning for turn in outcome.turns)


def _seen(used: object, sign: str, lack: str, *, sure: bool = False) -> Finding:
    """Unless it is `sure`, the lack of a sign may be the model's weakness rather than the server's."""
    if used:
        return Finding(status="supported", evidence=sign)
    return Finding(
        status="ignored", confidence="high" if sure else "medium", evidence=f"accepted, but {lack}"
    )


def _said(outcome: Outcome) -> str:
    return f"the reply was {quoted(' '.join(outcome.answer.split()))}"


def _chat(prober: Prober) -> Finding:
    outcome = prober.ask(_HELLO)
    return _seen(outcome.answer.strip(), _said(outcome), "the reply had no text")


def _streaming(prober: Prober) -> Finding:
    outcome = prober.ask(_HELLO, stream=True)
    streamed = outcome.exchanges[-1].response.get("streamed") and outcome.ttft_ms is not None
    return _seen(
        streamed,
        "the text came as server-sent events",
        "no text came as server-sent events",
        sure=True,
    )


def _usage(prober: Prober) -> Finding:
    usage = prober.ask(_HELLO, stream=None).usage
    counted = f"it counted {usage.input_tokens} tokens in and {usage.output_tokens} out"
    return _seen(
        usage.input_tokens and usage.output_tokens, counted, "no tokens were counted", sure=True
    )


def _calls(prober: Prober, prompt: str, wanted: int) -> Finding:
    outcome = prober.ask_preferring(prompt, {"tool_choice": "required"}, tools=True)
    made = [
        call.arguments
        for call in outcome.calls
        if call.name == "get_weather" and call.parsed is not None
    ]
    lack = (
        "only one call was made"
        if made
        else "a call was malformed"
        if outcome.calls
        else _said(outcome)
    )
    return _seen(
        len(made) >= wanted, f"it called get_weather with {quoted(' and '.join(made[:2]))}", lack
    )


def _json_mode(prober: Prober) -> Finding:
    # Some servers want the word in the prompt. A model that merely obeys the prompt gives no object.
    outcome = prober.ask(
        "Name a colour in one plain word. Do not use JSON.", response_format={"type": "json_object"}
    )
    with suppress(ValueError):
        if isinstance(parse(outcome.answer), dict):
            return _seen(True, f"against the prompt, {_said(outcome)}", "")
    finding = _seen(
        outcome.truncated and outcome.answer.lstrip().startswith("{"),
        "it began an object",
        _said(outcome),
    )
    return replace(finding, confidence="medium")


def _json_schema(prober: Prober) -> Finding:
    properties = {"zq": {"type": "string", "enum": ["k7"]}}
    schema = {
        "type": "object",
        "properties": properties,
        "required": ["zq"],
        "additionalProperties": False,
    }
    form = {
        "type": "json_schema",
        "json_schema": {"name": "probe", "strict": True, "schema": schema},
    }
    outcome, fits = prober.ask("Reply in JSON.", response_format=form), False
    with suppress(ValueError):
        fits = parse(outcome.answer) == {"zq": "k7"}
    return _seen(
        fits, "the reply had a key and a value that only the schema gave", _said(outcome), sure=True
    )


def _stop(prober: Prober) -> Finding:
    prompt = "Count from one to ten, in words."
    free = prober.ask(prompt).answer
    if not (letters := Counter(re.findall(r"\w", free[1:])).most_common(1)):
        return Finding(
            status="unknown", confidence="low", evidence="the reply was too short to stop"
        )
    stopped, letter = prober.ask(prompt, stop=[letters[0][0]]), letters[0][0]
    ran_on = letter in stopped.answer[:-1]
    if not ran_on and not free.startswith(stopped.answer):
        return Finding(
            status="unknown", confidence="low", evidence="the two replies differed before the stop"
        )
    return _seen(
        not ran_on,
        f'told to stop at "{letter}", {_said(stopped)}',
        f'the reply ran past "{letter}"',
        sure=True,
    )


def _max_tokens(prober: Prober) -> Finding:
    outcome = prober.ask("Count from 1 to 30, with commas.", max_tokens=5)
    over = (outcome.usage.output_tokens or 0) > 8 or len(outcome.answer) > 60
    if not over and not outcome.truncated:
        return Finding(
            status="unknown", confidence="low", evidence=f"it ended by itself: {_said(outcome)}"
        )
    return _seen(
        not over, "the reply was cut off at 5 tokens", "the reply ran past 5 tokens", sure=True
    )


def _logprobs(prober: Prober) -> Finding:
    count = prober.ask(_HELLO, logprobs=True).exchanges[-1].response.get("logprobs")
    return _seen(
        count, f"{count} tokens came with their probabilities", "none came back", sure=True
    )


def _reasoning(prober: Prober) -> Finding:
    outcome = prober.ask_preferring("What is 17 times 6?", {"reasoning_effort": "low"})
    if len(prober.steps) > 1 and (refusal := prober.steps[0].fault) and not _reasoned(outcome):
        raise Refused(refusal)
    return _seen(
        _reasoned(outcome),
        "reasoning came with the reply, or was counted",
        "there was no reasoning",
    )


def _png(*colours: tuple[int, int, int], side: int = 64) -> bytes:
    """Upright stripes."""
    from PIL import Image

    image, buffer = Image.new("RGB", (len(colours), 1)), io.BytesIO()
    image.putdata(colours)
    image.resize((side, side), Image.Resampling.NEAREST).save(buffer, "PNG")
    return buffer.getvalue()


def _vision(prober: Prober) -> Finding:
    """Three colours under one question, which a guess does not pass."""
    for name, colour in _COLOURS.items():
        picture = {
            "type": "image_url",
            "image_url": {"url": f"data:image/png;base64,{b64encode(_png(colour)).decode()}"},
        }
        outcome = prober.ask(
            [{"type": "text", "text": "What colour is this image? Answer in one word."}, picture]
        )
        if [other for other in _COLOURS if re.search(rf"\b{other}\b", outcome.answer.lower())] != [
            name
        ]:
            return _seen(False, "", f"for a {name} image {_said(outcome)}")
    return _seen(True, "it named the colours of three images", "")


def _responses(prober: Prober) -> Finding:
    outcome = prober.run(responses.respond, "Say hello, in one word.")
    return _seen(outcome.answer.strip(), "the reply had text", "the reply had no text")


def _embeddings(prober: Prober) -> Finding:
    vectors = prober.run(embeddings.embed, input=["a cat", "the price of steel"]).data["embeddings"]
    differ = len({vector["sha256"] for vector in vectors}) == 2
    sign = f"two texts gave two different vectors of {vectors[0]['length']} numbers"
    return _seen(differ, sign, "two texts did not give two different vectors", sure=True)


def _image_generation(prober: Prober) -> Finding:
    image = prober.run(images.generate, "A red circle on white.").data["images"][0]
    return _seen(True, f"a whole {image['type']} of {image['size']} came back", "")


def _image_edit(prober: Prober) -> Finding:
    """The prompt does not say that the image is red on the left and blue on the right."""
    from PIL import Image

    given = _png(_COLOURS["red"], _COLOURS["blue"], side=256)

    def read(body: Body) -> Outcome:
        outcome = images.described(made := images.images_in(body))
        left, right = (
            Image.open(io.BytesIO(made[0])).convert("RGB").resize((2, 1)).tobytes()[at : at + 3]
            for at in (0, 3)
        )
        return replace(
            outcome,
            data=outcome.data | {"kept": left[0] > left[2] + 60 and right[2] > right[0] + 60},
        )

    outcome = prober.edit("Add a small white dot in the middle. Change nothing else.", given, read)
    return _seen(
        outcome.data["kept"],
        "the result kept the colours of the image sent",
        "the result is unlike the image sent",
    )


def _heard(prober: Prober, mode: Callable[[Task], Outcome], prompt: str = "") -> Finding:
    outcome = prober.run(
        mode, prompt, audio={"name": _SPEECH.name, **sound_facts(_SPEECH.read_bytes())}
    )
    return _seen(
        any(word in outcome.answer.lower() for word in _SPOKEN), _said(outcome), _said(outcome)
    )


def _speech(prober: Prober) -> Finding:
    try:
        sound = prober.run(audio.speak, "Hello.").data["audio"]
    except Refused as refused:
        if refused.fault.kind is FaultKind.BAD_SETTING:  # the route is there, with other voices
            return Finding(
                status="misconfigured", confidence="medium", evidence=refused.fault.message
            )
        raise
    return _seen(True, f"{sound['bytes']:,} bytes of {sound['type']} came back", "")


PROBES: dict[str, Callable[[Prober], Finding]] = {
    "chat": _chat,
    "streaming": _streaming,
    "usage": _usage,
    "tool_calls": lambda prober: _calls(prober, "What is the weather in Oslo?", 1),
    "parallel_tool_calls": lambda prober: _calls(
        prober, "Get the weather in Oslo and in Lima, both at once.", 2
    ),
    "json_mode": _json_mode,
    "json_schema": _json_schema,
    "stop": _stop,
    "max_tokens": _max_tokens,
    "logprobs": _logprobs,
    "reasoning": _reasoning,
    "vision": _vision,
    "responses": _responses,
    "embeddings": _embeddings,
    "image_generation": _image_generation,
    "image_edit": _image_edit,
    "transcription": lambda prober: _heard(prober, audio.transcribe),
    "speech": _speech,
    "audio_input": lambda prober: _heard(
        prober, audio.omni_call, "Repeat the words that you hear."
    ),
}


VERSION = PROBE_VERSION  # RENAMED

"""Sound to text, text to sound, and sound in a chat."""

from base64 import b64encode
from dataclasses import replace
from functools import partial

from benchsite.files.media import SOUND_NAMES, blob_facts, sound_facts
from benchsite.models.base import BadMedia, Body
from benchsite.models.reply import parse_json, whole_characters
from benchsite.records.outcome import Outcome, Turn
from benchsite.tasks.base import Mode, Task

_RAW = ("pcm", "l16", "pcm16")


def transcribe(task: Task) -> Outcome:
    fields = task.media_params | {"prompt": task.prompt or None}
    return task.post(
        "/audio/transcriptions",
        fields,
        _transcript,
        files={"file": task.file(task.item.options["audio"])},
    )


def _transcript(body: Body) -> Outcome:
    text = body.content.decode(errors="replace")
    if text.lstrip().startswith("{") or not body.content_type.startswith("text/plain"):
        text = whole_characters(parse_json(text)["text"])
    return Outcome(turns=[Turn(text=text.strip())])


def speak(task: Task) -> Outcome:
    options = task.item.options
    fields = task.media_params | {"input": task.prompt, "voice": options.get("voice", "alloy")}
    fields |= {"response_format": options["format"]} if "format" in options else {}
    return task.post("/audio/speech", fields, partial(_sound, fields.get("response_format")))


def _sound(asked: str | None, body: Body) -> Outcome:
    """It has to be sound, of the format that was asked for, and of the type that the server says."""
    family, _, claimed = body.content_type.partition(";")[0].strip().lower().partition("/")
    if (
        (asked or claimed) in _RAW and family != "text" and claimed != "json" and body.content
    ):  # it has no header to check
        return Outcome(
            data={
                "audio": {
                    "type": "audio/pcm",
                    **blob_facts(body.content),
                    "content_type": body.content_type,
                }
            }
        )
    if claimed == "html":
        raise ValueError("a proxy's page")
    try:
        facts = sound_facts(body.content)
    except ValueError as error:
        raise BadMedia(f"what came back is {error}") from None
    for said, how in (
        (claimed if family == "audio" else None, "is labelled"),
        (asked, "was asked for as"),
    ):
        if said and said not in SOUND_NAMES[facts["format"]]:
            raise BadMedia(f"the sound is {facts['format']}, but {how} {said}")
    return Outcome(data={"audio": facts | {"content_type": body.content_type}})


def omni_call(task: Task) -> Outcome:
    attached = task.item.options["audio"]
    sound = {"data": b64encode(task.file(attached)[1]).decode(), "format": attached["format"]}
    outcome = task.chat(
        task.messages({"type": "input_audio", "input_audio": sound}), task.item.tools
    )
    return (
        outcome
        if outcome.fault
        else replace(
            outcome, metrics=outcome.metrics | {"audio_returned": float("audio" in outcome.data)}
        )
    )


_AUDIO = frozenset({"audio"})
TRANSCRIPTION = Mode(
    run=transcribe,
    options=_AUDIO | {"timeout"},
    needs=("audio",),
    route="transcriptions",
    inputs=_AUDIO,
)
SPEECH = Mode(
    run=speak, options=frozenset({"voice", "format", "timeout"}), route="speech", outputs=_AUDIO
)
OMNI_CALL = Mode(
    run=omni_call,
    options=_AUDIO | {"tools", "images", "timeout"},
    needs=("audio",),
    inputs=_AUDIO | {"text"},
)

"""The three audio modes: speech to text, text to speech, and audio as input to a chat."""

from base64 import b64encode
from dataclasses import replace
from functools import partial

from benchsite.files.media import AUDIO_SUBTYPES, blob_facts, sound_facts
from benchsite.models.base import BadMedia, ResponseBody
from benchsite.models.json_text import parse_json, repair_surrogates
from benchsite.records.outcome import Outcome, Turn
from benchsite.tasks.base import Mode, Task

_DEFAULT_VOICE = "alloy"

_RAW_FORMATS = ("pcm", "l16", "pcm16")
"""These formats are bare samples, with no header by which to recognize them."""


def transcribe(task: Task) -> Outcome:
    """Send the item's audio file to be transcribed. The transcript is the answer."""
    fields = task.media_params | {"prompt": task.prompt or None}
    recording = task.read_attachment(task.item.options["audio"])
    return task.post("/audio/transcriptions", fields, _read_transcript, files={"file": recording})


def _read_transcript(body: ResponseBody) -> Outcome:
    """Return the transcript in a reply that is either plain text or JSON with a `text` field."""
    text = body.content.decode(errors="replace")
    # Some servers label JSON as plain text.
    is_json = text.lstrip().startswith("{") or not body.content_type.startswith("text/plain")
    if is_json:
        text = repair_surrogates(parse_json(text)["text"])
    return Outcome(turns=[Turn(text=text.strip())])


def speak(task: Task) -> Outcome:
    """Ask the model to speak the item's prompt, and return facts about the audio that it sends."""
    options = task.item.options
    fields = task.media_params
    fields["input"] = task.prompt
    fields["voice"] = options.get("voice", _DEFAULT_VOICE)
    if "format" in options:
        fields["response_format"] = options["format"]
    read = partial(_read_speech, requested_format=fields.get("response_format"))
    return task.post("/audio/speech", fields, read)


def _read_speech(body: ResponseBody, requested_format: str | None) -> Outcome:
    """Return the size, hash and type of the audio in a reply.

    Raise BadMedia unless it is real audio, in the format that was requested and that the reply's
    content type claims.
    """
    # For example, "audio/wav; rate=8000" has the main type "audio" and the subtype "wav".
    media_type = body.content_type.partition(";")[0].strip().lower()
    main_type, _, subtype = media_type.partition("/")

    expects_raw_samples = (requested_format or subtype) in _RAW_FORMATS
    is_text = main_type == "text" or subtype == "json"
    if expects_raw_samples and body.content and not is_text:
        facts = {"type": "audio/pcm", **blob_facts(body.content)}
        return Outcome(data={"audio": facts | {"content_type": body.content_type}})

    if subtype == "html":
        # This is not the model's output, so it must be an error and not a failure.
        raise ValueError("the reply is a web page, probably from a proxy")
    try:
        facts = sound_facts(body.content)
    except ValueError as error:
        raise BadMedia(f"what came back is {error}") from None

    actual_format = facts["format"]
    accepted_names = AUDIO_SUBTYPES[actual_format]
    if main_type == "audio" and subtype and subtype not in accepted_names:
        raise BadMedia(f"the sound is {actual_format}, but is labelled {subtype}")
    if requested_format and requested_format not in accepted_names:
        raise BadMedia(f"the sound is {actual_format}, but was asked for as {requested_format}")
    return Outcome(data={"audio": facts | {"content_type": body.content_type}})


def chat_with_audio(task: Task) -> Outcome:
    """Send a chat request that includes the item's audio file.

    The metric `audio_returned` is 1 if the reply has audio too, and otherwise 0.
    """
    attachment = task.item.options["audio"]
    recording = task.read_attachment(attachment)
    audio = {"data": b64encode(recording.content).decode(), "format": attachment["format"]}
    messages = task.build_messages({"type": "input_audio", "input_audio": audio})
    outcome = task.chat(messages, task.item.tools)
    if outcome.fault:
        return outcome
    audio_returned = 1.0 if "audio" in outcome.data else 0.0
    return replace(outcome, metrics=outcome.metrics | {"audio_returned": audio_returned})


TRANSCRIPTION = Mode(
    run=transcribe,
    options=frozenset({"audio", "timeout"}),
    required_keys=("audio",),
    route="transcriptions",
    inputs=frozenset({"audio"}),
)
SPEECH = Mode(
    run=speak,
    options=frozenset({"voice", "format", "timeout"}),
    route="speech",
    outputs=frozenset({"audio"}),
)
OMNI_CALL = Mode(
    run=chat_with_audio,
    options=frozenset({"audio", "tools", "images", "timeout"}),
    required_keys=("audio",),
    inputs=frozenset({"audio", "text"}),
)

"""Carries out one attempt at an item: builds the requests, sends them and reads the replies.

Every item has a "mode", such as `chat`, `agent` or `embeddings`, which says how that is done.
Judging the response is not part of it. To add a mode, write a module that defines a `Mode`, and
list it in `MODES`.
"""

from benchsite.tasks import (
    agent,
    audio,
    chat,
    command,
    coordination,
    embeddings,
    images,
    probe,
    responses,
)
from benchsite.tasks.base import Mode

MODES: dict[str, Mode] = {
    "chat": chat.CHAT,
    "agent": agent.AGENT,
    "responses": responses.RESPONSES,
    "embeddings": embeddings.EMBEDDINGS,
    "image_generation": images.IMAGE_GENERATION,
    "image_edit": images.IMAGE_EDIT,
    "audio_transcription": audio.TRANSCRIPTION,
    "audio_speech": audio.SPEECH,
    "omni_call": audio.OMNI_CALL,
    "command": command.COMMAND,
    "coordination": coordination.COORDINATION,
    "probe": probe.PROBE,
}
"""These are all the modes, by the name that an item gives as `mode:`."""

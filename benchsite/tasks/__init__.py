"""How one attempt is carried out. A new mode is a module, and an entry in this table."""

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

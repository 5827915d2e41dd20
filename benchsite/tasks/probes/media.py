"""The probes of inputs and outputs other than text: images, audio and embedding vectors.

Each sends a small request and returns a finding: `supported` if the reply shows that the media was
really used or produced, and `ignored` if it does not. A refused request, or a reply whose media is
broken, raises RequestFailed, which the caller interprets.
"""

import io
import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchsite.files.media import sound_facts
from benchsite.models.base import ResponseBody
from benchsite.records.capability import Finding
from benchsite.records.outcome import FaultKind, Outcome
from benchsite.tasks.audio import chat_with_audio, speak, transcribe
from benchsite.tasks.base import Task
from benchsite.tasks.embeddings import embed
from benchsite.tasks.images import describe_images, extract_images, generate_image
from benchsite.tasks.probes.findings import ignored, quote_reply, supported
from benchsite.tasks.probes.prober import Prober, RequestFailed

_RECORDING = Path(__file__).parent.parent / "probe.wav"
"""This says "The weather is sunny today".

The voice is Piper's, which was made from the public-domain LJ Speech recordings.
"""
_WORDS_IN_RECORDING = ("weather", "sunny")

_RGB_BY_COLOUR = {"green": (0, 170, 0), "red": (255, 0, 0), "blue": (0, 0, 255)}

_MIN_CHANNEL_LEAD = 60
"""An area counts as red if its red value, out of 255, exceeds its blue by more than this."""


def probe_vision(prober: Prober) -> Finding:
    """Test that the model can name the colour of an image.

    The same question is asked about three colours, so a model that cannot see fails by guessing.
    """
    question = {"type": "text", "text": "What colour is this image? Answer in one word."}
    for colour, rgb in _RGB_BY_COLOUR.items():
        png = _striped_png([rgb], side_pixels=64)
        url = f"data:image/png;base64,{b64encode(png).decode()}"
        response = prober.chat([question, {"type": "image_url", "image_url": {"url": url}}])
        if _colours_named_in(response.answer) != [colour]:
            return ignored(f"for a {colour} image {quote_reply(response)}", confidence="medium")
    return supported("it named the colours of three images")


def _colours_named_in(answer: str) -> list[str]:
    """Return those of the test colours that occur in `answer` as whole words."""
    return [colour for colour in _RGB_BY_COLOUR if re.search(rf"\b{colour}\b", answer.lower())]


def probe_embeddings(prober: Prober) -> Finding:
    """Test that two different texts get two different vectors."""
    response = prober.run_mode(embed, options={"input": ["a cat", "the price of steel"]})
    vectors = response.data["embeddings"]
    distinct_hashes = {vector["sha256"] for vector in vectors}
    if len(distinct_hashes) == 2:
        return supported(f"two texts gave two different vectors of {vectors[0]['length']} numbers")
    return ignored("two texts did not give two different vectors", confidence="high")


def probe_image_generation(prober: Prober) -> Finding:
    """Test that a prompt gets an image that can be decoded."""
    response = prober.run_mode(generate_image, "A red circle on white.")
    image = response.data["images"][0]
    return supported(f"a whole {image['type']} of {image['size']} came back")


def probe_image_edit(prober: Prober) -> Finding:
    """Test that an edited image is based on the image that was sent.

    That image is red on the left and blue on the right, which the prompt does not mention.
    """
    png = _striped_png([_RGB_BY_COLOUR["red"], _RGB_BY_COLOUR["blue"]], side_pixels=256)
    prompt = "Add a small white dot in the middle. Change nothing else."
    response = prober.edit_image(prompt, png, _read_edited_image)
    if response.data["kept"]:
        return supported("the result kept the colours of the image sent")
    return ignored("the result is unlike the image sent", confidence="medium")


def _read_edited_image(body: ResponseBody) -> Outcome:
    """Return the facts of the images in a reply. `kept` says whether the first kept its colours."""
    images = extract_images(body)
    outcome = describe_images(images)
    return replace(outcome, data=outcome.data | {"kept": _is_red_then_blue(images[0])})


def _is_red_then_blue(image_content: bytes) -> bool:
    """Return whether an image's left half is mostly red, and its right half mostly blue."""
    from PIL import Image  # It is imported here to keep start-up quick.

    image = Image.open(io.BytesIO(image_content)).convert("RGB")
    # Shrinking it to two pixels averages each half.
    left_red, _, left_blue, right_red, _, right_blue = image.resize((2, 1)).tobytes()
    left_is_red = left_red > left_blue + _MIN_CHANNEL_LEAD
    right_is_blue = right_blue > right_red + _MIN_CHANNEL_LEAD
    return left_is_red and right_is_blue


def _striped_png(rgb_colours: list[tuple[int, int, int]], side_pixels: int) -> bytes:
    """Return a square PNG image with one vertical stripe of each colour."""
    from PIL import Image  # It is imported here to keep start-up quick.

    one_row = Image.new("RGB", (len(rgb_colours), 1))
    one_row.putdata(rgb_colours)
    square = one_row.resize((side_pixels, side_pixels), Image.Resampling.NEAREST)
    buffer = io.BytesIO()
    square.save(buffer, "PNG")
    return buffer.getvalue()


def probe_transcription(prober: Prober) -> Finding:
    """Test that the transcription route recognizes words in a short recording."""
    return _probe_hearing(prober, transcribe, prompt="")


def probe_audio_input(prober: Prober) -> Finding:
    """Test that the model can repeat words from a recording that is sent in a chat message."""
    return _probe_hearing(prober, chat_with_audio, prompt="Repeat the words that you hear.")


def _probe_hearing(prober: Prober, run: Callable[[Task], Outcome], prompt: str) -> Finding:
    """Send the recording with a mode's `run` function, and look for its words in the answer."""
    audio = {"name": _RECORDING.name, **sound_facts(_RECORDING.read_bytes())}
    response = prober.run_mode(
        run, prompt, options={"audio": audio}, attachments={audio["sha256"]: _RECORDING}
    )
    answer = response.answer.lower()
    if any(word in answer for word in _WORDS_IN_RECORDING):
        return supported(quote_reply(response))
    return ignored(quote_reply(response), confidence="medium")


def probe_speech(prober: Prober) -> Finding:
    """Test that the speech route returns real audio."""
    try:
        response = prober.run_mode(speak, "Hello.")
    except RequestFailed as failure:
        if failure.fault.kind is not FaultKind.BAD_SETTING:
            raise
        # The route exists, but probably does not have the default voice.
        return Finding(status="misconfigured", confidence="medium", evidence=failure.fault.message)
    audio = response.data["audio"]
    return supported(f"{audio['bytes']:,} bytes of {audio['type']} came back")

"""The `image_generation` and `image_edit` modes.

The images that come back are decoded to prove that they are real. Only facts about them, such as
their size and hash, are kept.
"""

import binascii
from base64 import b64decode
from typing import Any

from benchsite.files.media import image_facts
from benchsite.models.base import BadMedia, ResponseBody
from benchsite.models.json_text import parse_json
from benchsite.records.outcome import Outcome
from benchsite.tasks.base import Mode, Task

INLINE_IMAGES = {"response_format": "b64_json"}
"""This asks for images in the reply, rather than as URLs. It is dropped if a server rejects it."""


def generate_image(task: Task) -> Outcome:
    """Ask the model for images that match the item's prompt."""
    fields = _request_fields(task)
    return task.post("/images/generations", fields, _read_images, preferred=INLINE_IMAGES)


def edit_image(task: Task) -> Outcome:
    """Ask the model to change the item's first image as the prompt describes."""
    files = {"image": task.read_attachment(task.item.options["images"][0])}
    fields = _request_fields(task)
    return task.post("/images/edits", fields, _read_images, files=files, preferred=INLINE_IMAGES)


def extract_images(body: ResponseBody) -> list[bytes]:
    """Return the content of each image in a reply, downloading any that is given as a URL."""
    reply = parse_json(body.content.decode())
    images = []
    for entry in reply["data"]:
        if entry.get("b64_json"):
            images.append(_decode_image(entry["b64_json"]))
        elif entry["url"].startswith("data:"):
            images.append(_decode_image(entry["url"]))
        else:
            images.append(body.fetch(entry["url"]))
    return images


def describe_images(images: list[bytes]) -> Outcome:
    """Return an outcome with the facts of each image. Raise BadMedia if one is broken, or none."""
    if not images:
        raise BadMedia("there is no image")
    try:
        facts = [image_facts(image) for image in images]
    except ValueError as error:
        raise BadMedia(f"what came back is {error}") from None
    return Outcome(data={"images": facts})


def _request_fields(task: Task) -> dict[str, Any]:
    """Return the request's fields: the prompt, and the number and size of images if set."""
    fields = task.media_params
    for name in ("n", "size"):
        if name in task.item.options:
            fields[name] = task.item.options[name]
    fields["prompt"] = task.prompt
    return fields


def _read_images(body: ResponseBody) -> Outcome:
    return describe_images(extract_images(body))


def _decode_image(text: str) -> bytes:
    """Decode base64 text, which may start with a prefix such as "data:image/png;base64,"."""
    encoded = text.rpartition(",")[2]
    try:
        return b64decode(encoded)
    except binascii.Error:
        raise BadMedia("an image is not base64") from None


IMAGE_GENERATION = Mode(
    run=generate_image,
    options=frozenset({"n", "size", "timeout"}),
    route="generations",
    inputs=frozenset(),
    outputs=frozenset({"image"}),
)
IMAGE_EDIT = Mode(
    run=edit_image,
    options=frozenset({"n", "size", "timeout", "images"}),
    required_keys=("prompt", "images"),
    route="edits",
    inputs=frozenset({"image"}),
    outputs=frozenset({"image"}),
)

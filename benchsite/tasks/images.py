"""Making an image, and editing one."""

import binascii
from base64 import b64decode
from typing import Any

from benchsite.files.media import image_facts
from benchsite.models.base import BadMedia, Body
from benchsite.models.reply import parse_json
from benchsite.records.outcome import Outcome
from benchsite.tasks.base import Mode, Task

INLINE = {"response_format": "b64_json"}


def _fields(task: Task) -> dict[str, Any]:
    own = {name: task.item.options[name] for name in ("n", "size") if name in task.item.options}
    return task.media_params | own | {"prompt": task.prompt}


def generate(task: Task) -> Outcome:
    return task.post("/images/generations", _fields(task), _read, preferred=INLINE)


def edit(task: Task) -> Outcome:
    files = {"image": task.file(task.item.options["images"][0])}
    return task.post("/images/edits", _fields(task), _read, files=files, preferred=INLINE)


def images_in(body: Body) -> list[bytes]:
    images = []
    for entry in parse_json(body.content.decode())["data"]:
        given = entry.get("b64_json") or entry["url"]
        if entry.get("b64_json") or given.startswith("data:"):
            try:
                images.append(b64decode(given.rpartition(",")[2]))
            except binascii.Error:
                raise BadMedia("an image is not base64") from None
        else:
            images.append(body.fetch(given))
    return images


def described(images: list[bytes]) -> Outcome:
    if not images:
        raise BadMedia("there is no image")
    try:
        return Outcome(data={"images": [image_facts(image) for image in images]})
    except ValueError as error:
        raise BadMedia(f"what came back is {error}") from None


def _read(body: Body) -> Outcome:
    return described(images_in(body))


_OPTIONS, _IMAGE = frozenset({"n", "size", "timeout"}), frozenset({"image"})
IMAGE_GENERATION = Mode(
    run=generate, options=_OPTIONS, route="generations", inputs=frozenset(), outputs=_IMAGE
)
IMAGE_EDIT = Mode(
    run=edit,
    options=_OPTIONS | {"images"},
    needs=("prompt", "images"),
    route="edits",
    inputs=_IMAGE,
    outputs=_IMAGE,
)

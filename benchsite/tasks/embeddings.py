"""Text to vectors, which are stored as their length and hash."""

import math
import struct
from base64 import b64decode
from functools import partial
from typing import Any

from benchsite.files.media import blob_facts
from benchsite.models.base import BadMedia, Body
from benchsite.models.reply import parse_json
from benchsite.records.outcome import Outcome
from benchsite.tasks.base import Mode, Task


def embed(task: Task) -> Outcome:
    texts = task.item.options.get("input") or [task.prompt]
    return task.post(
        "/embeddings",
        task.media_params | {"input": texts if len(texts) > 1 else texts[0]},
        partial(_read, len(texts)),
    )


def _read(inputs: int, body: Body) -> Outcome:
    vectors = [_vector(entry["embedding"]) for entry in parse_json(body.content.decode())["data"]]
    if len({len(vector) for vector in vectors}) != 1:
        raise BadMedia("the vectors differ in length" if vectors else "there is no vector")
    if len(vectors) < inputs:
        raise BadMedia(f"{inputs} inputs gave only {len(vectors)} vectors")
    hashes = [blob_facts(struct.pack(f"<{len(vector)}d", *vector))["sha256"] for vector in vectors]
    return Outcome(
        data={
            "embeddings": [
                {"length": len(v), "sha256": h} for v, h in zip(vectors, hashes, strict=True)
            ]
        }
    )


def _vector(given: Any) -> list[float]:
    if isinstance(given, str):
        packed = b64decode(given)
        given = list(struct.unpack_from(f"<{len(packed) // 4}f", packed))
    numbers = isinstance(given, list) and all(
        type(x) in (int, float) and abs(x) < math.inf for x in given
    )
    if not numbers or not any(given):
        raise BadMedia("a vector is empty, all zeros, or not finite numbers")
    return [float(x) for x in given]


EMBEDDINGS = Mode(
    run=embed,
    options=frozenset({"input", "timeout"}),
    needs=("input|prompt",),
    route="embeddings",
    outputs=frozenset({"embedding"}),
)

"""The `embeddings` mode, which turns texts into vectors.

Vectors are large, so only the length and the hash of each one are kept.
"""

import math
import struct
from base64 import b64decode
from functools import partial
from typing import Any

from benchsite.files.media import blob_facts
from benchsite.models.base import BadMedia, ResponseBody
from benchsite.models.json_text import parse_json
from benchsite.records.outcome import Outcome
from benchsite.tasks.base import Mode, Task

_BYTES_PER_FLOAT32 = 4


def embed(task: Task) -> Outcome:
    """Request a vector for each text in the item's `input`, or else for its prompt."""
    texts = task.item.options.get("input") or [task.prompt]
    fields = task.media_params
    fields["input"] = texts if len(texts) > 1 else texts[0]
    return task.post("/embeddings", fields, partial(_read_vectors, input_count=len(texts)))


def _read_vectors(body: ResponseBody, input_count: int) -> Outcome:
    """Return the length and hash of each vector in a reply.

    Raise BadMedia unless there is a valid vector for every input, and all have the same length.
    """
    reply = parse_json(body.content.decode())
    vectors = [_parse_vector(entry["embedding"]) for entry in reply["data"]]
    if not vectors:
        raise BadMedia("there is no vector")
    if any(len(vector) != len(vectors[0]) for vector in vectors):
        raise BadMedia("the vectors differ in length")
    if len(vectors) < input_count:
        raise BadMedia(f"{input_count} inputs gave only {len(vectors)} vectors")
    return Outcome(data={"embeddings": [_describe_vector(vector) for vector in vectors]})


def _parse_vector(embedding: Any) -> list[float]:
    """Return the numbers of an embedding, or raise BadMedia if they are not a usable vector.

    A server sends either a list of numbers, or little-endian 32-bit floats encoded in base64.
    """
    if isinstance(embedding, str):
        packed = b64decode(embedding)
        count = len(packed) // _BYTES_PER_FLOAT32
        embedding = list(struct.unpack_from(f"<{count}f", packed))

    is_numeric = isinstance(embedding, list) and all(map(_is_finite_number, embedding))
    if not is_numeric or not any(embedding):
        raise BadMedia("a vector is empty, all zeros, or not finite numbers")
    return [float(number) for number in embedding]


def _is_finite_number(value: Any) -> bool:
    # Comparing the exact type rules out true and false, which `isinstance` takes for integers.
    return type(value) in (int, float) and abs(value) < math.inf


def _describe_vector(vector: list[float]) -> dict[str, Any]:
    """Return a vector's length, and the SHA-256 of its numbers as little-endian 64-bit floats."""
    packed = struct.pack(f"<{len(vector)}d", *vector)
    return {"length": len(vector), "sha256": blob_facts(packed)["sha256"]}


EMBEDDINGS = Mode(
    run=embed,
    options=frozenset({"input", "timeout"}),
    required_keys=("input|prompt",),
    route="embeddings",
    outputs=frozenset({"embedding"}),
)

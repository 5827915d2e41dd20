"""The `embeddings` mode, which turns texts into vectors.

Vectors are large, so only the length and the hash of each one are kept.
"""

import struct
from functools import partial
from typing import Any

from benchsite.files.media import blob_facts
from benchsite.models.base import ResponseBody
from benchsite.models.vectors import EMBEDDINGS_ROUTE, read_vectors
from benchsite.records.outcome import Outcome
from benchsite.tasks.base import Mode, Task


def embed(task: Task) -> Outcome:
    """Request a vector for each text in the item's `input`, or else for its prompt."""
    texts = task.item.options.get("input") or [task.prompt]
    fields = task.media_params
    fields["input"] = texts if len(texts) > 1 else texts[0]
    return task.post(EMBEDDINGS_ROUTE, fields, partial(_describe_reply, input_count=len(texts)))


def _describe_reply(body: ResponseBody, input_count: int) -> Outcome:
    """Return the length and hash of each vector in a reply, or raise BadMedia."""
    vectors = read_vectors(body, input_count)
    return Outcome(data={"embeddings": [_describe_vector(vector) for vector in vectors]})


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

"""Reads the vectors in a reply from the embeddings route."""

import math
import struct
from base64 import b64decode
from typing import Any

from benchsite.models.base import BadMedia, ResponseBody
from benchsite.models.json_text import parse_json

EMBEDDINGS_ROUTE = "/embeddings"

_BYTES_PER_FLOAT32 = 4


def read_vectors(body: ResponseBody, input_count: int) -> list[list[float]]:
    """Return the vectors in a reply.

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
    return vectors


def cosine(first: list[float], second: list[float]) -> float:
    """Return the cosine of the angle between two vectors, neither of which is all zeros."""
    dot_product = math.fsum(a * b for a, b in zip(first, second, strict=True))
    return dot_product / (math.hypot(*first) * math.hypot(*second))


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

"""Computes fingerprints: hashes that tell whether two values are the same.

Fingerprints are stored with every run and compared with new ones. Any change to how they are
computed would make all stored results look out of date.
"""

import hashlib
import json
from typing import Any

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def fingerprint(value: Any) -> str:
    """Return the SHA-256 of a JSON value, in hexadecimal.

    Values that differ only in key order, in line endings, or as 1 does from 1.0 get the same hash.
    """
    canonical_json = _ENCODER.encode(_normalise(value))
    return hashlib.sha256(canonical_json.encode()).hexdigest()


def _normalise(value: Any) -> Any:
    """Return a copy of the value with Unix line endings, and with whole floats as integers."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n")
    if isinstance(value, dict):
        return {key: _normalise(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [_normalise(child) for child in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value

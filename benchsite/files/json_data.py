"""Finding or changing the texts in JSON data."""

from collections.abc import Callable
from typing import Any


def texts_in(data: Any) -> list[str]:
    """Return each text in JSON data, at any depth, apart from the keys."""
    if isinstance(data, dict):
        return texts_in(list(data.values()))
    if isinstance(data, list):
        texts = []
        for child in data:
            texts += texts_in(child)
        return texts
    return [data] if isinstance(data, str) else []


def map_texts(data: Any, change: Callable[[str], Any]) -> Any:
    """Return JSON data in which `change` has been applied to each text, apart from the keys."""
    if isinstance(data, dict):
        return {key: map_texts(child, change) for key, child in data.items()}
    if isinstance(data, list):
        return [map_texts(child, change) for child in data]
    return change(data) if isinstance(data, str) else data

"""One request, and one reply."""

from typing import Any

from benchsite.models.base import ChatRequest, Model
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome


def chat(item: Item, model: Model, params: dict[str, Any]) -> Outcome:
    return model.chat(ChatRequest(item.messages, params))

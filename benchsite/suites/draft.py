"""Drafts: the items of a suite file, after its format has read them and before they are built.

Each format makes a `Draft` for each item, and `SuiteBuilder` does the work that they share: it
merges in the suite's options, reads attached files, validates checks and computes fingerprints.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchsite.files.document import Location, Locator
from benchsite.records.item import Message
from benchsite.suites.native_spec import ItemSpec

RawCheck = tuple[dict[str, Any], Locator]
"""This is a check as the user typed it, with the function that gives `file:line` for its keys."""

_ATTACHMENT_OPTIONS = ("images", "audio")


@dataclass(frozen=True)
class Draft:
    """One item whose checks are not yet validated."""

    spec: ItemSpec
    content: Any
    """This is hashed into the item's fingerprint. It leaves out what the suite gives every item."""
    messages: list[Message]
    """These are sent to the model, so they include the suite's system prompt."""
    checks: Sequence[RawCheck]
    where: str
    """This starts a message about the item, as in `math.yaml:4: item "add"`."""
    problem: str | None = None
    """This error stops a run that selects the item. The suite's other items can still run."""
    model: str | None = None
    """This is the model that the item asks for, in a format that lets items choose."""
    variables: Mapping[str, Any] = field(default_factory=dict)
    """These are the cells of the item's row, or its `vars`."""
    has_left_out_checks: bool = False
    """This is true if an optional check was left out, which may leave the item with none."""
    lacks_prompt: bool = False
    """This is true if the item would fill in the suite's prompt, and the suite has none."""


def item_content(spec: ItemSpec, messages: list[Message]) -> Any:
    """Return the `content` of a draft: its messages, with its own options if it has any.

    The names of attached files are left out, so renaming one does not edit the item; the builder
    adds their hashes instead. An item with no id keeps the names, because its id is made from this
    content, and the names may be all that distinguishes it.
    """
    options = spec.options()
    if spec.id is not None:
        for name in _ATTACHMENT_OPTIONS:
            options.pop(name, None)
    if spec.vars:
        options["vars"] = spec.vars
    if not options:
        return messages
    return {"messages": messages, **options}


def with_system_prompt(system: str | None, messages: list[Message]) -> list[Message]:
    """Return `messages` after the suite's system prompt, unless they start with their own."""
    if not system or not messages or messages[0]["role"] == "system":
        return messages
    return [{"role": "system", "content": system}, *messages]


def labelled_items(
    raw_items: Sequence[Any], parent: Location = ("items",)
) -> Iterator[tuple[Any, Location, str]]:
    """Yield each entry of the list at `parent`, with its location and a label for messages.

    The label, such as `item "add"`, uses the entry's id, or its position if it has no id.
    """
    for index, raw_item in enumerate(raw_items):
        item_id = raw_item.get("id") if isinstance(raw_item, dict) else None
        label = f'item "{item_id}"' if item_id else f"item {index + 1}"
        yield raw_item, (*parent, index), label

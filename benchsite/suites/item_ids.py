"""Giving each item of a suite its id. An item that states none gets a hash of its content."""

from collections import Counter
from typing import Any

from benchsite.errors import UserError
from benchsite.records.fingerprint import fingerprint
from benchsite.suites.draft import Draft

SHORT_HASH_LENGTH = 12


def content_id(content: Any) -> str:
    """Return the id of the first item that has this content and states no id."""
    return fingerprint(content)[:SHORT_HASH_LENGTH]


def numbered_id(content_hash: str, copy_number: int) -> str:
    """Return the id of one of several identical items, which are counted from 1."""
    return content_hash if copy_number == 1 else f"{content_hash}-{copy_number}"


class ItemIds:
    """Gives each item of a suite a unique id."""

    def __init__(self, warnings: list[str]) -> None:
        self._warnings = warnings
        self._line_by_id: dict[str, str] = {}
        self._copies_by_hash: Counter[str] = Counter()

    def assign(self, draft: Draft) -> str:
        """Return the draft's id, or else one made from its content. Raise if it is in use."""
        item_id = draft.spec.id or self._id_from_content(draft)
        if item_id in self._line_by_id:
            raise UserError(
                f'{draft.where}: the id "{item_id}" is already used at '
                f'{self._line_by_id[item_id]}. Give each item its own, such as "{item_id}-2".'
            )
        # Keep `file:line`, without the label that follows it.
        self._line_by_id[item_id] = draft.where.partition(": item ")[0]
        return item_id

    def _id_from_content(self, draft: Draft) -> str:
        """Return a hash of the draft's content, numbered if an earlier item is identical."""
        content_hash = content_id(draft.content)
        self._copies_by_hash[content_hash] += 1
        copies = self._copies_by_hash[content_hash]
        if copies > 1:
            self._warnings.append(
                f"{draft.where}: the same as {self._line_by_id[content_hash]}, so it counts twice."
            )
        return numbered_id(content_hash, copies)

"""Recognises the *pointer* that Git LFS leaves in place of a file whose content it stores."""

import re

from benchsite.errors import UserError

_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\r?\n"
    rb"oid sha256:(?P<object_id>[0-9a-f]{64})\r?\n"
)


class LfsContentMissing(UserError):
    """Git LFS holds a file's content, and this clone does not have it."""

    def __init__(self, name: str, object_id: str) -> None:
        """`object_id` is the SHA-256 of the content."""
        self.object_id = object_id
        super().__init__(
            f"{name}: Git LFS holds this file, and only a pointer to it is here. "
            "Run `git lfs pull`, or `git lfs fetch --all` for a file in another commit. "
            "In a workflow, check out with `lfs: true`."
        )


def lfs_object_id(content: bytes) -> str | None:
    """Return the id of the real content if `content` is a pointer, and otherwise None."""
    pointer = _POINTER.match(content)
    return pointer["object_id"].decode() if pointer else None


def refuse_lfs_pointer(content: bytes, name: str) -> None:
    """Raise LfsContentMissing if a file's content is only a pointer."""
    object_id = lfs_object_id(content)
    if object_id:
        raise LfsContentMissing(name, object_id)

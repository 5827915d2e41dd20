"""Passes a comment from a fork's job, which may not post it, to a trusted job that may.

The fork's job saves the comment as a JSON file (`benchsite comment --save`) and uploads it as a
workflow *artifact*. The trusted job loads and posts it (`benchsite comment --from`).

Whoever opened the pull request controls that file. It therefore holds no Markdown, but only plain
text inside *blocks* (paragraphs, tables and so on), which the trusted job renders and escapes
itself. Blocks and fields that could carry a link, an anchor or markup are neither saved nor loaded.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Any

from benchsite.errors import UserError
from benchsite.files.text import display_path, read_bytes
from benchsite.github.comment import Comment
from benchsite.github.sections import Section
from benchsite.records.names import short_commit
from benchsite.render import blocks
from benchsite.render.writers.markdown import write_markdown
from benchsite.store.pull import event_field

_MAX_FILE_BYTES = 20 * 2**20

# Only these types, and only these fields of them, can be in the file. An object is written as its
# type's name and its fields' values in this order, as in {"Badge": ["Regressed", "bad"]}.
_SAFE_FIELDS_BY_TYPE: dict[type, tuple[str, ...]] = {
    Section: ("name", "blocks"),
    blocks.Code: ("text",),
    blocks.Strong: ("content",),
    blocks.Badge: ("text", "tone"),
    blocks.Heading: ("level", "content"),
    blocks.Paragraph: ("content", "tone"),
    blocks.Bullets: ("entries",),
    blocks.Column: ("title", "numeric"),
    blocks.Table: ("columns", "rows", "caption"),
    blocks.Facts: ("entries",),
    blocks.Quote: ("label", "text", "note", "checks"),
    blocks.SideBySide: ("base", "head"),
    blocks.TextDiff: ("label", "lines"),
    blocks.Card: ("title", "blocks"),
    blocks.Fold: ("summary", "blocks"),
}
_SAFE_TYPES_BY_NAME = {safe_type.__name__: safe_type for safe_type in _SAFE_FIELDS_BY_TYPE}

# Apart from text, a field can only be unset, a boolean (equal to 0 or 1) or a heading's level.
_SAFE_NON_TEXT_VALUES = (None, 0, 1, 2, 3, 4)

# Decoding or rendering a file of the wrong shape can raise any of these.
_MALFORMED_FILE_ERRORS = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    AssertionError,
    RecursionError,
)


@dataclass(frozen=True)
class SavedComment:
    """This is the content of the artifact."""

    pull: int
    """This is the number of the pull request."""
    head: str
    """This is the id of the commit that the comment is about."""
    sections: Sequence[Section]


def save(path: Path, saved: SavedComment) -> None:
    """Write the comment to a JSON file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    data = {"pull": saved.pull, "head": saved.head, "sections": _encode(saved.sections)}
    path.write_bytes(json.dumps(data).encode())


def load_fork_comment(path: Path, name: str, author: str | None) -> Comment:
    """Return the comment that a fork's job saved, for a `workflow_run` job to post.

    The commit that the file names is checked against the event that started this job. GitHub wrote
    the event, so only that can be trusted to say which commit the fork's job ran on.
    """
    saved = _load(path)
    head = event_field("workflow_run", "head_sha")
    workflow_run_id = event_field("workflow_run", "id")
    if not isinstance(head, str) or not isinstance(workflow_run_id, int):
        raise UserError(
            "--from works only in a job that a workflow_run event started, "
            "and GITHUB_EVENT_PATH holds no such event."
        )
    if saved.head != head:
        raise UserError(
            f"{display_path(path)}: this comment is not about {short_commit(head)}, "
            "the commit that its job ran on. Nothing was posted."
        )

    warning = blocks.Paragraph("These figures come from the fork's own job, and are not verified.")
    sections = list(saved.sections)
    sections.insert(1, Section("the note about forks", [warning]))  # The verdict stays first.
    return Comment(
        sections=sections,
        pull=saved.pull,
        head=head,
        job=workflow_run_id,
        name=name,
        author=author,
        untrusted=True,
    )


def _load(path: Path) -> SavedComment:
    """Read a saved comment. Raise UserError if the file is anything else."""
    content = read_bytes(path)
    try:
        return _parse(content)
    except _MALFORMED_FILE_ERRORS:
        raise UserError(
            f"{display_path(path)}: this is not a file that `benchsite comment --save` writes. "
            "Use the same version of benchsite in both jobs."
        ) from None


def _parse(content: bytes) -> SavedComment:
    """Return the comment in a file's content, or raise one of `_MALFORMED_FILE_ERRORS`."""
    if len(content) > _MAX_FILE_BYTES:
        raise ValueError("the file is too large")
    match json.loads(content):
        case {"pull": int(pull), "head": str(head), "sections": list(encoded_sections)}:
            sections = _decode(encoded_sections)
        case _:
            raise ValueError("a key is missing, or has the wrong type")
    # Decoding does not check the fields' types. A trial rendering fails if any is wrong.
    for section in sections:
        start_of_name = blocks.Paragraph(section.name[:1])
        write_markdown([start_of_name, *section.blocks])
    return SavedComment(pull, head, sections)


def _encode(value: Any) -> Any:
    """Return sections, blocks or text as JSON data that has only the safe types and fields."""
    if isinstance(value, list | tuple):
        return [_encode(child) for child in value]
    field_names = _SAFE_FIELDS_BY_TYPE.get(type(value))
    if field_names is not None:
        field_values = [_encode(getattr(value, name)) for name in field_names]
        return {type(value).__name__: field_values}
    if is_dataclass(value):
        # Any other block, such as a link, is reduced to the content inside it.
        return _encode(getattr(value, "content", ""))
    return value


def _decode(value: Any) -> Any:
    """Rebuild the objects that `_encode` wrote. Raise an error for anything that is not safe."""
    if isinstance(value, list):
        return tuple(_decode(child) for child in value)
    if isinstance(value, dict):
        [(type_name, field_values)] = value.items()  # This fails unless there is exactly one key.
        safe_type = _SAFE_TYPES_BY_NAME[type_name]
        fields = zip(_SAFE_FIELDS_BY_TYPE[safe_type], _decode(field_values), strict=True)
        return safe_type(**dict(fields))
    if isinstance(value, str):
        # JSON can hold lone surrogates, which cannot be sent as UTF-8. They become "?".
        return value.encode(errors="replace").decode()
    if value not in _SAFE_NON_TEXT_VALUES:
        raise ValueError(value)
    return value

"""A comment as data, handed from a fork's job to one that may post it.

Whoever opened the pull request controls this file. So it holds no markup: only text, in blocks that the
trusted side renders itself. Blocks and fields that carry a link, an anchor or prose do not cross.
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
from benchsite.render import blocks as b
from benchsite.render.writers.markdown import write_markdown
from benchsite.store.pull import event_field

_MOST_BYTES = 20 * 2**20
_FIELDS: dict[type, tuple[str, ...]] = {
    Section: ("name", "blocks"),
    b.Code: ("text",),
    b.Strong: ("content",),
    b.Badge: ("text", "tone"),
    b.Heading: ("level", "content"),
    b.Paragraph: ("content", "tone"),
    b.Bullets: ("entries",),
    b.Column: ("title", "numeric"),
    b.Table: ("columns", "rows"),
    b.Facts: ("entries",),
    b.Quote: ("label", "text", "note", "checks"),
    b.SideBySide: ("base", "head"),
    b.TextDiff: ("label", "lines"),
    b.Card: ("title", "blocks"),
    b.Fold: ("summary", "blocks"),
}
_BY_NAME = {kind.__name__: kind for kind in _FIELDS}


@dataclass(frozen=True)
class Saved:
    pull: int
    head: str
    sections: Sequence[Section]


def save(path: Path, saved: Saved) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    data = {"pull": saved.pull, "head": saved.head, "sections": _encode(saved.sections)}
    path.write_bytes(json.dumps(data).encode())


def forwarded(path: Path, name: str, author: str | None) -> Comment:
    """For a `workflow_run` job. Only the event, which GitHub wrote, says which commit the fork's job ran on."""
    saved, head, job = (
        _load(path),
        event_field("workflow_run", "head_sha"),
        event_field("workflow_run", "id"),
    )
    if not isinstance(head, str) or not isinstance(job, int):
        raise UserError(
            "--from is for a job that a workflow_run event started, and GITHUB_EVENT_PATH holds none."
        )
    if saved.head != head:
        raise UserError(
            f"{display_path(path)}: it is about another commit than its job ran on, {head[:7]}. Nothing was posted."
        )
    caution = Section("its origin", [b.Paragraph("These figures come from the fork's own job.")])
    sections = [*saved.sections[:1], caution, *saved.sections[1:]]
    return Comment(
        sections=sections,
        pull=saved.pull,
        head=head,
        job=job,
        name=name,
        author=author,
        untrusted=True,
    )


def _load(path: Path) -> Saved:
    content = read_bytes(path)
    try:
        data = json.loads(content) if len(content) <= _MOST_BYTES else None
        match data:
            case {"pull": int(pull), "head": str(head), "sections": list(encoded)}:
                sections = _decode(encoded)
                for section in sections:
                    write_markdown(
                        [b.Paragraph(section.name[:1]), *section.blocks]
                    )  # it refuses any other shape
                return Saved(pull, head, sections)
    except (ValueError, TypeError, LookupError, AttributeError, AssertionError, RecursionError):
        pass
    raise UserError(
        f"{display_path(path)}: this is not what `benchsite comment --save` writes. Use one version on both sides."
    )


def _encode(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_encode(inner) for inner in value]
    if type(value) in _FIELDS:
        return {
            type(value).__name__: [_encode(getattr(value, name)) for name in _FIELDS[type(value)]]
        }
    return _encode(getattr(value, "content", "")) if is_dataclass(value) else value


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_decode, value))
    if isinstance(value, dict):
        ((name, fields),) = value.items()
        return _BY_NAME[name](**dict(zip(_FIELDS[_BY_NAME[name]], _decode(fields), strict=True)))
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if value not in (None, 0, 1, 2, 3, 4):  # a flag, or a heading's level
        raise ValueError(value)
    return value

"""What changed in the setup."""

import difflib
import json
from collections.abc import Iterator, Sequence
from typing import Literal

from benchsite.analysis.changes import Change
from benchsite.analysis.comparison import Comparison
from benchsite.render import figures as f
from benchsite.render.blocks import Block, Bullets, Code, Heading, Inline, Muted, Strong, TextDiff

_TEXTS = {"system": "System prompt", "prompt": "Prompt template"}
_NOTES = {
    "served_model": "as the server reported it",
    "system_fingerprint": "as the server reported it",
    "watch": "its content",
}
_CONTEXT = 2
_LONGEST_INLINE = 100


def _lines(base: str, head: str) -> Iterator[tuple[Literal["-", "+", " "], str]]:
    old, new = base.split("\n") if base else [], head.split("\n") if head else []
    for at, group in enumerate(
        difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(_CONTEXT)
    ):
        if at:
            yield " ", "..."
        for action, old_start, old_end, new_start, new_end in group:
            if action == "equal":
                yield from ((" ", line) for line in old[old_start:old_end])
            else:
                yield from (("-", line) for line in old[old_start:old_end])
                yield from (("+", line) for line in new[new_start:new_end])


def _scope(keys: list[tuple[str, str]], everyone: list[tuple[str, str]]) -> str:
    """Whom a change touches, as briefly as is exact."""
    if keys == everyone:
        return ""
    for side in (0, 1):
        names = list(dict.fromkeys(key[side] for key in keys))
        if keys == [key for key in everyone if key[side] in names]:
            return ", ".join(names)
    return ", ".join(f"{suite} on {model}" for suite, model in keys)


def _spread(value: object) -> str:
    return (
        ""
        if value is None
        else value
        if isinstance(value, str)
        else json.dumps(value, indent=2, ensure_ascii=False)
    )


def _value(value: object) -> Inline:
    return Muted("not set") if value is None else Code(f.setting(value))


def changes_view(
    comparisons: Sequence[Comparison], loosened: Sequence[tuple[str, Change]] = ()
) -> Iterator[Block]:
    """Each change once, with the comparisons that it touches."""
    everyone = [c.head.run.key for c in comparisons if c.base]
    touched: dict[str, tuple[Change, list[tuple[str, str]]]] = {}
    for comparison in comparisons:
        for change in comparison.changes:
            touched.setdefault(repr(change), (change, []))[1].append(comparison.head.run.key)
    scoped = [(change, _scope(keys, everyone)) for change, keys in touched.values()]
    scoped += [(change, suite) for suite, change in loosened]
    if not scoped:
        return
    between_models = any(c.base and c.base.run.model != c.model for c in comparisons)
    yield Heading(2, "What differs in the setup" if between_models else "What changed in the setup")
    others: list[Inline] = []
    for change, scope in scoped:
        note = "gate loosened" if change.loosens else _NOTES.get(change.setting.partition(".")[0])
        notes = "; ".join(filter(None, (note, scope)))
        aside = Muted(f" ({notes})") if notes else ""
        if change.setting in _TEXTS:
            yield TextDiff(
                (Strong(_TEXTS[change.setting]), aside),
                list(_lines(change.base or "", change.head or "")),
            )
        elif max(len(f.setting(change.base)), len(f.setting(change.head))) > _LONGEST_INLINE:
            yield TextDiff(
                (Strong(change.setting), aside),
                list(_lines(_spread(change.base), _spread(change.head))),
            )
        else:
            others.append(
                (
                    Strong(change.setting),
                    ": ",
                    _value(change.base),
                    " → ",
                    _value(change.head),
                    aside,
                )
            )
    if others:
        yield Bullets(others)

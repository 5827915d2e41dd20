"""Shows which settings differ between the two sides of a diff: prompts, parameters and gates.

The *base* is the side from before a change, and the *head* is the side from after it. A *gate* is
a rule that can fail a diff. A gate is *loosened* if it now lets more through.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from benchsite.analysis.changes import Change
from benchsite.analysis.comparison import Comparison
from benchsite.records.run import RunKey
from benchsite.render import figures
from benchsite.render.blocks import (
    Block,
    Bullets,
    Code,
    DiffLine,
    Heading,
    Inline,
    Muted,
    Strong,
    TextDiff,
)

# These settings are always shown as a line-by-line diff, under these titles.
_TITLE_BY_PROMPT_SETTING = {"system": "System prompt", "prompt": "Prompt template"}

# Any other setting is shown as a diff only if one of its values is longer than this.
_MAX_INLINE_VALUE_CHARS = 100

_DIFF_CONTEXT_LINES = 2

# The key is the part of a setting's name before any dot, such as "watch" in "watch.prompts.py".
_NOTE_BY_SETTING = {
    "served_model": "as reported by the server",
    "system_fingerprint": "as reported by the server",
    "address": "hash of where the requests go",
    "watch": "hash of the file's content",
}


@dataclass(frozen=True)
class _ScopedChange:
    """Pairs a changed setting with the suites or models that it affects."""

    change: Change
    scope: str
    """This names them for the reader. It is empty if the change affects every comparison."""


def changes_view(
    comparisons: Sequence[Comparison], loosened: Sequence[tuple[str, Change]] = ()
) -> Iterator[Block]:
    """Yield a section that lists each changed setting once, or nothing if none changed.

    `loosened` holds the loosened gates of suites that have no comparison, each after its suite.
    """
    scoped_changes = _distinct_changes(comparisons)
    scoped_changes += [_ScopedChange(change, suite) for suite, change in loosened]
    if not scoped_changes:
        return

    if any(_compares_two_models(comparison) for comparison in comparisons):
        yield Heading(2, "What differs in the setup")
    else:
        yield Heading(2, "What changed in the setup")

    short_changes = []
    for scoped in scoped_changes:
        if _needs_text_diff(scoped.change):
            yield _text_diff(scoped)
        else:
            short_changes.append(_one_line_change(scoped))
    if short_changes:
        yield Bullets(short_changes)


def _compares_two_models(comparison: Comparison) -> bool:
    """Return whether the base and the head are runs of different models."""
    return comparison.base is not None and comparison.base.run.model != comparison.model


def _distinct_changes(comparisons: Sequence[Comparison]) -> list[_ScopedChange]:
    """Return each change that any of the comparisons has, once, with the ones that it affects."""
    # A change can hold lists and dicts, so it is not hashable. Its repr stands in for it.
    change_by_repr: dict[str, Change] = {}
    affected_by_repr: dict[str, list[RunKey]] = {}
    for comparison in comparisons:
        for change in comparison.changes:
            change_repr = repr(change)
            change_by_repr.setdefault(change_repr, change)
            affected_by_repr.setdefault(change_repr, []).append(comparison.head.run.key)

    compared = [comparison.head.run.key for comparison in comparisons if comparison.base]
    scoped_changes = []
    for change_repr, change in change_by_repr.items():
        scope = _describe_scope(affected_by_repr[change_repr], compared)
        scoped_changes.append(_ScopedChange(change, scope))
    return scoped_changes


def _describe_scope(affected: list[RunKey], compared: list[RunKey]) -> str:
    """Return the shortest exact way to name some of the compared (suite, model) pairs.

    That is nothing if it is all of them, or else whole suites, whole models, or each pair.
    """
    if affected == compared:
        return ""

    # dict.fromkeys drops duplicates and keeps the order.
    suites = dict.fromkeys(suite for suite, _ in affected)
    if affected == [(suite, model) for suite, model in compared if suite in suites]:
        return ", ".join(suites)

    models = dict.fromkeys(model for _, model in affected)
    if affected == [(suite, model) for suite, model in compared if model in models]:
        return ", ".join(models)

    return ", ".join(f"{suite} on {model}" for suite, model in affected)


def _remarks(scoped: _ScopedChange) -> Inline:
    """Return what goes in brackets after a change: a note on the setting, and what it affects."""
    change = scoped.change
    setting_family = change.setting.removeprefix("model.").split(".")[0]
    remarks = []
    if change.loosens:
        remarks.append("gate loosened")
    elif setting_family in _NOTE_BY_SETTING:
        remarks.append(_NOTE_BY_SETTING[setting_family])
    if scoped.scope:
        remarks.append(scoped.scope)
    if not remarks:
        return ""
    return Muted(f" ({'; '.join(remarks)})")


def _one_line_change(scoped: _ScopedChange) -> Inline:
    """Return a change as "setting: old → new"."""
    change = scoped.change
    old_value = _inline_value(change.base)
    new_value = _inline_value(change.head)
    return Strong(change.setting), ": ", old_value, " → ", new_value, _remarks(scoped)


def _inline_value(value: object) -> Inline:
    """Return a setting's value as code, or "not set" for None."""
    if value is None:
        return Muted("not set")
    return Code(figures.setting_value(value))


def _needs_text_diff(change: Change) -> bool:
    """Return whether the setting is a prompt, or has a value too long to show within a line."""
    if change.setting in _TITLE_BY_PROMPT_SETTING:
        return True
    values = (figures.setting_value(change.base), figures.setting_value(change.head))
    return any(len(value) > _MAX_INLINE_VALUE_CHARS for value in values)


def _text_diff(scoped: _ScopedChange) -> TextDiff:
    """Return a change as a line-by-line diff of its two values."""
    change = scoped.change
    title = _TITLE_BY_PROMPT_SETTING.get(change.setting, change.setting)
    lines = _diff_lines(_value_lines(change.base), _value_lines(change.head))
    return TextDiff((Strong(title), _remarks(scoped)), lines)


def value_text(value: object) -> str:
    """Return a setting's value as text. Anything but a string is laid out as indented JSON."""
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def _value_lines(value: object) -> list[str]:
    """Return the lines of a setting's value."""
    if value is None or value == "":
        return []
    return value_text(value).split("\n")


def _diff_lines(old: list[str], new: list[str]) -> list[DiffLine]:
    """Return the removed and added lines, with some context, and "..." between distant changes."""
    matcher = SequenceMatcher(a=old, b=new, autojunk=False)
    lines: list[DiffLine] = []
    for hunk in matcher.get_grouped_opcodes(_DIFF_CONTEXT_LINES):
        if lines:
            lines.append((" ", "..."))
        for operation, old_start, old_end, new_start, new_end in hunk:
            if operation == "equal":
                lines += [(" ", line) for line in old[old_start:old_end]]
            else:
                lines += [("-", line) for line in old[old_start:old_end]]
                lines += [("+", line) for line in new[new_start:new_end]]
    return lines

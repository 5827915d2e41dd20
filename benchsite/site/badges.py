"""Makes the badges that show a leaderboard's scores in a README."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from benchsite.analysis.ranking import Placed
from benchsite.render import figures
from benchsite.render.templating import Templates
from benchsite.render.text import one_line
from benchsite.site.addresses import badge_file
from benchsite.site.cache import Files
from benchsite.site.context import Context

_MAX_TEXT_CHARACTERS = 48
_ENDING_CHARACTERS = 7
"""A shortened text keeps this much of its end, which holds the score or a model's variant."""

_FIRST_WIDE_CHARACTER = "\u2e80"
"""The Chinese, Japanese and Korean scripts start here in Unicode."""
_NARROW_CHARACTER_PIXELS = 6.4
_WIDE_CHARACTER_PIXELS = 11


class _BadgeValue(NamedTuple):
    """This is the right half of a badge."""

    text: str
    is_ranked: bool = False


_NOT_RANKED = _BadgeValue("not ranked")


def badge_files(
    label: str,
    stems: Sequence[str],
    rows: Sequence[Placed],
    models: Iterable[str],
    context: Context,
) -> Files:
    """Yield a badge for the leader of a leaderboard, and one for each of `models`.

    `stems` name the leaderboard in paths, today and formerly. `models` are all that have ever been
    on it, so that no badge in a README stops working.
    """
    leader_badge = _badge(label, _leader_value(rows), context.templates)
    for stem in stems:
        yield badge_file(stem), leader_badge

    ranked_rows = {row.model: row for row in rows if row.place}
    for model in models:
        value = _NOT_RANKED
        if model in ranked_rows:
            value = _BadgeValue(figures.percent(ranked_rows[model].score), is_ranked=True)
        elif model in context.settings.retired:
            value = _BadgeValue("retired")
        badge = _badge(f"{label} · {model}", value, context.templates)
        for stem in stems:
            for name in context.settings.model_names(model):
                yield badge_file(stem, name), badge


def _leader_value(rows: Sequence[Placed]) -> _BadgeValue:
    """Return the leading model and its score, or that several share the lead."""
    leaders = [row for row in rows if row.rank == 1]
    if not leaders:
        return _NOT_RANKED
    score = figures.percent(leaders[0].score)
    if len(leaders) > 1:
        return _BadgeValue(f"tied at {score}", is_ranked=True)
    return _BadgeValue(f"{leaders[0].model} {score}", is_ranked=True)


def _badge(label: str, value: _BadgeValue, templates: Templates) -> str:
    """Return the SVG of one badge."""
    full_label = one_line(label)
    full_value = one_line(value.text)
    short_label = _shorten(full_label)
    short_value = _shorten(full_value)
    return templates.render_file(
        "badge.svg",
        title=f"{full_label}: {full_value}",
        label=short_label,
        value=short_value,
        label_width=_estimate_width(short_label),
        value_width=_estimate_width(short_value),
        is_ranked=value.is_ranked,
    )


def _shorten(text: str) -> str:
    """Return the text, with its middle left out if it is too long for a badge."""
    if len(text) <= _MAX_TEXT_CHARACTERS:
        return text
    ending = "…" + text[-_ENDING_CHARACTERS:]
    return text[: _MAX_TEXT_CHARACTERS - len(ending)] + ending


def _estimate_width(text: str) -> int:
    """Return about how many pixels wide the text is in a badge's font."""
    width = 0.0
    for character in text:
        is_wide = character >= _FIRST_WIDE_CHARACTER
        width += _WIDE_CHARACTER_PIXELS if is_wide else _NARROW_CHARACTER_PIXELS
    return round(width)

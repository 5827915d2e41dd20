"""Makes the badges that show a suite's scores in a README."""

from benchsite.analysis.leaderboard import Board, Row
from benchsite.render import figures
from benchsite.render.templating import Templates
from benchsite.render.text import one_line
from benchsite.site.addresses import badge_file
from benchsite.site.cache import Files

_MAX_TEXT_CHARACTERS = 48
_ENDING_CHARACTERS = 7
"""A shortened text keeps this much of its end, which holds the score or a model's variant."""

_FIRST_WIDE_CHARACTER = "\u2e80"
"""The Chinese, Japanese and Korean scripts start here in Unicode."""
_NARROW_CHARACTER_PIXELS = 6.4
_WIDE_CHARACTER_PIXELS = 11


def badge_files(board: Board, templates: Templates) -> Files:
    """Yield a badge for the leader of a leaderboard, and one for each model on it."""
    yield badge_file(board.suite), _badge(board.suite, _leader_text(board), templates)

    # A model can have a ranked row and an unranked one. The ranked one comes first.
    row_by_model: dict[str, Row] = {}
    for row in board.rows:
        row_by_model.setdefault(row.model, row)
    for model, row in row_by_model.items():
        score = figures.percent(row.score) if row.rank else None
        yield badge_file(board.suite, model), _badge(f"{board.suite} · {model}", score, templates)


def _leader_text(board: Board) -> str | None:
    """Return the leading model and its score, or None if no model is ranked."""
    leaders = [row for row in board.ranked if row.rank == 1]
    if not leaders:
        return None
    score = figures.percent(leaders[0].score)
    if len(leaders) > 1:
        return f"tied at {score}"
    return f"{leaders[0].model} {score}"


def _badge(label: str, value: str | None, templates: Templates) -> str:
    """Return the SVG of one badge. Without a value, it says "not ranked"."""
    full_label = one_line(label)
    full_value = one_line(value or "not ranked")
    short_label = _shorten(full_label)
    short_value = _shorten(full_value)
    return templates.render_file(
        "badge.svg",
        title=f"{full_label}: {full_value}",
        label=short_label,
        value=short_value,
        label_width=_estimate_width(short_label),
        value_width=_estimate_width(short_value),
        is_ranked=value is not None,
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

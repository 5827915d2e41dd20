"""Badges for a README."""

from benchsite.analysis.leaderboard import Board, Row
from benchsite.render import figures as f
from benchsite.render.text import escape, one_line
from benchsite.site.addresses import badge_file
from benchsite.site.cache import Files

_LONGEST = 48


def badge_files(board: Board) -> Files:
    """One for the leader, and one for each model."""
    leaders = [row for row in board.ranked if row.rank == 1]
    text = (
        f"{leaders[0].model if len(leaders) == 1 else 'tied at'} {f.percent(leaders[0].score)}"
        if leaders
        else None
    )
    yield badge_file(board.suite), _badge(board.suite, text)
    rows: dict[str, Row] = {row.model: row for row in reversed(board.rows)}
    for model, row in rows.items():
        yield (
            badge_file(board.suite, model),
            _badge(f"{board.suite} · {model}", f.percent(row.score) if row.rank else None),
        )


def _badge(label: str, value: str | None) -> str:
    """The colour says only whether there is a figure: no score is good or bad by itself."""
    texts = [one_line(text) for text in (label, value or "not ranked")]
    shown = [
        text if len(text) <= _LONGEST else f"{text[: _LONGEST - 8]}…{text[-7:]}" for text in texts
    ]
    widths = [
        round(sum(6.4 if character < "\u2e80" else 11 for character in text)) for text in shown
    ]
    left, right = (width + 14 for width in widths)
    words = "".join(
        f'<text x="{x + 7}" y="14" textLength="{width}">{escape(text)}</text>'
        for x, width, text in zip((0, left), widths, shown, strict=True)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img">'
        f"<title>{escape(': '.join(texts))}</title>"
        f'<clipPath id="round"><rect width="{left + right}" height="20" rx="3"/></clipPath><g clip-path="url(#round)">'
        f'<rect width="{left}" height="20" fill="#414b57"/>'
        f'<rect x="{left}" width="{right}" height="20" fill="{"#2563c9" if value else "#6b7480"}"/></g>'
        f'<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">{words}</g></svg>\n'
    )

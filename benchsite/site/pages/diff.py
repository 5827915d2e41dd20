"""Diffs: of a commit, of a chosen pair, and of one model against another."""

from collections.abc import Iterator

from benchsite.analysis.comparison import Match, compare
from benchsite.analysis.diff import Diff
from benchsite.analysis.leaderboard import Board
from benchsite.records.names import safe_name
from benchsite.records.run import Gates
from benchsite.render import figures as f
from benchsite.render.blocks import Badge, Block, Heading, Link, Navigation, Paragraph
from benchsite.render.views.changes import changes_view
from benchsite.render.views.comparison import breakdown, key_figures
from benchsite.render.views.diff import details_view, gate_view, verdict_view
from benchsite.render.views.flips import flips_view
from benchsite.site.addresses import diff_page, suite_page, versus_page
from benchsite.site.cache import Files
from benchsite.site.context import Context
from benchsite.site.pages.history import Neighbours, step_header
from benchsite.site.timeline import Entry

_ANSWERS_ON_A_PAGE = 300
_FEWEST_ANSWERS = 10
_ANSWERS_BETWEEN_MODELS = 25


def _content(diff: Diff, context: Context, *, with_answers: bool) -> Iterator[Block]:
    moved = sum(bool(comparison.paired.moves) for comparison in diff.comparisons)
    detail = context.detail(
        max(_FEWEST_ANSWERS, _ANSWERS_ON_A_PAGE // (2 * moved or 1)) if with_answers else 0
    )
    yield from verdict_view(diff, detail)
    if not diff.gate.passed or diff.gate.accepted or diff.gate.warnings:
        yield from gate_view(diff)
    yield from details_view(diff, detail)


def step_diff_page(entry: Entry, neighbours: Neighbours, diff: Diff, context: Context) -> Files:
    recent = any(stored.run.id in context.links.full for stored in entry.step.added)
    blocks = [
        *step_header(entry, neighbours, on_diff=True),
        *_content(diff, context, with_answers=recent),
    ]
    return context.shell.page(diff_page(entry.step.id), entry.title, blocks)


def chosen_diff_link(diff: Diff) -> Link:
    return Link(
        f"{diff.base} → {diff.head}", diff_page(f"{safe_name(diff.base)}--{safe_name(diff.head)}")
    )


def chosen_diff_page(diff: Diff, context: Context) -> Files:
    link = chosen_diff_link(diff)
    blocks = [Heading(1, link.content), *_content(diff, context, with_answers=True)]
    return context.shell.page(str(link.target), str(link.content), blocks)


def versus_diff_page(board: Board, higher: str, lower: str, context: Context) -> Files:
    """With the board's own test and correction, so that it cannot disagree with the matrix."""
    runs = {row.model: row.stored for row in board.ranked}
    others = [duel.paired.p for models, duel in board.duels.items() if models != (higher, lower)]
    gates = Gates(alpha=context.settings.suites[board.suite].alpha, min_coverage=0)
    (comparison,) = compare([Match(runs[higher], runs[lower], gates, only=board.shared)], others)
    paired, decided = comparison.paired, board.duels[higher, lower].decided
    ahead, behind = (higher, lower) if paired.delta <= 0 else (lower, higher)
    verdict = Badge(f"{ahead} is better", "good") if decided else Badge("No clear difference")
    summary = (
        f": {ahead} scores {f.percent(max(paired.base_score, paired.head_score))} and {behind} "
        f"{f.percent(min(paired.base_score, paired.head_score))} on {f.count(paired.pairs, 'shared item')}. "
        f"{'That is more than chance would explain' if decided else 'Chance could explain that'} "
        f"({f.p_statement(comparison.p_adjusted)}, adjusted over the board)."
    )
    detail = context.detail(_ANSWERS_BETWEEN_MODELS)
    title = f"{lower} against {higher}"
    blocks = [
        Heading(1, title),
        Navigation(
            "Suite", [Link(f"← {context.suite_title(board.suite)}", suite_page(board.suite))]
        ),
        Paragraph((verdict, summary), "good" if decided else "plain"),
        *key_figures(comparison, detail),
        *changes_view([comparison]),
        *breakdown(comparison, detail),
        *flips_view(comparison, detail, 2),
    ]
    return context.shell.page(versus_page(board.suite, higher, lower), title, blocks)

"""Renders the suites' leaderboards for the pages of past commits.

A commit usually changes few suites, so most of its leaderboards are just as they were on the page
of the commit before. Each of those is rendered only once.
"""

from benchsite.analysis.board_settings import BoardSettings
from benchsite.analysis.leaderboard import Board
from benchsite.render.blocks import Prerendered
from benchsite.render.writers.html import write_html
from benchsite.render.writers.markdown import write_markdown
from benchsite.site.boards.suite_table import suite_board
from benchsite.site.context import Context


class PastBoards:
    """This remembers how each suite's leaderboard was last rendered, and from what."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._latest: dict[str, tuple[Board, object, Prerendered]] = {}

    def rendered(self, board: Board, settings: BoardSettings, address: str) -> Prerendered:
        """Return a leaderboard for the page at `address`. All such pages are in one folder."""
        context = self._context
        step_ids = [context.timeline.entry_of(row.stored.run.id).step.id for row in board.rows]
        other_inputs = (settings, step_ids)
        if board.suite in self._latest:
            latest_board, latest_inputs, rendered = self._latest[board.suite]
            if latest_board is board and latest_inputs == other_inputs:
                return rendered

        blocks = list(suite_board(board, settings, context, is_past=True))
        rendered = Prerendered(
            markdown=write_markdown(blocks, address),
            html=write_html(blocks, address, context.templates),
        )
        self._latest[board.suite] = (board, other_inputs, rendered)
        return rendered

"""Builds the site."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchsite.analysis.diff import Diff, diff_as_recorded, sides_through
from benchsite.analysis.leaderboard import Board
from benchsite.records.names import safe_name
from benchsite.records.run import Run, StoredRun
from benchsite.records.side import History, Step
from benchsite.records.waiver import Waiver
from benchsite.render import figures as f
from benchsite.render.blocks import Block, Column, Heading, Inline, Link, Table
from benchsite.render.links import Links
from benchsite.render.views.diff import Detail, diff_view
from benchsite.render.views.leaderboard import board_view
from benchsite.render.views.runs import run_view
from benchsite.render.views.verdicts import verdict_badge
from benchsite.render.writers.html import escape, write_html
from benchsite.render.writers.markdown import write_markdown
from benchsite.render.writers.paths import relative
from benchsite.site.folder import SiteFolder


class SiteLinks(Links):
    def suite(self, suite: str) -> str:
        return f"suites/{safe_name(suite)}"

    def run(self, run: Run) -> str:
        return f"runs/{run.id}"


def build_site(
    out: Path,
    title: str,
    runs: Sequence[StoredRun],
    boards: Sequence[Board],
    history: History,
    waivers: Sequence[Waiver],
) -> int:
    """Returns the number of pages."""
    links = SiteLinks()
    diffs = [(step, diff_as_recorded(base, head, waivers)) for step, base, head in sides_through(history)]
    pages: dict[str, list[Block]] = {"index": list(_overview(title, boards, diffs, links))}
    for board in boards:
        pages[links.suite(board.suite)] = [Heading(1, board.suite), *board_view(board, links)]
    for stored in runs:
        pages[links.run(stored.run)] = list(run_view(stored, stored.items(), longest=None, links=links))
    for step, diff in diffs:
        pages[f"diffs/{step.id}"] = [Heading(1, step.subject), *diff_view(diff, Detail(None, None), links)]
    folder = SiteFolder(out, [path + suffix for path in pages for suffix in (".html", ".md")])
    for path, blocks in pages.items():
        home = f'<nav><a href="{relative("index", path, ".html")}">{escape(title)}</a></nav>'
        page = f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>\n'
        folder.write(f"{path}.html", f"{page}{home}\n{write_html(blocks, path)}\n</html>\n".encode())
        folder.write(f"{path}.md", write_markdown(blocks, path).encode())
    folder.finish()
    return len(pages)


def _overview(title: str, boards: Sequence[Board], diffs: list[tuple[Step, Diff]], links: Links) -> Iterator[Block]:
    yield Heading(1, title)
    for board in boards:
        yield Heading(2, Link(board.suite, links.suite(board.suite)))
        yield from board_view(board, links)
    rows: list[list[Inline]] = [
        [f.day(step.time), Link(step.subject, f"diffs/{step.id}"), verdict_badge(diff.verdict)] for step, diff in diffs
    ]
    yield Heading(2, "History")
    yield Table([Column("Date"), Column("Commit"), Column("Verdict")], rows[::-1])

"""Builds the files of today's leaderboards: suites' pages, pairs' pages, badges and downloads."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

from benchsite.analysis.leaderboard import Board, build_leaderboard, runs_by_leaderboard
from benchsite.analysis.row_facts import board_facts, overall_facts
from benchsite.analysis.standings import Standings
from benchsite.records.run import Run, StoredRun
from benchsite.render.board_data import board_data, overall_data
from benchsite.site.addresses import suite_address
from benchsite.site.badges import badge_files
from benchsite.site.boards.downloads import download_files
from benchsite.site.boards.pairs import pairing_order, pairs_with_pages, pairs_with_retired_models
from benchsite.site.boards.records import overall_records, suite_records
from benchsite.site.builder.state import BuildState
from benchsite.site.cache import Files, key_of
from benchsite.site.pages.diff import retired_versus_page, versus_page
from benchsite.site.pages.suite import suite_page


class BoardFiles:
    """Writes the files of the leaderboards that are out of date."""

    def __init__(self, state: BuildState, key_of_runs: Callable[[Sequence[Run]], str]) -> None:
        """`key_of_runs` returns a cache key for some runs, and for the history behind them."""
        self._state = state
        self._context = state.context
        self._cache = state.cache
        self._settings = state.source.board_settings
        self._key_of_runs = key_of_runs

    def write_suite(self, board: Board, runs: Sequence[Run]) -> None:
        """Write all the files of one suite. `runs` are all that it has, oldest first."""
        self._write_page_and_downloads(board, runs)
        self._write_versus_pages(board)
        self._write_retired_versus_pages(board.suite)

    def write_overall(self, standings: Standings, models: Sequence[str]) -> None:
        """Write the overall standing's downloads, and its badges for every model with a run."""
        context = self._context
        overall = standings.overall
        stems = [context.overall_stem]
        records = overall_records(overall_facts(standings), list(overall.shares))
        data = overall_data(standings)

        def overall_files() -> Files:
            yield from badge_files("overall", stems, overall.rows, models, context)
            yield from download_files(stems, records, data)

        key = key_of(self._state.site_key, "overall", models, records, data)
        self._cache.write_if_changed(key, overall_files)

    def _write_page_and_downloads(self, board: Board, runs: Sequence[Run]) -> None:
        """Write a suite's page, its badges and its downloads."""
        context = self._context
        settings = self._settings
        suite = context.settings.suites[board.suite]
        description = None
        if suite.description:
            # This runs even if the page is cached, as it also finds images to copy and warnings.
            address = suite_address(board.suite)
            description = context.prose.render(suite.description, suite.file, address)
        rows = board_facts(board, settings)

        def suite_files() -> Files:
            stems = context.suite_stems(board.suite)
            models = dict.fromkeys(run.model for run in runs)
            yield from suite_page(board, settings, runs, description, context)
            yield from badge_files(board.suite, stems, board.rows, models, context)
            yield from download_files(stems, suite_records(rows), board_data(board, settings))

        key = key_of(
            self._key_of_runs(runs),
            "suite",
            description,
            settings.suites[board.suite],
            [(row.stored.run.id, facts) for row, facts in rows],
            self._state.answers_shown(row.stored for row in board.rows),
        )
        self._cache.write_if_changed(key, suite_files)

    def _write_versus_pages(self, board: Board) -> None:
        """Write the pages that compare two of a leaderboard's ranked models."""
        run_by_model = {row.model: row.stored for row in board.ranked}
        board_key = key_of(sorted(board.shared), board.alpha, len(board.pairwise_tests))
        reference = self._settings.suites[board.suite].reference
        for higher, lower in pairs_with_pages(pairing_order(board), reference):
            test = board.test_between(higher, lower)
            if test is None:
                continue
            pair = [run_by_model[higher], run_by_model[lower]]
            key = key_of(
                self._key_of_runs([stored.run for stored in pair]),
                "versus",
                board.suite,
                higher,
                lower,
                test.p_adjusted,
                board_key,
                self._state.answers_shown(pair),
            )
            page = partial(versus_page, board, higher, lower, self._context)
            self._cache.write_if_changed(key, page)

    @cached_property
    def _runs_with_retired(self) -> dict[str, list[StoredRun]]:
        """Return the runs that each suite's leaderboard would show if nothing were retired."""
        return runs_by_leaderboard(self._state.source.all_runs, hidden=lambda _key: False)

    def _write_retired_versus_pages(self, suite: str) -> None:
        """Write a notice at each address that compared two models until one was retired."""
        retired = self._settings.retired
        if not retired:
            return
        runs = self._runs_with_retired[suite]
        if not any(stored.run.model in retired for stored in runs):
            return
        # A retired model's run may be of an earlier version of the suite, so the runs decide.
        settings = self._settings.suites[suite]
        board = build_leaderboard(runs, settings.gates.alpha)
        unranked_models = [model for model, row in board.row_by_model.items() if not row.place]
        models = [*pairing_order(board), *unranked_models]
        pairs = pairs_with_retired_models(models, retired, settings.reference)

        def notices() -> Files:
            for higher, lower in pairs:
                yield from retired_versus_page(suite, higher, lower, self._context)

        self._cache.write_if_changed(key_of(self._state.site_key, suite, pairs), notices)

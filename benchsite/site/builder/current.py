"""Builds the pages that show the current results: suites, models, the overview and the feed."""

from collections.abc import Mapping, Sequence
from functools import partial

from benchsite.analysis.capabilities import Matrix
from benchsite.analysis.diff import diff_as_recorded
from benchsite.analysis.leaderboard import Board, build_leaderboard, runs_by_leaderboard
from benchsite.records.run import Run, RunKey
from benchsite.render.blocks import Link
from benchsite.site.addresses import CAPABILITIES, OVERVIEW, suite_address
from benchsite.site.badges import badge_files
from benchsite.site.builder.state import BuildState
from benchsite.site.cache import Files, key_of
from benchsite.site.downloads import download_files
from benchsite.site.feed import feed_file, make_feed
from benchsite.site.pages.capabilities import capabilities_content
from benchsite.site.pages.diff import requested_diff_link, requested_diff_page, versus_page
from benchsite.site.pages.history import history_page, split_history
from benchsite.site.pages.model import model_page
from benchsite.site.pages.overview import overview_content
from benchsite.site.pages.suite import suite_page
from benchsite.store.bundle import DamagedBundle


class CurrentPages:
    """Writes the pages of the current results. The timeline must be complete before it starts."""

    def __init__(self, state: BuildState, history_keys: Mapping[str, str]) -> None:
        """`history_keys` gives, for each run's id, a hash of the history up to that run."""
        self._state = state
        self._source = state.source
        self._context = state.context
        self._cache = state.cache
        self._history_keys = history_keys

    def write(self, capabilities: Matrix, has_capabilities_page: bool) -> None:
        """Write every page that is out of date."""
        runs_by_suite: dict[str, list[Run]] = {}
        runs_by_model: dict[str, list[Run]] = {}
        for bundle in self._source.bundles:
            runs_by_suite.setdefault(bundle.run.suite, []).append(bundle.run)
            runs_by_model.setdefault(bundle.run.model, []).append(bundle.run)

        active_boards, retired_boards = self._leaderboards()
        for board in active_boards + retired_boards:
            self._write_suite(board, runs_by_suite[board.suite])
            self._write_versus_pages(board)
        for model, runs in runs_by_model.items():
            self._write_model(model, runs, active_boards, capabilities)
        if has_capabilities_page:
            content = capabilities_content(capabilities, self._context)
            self._state.write_page(CAPABILITIES, "Capabilities", content)

        # These come before the overview, which lists the diffs that had to be left out.
        requested_diffs = self._write_requested_diffs()
        self._write_history_list(requested_diffs)
        overview = overview_content(self._source, active_boards, self._context)
        self._state.write_page(OVERVIEW, self._source.settings.title, overview)
        self._write_feed()

    def _leaderboards(self) -> tuple[list[Board], list[Board]]:
        """Return the leaderboards of the active suites, and those of the retired ones.

        A retired suite keeps a page with its last results. So does a suite whose models have all
        been retired.
        """
        settings = self._source.settings
        active = runs_by_leaderboard(self._source.all_runs, settings.is_retired)

        def is_active(key: RunKey) -> bool:
            suite, _ = key
            return suite in active

        retired = runs_by_leaderboard(self._source.all_runs, is_active)
        active_boards = []
        retired_boards = []
        for suite, runs in sorted(active.items()):
            active_boards.append(build_leaderboard(runs, settings.suites[suite].alpha))
        for suite, runs in sorted(retired.items()):
            retired_boards.append(build_leaderboard(runs, settings.suites[suite].alpha))
        return active_boards, retired_boards

    def _key(self, runs: Sequence[Run], *other_inputs: object) -> str:
        """Return the cache key of a page that shows these runs and the history behind them."""
        history_keys = [self._history_keys[run.id] for run in runs]
        return key_of(self._state.site_key, history_keys, *other_inputs)

    def _write_suite(self, board: Board, runs: Sequence[Run]) -> None:
        """Write a suite's page, its badges and its downloads."""
        context = self._context
        suite = self._source.settings.suites[board.suite]
        description = None
        if suite.description:
            # This runs even if the page is cached, as it also finds images to copy and warnings.
            address = suite_address(board.suite)
            description = context.prose.render(suite.description, suite.file, address)

        def suite_files() -> Files:
            yield from suite_page(board, runs, description, context)
            yield from badge_files(board, context.templates)
            yield from download_files(board)

        styles = [context.model_styles[run.model] for run in runs]
        answers_shown = self._state.answers_shown(row.stored for row in board.rows)
        key = self._key(runs, "suite", description, styles, answers_shown)
        self._cache.write_if_changed(key, suite_files)

    def _write_versus_pages(self, board: Board) -> None:
        """Write a page for each pair of ranked models on a leaderboard."""
        run_by_model = {row.model: row.stored for row in board.ranked}
        shared_items_key = key_of(sorted(board.shared))
        for (higher, lower), test in board.pairwise_tests.items():
            pair = [run_by_model[higher], run_by_model[lower]]
            key = self._key(
                [stored.run for stored in pair],
                "versus",
                higher,
                lower,
                test.p_adjusted,
                len(board.pairwise_tests),
                shared_items_key,
                self._state.answers_shown(pair),
            )
            page = partial(versus_page, board, higher, lower, self._context)
            self._cache.write_if_changed(key, page)

    def _write_model(
        self, model: str, runs: Sequence[Run], boards: Sequence[Board], capabilities: Matrix
    ) -> None:
        """Write a model's page."""
        # Another model's run can change this one's rank, or the items that it is scored on.
        placings = []
        for board in boards:
            board_facts = (board.suite, len(board.ranked), len(board.shared))
            for row in board.rows:
                if row.model == model:
                    placings.append(
                        (board_facts, row.rank, row.rank_range, row.score, row.interval)
                    )
        cells = capabilities.get(model, {})
        staleness = [cell.stale for cell in cells.values()]
        key = self._key(runs, "model", placings, staleness)
        page = partial(model_page, model, runs, boards, cells, self._context)
        self._cache.write_if_changed(key, page)

    def _write_requested_diffs(self) -> list[Link]:
        """Write a page for each `--diff`, and return links to them.

        A diff that needs a damaged bundle is added to the source's `left_out` instead.
        """
        links = []
        for base, head, find_trials in self._source.requested_diffs:
            try:
                diff = diff_as_recorded(base, head, self._source.waivers, find_trials)
                self._cache.write(requested_diff_page(diff, self._context))
            except DamagedBundle as error:
                self._source.left_out.append(f"the diff {base.label}..{head.label}: {error}")
            else:
                links.append(requested_diff_link(diff))
        return links

    def _write_history_list(self, requested_diffs: Sequence[Link]) -> None:
        """Write the list of the commits that added runs, which may take several pages."""
        note = self._source.history.note
        pages = split_history(self._context.timeline.entries)
        for index, entries in enumerate(pages):
            runs: list[Run] = []
            for entry in entries:
                runs.extend(stored.run for stored in entry.step.added)
            key = self._key(runs, "history", index, len(pages), note, requested_diffs)
            page = partial(history_page, index, pages, note, requested_diffs, self._context)
            self._cache.write_if_changed(key, page)

    def _write_feed(self) -> None:
        feed = make_feed(self._context)
        key = key_of(self._state.site_key, feed)
        self._cache.write_if_changed(key, partial(feed_file, feed, self._context.templates))

"""Builds the pages that show the current results: suites, models, the overview and the feed."""

from collections.abc import Mapping, Sequence
from functools import partial

from benchsite.analysis.capabilities import Matrix
from benchsite.analysis.diff import diff_of_matches
from benchsite.analysis.row_facts import board_facts
from benchsite.analysis.standings import Standings, build_standings, retired_leaderboards
from benchsite.records.run import Run
from benchsite.render.blocks import Link
from benchsite.site.addresses import CAPABILITIES, OVERVIEW
from benchsite.site.builder.boards import BoardFiles
from benchsite.site.builder.browser_views import write_browser_views
from benchsite.site.builder.state import BuildState
from benchsite.site.cache import key_of
from benchsite.site.feed import feed_file, make_feed
from benchsite.site.pages.capabilities import capabilities_content
from benchsite.site.pages.diff import requested_diff_link, requested_diff_page
from benchsite.site.pages.history import history_page, split_history
from benchsite.site.pages.model import model_page
from benchsite.site.pages.overview import overview_content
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

        all_runs = self._source.all_runs
        standings = build_standings(all_runs, self._source.board_settings)
        boards = standings.boards + retired_leaderboards(all_runs, standings)
        board_files = BoardFiles(self._state, self._key)
        for board in boards:
            board_files.write_suite(board, runs_by_suite[board.suite])
        if boards:
            board_files.write_overall(standings, list(runs_by_model))
        placings = _placings_by_model(standings)
        for model, runs in runs_by_model.items():
            self._write_model(model, runs, standings, placings.get(model), capabilities)
        if has_capabilities_page:
            content = capabilities_content(capabilities, self._context)
            self._state.write_page(CAPABILITIES, "Capabilities", content)

        # These come before the overview, which lists the diffs that had to be left out.
        requested_diffs = self._write_requested_diffs()
        self._write_history_list(requested_diffs)
        overview = overview_content(self._source, standings, self._context)
        self._state.write_page(OVERVIEW, self._source.settings.title, overview)
        self._write_feed()
        write_browser_views(self._state, self._key)

    def _key(self, runs: Sequence[Run], *other_inputs: object) -> str:
        """Return the cache key of a page that shows these runs and the history behind them."""
        history_keys = [self._history_keys[run.id] for run in runs]
        return key_of(self._state.site_key, history_keys, *other_inputs)

    def _write_model(
        self,
        model: str,
        runs: Sequence[Run],
        standings: Standings,
        placings: object,
        capabilities: Matrix,
    ) -> None:
        """Write a model's page. `placings` stands for what it shows of the leaderboards."""
        cells = capabilities.get(model, {})
        staleness = [cell.stale for cell in cells.values()]
        profile = standings.settings.models.get(model)
        key = self._key(runs, "model", model, profile, placings, staleness)
        page = partial(model_page, model, runs, standings, cells, self._context)
        self._cache.write_if_changed(key, page)

    def _write_requested_diffs(self) -> list[Link]:
        """Write a page for each `--diff`, and return links to them.

        A diff that needs a damaged bundle is added to the source's `left_out` instead.
        """
        links = []
        for requested in self._source.requested_diffs:
            base = requested.base
            head = requested.head
            try:
                diff = diff_of_matches(
                    base, head, requested.matches, self._source.waivers, requested.find_trials
                )
                self._cache.write(requested_diff_page(diff, self._context))
            except DamagedBundle as error:
                self._source.left_out.append(f"the diff {base}..{head}: {error}")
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


def _placings_by_model(standings: Standings) -> dict[str, list[object]]:
    """Return, for a cache key, what each model's page shows of the leaderboards.

    Another model's run can change a model's rank, or the items that it is scored on.
    """
    placings: dict[str, list[object]] = {}
    for board in standings.boards:
        for row, facts in board_facts(board, standings.settings):
            figures = (row.place, row.score, row.interval, row.is_best_value)
            placings.setdefault(row.model, []).append(
                (board.suite, len(board.ranked), figures, facts)
            )
    overall = standings.overall
    ranked_count = len(overall.ranked)
    for overall_row in overall.rows:
        overall_figures = (
            overall_row.place,
            overall_row.score,
            overall_row.interval,
            overall_row.cost,
        )
        placings[overall_row.model].append(
            (overall.shares, ranked_count, overall_figures, overall_row.lacking)
        )
    return placings

"""Builds the pages that the browser draws, and those of their data files that span the history."""

from collections.abc import Callable, Sequence
from functools import partial

from benchsite.records.run import Run
from benchsite.site.addresses import COMPARE, ITEM
from benchsite.site.builder.state import BuildState
from benchsite.site.cache import key_of
from benchsite.site.page_data.catalog import catalog_data
from benchsite.site.page_data.files import DataFile, data_file
from benchsite.site.page_data.items import item_files, suites_file
from benchsite.site.pages.browser_views import compare_content, item_content


def write_browser_views(state: BuildState, key_of_runs: Callable[[Sequence[Run]], str]) -> None:
    """Write the files that are out of date. The timeline must be complete.

    `key_of_runs` returns a cache key for some runs, and for the history behind them.
    """
    context = state.context
    state.write_page(COMPARE, "Compare", compare_content())
    state.write_page(ITEM, "Item", item_content())
    _write_file(data_file("catalog", catalog_data(state.source, context, state.salt)), state)
    _write_file(suites_file(context), state)

    items = context.timeline.items
    for suite in items.suites():
        runs = []
        for key in items.keys_of(suite):
            runs += [arrival.stored for arrival in items.arrivals[key]]
        step_ids = [context.timeline.entry_of(stored.run.id).step.id for stored in runs]
        runs_key = key_of_runs([stored.run for stored in runs])
        cache_key = key_of(runs_key, "items", suite, step_ids, state.answers_shown(runs))
        make_files = partial(item_files, suite, state.source.find_trials, context)
        state.cache.write_if_changed(cache_key, make_files)


def _write_file(file: DataFile, state: BuildState) -> None:
    state.cache.write_if_changed(key_of(state.site_key, file), lambda: [file])

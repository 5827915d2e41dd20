"""Builds the leaderboard of one suite.

Models are ranked on the *shared* items: those that are identical in all their runs and in the
suite. A run that cannot be ranked fairly is listed without a rank.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from benchsite.analysis import unranked
from benchsite.analysis.board_settings import SuiteItems
from benchsite.analysis.changes import changed_settings, setup_values
from benchsite.analysis.frontier import mark_best_values
from benchsite.analysis.intervals import score_interval, totals_interval
from benchsite.analysis.kinds import kind_of, settings_conflict
from benchsite.analysis.ranking import PairwiseTest, PairwiseTests, Placed, rank_models
from benchsite.analysis.score_sheets import RunSheet, run_sheet
from benchsite.analysis.shared_items import (
    SharedItems,
    find_shared_items,
    most_common_items,
    unedited_ids,
)
from benchsite.records import selection
from benchsite.records.run import Run, RunKey, Setup, StoredRun
from benchsite.records.run_set import RunSet


@dataclass(kw_only=True)
class Row(Placed):
    """One run on a leaderboard.

    A ranked run is scored on the shared items. Any other shows its score on all of its own items.
    """

    stored: StoredRun
    sheet: RunSheet | None = None
    strict_sheet: RunSheet | None = None
    """Only a ranked row has these two. The strict one counts unscored attempts as wrong."""
    unranked: str | None = None
    """This says why the run has no rank, if it has none."""
    has_other_items: bool = False
    """This is True if the run is of the whole of the suite's file, but with other items."""
    setup_differs: list[str] = field(default_factory=list)
    """These name the settings that differ from the leaderboard's most common prompt setup."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Board:
    """The leaderboard of one suite."""

    suite: str
    ranked: list[Row]
    """These rows are ordered by rank."""
    unranked: list[Row]
    """These rows are ordered by model."""
    items: int
    """This is the number of items in the suite, or 0 if neither a file nor a sound run says."""
    shared: frozenset[str]
    """These are the ids of the items that the scores rest on."""
    alpha: float
    """This is the significance level of the tests."""
    pairwise_tests: PairwiseTests
    """These are the paired tests between every two ranked models."""

    @property
    def rows(self) -> list[Row]:
        """Return the ranked rows, followed by the unranked ones."""
        return self.ranked + self.unranked

    @property
    def row_by_model(self) -> dict[str, Row]:
        """Return each model's row. Of a ranked row and an unranked one, it is the ranked one."""
        rows: dict[str, Row] = {}
        for row in self.rows:
            rows.setdefault(row.model, row)
        return rows

    def test_between(self, model: str, other_model: str) -> PairwiseTest | None:
        """Return the paired test of two models, or None if they have no scored item in common."""
        first, second = sorted([model, other_model])
        return self.pairwise_tests.get((first, second))


def runs_by_leaderboard(
    side: RunSet, hidden: Callable[[RunKey], bool]
) -> dict[str, list[StoredRun]]:
    """Return, for each suite that has a leaderboard, the runs that it shows, oldest first.

    `hidden` says whether to leave out a suite and model.
    """

    def is_listed(run: Run) -> bool:
        return not hidden(run.key) and kind_of(run).is_on_leaderboards

    return selection.leaderboard_runs(side, is_listed)


def build_leaderboard(
    runs: Sequence[StoredRun], alpha: float, file_items: SuiteItems | None = None
) -> Board:
    """Rank some runs of one suite, which are given oldest first, at significance level `alpha`.

    `file_items` are the items in the suite's file. Without them, the runs say what the suite is.
    """
    rankable = [stored for stored in runs if unranked.unranked_reason(stored.run) is None]
    suite_items = file_items or most_common_items(rankable)
    shared = SharedItems([], frozenset())
    standard = None
    if suite_items is not None and rankable:
        standard = _standard_run(rankable, suite_items)
        comparable = [stored for stored in rankable if not settings_conflict(stored.run, standard)]
        shared = find_shared_items(comparable, suite_items)

    ranked_rows, tests = _ranked_rows(shared, alpha)
    _flag_unusual_setups(ranked_rows)
    mark_best_values(ranked_rows)

    unranked_rows = []
    for stored in sorted(set(runs) - set(shared.runs), key=_by_model_and_age):
        reason = unranked.why_unranked(stored.run)
        if reason is None:
            assert suite_items is not None
            assert standard is not None
            reason = _why_left_out(stored, standard, suite_items)
        unranked_rows.append(unranked_row(stored, reason))

    if file_items is not None:
        for row in ranked_rows + unranked_rows:
            run = row.stored.run
            was_made_from_file = run.settings.source is not None and not run.partial
            row.has_other_items = was_made_from_file and not file_items.are_those_of(run)
    return Board(
        suite=runs[0].run.suite,
        ranked=ranked_rows,
        unranked=unranked_rows,
        items=len(suite_items.by_id) if suite_items else 0,
        shared=shared.item_ids if ranked_rows else frozenset(),
        alpha=alpha,
        pairwise_tests=tests,
    )


def unranked_row(stored: StoredRun, reason: str) -> Row:
    """Return the row of a run that has no rank for this reason."""
    summary = stored.run.summary
    return Row(
        model=stored.run.model,
        stored=stored,
        score=summary.score,
        interval=score_interval(stored),
        cost=summary.cost_per_thousand_attempts,
        unranked=reason,
    )


def _by_model_and_age(stored: StoredRun) -> tuple[str, str]:
    return stored.run.model, stored.run.id


def _standard_run(rankable: Sequence[StoredRun], suite_items: SuiteItems) -> Run:
    """Return a run with the held settings that a ranked run must have: those of the most runs.

    Runs of the suite's own items decide, if there are any. In a tie, the older settings win.
    """
    all_runs = [stored.run for stored in rankable]
    runs = [run for run in all_runs if suite_items.are_those_of(run)] or all_runs
    runs_by_settings: dict[object, list[Run]] = {}
    for run in runs:
        held_settings = frozenset(run.settings.setup.held.items())
        runs_by_settings.setdefault(held_settings, []).append(run)
    return max(runs_by_settings.values(), key=len)[-1]


def _why_left_out(stored: StoredRun, standard: Run, suite_items: SuiteItems) -> str:
    """Return why a run that is sound in itself cannot be ranked together with the others."""
    run = stored.run
    conflict = settings_conflict(run, standard)
    if conflict is not None:
        return conflict
    if suite_items.are_those_of(run):
        return "it skipped items that others were scored on"
    unedited_count = len(unedited_ids(stored, suite_items))
    suite_size = len(suite_items.by_id)
    return f"measured on other items: it has {unedited_count:,} of the suite's {suite_size:,}"


def _ranked_rows(shared: SharedItems, alpha: float) -> tuple[list[Row], PairwiseTests]:
    """Return a row for each of the runs that share items, best first, and the tests among them."""
    sheets = {}
    strict_sheets = {}
    for stored in shared.runs:
        sheets[stored.run.model] = run_sheet(stored, shared.item_ids)
        strict_sheets[stored.run.model] = run_sheet(stored, shared.item_ids, is_strict=True)
    places, tests = rank_models(sheets, strict_sheets, alpha)

    rows = []
    for stored in shared.runs:
        model = stored.run.model
        summary = stored.run.summary
        row = Row(
            model=model,
            stored=stored,
            score=None,
            interval=None,
            cost=summary.cost_per_thousand_attempts,
            place=places[model],
            sheet=sheets[model],
            strict_sheet=strict_sheets[model],
        )
        totals = sheets[model].totals
        if totals.items:
            row.score = totals.score
            row.interval = totals_interval(totals, has_repeats=summary.has_repeats)
        rows.append(row)
    rows.sort(key=lambda row: (row.rank, row.model))
    return rows, tests


def _flag_unusual_setups(rows: list[Row]) -> None:
    """Record on each row how its prompt setup differs from the most common one."""
    # Another tool's report may not say what its setup was.
    rows = [row for row in rows if not _is_import_without_setup(row.stored.run)]
    runs = [row.stored.run for row in rows]
    setup_counts = Counter(run.fingerprints.setup for run in runs)
    if len(setup_counts) < 2:
        return
    # If several setups are equally common, the oldest run's counts as the usual one.
    usual_run = min(runs, key=lambda run: (-setup_counts[run.fingerprints.setup], run.id))
    usual_values = setup_values(usual_run.settings.setup)

    for row in rows:
        run = row.stored.run
        if run.fingerprints.setup == usual_run.fingerprints.setup:
            continue
        changes = changed_settings(usual_values, setup_values(run.settings.setup))
        # Settings show only a prompt's text, so a difference that they miss is in the prompt.
        row.setup_differs = [change.setting for change in changes] or ["prompt"]


def _is_import_without_setup(run: Run) -> bool:
    return run.provenance.origin == "imported" and run.settings.setup == Setup()

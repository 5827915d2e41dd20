"""Ranks the models on a suite, and works out how uncertain each rank is.

Models are ranked on the *shared* items: those that are identical in all their runs. Every two
models are also compared with a paired test, and those tests give the range of ranks that a model
could really hold.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import fsum
from weakref import WeakValueDictionary

from benchsite.analysis import unranked
from benchsite.analysis.changes import changed_settings, setup_values
from benchsite.analysis.intervals import Interval, mean_interval, score_interval
from benchsite.analysis.kinds import kind_of, settings_conflict
from benchsite.analysis.pairing import FLOAT_TOLERANCE, Paired, pair, scores_by_item
from benchsite.analysis.shared_items import find_shared_items
from benchsite.analysis.significance import holm
from benchsite.records import selection
from benchsite.records.run import Run, RunKey, StoredRun
from benchsite.records.run_set import RunSet

# Scores are sorted after rounding, so that floating-point error cannot decide the order of a tie.
_SORT_DECIMALS = 9

# Consecutive leaderboards in a history pair mostly the same runs. A pairing stays in this cache
# for as long as some leaderboard refers to it. The key is two runs and the shared items' ids.
_pairing_cache: WeakValueDictionary[tuple[StoredRun, StoredRun, frozenset[str]], Paired] = (
    WeakValueDictionary()
)


@dataclass(kw_only=True)
class Row:
    """One run on a leaderboard."""

    stored: StoredRun
    score: float | None
    """A ranked run is scored on the shared items. Any other shows its score on all its items."""
    interval: Interval | None
    """This is the 95% confidence interval of the score."""
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    """These are the best and the worst rank that the paired tests do not rule out."""
    unranked: str | None = None
    """This says why the run has no rank, if it has none."""
    setup_differs: list[str] = field(default_factory=list)
    """These name the settings that differ from the leaderboard's most common prompt setup."""

    @property
    def model(self) -> str:
        return self.stored.run.model


@dataclass(frozen=True)
class PairwiseTest:
    """The paired test between two ranked models."""

    paired: Paired
    """Its differences are the lower-ranked model's scores minus the higher-ranked model's."""
    p_adjusted: float
    """This is the p-value after Holm's correction over all the leaderboard's tests."""
    significant: bool
    """True if the difference is statistically significant."""


PairwiseTests = dict[tuple[str, str], PairwiseTest]
"""The key of a test is the higher-ranked model's name, and then the lower-ranked model's."""


@dataclass(frozen=True, kw_only=True)
class Board:
    """The leaderboard of one suite."""

    suite: str
    ranked: list[Row]
    """These rows are ordered by score, best first."""
    unranked: list[Row]
    """These rows are ordered by model."""
    items: int
    """This is the number of items in the suite, according to the newest rankable run."""
    shared: frozenset[str]
    """These are the ids of the items that the ranking rests on."""
    pairwise_tests: PairwiseTests
    """These are the paired tests between every two ranked models."""

    @property
    def rows(self) -> list[Row]:
        """Return the ranked rows, followed by the unranked ones."""
        return self.ranked + self.unranked


def leaderboards(
    side: RunSet, alpha: Callable[[Run], float], hidden: Callable[[RunKey], bool]
) -> list[Board]:
    """Return a leaderboard for each suite in a set of runs.

    `alpha` gives the significance level for a suite's newest run. `hidden` says whether to leave
    out a suite and model.
    """
    boards = []
    for runs in runs_by_leaderboard(side, hidden).values():
        newest = runs[-1].run
        boards.append(build_leaderboard(runs, alpha(newest)))
    return boards


def runs_by_leaderboard(
    side: RunSet, hidden: Callable[[RunKey], bool]
) -> dict[str, list[StoredRun]]:
    """Return, for each suite that has a leaderboard, the runs that it shows, oldest first.

    `hidden` says whether to leave out a suite and model.
    """

    def is_listed(run: Run) -> bool:
        return not hidden(run.key) and kind_of(run).is_on_leaderboards

    return selection.leaderboard_runs(side, is_listed)


def build_leaderboard(runs: Sequence[StoredRun], alpha: float) -> Board:
    """Rank some runs of one suite, which are given oldest first, at significance level `alpha`."""
    rankable = [stored for stored in runs if unranked.unranked_reason(stored.run) is None]
    # The newest rankable run sets the standard that the others are measured against.
    comparable = []
    for stored in rankable:
        if settings_conflict(stored.run, rankable[-1].run) is None:
            comparable.append(stored)
    shared = find_shared_items(comparable)

    ranked_rows = [_ranked_row(stored, shared.item_ids) for stored in shared.runs]
    ranked_rows.sort(key=_best_score_first)
    tests = _test_every_pair(ranked_rows, shared.item_ids, alpha)
    _assign_ranks(ranked_rows, tests)
    _flag_unusual_setups(ranked_rows)

    unranked_rows = []
    for stored in sorted(runs, key=lambda stored: stored.run.model):
        if stored in shared.runs:
            continue
        run = stored.run
        reason = unranked.why_unranked(run) or _why_left_out(run, newest=rankable[-1].run)
        interval = score_interval(stored)
        unranked_rows.append(
            Row(stored=stored, score=run.summary.score, interval=interval, unranked=reason)
        )

    return Board(
        suite=runs[0].run.suite,
        ranked=ranked_rows,
        unranked=unranked_rows,
        items=shared.suite_size,
        shared=shared.item_ids,
        pairwise_tests=tests,
    )


def _best_score_first(row: Row) -> tuple[float, str]:
    """Return a sort key that orders rows by falling score, and then by model."""
    return -round(row.score or 0, _SORT_DECIMALS), row.model


def _why_left_out(run: Run, newest: Run) -> str:
    """Return why a run that is sound in itself cannot be ranked together with the newest run."""
    conflict = settings_conflict(run, newest)
    if conflict is not None:
        return conflict
    if run.has_same_items_as(newest) and run.summary.counts.get("skipped"):
        return "it skipped items that others were scored on"
    return "measured on other items: run it again"


def _ranked_row(stored: StoredRun, shared_ids: frozenset[str]) -> Row:
    """Return a row with the run's score on the shared items, and no rank yet."""
    summary = stored.run.summary
    if summary.items == len(shared_ids):
        # All its items are shared, so the stored score applies and the items need not be read.
        return Row(stored=stored, score=summary.score, interval=score_interval(stored))

    scores = []
    for item_id, item in scores_by_item(stored).items():
        if item_id in shared_ids and item.score is not None:
            scores.append(item.score)
    if not scores:
        return Row(stored=stored, score=None, interval=None)
    score = fsum(scores) / len(scores)
    interval = mean_interval(scores, has_repeats=summary.has_repeats)
    return Row(stored=stored, score=score, interval=interval)


def _pair_runs(higher: StoredRun, lower: StoredRun, shared_ids: frozenset[str]) -> Paired:
    """Pair two runs on the shared items, reusing another leaderboard's pairing if there is one."""
    cache_key = (higher, lower, shared_ids)
    paired = _pairing_cache.get(cache_key)
    if paired is None:
        paired = pair(scores_by_item(higher), scores_by_item(lower), shared_ids)
        _pairing_cache[cache_key] = paired
    return paired


def _test_every_pair(rows: list[Row], shared_ids: frozenset[str], alpha: float) -> PairwiseTests:
    """Test every two rows against each other, with Holm's correction over all the tests."""
    pairings = {}
    for higher, lower in combinations(rows, 2):
        paired = _pair_runs(higher.stored, lower.stored, shared_ids)
        if paired.pairs:
            pairings[higher.model, lower.model] = paired

    adjusted_p_values = holm([paired.p for paired in pairings.values()])
    tests = {}
    for models, p_adjusted in zip(pairings, adjusted_p_values, strict=True):
        tests[models] = PairwiseTest(pairings[models], p_adjusted, significant=p_adjusted < alpha)
    return tests


def _assign_ranks(rows: list[Row], tests: PairwiseTests) -> None:
    """Set each row's rank and its range of possible ranks. Equal scores share a rank.

    At best, a model ranks just below those that significantly beat it. At worst, it ranks just
    above those that it significantly beats.
    """
    wins: Counter[str] = Counter()
    losses: Counter[str] = Counter()
    for (higher, lower), test in tests.items():
        if not test.significant:
            continue
        # The lower-ranked model can win, because the test uses only the items that both scored.
        if test.paired.delta > 0:
            wins[lower] += 1
            losses[higher] += 1
        else:
            wins[higher] += 1
            losses[lower] += 1

    scores = [row.score or 0 for row in rows]
    for row, score in zip(rows, scores, strict=True):
        better_count = sum(other_score > score + FLOAT_TOLERANCE for other_score in scores)
        row.rank = 1 + better_count
        row.rank_range = (1 + losses[row.model], len(rows) - wins[row.model])


def _flag_unusual_setups(rows: list[Row]) -> None:
    """Record on each row how its prompt setup differs from the most common one."""
    runs = [row.stored.run for row in rows]
    setup_counts = Counter(run.fingerprints.setup for run in runs)
    if len(setup_counts) < 2:
        return
    # If several setups are equally common, the newest run's counts as the usual one.
    usual_run = max(runs, key=lambda run: (setup_counts[run.fingerprints.setup], run.id))
    usual_values = setup_values(usual_run.settings.setup)

    for row in rows:
        run = row.stored.run
        if run.fingerprints.setup == usual_run.fingerprints.setup:
            continue
        changes = changed_settings(usual_values, setup_values(run.settings.setup))
        # Settings show only a prompt's text, so a difference that they miss is in the prompt.
        row.setup_differs = [change.setting for change in changes] or ["prompt"]

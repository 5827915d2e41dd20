"""Builds the overall standing: each model's weighted mean score over several suites.

Only a model that is ranked on all of those suites gets a rank. Any other is placed by an estimate.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import fsum

from benchsite.analysis.board_settings import BoardSettings
from benchsite.analysis.estimates import fitted_scores
from benchsite.analysis.frontier import mark_best_values
from benchsite.analysis.intervals import Interval, weighted_mean_interval
from benchsite.analysis.leaderboard import Board, Row
from benchsite.analysis.ranking import Placed, rank_models
from benchsite.analysis.score_sheets import Sheet, overall_sheet

# Scores are sorted after rounding, so that floating-point error cannot decide the order of a tie.
_SORT_DECIMALS = 9


@dataclass(kw_only=True)
class OverallRow(Placed):
    """One model in the overall standing. Without a rank, its score is an estimate, or None."""

    results: dict[str, Row]
    """These are its ranked rows on the suites that count, by suite."""
    lacking: list[str]
    """These suites count, and the model has no rank on them."""
    sheets: tuple[Sheet, ...] = ()
    """The next standing in a history reuses the tests that these remember."""

    @property
    def is_estimate(self) -> bool:
        """Return whether the score is an estimate, because the model lacks some suites."""
        return bool(self.lacking) and self.score is not None


@dataclass(frozen=True, kw_only=True)
class OverallStanding:
    """The models in order of their mean score over the suites that count."""

    shares: dict[str, float]
    """These suites count, each with its share of the weight. The shares add up to 1."""
    rows: list[OverallRow]
    """These are best first. A row without a rank stands where its estimate puts it."""
    left_out: dict[str, str]
    """These suites would count but for the reason that is given with each."""

    @property
    def ranked(self) -> list[OverallRow]:
        """Return the rows that have a rank."""
        return [row for row in self.rows if row.place]


def build_overall(boards: Sequence[Board], settings: BoardSettings) -> OverallStanding:
    """Return the overall standing of the models that are on these leaderboards."""
    shares, left_out = _choose_suites(boards, settings)
    results_by_model: dict[str, dict[str, Row]] = {}
    for board in boards:
        for result in board.rows:
            results = results_by_model.setdefault(result.model, {})
            if result.place and board.suite in shares:
                results[board.suite] = result

    rows = []
    for model, results in results_by_model.items():
        lacking = [suite for suite in shares if suite not in results]
        row = OverallRow(model=model, score=None, interval=None, results=results, lacking=lacking)
        rows.append(row)
    if shares:
        # A standing of one suite must agree with that suite's own leaderboard.
        alphas = [board.alpha for board in boards if board.suite in shares]
        alpha = alphas[0] if len(alphas) == 1 else settings.alpha
        _rank([row for row in rows if not row.lacking], shares, alpha)
        _estimate(rows, shares)
    mark_best_values(rows)
    rows.sort(key=_best_first)
    return OverallStanding(shares=shares, rows=rows, left_out=left_out)


def _choose_suites(
    boards: Sequence[Board], settings: BoardSettings
) -> tuple[dict[str, float], dict[str, str]]:
    """Return the share of each suite that counts, and why each other wanted suite does not."""
    most_ranked = max((len(board.ranked) for board in boards), default=0)
    weights = {}
    left_out = {}
    for board in boards:
        weight = settings.weights.get(board.suite, 0) if settings.weights else 1
        if not weight:
            continue
        if not board.ranked:
            left_out[board.suite] = "no model is ranked on it"
        elif not settings.weights and _is_stray(board, most_ranked, settings):
            left_out[board.suite] = (
                "the project has no file for it, and few models are ranked on it"
            )
        else:
            weights[board.suite] = weight
    total_weight = fsum(weights.values())
    return {suite: weight / total_weight for suite, weight in weights.items()}, left_out


def _is_stray(board: Board, most_ranked: int, settings: BoardSettings) -> bool:
    """Return whether a suite has a board only because a few models have results under its name.

    If it counted, one submission could take the overall rank from every other model.
    """
    if settings.suites[board.suite].has_file:
        return False
    if any(suite.has_file for suite in settings.suites.values()):
        return 2 * len(board.ranked) <= most_ranked
    # In a project that only imports, no suite has a file, so half as many models are enough.
    return 2 * len(board.ranked) < most_ranked


def _rank(rows: Sequence[OverallRow], shares: Mapping[str, float], alpha: float) -> None:
    """Set the score, the interval, the cost and the place of rows that have every suite."""
    sheets = {}
    strict_sheets = {}
    for row in rows:
        results = [row.results[suite] for suite in shares]
        sheet, strict_sheet = _sheets_of(results, list(shares.values()))
        sheets[row.model] = sheet
        strict_sheets[row.model] = strict_sheet
        row.sheets = (sheet, strict_sheet)
        row.score = sheet.score
        row.interval = _interval(row, shares)
        row.cost = _mean_cost(row, shares)
    places, _tests = rank_models(sheets, strict_sheets, alpha)
    for row in rows:
        row.place = places[row.model]


def _sheets_of(results: Sequence[Row], shares: Sequence[float]) -> tuple[Sheet, Sheet]:
    """Return a model's overall sheet, and its strict one, from its ranked row on each suite."""
    sheets = [result.sheet for result in results if result.sheet]
    strict_sheets = [result.strict_sheet for result in results if result.strict_sheet]
    if len(results) == 1:
        return sheets[0], strict_sheets[0]
    return overall_sheet(sheets, shares), overall_sheet(strict_sheets, shares)


def _interval(row: OverallRow, shares: Mapping[str, float]) -> Interval | None:
    """Return the 95% confidence interval of a model's mean over the suites."""
    if len(shares) == 1:
        (only_result,) = row.results.values()
        return only_result.interval
    suites = []
    for suite, result in row.results.items():
        assert result.sheet is not None
        suites.append((result.sheet.totals, shares[suite]))
    return weighted_mean_interval(suites)


def _mean_cost(row: OverallRow, shares: Mapping[str, float]) -> float | None:
    """Return the cost of 1,000 attempts that are shared out by the weights, if it is known."""
    weighted_costs = []
    for suite, result in row.results.items():
        if result.cost is None:
            return None
        weighted_costs.append(result.cost * shares[suite])
    return fsum(weighted_costs)


def _estimate(rows: Sequence[OverallRow], shares: Mapping[str, float]) -> None:
    """Set the score of each row that lacks some suites, if the others' scores allow an estimate."""
    incomplete_rows = [row for row in rows if row.lacking and row.results]
    if not incomplete_rows:
        return
    # Like a rank, an estimate follows the strict scores, so that unscored attempts cannot lift it.
    known_scores: dict[str, dict[str, float]] = {}
    for row in rows:
        for suite, result in row.results.items():
            assert result.place is not None
            known_scores.setdefault(row.model, {})[suite] = result.place.strict_score
    scores_by_model = fitted_scores(known_scores)
    for row in incomplete_rows:
        scores = scores_by_model[row.model]
        if len(scores) == len(shares):
            estimate = fsum(scores[suite] * share for suite, share in shares.items())
            row.score = min(1.0, max(0.0, estimate))


def _best_first(row: OverallRow) -> tuple[float, bool, str]:
    """Return a sort key that puts ranked rows in order of rank, and the others in between."""
    if row.place:
        return -round(row.place.strict_score, _SORT_DECIMALS), False, row.model
    if row.score is None:
        return 1.0, True, row.model
    return -round(row.score, _SORT_DECIMALS), True, row.model

"""Gives each model its rank, and the range of ranks that it could really hold.

Every two models are compared with a paired test. At best, a model ranks just below those that
significantly beat it. At worst, it ranks just above those that it significantly beats.

An attempt that got no score is no wrong answer, and is left out of a score. But a model must not
climb by failing to answer what it would have got wrong. So the rank follows the *strict* score,
which counts such attempts as wrong, and the range covers both ways of counting.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from benchsite.analysis.pairing import FLOAT_TOLERANCE
from benchsite.analysis.score_sheets import Sheet, SheetDifference
from benchsite.analysis.significance import holm


class PairwiseTest(NamedTuple):
    """The paired test between two ranked models."""

    difference: SheetDifference
    """This is the second model's scores minus the first model's."""
    p_adjusted: float
    """This is the p-value after Holm's correction over all the leaderboard's tests."""
    significant: bool


PairwiseTests = dict[tuple[str, str], PairwiseTest]
"""The key of a test is the names of its two models, in alphabetical order."""


@dataclass(frozen=True, kw_only=True)
class Place:
    """This is where one model stands among the ranked ones."""

    rank: int
    """Models with equal strict scores share a rank."""
    rank_range: tuple[int, int]
    """These are the best and the worst rank that the paired tests do not rule out."""
    rank_by_score: int
    """This is the rank that it would have if attempts without a score were left out."""
    strict_score: float

    @property
    def is_held_back(self) -> bool:
        """Return whether counting unscored attempts as wrong has cost the model a place."""
        return self.rank > self.rank_by_score


def rank_models(
    sheets: Mapping[str, Sheet], strict_sheets: Mapping[str, Sheet], alpha: float
) -> tuple[dict[str, Place], PairwiseTests]:
    """Return each model's place, and the tests between the scores as they were measured."""
    tests = _test_every_pair(sheets, alpha)
    ranks_by_score = _ranks(sheets)
    ranges = _rank_ranges(sheets, tests)
    ranks = ranks_by_score
    strict_ranges = ranges
    if strict_sheets != sheets:
        ranks = _ranks(strict_sheets)
        strict_ranges = _rank_ranges(strict_sheets, _test_every_pair(strict_sheets, alpha))

    places = {}
    for model, rank in ranks.items():
        possible_ranks = [rank, ranks_by_score[model], *ranges[model], *strict_ranges[model]]
        places[model] = Place(
            rank=rank,
            rank_range=(min(possible_ranks), max(possible_ranks)),
            rank_by_score=ranks_by_score[model],
            strict_score=strict_sheets[model].score,
        )
    return places, tests


def _ranks(sheets: Mapping[str, Sheet]) -> dict[str, int]:
    """Return each model's rank by its sheet's score. Equal scores share a rank."""
    best_first = sorted(sheets, key=lambda model: -sheets[model].score)
    ranks = {}
    rank = 0
    score_of_rank = float("inf")
    for position, model in enumerate(best_first, start=1):
        if sheets[model].score < score_of_rank - FLOAT_TOLERANCE:
            rank = position
            score_of_rank = sheets[model].score
        ranks[model] = rank
    return ranks


def _test_every_pair(sheets: Mapping[str, Sheet], alpha: float) -> PairwiseTests:
    """Test every two models against each other, with Holm's correction over all the tests."""
    differences = {}
    for models in combinations(sorted(sheets), 2):
        first, second = models
        difference = sheets[first].difference_to(sheets[second])
        if difference.pairs:
            differences[models] = difference

    adjusted_p_values = holm([difference.p for difference in differences.values()])
    tests = {}
    for models, p_adjusted in zip(differences, adjusted_p_values, strict=True):
        tests[models] = PairwiseTest(differences[models], p_adjusted, p_adjusted < alpha)
    return tests


def _rank_ranges(sheets: Mapping[str, Sheet], tests: PairwiseTests) -> dict[str, tuple[int, int]]:
    """Return the best and the worst rank that the tests leave open for each model."""
    winners = []
    losers = []
    for (first, second), test in tests.items():
        if not test.significant:
            continue
        if test.difference.total > 0:
            winners.append(second)
            losers.append(first)
        else:
            winners.append(first)
            losers.append(second)
    wins = Counter(winners)
    losses = Counter(losers)
    return {model: (1 + losses[model], len(sheets) - wins[model]) for model in sheets}


@dataclass(kw_only=True)
class Placed:
    """This is what the rows of a suite's leaderboard and of the overall standing have in common."""

    model: str
    score: float | None
    interval: tuple[float, float] | None
    """This is the 95% confidence interval of the score."""
    place: Place | None = None
    """This is None if the row has no rank."""
    cost: float | None = None
    """This is the cost of 1,000 attempts, if it is known."""
    is_best_value: bool = False
    """This is True if no other ranked model beats this one on both score and cost."""

    @property
    def rank(self) -> int | None:
        """Return the rank, or None if the row has none."""
        return self.place.rank if self.place else None

    @property
    def rank_range(self) -> tuple[int, int] | None:
        """Return the best and the worst rank that it could hold, or None if the row has none."""
        return self.place.rank_range if self.place else None

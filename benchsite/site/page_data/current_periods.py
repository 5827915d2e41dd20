"""Finds the revisions at which each run matched the project's files.

A diff prefers a run that matches a side's files to one that is newer. A *revision* is a step of the
history or a tag, and is known here by its position among them all. A *period* is the first and the
last position of some consecutive revisions. A run's *key* is its suite and its model.
"""

from collections.abc import Iterator, Sequence

from benchsite.records.run import Fingerprints, Run, RunKey
from benchsite.records.run_set import Step
from benchsite.records.selection.matching import Requirement, Requirements
from benchsite.site.cache import RevisionFacts

Period = list[int]


class CurrentPeriods:
    """This knows what the files of every revision would measure."""

    def __init__(self, revisions: Sequence[tuple[Step, RevisionFacts]]) -> None:
        self._tested: dict[RunKey, list[Period]] = {}
        self._required: dict[tuple[RunKey, Fingerprints], dict[Requirement, list[Period]]] = {}
        for position, requirements in enumerate(_all_requirements(revisions)):
            for key, key_requirements in requirements.items():
                for requirement in key_requirements:
                    _extend(self._tested.setdefault(key, []), position)
                    alike = self._required.setdefault((key, requirement.fingerprints), {})
                    _extend(alike.setdefault(requirement, []), position)

    def when_tested(self, key: RunKey) -> list[Period]:
        """Return the periods in which the files put a suite and a model to the test."""
        return self._tested.get(key, [])

    def when_matched(self, run: Run) -> list[Period]:
        """Return the periods in which the files would have measured just what a run did."""
        periods = []
        for requirement, own_periods in self._required.get((run.key, run.fingerprints), {}).items():
            if requirement.is_met_by(run):
                periods += own_periods
        return periods


def _extend(periods: list[Period], position: int) -> None:
    """Add a revision to the last of the periods if it follows that, or else start another."""
    if periods and periods[-1][1] >= position - 1:
        periods[-1][1] = position
    else:
        periods.append([position, position])


def _all_requirements(revisions: Sequence[tuple[Step, RevisionFacts]]) -> Iterator[Requirements]:
    """Yield each revision's requirements in full. Its facts have only those that are new."""
    of_latest_step: Requirements = {}
    with_same_files: list[tuple[Step, Requirements]] = []
    for step, facts in revisions:
        requirements = of_latest_step | dict(facts.new_requirements)
        if not step.is_tag:
            of_latest_step = requirements
        if not facts.has_same_files:
            yield from _shared_among(with_same_files)
            with_same_files = []
        with_same_files.append((step, requirements))
    yield from _shared_among(with_same_files)


def _shared_among(revisions: Sequence[tuple[Step, Requirements]]) -> Iterator[Requirements]:
    """Yield the requirements of consecutive revisions that have the same files.

    What those files ask of a key is learnt only with its first run, but it held for all of them.
    """
    for step, requirements in revisions:
        if step.stands_for_its_files:
            _last_step, last_requirements = revisions[-1]
            yield last_requirements | requirements
        else:
            yield {}

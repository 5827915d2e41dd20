"""Follows one item of a suite through history: how each model did, and when it began to fail.

A *stretch* is a series of one model's runs in which the item had the same result. Runs that did not
ask the item do not interrupt one. An error is no verdict, so it neither starts a failure nor ends
one.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

from benchsite.analysis.history import Flakiness
from benchsite.analysis.item_timeline import Arrival, ItemState, ItemTimeline
from benchsite.records.confirmation import FindTrials, trials_between
from benchsite.records.item import is_same_item
from benchsite.records.run import RunKey
from benchsite.records.trial import TrialResult

_MIN_MODELS_THAT_AGREE = 2


@dataclass(slots=True)
class Stretch:
    """These are some consecutive results of one model on the item, which are all alike."""

    state: ItemState
    """This is the state in the last of them."""
    first: int
    last: int
    """Both of these are positions among the model's `arrivals`."""
    runs: int
    follows_edit: bool = False
    """This is True if the item was edited between the stretch before this one and this one."""
    follows_revision: bool = False
    """This is True if benchsite revised one of the item's checks between those two."""


@dataclass(frozen=True, kw_only=True)
class ModelHistory:
    """This is how one model has done on the item."""

    model: str
    arrivals: Sequence[Arrival]
    """These are all the model's runs of the suite, oldest first."""
    stretches: Sequence[Stretch]
    """These are oldest first, and there is at least one."""
    has_flipped: bool
    """This is True if its score on the item has changed between runs with the same settings."""
    is_retired: bool
    find_trials: FindTrials
    """This gives the evidence that `benchsite confirm` gathered about a run."""
    item_id: str

    @cached_property
    def _scored(self) -> list[Stretch]:
        return [stretch for stretch in self.stretches if stretch.state.score is not None]

    @property
    def latest(self) -> Stretch:
        """Return the stretch of the model's latest answer or, if it has none, its latest error."""
        return self._scored[-1] if self._scored else self.stretches[-1]

    @property
    def latest_arrival(self) -> Arrival:
        """Return the run that has the model's latest answer."""
        return self.arrivals[self.latest.last]

    @property
    def is_failing(self) -> bool:
        """Return whether the model's latest answer, or any of its latest repeats, is wrong."""
        return self.latest.state.status == "fail"

    @cached_property
    def last_pass(self) -> Stretch | None:
        """Return the latest stretch in which no answer was wrong, or None if there is none."""
        for stretch in reversed(self._scored):
            if stretch.state.status != "fail":
                return stretch
        return None

    @cached_property
    def failing_since(self) -> Stretch | None:
        """Return the stretch at which the present failure began, or None if it is not failing."""
        first_failure = None
        for stretch in reversed(self._scored):
            if stretch.state.status != "fail":
                break
            first_failure = stretch
        return first_failure

    @property
    def pass_then_failure(self) -> tuple[Stretch, Stretch] | None:
        """Return `last_pass` and `failing_since`, if the model once passed and is failing now."""
        if self.last_pass is None or self.failing_since is None:
            return None
        return self.last_pass, self.failing_since

    @cached_property
    def trial_result(self) -> TrialResult | None:
        """Return what `benchsite confirm` made of the present failure, if it looked at that."""
        if self.pass_then_failure is None:
            return None
        last_pass, failure = self.pass_then_failure
        base = self.arrivals[last_pass.last].stored.run
        head = self.arrivals[failure.first].stored.run
        for trial in trials_between(base, head, self.find_trials):
            is_same_version = trial.fingerprint.startswith(failure.state.fingerprint)
            if trial.item == self.item_id and is_same_version:
                return trial.result
        return None

    @property
    def is_flaky(self) -> bool:
        """Return whether the model's result on the item is known to change by chance."""
        return self.has_flipped or self.trial_result == "cleared"

    @property
    def unscored_since_latest(self) -> Stretch | None:
        """Return the newest stretch if it has no score, although an earlier one has."""
        newest = self.stretches[-1]
        return None if newest is self.latest else newest

    @property
    def failed_with_edit(self) -> bool:
        """Return whether the item was edited between the last pass and the present failure."""
        if self.pass_then_failure is None:
            return False
        last_pass, failure = self.pass_then_failure
        return not is_same_item(last_pass.state, failure.state)

    @property
    def last_asked(self) -> Arrival:
        """Return the model's newest run that has the item."""
        return self.arrivals[self.stretches[-1].last]


@dataclass(frozen=True, kw_only=True)
class ItemHistory:
    """This is how every model has done on one item."""

    suite: str
    item_id: str
    models: Sequence[ModelHistory]
    """There is at least one. Retired models are last."""

    @cached_property
    def newest(self) -> ModelHistory:
        """Return the model that was asked the item last, and so has its present version."""
        return max(self.models, key=lambda model: model.last_asked.number)

    @property
    def present_version(self) -> ItemState:
        """Return the item's state when it was last asked, which has its present fingerprints."""
        return self.newest.stretches[-1].state

    def answered_old_version(self, model: ModelHistory) -> bool:
        """Return whether the item has been edited since a model's latest answer."""
        return not is_same_item(model.latest.state, self.present_version)

    @property
    def was_edited(self) -> bool:
        """Return whether the item has had more than one version."""
        for model in self.models:
            if self.answered_old_version(model):
                return True
            if any(stretch.follows_edit for stretch in model.stretches):
                return True
        return False

    @property
    def was_removed(self) -> bool:
        """Return whether, since the item was last asked, a model's whole run has lacked it.

        Only the models that have had the item count, because a suite may give each its own.
        """
        last_asked = self.newest.last_asked
        for model in self.models:
            for arrival in model.arrivals[model.stretches[-1].last + 1 :]:
                if arrival.number > last_asked.number and not arrival.stored.run.partial:
                    return True
        return False

    @property
    def flaky_models(self) -> list[str]:
        """Return the models on which the item is flaky."""
        return [model.model for model in self.models if model.is_flaky]

    @property
    def was_ever_passed(self) -> bool:
        """Return whether any model has ever passed the item's present version."""
        for model in self.models:
            for stretch in model.stretches:
                if stretch.state.passes and is_same_item(stretch.state, self.present_version):
                    return True
        return False

    @cached_property
    def unanimous_failures(self) -> list[ModelHistory]:
        """Return the models that have answered the item's present version, if none ever passes.

        It takes at least two. Retired models do not count, and only the latest answers do.
        """
        answered = []
        for model in self.models:
            is_scored = model.latest.state.score is not None
            if is_scored and not model.is_retired and not self.answered_old_version(model):
                answered.append(model)
        if len(answered) < _MIN_MODELS_THAT_AGREE:
            return []
        if any(model.latest.state.passes for model in answered):
            return []
        return answered


def item_history(
    suite: str,
    item_id: str,
    *,
    timeline: ItemTimeline,
    flakiness: Flakiness,
    find_trials: FindTrials,
    retired: Container[str],
) -> ItemHistory | None:
    """Return an item's history, or None if no run of the suite has had it."""
    models = []
    for key in timeline.keys_of(suite):
        _suite, model = key
        stretches = _stretches(timeline, key, item_id)
        if not stretches:
            continue
        history = ModelHistory(
            model=model,
            arrivals=timeline.arrivals[key],
            stretches=stretches,
            has_flipped=flakiness.has_flipped(key, item_id, stretches[-1].state.fingerprint),
            is_retired=model in retired,
            find_trials=find_trials,
            item_id=item_id,
        )
        models.append(history)
    if not models:
        return None
    models.sort(key=lambda history: history.is_retired)
    return ItemHistory(suite=suite, item_id=item_id, models=models)


def _stretches(timeline: ItemTimeline, key: RunKey, item_id: str) -> list[Stretch]:
    """Return the stretches of an item on one suite and model, oldest first."""
    stretches: list[Stretch] = []
    for state, first, last in timeline.spans(key, item_id):
        if state is None:
            continue
        run_count = last - first + 1
        if not stretches:
            stretches.append(Stretch(state, first, last, run_count))
            continue
        previous = stretches[-1]
        follows_edit = not is_same_item(previous.state, state)
        if previous.state.result == state.result and not follows_edit:
            previous.state = state
            previous.last = last
            previous.runs += run_count
        else:
            follows_revision = previous.state.revisions != state.revisions
            stretches.append(Stretch(state, first, last, run_count, follows_edit, follows_revision))
    return stretches

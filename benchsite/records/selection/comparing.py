"""The rules for which runs are compared and gated, by `benchsite diff` and `benchsite compare`.

Every function here is pure, and lists of runs are ordered oldest first. A run's *key* is its suite
and its model. The *base* is the earlier side of a diff, and the *head* is the one being judged. The
package's own docstring explains the other terms, such as *full* and *stand-in*.
"""

from collections.abc import Callable, Container, Iterable, Sequence

from benchsite.records.run import Run, RunKey, StoredRun
from benchsite.records.run_set import RunSet
from benchsite.records.selection import baseline_run, baseline_runs, newest_non_partial_run

RunPair = tuple[StoredRun | None, StoredRun]
"""A base run and the head run to compare with it. The base run is None if there is none."""


# `benchsite diff`


def candidate_run(runs: Sequence[StoredRun], new_runs: Sequence[StoredRun]) -> StoredRun | None:
    """Return the head's run of one key that a diff judges.

    `new_runs` are those of `runs` that the base does not have. The newest of them is chosen even
    if it is incomplete or older than the base's run. Otherwise an outage, or a bad run merged from
    a branch, would look like no change. A partial run is chosen only if every new run is partial.
    Without any new run, the newest full run is chosen.
    """
    if new_runs:
        return newest_non_partial_run(new_runs) or new_runs[-1]
    return baseline_run(runs)


def diff_pairs(base: RunSet, head: RunSet) -> list[RunPair]:
    """Return the pairs of runs that a diff compares. No run is paired with itself."""
    if base.is_single_run:
        return _pairs_with_named_base(base.runs[0], head)

    base_ids = base.run_ids()
    baselines = baseline_runs(base)
    pairs: list[RunPair] = []
    for key, runs in head.by_key().items():
        if head.is_single_run:
            new_runs = runs
        else:
            new_runs = [stored for stored in runs if stored.run.id not in base_ids]
        candidate = candidate_run(runs, new_runs)
        if candidate is None:
            continue
        baseline = baselines.get(key)
        if baseline is None:
            # The base may have this very run, under a name that the head has given up.
            is_shared = candidate.run.id in base_ids and not head.is_single_run
        else:
            is_shared = baseline.run.id == candidate.run.id
        if not is_shared:
            pairs.append((baseline, candidate))
    return pairs


def _pairs_with_named_base(base_run: StoredRun, head: RunSet) -> list[RunPair]:
    """Return the one pair to compare when the user named a run as the base, or no pair."""
    candidate: StoredRun | None
    if head.is_single_run:
        # Two named runs are compared even if their suites or models differ.
        candidate = head.runs[0]
    else:
        runs = head.by_key().get(base_run.run.key, [])
        # A run's id starts with its time, so ids sort by age.
        later_runs = [stored for stored in runs if stored.run.id > base_run.run.id]
        candidate = candidate_run(runs, later_runs)
    if candidate is None or candidate.run.id == base_run.run.id:
        return []
    return [(base_run, candidate)]


def gated_runs(side: RunSet, is_retired: Callable[[RunKey], bool]) -> list[StoredRun]:
    """Return the runs that the gate checks even without a new run: the baselines not retired."""
    return [stored for key, stored in baseline_runs(side).items() if not is_retired(key)]


def without_retired(
    pairs: Iterable[RunPair], is_retired: Callable[[RunKey], bool]
) -> list[RunPair]:
    """Return the pairs whose head run is not of a retired suite or model."""
    return [(base, head) for base, head in pairs if not is_retired(head.run.key)]


def without_stale_old_runs(
    pairs: Iterable[RunPair], base: RunSet, stale_keys: Container[RunKey]
) -> list[RunPair]:
    """Return the pairs, except those whose head run is the base's own and is stale in the head.

    Such a run says nothing about the head.
    """
    base_ids = base.run_ids()
    remaining = []
    for base_run, head_run in pairs:
        if head_run.run.id not in base_ids or head_run.run.key not in stale_keys:
            remaining.append((base_run, head_run))
    return remaining


def uncompared_runs(
    head: RunSet, pairs: Iterable[RunPair], is_retired: Callable[[RunKey], bool]
) -> list[StoredRun]:
    """Return the head's gated runs whose key is in none of the pairs that a diff compares."""
    paired_keys = {head_run.run.key for _, head_run in pairs}
    return [stored for stored in gated_runs(head, is_retired) if stored.run.key not in paired_keys]


def dropped_runs(
    base: RunSet, head: RunSet, is_retired: Callable[[RunKey], bool]
) -> list[StoredRun]:
    """Return the base's gated runs for whose key the head has neither a full run nor a new one."""
    if head.is_single_run:
        return []
    base_ids = base.run_ids()
    measured_keys = set()
    for stored in head.runs:
        is_new = stored.run.id not in base_ids and not stored.run.stand_in
        if stored.run.is_full_run or is_new:
            measured_keys.add(stored.run.key)
    return [
        stored for stored in gated_runs(base, is_retired) if stored.run.key not in measured_keys
    ]


def replacement_pairs(
    retired_runs: Sequence[StoredRun], first_runs: Sequence[StoredRun]
) -> list[tuple[StoredRun, StoredRun]]:
    """Pair each run that was just retired with the new run that seems to take its place.

    A suite must have lost just one model and gained just one, or a model likewise one suite.
    """
    pairs = []
    for retired in retired_runs:
        for field_name in ("suite", "model"):
            name = getattr(retired.run, field_name)
            lost = [stored for stored in retired_runs if getattr(stored.run, field_name) == name]
            gained = [stored for stored in first_runs if getattr(stored.run, field_name) == name]
            if len(lost) == 1 and len(gained) == 1:
                pairs.append((retired, gained[0]))
                break
    return pairs


def anchor_candidates(head: RunSet, judged_runs: Iterable[StoredRun]) -> dict[RunKey, StoredRun]:
    """Return the head's run of each key to compare with the anchor, a fixed earlier revision.

    That is the run that the diff judged, or the newest full run if the diff judged none.
    """
    candidates = baseline_runs(head)
    for stored in judged_runs:
        candidates[stored.run.key] = stored
    return candidates


def runs_with_same_fingerprints(run: Run, runs: Iterable[StoredRun]) -> list[StoredRun]:
    """Return those of `runs` that have the key and the fingerprints of `run`.

    A run that only reused answers is left out, because it was no new try. If that would leave no
    run at all, the newest is returned.
    """
    same_runs = [stored for stored in runs if stored.run.measured_the_same_as(run)]
    tries = [stored for stored in same_runs if not stored.run.has_only_reused_answers]
    if tries:
        return tries
    return same_runs[-1:]


def runs_stored_later(side: RunSet, all_runs: Iterable[StoredRun]) -> list[StoredRun]:
    """Return the runs that were measured on a side's clean commit, but are not in its tree."""
    if side.commit is None or side.by_measured_commit:
        return []
    side_ids = side.run_ids()
    stored_later = []
    for stored in all_runs:
        provenance = stored.run.provenance
        measured_there = provenance.commit == side.commit and not provenance.dirty
        if measured_there and stored.run.id not in side_ids and not stored.run.stand_in:
            stored_later.append(stored)
    return stored_later


# `benchsite diff --drift` and `benchsite compare`


def drift_pairs(side: RunSet) -> list[RunPair]:
    """Pair each key's newest measurement with the earliest full run of equal fingerprints.

    The base of a pair is None if there is no such earlier run.
    """
    pairs: list[RunPair] = []
    for runs in side.by_key().values():
        newest = _newest_measurement(runs)
        if newest is None:
            continue
        earliest = None
        for stored in runs[: runs.index(newest)]:
            if stored.run.is_full_run and stored.run.measured_the_same_as(newest.run):
                earliest = stored
                break
        pairs.append((earliest, newest))
    return pairs


def _newest_measurement(runs: Sequence[StoredRun]) -> StoredRun | None:
    """Return the newest run that asked every item, passing over those that only reused answers.

    Such a run does count if it completes the run before it, as after a judge's outage.
    """
    newest = None
    for stored in runs:
        if stored.run.partial:
            continue
        follows_complete_run = newest is not None and newest.run.complete
        adds_nothing = follows_complete_run and stored.run.has_only_reused_answers
        if not adds_nothing:
            newest = stored
    return newest


def compared_model_run(runs: Sequence[StoredRun]) -> StoredRun:
    """Return the run of one key that `compare` judges: the newest, preferably not partial.

    An incomplete run is not passed over, so that an outage cannot pass the gate.
    """
    return newest_non_partial_run(runs) or runs[-1]


def base_model_run(runs: Sequence[StoredRun]) -> StoredRun:
    """Return the run of one key that `compare` compares against: a full one if there is any."""
    return baseline_run(runs) or compared_model_run(runs)

"""Which runs of two sides are compared with which."""

from collections.abc import Sequence

from benchsite.records.run import StoredRun
from benchsite.records.run_set import RunSet
from benchsite.records.selection import baseline_runs

Runs = tuple[StoredRun | None, StoredRun]
"""A base, if there is one, and a head."""


def match_sides(base: RunSet, head: RunSet) -> list[Runs]:
    """Leaves out a suite and model for which both sides have the same run."""
    if base.is_single_run and head.is_single_run:
        return [(base.runs[0], head.runs[0])] if base.runs[0].run.id != head.runs[0].run.id else []
    if base.is_single_run:
        only = base.runs[0]
        runs = head.by_key().get(only.run.key, [])
        evidence = _evidence(runs, [stored for stored in runs if stored.run.id > only.run.id])
        return [(only, evidence)] if evidence and evidence.run.id != only.run.id else []
    held = {stored.run.id for stored in base.runs}
    snapshot = baseline_runs(base)
    matches = []
    for key, runs in head.by_key().items():
        fresh = (
            runs if head.is_single_run else [stored for stored in runs if stored.run.id not in held]
        )
        before, evidence = snapshot.get(key), _evidence(runs, fresh)
        if evidence and (before is None or before.run.id != evidence.run.id):
            matches.append((before, evidence))
    return matches


def _evidence(runs: Sequence[StoredRun], fresh: Sequence[StoredRun]) -> StoredRun | None:
    """The newest run that the base lacks, even if incomplete; else the newest whole one.

    Going by the snapshot alone would let an outage, or an older run from a branch, pass as no change.
    """
    candidates = (
        [s for s in fresh if not s.run.partial] or fresh or [s for s in runs if s.run.is_full_run]
    )
    return candidates[-1] if candidates else None


def dropped(base: RunSet, head: RunSet) -> list[StoredRun]:
    """The base's runs for which the head has neither a whole run nor a new one."""
    if head.is_single_run:
        return []
    held = {stored.run.id for stored in base.runs}
    covered = {
        stored.run.key
        for stored in head.runs
        if stored.run.is_full_run or stored.run.id not in held
    }
    return [stored for key, stored in baseline_runs(base).items() if key not in covered]


def match_drift(side: RunSet) -> list[Runs]:
    """Each newest run against the earliest with its fingerprints, or against nothing if it is the first."""
    matches: list[Runs] = []
    for runs in side.by_key().values():
        if full := [stored for stored in runs if not stored.run.partial]:
            alike = (
                s
                for s in full[:-1]
                if s.run.is_full_run and s.run.fingerprints == full[-1].run.fingerprints
            )
            matches.append((next(alike, None), full[-1]))
    return matches

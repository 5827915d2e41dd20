"""The gate's rules about files: do the results on each side stand for that side's files?

A comparison shows what a change did only if they do. Without a comparison, the gate passes only if
the head's files are shown to match results that the base has too.

The *base* is the earlier side of a diff, and the *head* is the side being judged. A run's *key* is
its suite and its model.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property

from benchsite.analysis.freshness import Expected, Freshness
from benchsite.analysis.gate_messages import make_failure, name_some, sentence_about
from benchsite.analysis.kinds import kind_of
from benchsite.analysis.side_files import SideFiles
from benchsite.records import selection
from benchsite.records.fingerprint import fingerprint
from benchsite.records.run import Fingerprints, Run, RunKey, StoredRun, inputs_hash
from benchsite.records.run_set import RunSet
from benchsite.records.waiver import Failure


@dataclass(frozen=True, kw_only=True)
class FileRules:
    """This applies the rules to one diff. Retired suites and models must be left out of it."""

    base: RunSet
    base_files: SideFiles
    head_files: SideFiles
    head_states: Sequence[Freshness]
    """These say how the head's results stand against its files, for the keys that are gated."""
    head_runs: Sequence[StoredRun]
    """These are the runs that stand for the head, whether or not they are in a comparison."""
    unseen_changes: Mapping[RunKey, Mapping[str, str]]
    """These files changed after a key's run, and no fingerprint covers them. Each has its hash."""

    def failures(self) -> list[Failure]:
        """Return a failure for each result that cannot be taken to stand for its side's files."""
        return [*self._stale(), *self._unmeasured_base(), *self._not_shown_to_match()]

    def warnings(self) -> list[str]:
        """Return a sentence for each doubt that is not reason enough to fail."""
        warnings = []
        for stored in self.head_runs:
            if self._has_moved_unnoticed(stored):
                problem = (
                    "the model's address has changed, but its run is too old to record one. "
                    "If another model answers there, run it again"
                )
                warnings.append(sentence_about(stored, problem))
        return warnings

    @cached_property
    def _baselines(self) -> dict[RunKey, StoredRun]:
        """Return the run that stands for the base, for each key that has one."""
        return selection.baseline_runs(self.base)

    def _stale(self) -> Iterator[Failure]:
        """Yield a failure for each result that no longer matches the head's files."""
        for entry in self.head_states:
            if entry.state != "stale" or entry.stored is None:
                continue
            expected = entry.expected
            reasons = ", ".join(entry.reasons)
            if self._is_unchanged(expected) and entry.stored.run.id in self.base.run_ids():
                problem = (
                    f"the base was already stale ({reasons}), so this change is not the cause. "
                    "Run `benchsite run --stale`, on the base branch or here"
                )
            else:
                problem = f"the results are stale ({reasons}). Run `benchsite run --stale`"
            # With the files' hashes, accepting this failure lasts only until they change again.
            yield replace(
                make_failure(entry.stored, "stale", problem),
                fingerprints=expected.fingerprints,
                addresses=expected.settings.addresses,
                base=inputs_hash(entry.stored.run.fingerprints, entry.stored.run.settings),
            )

    def _is_unchanged(self, expected: Expected) -> bool:
        """Return whether the base's files would measure just what the head's would."""
        if not self.base_files.is_certain_of(expected.key):
            return False
        return self.base_files.expected[expected.key].is_same_as(expected)

    def _unmeasured_base(self) -> Iterator[Failure]:
        """Yield a failure for each change whose starting point no run has measured."""
        for entry in self.head_states:
            key = entry.expected.key
            if not self.base_files.is_certain_of(key) or entry.stored is None:
                continue
            expected_of_base = self.base_files.expected[key]
            baseline = self._baselines.get(key)
            if baseline is not None and expected_of_base.is_met_by(baseline.run):
                continue
            if not expected_of_base.could_answer_differently(entry.expected):
                continue
            cause = "was already stale" if baseline else "was never measured"
            problem = (
                f"the base {cause}, so nothing shows what this change does to it. Run "
                "`benchsite run --stale --commit` on the base branch, or accept the change with "
                "`benchsite accept`"
            )
            failure = make_failure(entry.stored, "unmeasured_base", problem)
            yield replace(
                failure, base=inputs_hash(expected_of_base.fingerprints, expected_of_base.settings)
            )

    def _not_shown_to_match(self) -> Iterator[Failure]:
        """Yield a failure for each result whose inputs may have changed, unseen, since its run."""
        checked_keys = {entry.expected.key for entry in self.head_states}
        for stored in self.head_runs:
            run = stored.run
            changed_files = self.unseen_changes.get(run.key)
            change: object
            if run.key not in checked_keys and self._has_other_model_now(stored):
                change = astuple(self.head_files.models[run.model])
                problem = (
                    "the results are stale (the model's settings changed). "
                    "Run it again, with the flags that it was run with"
                )
            elif changed_files:
                change = changed_files
                problem = self._why_it_cannot_tell(list(changed_files))
            else:
                continue
            # Accepting this holds for this very change, and not for whatever changes next.
            yield replace(make_failure(stored, "stale", problem), base=fingerprint(change))

    def _why_it_cannot_tell(self, changed_paths: Sequence[str]) -> str:
        """Return why these changes may or may not have made a result stale, and what to do."""
        if self.head_files.problem:
            return (
                "benchsite cannot tell whether the results match the head, because its files "
                f"cannot be read ({self.head_files.problem}). Check it out, and compare that"
            )
        return (
            f"benchsite cannot tell whether its program has changed ({name_some(changed_paths)} "
            "did). List the program's files under `watch:`, or run it again without `--stale`"
        )

    def _has_other_model_now(self, stored: StoredRun) -> bool:
        """Return whether the head changes the model of a run whose suite no file describes.

        That is so of a run that was made with `--data` or `--set`.
        """
        run = stored.run
        before = self.base_files.models.get(run.model)
        after = self.head_files.models.get(run.model)
        if before is None or after is None or before == after:
            return False
        if not _is_own_benchmark(run) or _was_made_from_files(run):
            return False
        has_same_address = run.settings.addresses.model in (None, after.address)
        return run.fingerprints.model != after.fingerprint or not has_same_address

    def _has_moved_unnoticed(self, stored: StoredRun) -> bool:
        """Return whether the head changes the address of a run that did not record one."""
        run = stored.run
        before = self.base_files.models.get(run.model)
        after = self.head_files.models.get(run.model)
        if before is None or after is None or run.settings.addresses.model:
            return False
        return before.address != after.address


def _is_own_benchmark(run: Run) -> bool:
    """Return False for a probe, and for results that were imported."""
    return run.provenance.origin != "imported" and kind_of(run).has_score


def _was_made_from_files(run: Run) -> bool:
    """Return whether the project's files alone, without any flag, said what a run measured."""
    return _is_own_benchmark(run) and run.settings.source is not None and not run.settings.given


def is_left_over(run: Run, files: SideFiles) -> bool:
    """Return whether a run was made from files alone, and these files are known not to test it."""
    expected = files.expected.get(run.key)
    if expected is not None and expected.external:
        return False
    return not files.problem and _was_made_from_files(run) and run.key not in files.required


def dropped_failures(dropped: Sequence[StoredRun], orphaned: Sequence[StoredRun]) -> list[Failure]:
    """Return a failure for each suite and model that disappeared without being retired.

    `dropped` are the base's runs for which the head has no results. `orphaned` are the base's runs
    whose suite or model the head's files no longer put to the test.
    """
    failures = []
    for stored in orphaned:
        problem = (
            "it has results, but the project's files no longer test it. If it was renamed or "
            "replaced, give the new one `was:` with the old name, so that they are compared. "
            "If it is gone for good, list it under `retired:`"
        )
        failures.append(make_failure(stored, "dropped", problem))
    for stored in dropped:
        problem = "the base has results and the head has none. Run it, or list it under `retired:`"
        failures.append(make_failure(stored, "dropped", problem))
    return failures


def outside_limit_failure(stored: StoredRun) -> Failure:
    """Return the failure for a result whose suite was taken out of its model's `suites`."""
    problem = (
        "it has results, but the model's `suites` no longer lists this suite. List it again, "
        "or accept that it is no longer tested with `benchsite accept`"
    )
    return make_failure(stored, "dropped", problem)


def damaged_base_failure(key: RunKey, run_id: str) -> Failure:
    """Return the failure for a damaged run that would have stood for the base."""
    suite, model = key
    return Failure(
        kind="damaged_base",
        suite=suite,
        model=model,
        message=(
            f"{suite} on {model}: the base's newest run, {run_id}, is damaged, so a drop from it "
            "would not show. Restore its folder from git, or accept that with `benchsite accept`."
        ),
        run=run_id,
        fingerprints=Fingerprints(items="", setup="", model=""),
    )

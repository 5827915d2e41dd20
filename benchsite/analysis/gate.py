"""The gate, which must never be green by accident."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.failures import control_mismatch
from benchsite.analysis.freshness import Freshness
from benchsite.analysis.intervals import score_interval
from benchsite.analysis.pairing import TINY, scores_by_item
from benchsite.analysis.spending import exceeded_limits, unjudged
from benchsite.records.run import Gates, StoredRun
from benchsite.records.waiver import Failure, FailureKind, Waiver

_OF_THE_HEAD_ALONE = {"min_score", "must_pass_missed", "stale", "dropped"}


@dataclass(frozen=True)
class Gate:
    failures: list[Failure] = field(default_factory=list)
    accepted: list[tuple[Failure, Waiver]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    compared: int = 0
    """How many runs it had a base for."""

    @property
    def passed(self) -> bool:
        return not self.failures


def apply_gate(
    comparisons: Sequence[Comparison],
    *,
    anchored: Sequence[Comparison] = (),
    freshness: Sequence[Freshness] = (),
    standing: Sequence[tuple[StoredRun, Gates]] = (),
    dropped: Sequence[StoredRun] = (),
    orphaned: Sequence[StoredRun] = (),
    waivers: Sequence[Waiver] = (),
) -> Gate:
    """`standing` are the head's runs that no comparison holds. `orphaned` ones have lost their suite or model."""
    found = [
        (failure, comparison.base)
        for comparison in comparisons
        for failure in _failures(comparison)
    ]
    found += [
        (_stale(entry, entry.run), None)
        for entry in freshness
        if entry.state == "stale" and entry.run
    ]
    gone = "the base has results and the head has none. Run it, or list it under `retired:`"
    found += [(_failure(stored, "dropped", gone), None) for stored in dropped]
    unlisted = "it has results, but has left the files. List it under `retired:` or, if it was renamed, `was:`"
    found += [
        (_failure(stored, "dropped", unlisted), None)
        for stored in orphaned
        if stored not in dropped
    ]
    found += [
        (failure, None) for stored, gates in standing for failure in _min_score(stored, gates)
    ]
    found += [
        (failure, None) for comparison in anchored for failure in _from_the_anchor(comparison)
    ]
    gate = Gate(
        compared=sum(comparison.base is not None for comparison in (*comparisons, *anchored))
    )
    for comparison in comparisons:
        if (
            (before := comparison.base)
            and comparison.paired.pairs
            and comparison.verdict not in ("incomplete", "not_comparable")
        ):
            head, gates = comparison.head, comparison.gates
            gate.warnings.extend(
                _sentence(head, why) for why in unjudged(before.run, head.run, gates)
            )
            for kind, what in exceeded_limits(before.run, head.run, gates):
                if kind in gates.fail_on:
                    found.append((_failure(head, kind, what), before))
                else:
                    gate.warnings.append(_sentence(head, what))
    for failure, base in found:
        waiver = next(
            (w for w in waivers if any(_waives(old, failure, base) for old in w.failures)), None
        )
        if waiver:
            gate.accepted.append((failure, waiver))
        else:
            gate.failures.append(failure)
    return gate


def _waives(accepted: Failure, failure: Failure, base: StoredRun | None) -> bool:
    """A waiver outlives a rerun that does no worse. Once the accepted run is itself the base, a further drop is new."""
    same = all(
        getattr(accepted, name) == getattr(failure, name)
        for name in ("kind", "suite", "model", "item")
    )
    if not same or accepted.fingerprints != failure.fingerprints:
        return False
    if failure.run == accepted.run:
        return True
    worse = failure.kind in ("regressed", "min_score", "anchor", "pass_rate") and (
        failure.score or 0
    ) < (accepted.floor or 0)
    if worse or failure.kind == "incomplete":  # each outage hides something else
        return False
    return failure.kind in _OF_THE_HEAD_ALONE or not base or base.run.id < accepted.run


def _sentence(stored: StoredRun, what: str) -> str:
    return f"{stored.run.suite} on {stored.run.model}: {what}."


def _failure(stored: StoredRun, kind: FailureKind, what: str, item: str | None = None) -> Failure:
    run = stored.run
    return Failure(
        kind=kind,
        suite=run.suite,
        model=run.model,
        item=item,
        message=_sentence(stored, what),
        run=run.id,
        fingerprints=run.fingerprints,
        score=run.summary.score,
        floor=(score_interval(run.summary) or [None])[0],
    )


def _stale(entry: Freshness, stored: StoredRun) -> Failure:
    what = f"the results are stale ({', '.join(entry.reasons)}). Run `benchsite run --stale`"
    return replace(_failure(stored, "stale", what), fingerprints=entry.expected.fingerprints)


def _drop(comparison: Comparison) -> str:
    paired = comparison.paired
    return f"from {paired.base_score:.1%} to {paired.head_score:.1%} (adjusted p = {comparison.p_adjusted:.2g})"


def _from_the_anchor(comparison: Comparison) -> Iterator[Failure]:
    since = f"since the anchor, {comparison.gates.anchor},"
    if comparison.verdict == "regressed":
        yield _failure(comparison.head, "anchor", f"{since} it has regressed {_drop(comparison)}")
    elif comparison.verdict == "not_comparable":
        what = f"{since} only {comparison.retained_share:.1%} of the scored items are still there unedited. Move the anchor"
        yield _failure(comparison.head, "anchor", what)


def _failures(comparison: Comparison) -> Iterator[Failure]:
    head, gates = comparison.head, comparison.gates
    if comparison.verdict == "regressed" and head.run.findings:
        for shift in (shift for shift in comparison.shifts if shift.lost):
            what = f"{shift.capability} was supported, and is now {shift.head.status}"
            yield _failure(head, "capability_lost", what, shift.capability)
    elif comparison.verdict == "regressed":
        yield _failure(head, "regressed", f"regressed {_drop(comparison)}")
    elif comparison.verdict == "incomplete":
        yield _failure(head, "incomplete", f"incomplete, since {why_incomplete(comparison)}")
    elif comparison.verdict == "not_comparable":
        yield _failure(
            head, "not_comparable", f"not comparable, since {why_not_comparable(comparison)}"
        )
    yield from _min_score(head, gates)
    yield from _must_pass(comparison)
    if short := below_pass_rate(head):
        names = ", ".join(short[:5]) + f" and {len(short) - 5} more" * (len(short) > 5)
        yield _failure(
            head, "pass_rate", f"{names} passed under {head.run.settings.pass_rate:.0%} of the time"
        )


def below_pass_rate(stored: StoredRun) -> list[str]:
    """The items that fell short of the rate that the run's profile asked of each."""
    if (rate := stored.run.settings.pass_rate) is None:
        return []
    return [
        i
        for i, mark in scores_by_item(stored).items()
        if mark.scores and mark.passes / len(mark.scores) < rate - TINY
    ]


def _min_score(stored: StoredRun, gates: Gates) -> Iterator[Failure]:
    score = stored.run.summary.score
    if (
        gates.min_score is not None
        and not stored.run.findings
        and score is not None
        and score < gates.min_score - TINY
    ):
        yield _failure(
            stored,
            "min_score",
            f"its score of {score:.1%} is below min_score, {gates.min_score:.1%}",
        )


def why_incomplete(comparison: Comparison) -> str:
    run = comparison.head.run
    if comparison.incomplete_reason == "partial":
        return "the run is partial. " + (
            "Join the shards with `benchsite merge`"
            if run.settings.shard
            else "Run the whole suite"
        )
    if comparison.incomplete_reason == "unconfirmed":
        names = ", ".join(shift.capability for shift in comparison.shifts if shift.unconfirmed)
        return f"{names} could not be probed this time. Run `benchsite probe` again"
    if comparison.incomplete_reason == "hidden_drop":
        return (
            f"it would have regressed with its {len(comparison.newly_unscored)} newly unscored items counted as 0. "
            "Ask them again with `benchsite run --resume`"
        )
    if run.summary.score is None:
        return "nothing was measured. Mend the errors, then run `benchsite run --resume`"
    floor = max(
        comparison.gates.min_coverage, 0 if run.complete else run.settings.gates.min_coverage
    )
    return (
        f"only {run.summary.coverage or 0:.1%} of its attempts were scored, and min_coverage is {floor:.1%}. "
        "Ask the rest again with `benchsite run --resume`"
    )


def why_not_comparable(comparison: Comparison) -> str:
    left = comparison.unpaired
    if any(stored and stored.run.totals_only for stored in (comparison.base, comparison.head)):
        return "one side has only totals, which allow no paired test. Import it with its samples"
    if comparison.base and (why := control_mismatch(comparison.base.run, comparison.head.run)):
        return f"{why}. Give both arms the same, with `held:` or --set, and run them again"
    if not left.edited and not left.removed:
        return "no item was scored on both sides. Run the base again"
    return (
        f"only {comparison.retained_share:.1%} of the base's scored items are still there unedited "
        f"({len(left.edited)} edited, {len(left.removed)} removed). "
        + "If only their checks changed, `benchsite rescore` the base. " * bool(left.edited)
        + "Measure the base on the new items first, or accept the change with `benchsite accept`"
    )


def _must_pass(comparison: Comparison) -> Iterator[Failure]:
    head = comparison.head
    before, after = scores_by_item(comparison.base) if comparison.base else {}, scores_by_item(head)
    for item_id in dict.fromkeys(
        i for marks in (before, after) for i, mark in marks.items() if mark.must_pass
    ):
        old, new = before.get(item_id), after.get(item_id)
        name = f'the must_pass item "{item_id}"'
        if new is None:
            if not head.run.partial:  # a partial head has failed already
                yield _failure(head, "must_pass_removed", f"{name} was removed", item_id)
            continue
        if old and old.fingerprint != new.fingerprint:
            yield _failure(head, "must_pass_edited", f"{name} was edited", item_id)
        if new.passes < new.attempts:
            yield _failure(
                head,
                "must_pass_missed",
                f"{name} passed {new.passes} of {new.attempts} attempts",
                item_id,
            )

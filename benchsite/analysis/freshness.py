"""Whether results still match the files."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from benchsite.analysis.changes import differences, model_values, setup_values
from benchsite.analysis.pairing import scores_by_item
from benchsite.records.item import Item
from benchsite.records.run import Fingerprints, Key, Settings, StoredRun

State = Literal["current", "stale", "incomplete", "missing"]


@dataclass(frozen=True)
class Expected:
    """What a run would measure now."""

    key: Key
    items: Sequence[Item]
    settings: Settings
    fingerprints: Fingerprints
    configured: bool = True


@dataclass(frozen=True)
class Freshness:
    expected: Expected
    state: State
    run: StoredRun | None = None
    reasons: list[str] = field(default_factory=list)


def freshness(expected: Expected, runs: Sequence[StoredRun]) -> Freshness:
    """`runs` are of its suite and model, oldest first. Partial ones count for nothing."""
    full = [stored for stored in runs if not stored.run.partial]
    if not full:
        return Freshness(expected, "missing", reasons=["only partial runs"] if runs else [])
    shown = next((stored for stored in reversed(full) if stored.run.complete), full[-1])
    if (
        not expected.items and shown.run.provenance.imported
    ):  # a harness's items are known only once it has run
        expected = replace(
            expected,
            fingerprints=replace(expected.fingerprints, items=shown.run.fingerprints.items),
        )
    if shown.run.fingerprints != expected.fingerprints:
        return Freshness(expected, "stale", shown, _reasons(expected, shown))
    if not full[-1].run.complete:
        return Freshness(expected, "incomplete", full[-1], ["the newest run is incomplete"])
    return Freshness(expected, "current", shown)


def _reasons(expected: Expected, stored: StoredRun) -> list[str]:
    before, now = (
        setup_values(s.setup) | model_values(s.model)
        for s in (stored.run.settings, expected.settings)
    )
    reasons = [f"{change.setting} changed" for change in differences(before, now)]
    if stored.run.fingerprints.items != expected.fingerprints.items:
        marks = scores_by_item(stored)
        kept = [item for item in expected.items if item.id in marks]
        counts = {
            "added": len(expected.items) - len(kept),
            "removed": len(marks) - len(kept),
            "edited": sum(item.fingerprint != marks[item.id].fingerprint for item in kept),
            "with must_pass changed": sum(
                item.must_pass != marks[item.id].must_pass for item in kept
            ),
        }
        reasons += [f"{n} item{'s' * (n != 1)} {what}" for what, n in counts.items() if n]
    return reasons or ["the settings changed"]

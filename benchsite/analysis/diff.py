"""The one object behind a diff in the terminal, Markdown, HTML and JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from benchsite.analysis.changes import Change
from benchsite.analysis.comparison import VERDICTS, Comparison, Match, Verdict, compare
from benchsite.analysis.gate import Gate, apply_gate
from benchsite.analysis.matching import match_sides
from benchsite.records.run_set import RunSet
from benchsite.records.waiver import Waiver


@dataclass(frozen=True, kw_only=True)
class Diff:
    base: str
    head: str
    comparisons: list[Comparison]
    gate: Gate
    anchored: list[Comparison] = field(default_factory=list)
    """Of the head with each suite's `gates.anchor`. They are a family of their own."""
    loosened: list[tuple[str, Change]] = field(default_factory=list)
    """Loosened gates of suites that have no comparison here, each with its suite."""
    notes: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> Verdict:
        """The one that most needs attention."""
        return min((c.verdict for c in self.comparisons), key=VERDICTS.index, default="unchanged")

    @property
    def all_loosened(self) -> list[tuple[str, Change]]:
        compared = [
            (c.suite, change) for c in self.comparisons for change in c.changes if change.loosens
        ]
        return list(dict.fromkeys([*compared, *self.loosened]))


def base_age(comparison: Comparison) -> float | None:
    """Seconds from the base's run to the head's. It is negative if the base's is the newer."""
    if comparison.base is None:
        return None
    times: list[datetime] = [
        stored.run.provenance.finished for stored in (comparison.base, comparison.head)
    ]
    return (times[1] - times[0]).total_seconds()


def diff_as_recorded(base: RunSet, head: RunSet, waivers: Sequence[Waiver]) -> Diff:
    """Under the gates that each run recorded, so that changing the settings does not rewrite history."""
    matches = [
        Match(
            before, after, after.run.settings.gates, before.run.settings.gates if before else None
        )
        for before, after in match_sides(base, head)
    ]
    comparisons = compare(matches)
    return Diff(
        base=base.label,
        head=head.label,
        comparisons=comparisons,
        gate=apply_gate(comparisons, waivers=waivers),
    )

"""Sets of runs: a side of a diff, and a step of history."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from benchsite.records.run import Key, StoredRun


@dataclass(frozen=True, kw_only=True)
class RunSet:
    label: str
    runs: Sequence[StoredRun]
    """Oldest first: by their ids or, if it is `measured`, by their commits."""
    single: bool = False
    """It names one run, rather than all that a tree holds."""
    work_tree: bool = False
    commit: str | None = None
    """Set for a revision."""
    measured: bool = False
    """It holds what was measured on a commit and its ancestors, rather than what a tree stores."""

    def by_key(self) -> dict[Key, list[StoredRun]]:
        grouped: dict[Key, list[StoredRun]] = {}
        for stored in self.runs:
            grouped.setdefault(stored.run.key, []).append(stored)
        return dict(sorted(grouped.items()))

    def snapshot(self) -> dict[Key, StoredRun]:
        """The newest run of every suite and model that is neither incomplete nor partial."""
        newest = {stored.run.key: stored for stored in self.runs if stored.run.is_full_run}
        return dict(sorted(newest.items()))


@dataclass(frozen=True, kw_only=True)
class Step:
    """A commit that added runs."""

    id: str
    commit: str | None
    """None for runs that are not committed."""
    subject: str
    time: datetime
    added: Sequence[StoredRun]


@dataclass(frozen=True)
class History:
    steps: Sequence[Step]
    """Oldest first."""
    note: str | None = None
    """Why it rests on what the bundles record, and not on git."""
    measured: bool = False
    """Each step is a commit that was measured, so its runs replace earlier steps' even if they are older."""

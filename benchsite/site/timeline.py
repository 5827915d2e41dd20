"""What pages know of history."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from benchsite.analysis.comparison import VERDICTS, Verdict
from benchsite.analysis.history import Flakiness, Movement
from benchsite.records.run_set import Step
from benchsite.render import figures as f
from benchsite.render.blocks import Badge, Inline, Link, Value
from benchsite.render.views.diff import section_anchor
from benchsite.render.views.verdicts import TONES
from benchsite.site.addresses import diff_page
from benchsite.site.cache import Digest


@dataclass(frozen=True)
class Entry:
    step: Step
    digest: Digest

    @property
    def verdict(self) -> Verdict:
        return min(
            (m.verdict for m in self.digest.movements), key=VERDICTS.index, default="unchanged"
        )

    @property
    def measured_on(self) -> str | None:
        """The subject of the commit that the runs measured, if they share one. It says what was tried."""
        subjects = {
            None if s.run.provenance.dirty else s.run.provenance.subject for s in self.step.added
        }
        subject = subjects.pop() if len(subjects) == 1 else None
        return subject if subject != self.step.subject else None

    @property
    def commit(self) -> str | None:
        """The one that its runs measured, if they share one, as leaderboards show it. Otherwise its own."""
        measured = {s.run.provenance.head or s.run.provenance.commit for s in self.step.added}
        return (
            measured.pop() if len(measured) == 1 and self.step.commit else None
        ) or self.step.commit

    @property
    def title(self) -> str:
        """A commit that `run --commit` made says less than the one that it measured."""
        automatic = self.step.subject.startswith("Benchmark ")
        tried = self.measured_on if automatic else None
        return (
            tried
            if tried and not tried.startswith("Benchmark ")
            else self.step.subject or "(no subject)"
        )

    def link(self, movement: Movement) -> str:
        """To its comparison in this step's diff."""
        has_section = len(self.digest.movements) > 1 and movement.verdict != "new"
        return (
            diff_page(self.step.id)
            + f"#{section_anchor(movement.suite, movement.model)}" * has_section
        )


@dataclass
class Timeline:
    """Grows step by step, so that a page of history knows only what came before it."""

    entries: list[Entry] = field(default_factory=list)
    flakiness: Flakiness = field(default_factory=Flakiness)
    by_run: dict[str, Entry] = field(default_factory=dict)

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.by_run |= {stored.run.id: entry for stored in entry.step.added}

    def newest_first(self) -> Iterator[tuple[Entry, Movement]]:
        return (
            (entry, movement)
            for entry in reversed(self.entries)
            for movement in entry.digest.movements
        )

    def change(self, run_id: str) -> Value:
        """A run's change since the one before, as its step's diff judged it."""
        entry = self.by_run[run_id]
        movement = next((m for m in entry.digest.movements if m.run == run_id), None)
        if movement is None or movement.verdict == "new":
            return Value(f.UNKNOWN, None)
        return Value(Link(change_text(movement), entry.link(movement)), movement.delta)


def change_text(movement: Movement) -> Inline:
    """A figure stands alone only where it is not a verdict."""
    if movement.delta is None or movement.verdict in ("incomplete", "not_comparable"):
        return Badge(f.words(movement.verdict), TONES[movement.verdict])
    if movement.verdict in ("regressed", "improved"):
        return Badge(f"{f.points(movement.delta)} {movement.verdict}", TONES[movement.verdict])
    return "≈ " * (movement.verdict == "no_clear_change") + f.points(movement.delta)

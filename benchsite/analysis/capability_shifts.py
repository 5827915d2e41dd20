"""Finds the capabilities that a model gained or lost between two probes.

A probe is a run that tests which features an endpoint supports, such as tool calls or streaming.
It records one finding for each capability.
"""

from dataclasses import dataclass

from benchsite.records.capability import Finding, Support
from benchsite.records.run import Run


@dataclass(frozen=True)
class Shift:
    """A change in one capability between an earlier probe (the base) and a later one (the head)."""

    capability: str
    base: Support | None
    """This is the last status that was known in the base, or None if none was."""
    head: Finding

    @property
    def gained(self) -> bool:
        """Return whether the capability is supported, having been known not to be."""
        return self.head.status == "supported" and self.base is not None

    @property
    def lost(self) -> bool:
        """Return whether the capability was supported, and is known not to be any longer."""
        return self.base == "supported" and self.head.status != "unknown"

    @property
    def unconfirmed(self) -> bool:
        """Return whether the capability was supported, and the head could not test it."""
        return self.base == "supported" and self.head.status == "unknown"


def capability_shifts(base: Run, head: Run) -> list[Shift]:
    """Return the capabilities whose status differs between two probes.

    A capability that the head could not test is included only if the base saw it work.
    """
    shifts = []
    for capability, head_finding in head.findings.items():
        base_finding = base.findings.get(capability)
        base_status = base_finding.latest_known_status if base_finding else None
        if head_finding.status == base_status:
            continue
        worked_in_base = base_finding is not None and base_finding.status == "supported"
        if head_finding.status != "unknown" or worked_in_base:
            shifts.append(Shift(capability, base_status, head_finding))
    return shifts

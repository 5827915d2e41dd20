"""The capability matrix, and what was gained and lost."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from benchsite.analysis.capability_shifts import Shift as Shift  # RENAMED
from benchsite.records.capability import CAPABILITIES, Finding
from benchsite.records.run import ModelIdentity, Run, StoredRun
from benchsite.records.run_set import RunSet
from benchsite.records.selection import baseline_runs


@dataclass(frozen=True, kw_only=True)
class Cell:
    finding: Finding
    source: StoredRun
    declared: bool | None
    """None if the model's `inputs` and `outputs` do not say."""
    stale: str | None
    """Why."""


Matrix = dict[str, dict[str, Cell]]
"""By model, and then by capability."""


def declared(model: ModelIdentity, capability: str) -> bool | None:
    sides = zip(
        CAPABILITIES.get(capability, (None, None)), (model.inputs, model.outputs), strict=True
    )
    said = {medium: medium in media for medium, media in sides if medium and media}
    if not all(said.values()):
        return False
    return True if said.keys() - {"text"} or (said and capability == "chat") else None


def matrix(
    side: RunSet, now: datetime, days: float, fingerprints: Mapping[str, str] | None = None
) -> Matrix:
    """`fingerprints` are the models' as they are configured. Failing that, each one's newest run gives it."""
    newest = {stored.run.model: stored.run.fingerprints.model for stored in side.runs} | dict(
        fingerprints or {}
    )
    probes = {stored.run.model: stored for stored in side.runs if stored.run.findings}

    def cell(stored: StoredRun, name: str, finding: Finding) -> Cell:
        run, stale = stored.run, None
        if finding.date and run.fingerprints.model != newest[run.model]:
            stale = "the model's settings have changed"
        elif finding.date and now - finding.date > timedelta(days=days):
            stale = f"over {days:g} days old"
        return Cell(
            finding=finding, source=stored, declared=declared(run.settings.model, name), stale=stale
        )

    cells = {
        model: {n: cell(stored, n, f) for n, f in stored.run.findings.items()}
        for model, stored in probes.items()
    }
    for stored in baseline_runs(side).values():
        for name, finding in _from_scenarios(stored.run).items():
            row = cells.setdefault(stored.run.model, {})
            if (
                name not in row
                or row[name].finding.status == "unknown"
                or (row[name].stale and stored.run.id > row[name].source.run.id)
            ):
                row[name] = cell(stored, name, finding)
    return dict(sorted(cells.items()))


def _from_scenarios(run: Run) -> dict[str, Finding]:
    """Items tagged with a capability show it by passing. Their failing shows nothing: the model may just be wrong."""
    return {
        name: Finding(
            status="supported" if part.score else "unknown",
            confidence="medium" if part.score else "low",
            evidence=f"{part.scored_items} of the items of {run.suite} tried it, and scored {part.score or 0:.0%}",
            date=run.provenance.finished,
        )
        for name, part in run.summary.by_tag.get("capability", {}).items()
        if name in CAPABILITIES and part.scored_items
    }

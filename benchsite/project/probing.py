"""What `probe` has to ask, and what is known afterwards."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from benchsite.analysis.capabilities import Matrix, declared, matrix
from benchsite.errors import UserError
from benchsite.project.current_runs import work_tree
from benchsite.project.project import Project
from benchsite.records.capability import CAPABILITIES, COSTLY, Finding
from benchsite.records.run import Gates, settings_fingerprint
from benchsite.records.run_set import RunSet
from benchsite.runner.plan import ModelUnderTest, Plan, make_plan
from benchsite.suites.probing import probe_suite


def model_fingerprints(project: Project) -> dict[str, str]:
    found = {}
    for name in project.active_models:
        with suppress(UserError):
            found[name] = settings_fingerprint(project.subject(name).identity)
    return found


def capabilities(project: Project, side: RunSet, subjects: Iterable[ModelUnderTest] = ()) -> Matrix:
    """The work tree's is judged by the clock and the files; a revision's, by its own newest run."""
    if not side.runs:
        return {}
    now = (
        datetime.now(UTC)
        if side.work_tree
        else max(stored.run.provenance.finished for stored in side.runs)
    )
    prints = model_fingerprints(project) if side.work_tree else {}
    prints |= {subject.name: settings_fingerprint(subject.identity) for subject in subjects}
    found = matrix(side, now, project.config.probe_days, prints)
    return {model: row for model, row in found.items() if model not in project.config.retired}


def plan_probes(
    project: Project, subjects: Sequence[ModelUnderTest], only: Sequence[str], *, force: bool
) -> list[Plan]:
    """A model whose findings are all fresh gets no plan."""
    side = work_tree(project)
    known = capabilities(
        project,
        replace(side, runs=[stored for stored in side.runs if stored.run.findings]),
        subjects,
    )
    plans = []
    for subject in subjects:
        row = known.get(subject.name, {})
        wanted = only or [
            name for name in CAPABILITIES if name not in COSTLY or declared(subject.identity, name)
        ]
        due = [
            n
            for n in wanted
            if force
            or n not in row
            or row[n].stale
            or row[n].finding.status in ("unknown", "misconfigured")
        ]
        # A finding about other settings cannot go into a bundle that has today's fingerprint.
        same = {
            n: c.source.run.fingerprints.model == settings_fingerprint(subject.identity)
            for n, c in row.items()
        }
        earlier = {n: c.finding if same[n] else _unasked(c.finding) for n, c in row.items()}
        if due:
            plans.append(
                make_plan(probe_suite(due, earlier), subject, root=project.root, gates=Gates())
            )
    return plans


def _unasked(before: Finding) -> Finding:
    return Finding(
        status="unknown", confidence="low", evidence="not asked", last_known=before.known
    )

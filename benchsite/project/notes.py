"""What a reviewer should know about a diff, beyond its verdicts."""

from collections.abc import Sequence

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.freshness import Freshness
from benchsite.project.at_commit import ProjectAtCommit
from benchsite.project.project import Project
from benchsite.records.run import Key, StoredRun
from benchsite.records.run_set import RunSet
from benchsite.records.selection import baseline_runs
from benchsite.store import sides


def older_ancestor(project: Project, base: RunSet, comparisons: Sequence[Comparison]) -> list[str]:
    older = sides.measured_earlier(project.results, base, [c.base for c in comparisons if c.base])
    commits = ", ".join(
        dict.fromkeys((s.run.provenance.head or s.run.provenance.commit or "")[:7] for s in older)
    )
    which = (
        "The base's runs were" if len(older) == len(comparisons) else "Some of the base's runs were"
    )
    return [f"{which} measured on an older ancestor of {base.label}: {commits}."] if older else []


def unadopted(project: Project, base: RunSet, comparisons: Sequence[Comparison]) -> list[str]:
    """With a results branch, a base can lack a run only because nothing ties the run to it."""
    new = (
        {c.head.run.key: c.head.run.fingerprints for c in comparisons if c.base is None}
        if base.by_measured_commit
        else {}
    )
    others = (
        (b.run for b in project.results.stored().bundles if b.run.is_full_run and b.run.key in new)
        if new
        else ()
    )
    names = ", ".join(
        dict.fromkeys(" on ".join(run.key) for run in others if run.fingerprints != new[run.key])
    )
    advice = "If one was meant for it, run `benchsite store --push` there."
    return (
        [f"{names} has other runs, but none that belongs to {base.label}. {advice}"]
        if names
        else []
    )


def reruns(base: RunSet, comparisons: Sequence[Comparison]) -> list[str]:
    """The newest run decides, so running again until it is green has to show."""
    held, notes = {stored.run.id for stored in base.runs}, []
    for comparison in comparisons:
        if (
            len(
                fresh := [
                    stored.run
                    for stored in comparison.alike
                    if stored.run.id not in held and not stored.run.findings
                ]
            )
            > 1
        ):
            scores = ", ".join(
                "none" if run.summary.score is None else f"{run.summary.score:.1%}"
                for run in fresh[-9:]
            )
            notes.append(
                f"{comparison.suite} on {comparison.model} has {len(comparison.alike)} runs with the head's "
                f"fingerprints, and only one is judged. The {len(fresh)} that the base lacks scored {scores}."
            )
    return notes


def stored_later(everything: Sequence[StoredRun], base: RunSet, head: RunSet) -> list[str]:
    return [
        f"{count} run{'s were' if count > 1 else ' was'} measured on {side.label} but stored later. "
        f"To compare what was measured there, write `at:{side.label}`."
        for side in (base, head)
        if (count := sides.stored_later(everything, side))
    ]


def retired(project: Project, base: RunSet, earlier: ProjectAtCommit) -> list[str]:
    """Retiring takes a suite or a model out of the gate, so a reviewer has to see it."""
    if not project.config.retired or base.commit is None:
        return []
    had_results = {name for key in baseline_runs(base) for name in key}
    names = [
        name
        for name in project.config.retired
        if name in had_results and name not in earlier.config.retired
    ]
    return [f"Newly retired, and so no longer gated: {', '.join(names)}."] if names else []


def never_run(entries: Sequence[Freshness], paired: set[Key]) -> list[str]:
    keys = [
        entry.expected.key
        for entry in entries
        if entry.state == "missing" and entry.expected.key not in paired
    ]
    names = ", ".join(f"{suite} on {model}" for suite, model in keys)
    return (
        [f"Never measured, and so not gated: {names}. Run `benchsite run --stale`."] if keys else []
    )


def not_rerun(
    standing: Sequence[StoredRun], before: ProjectAtCommit, after: ProjectAtCommit
) -> list[str]:
    """Only the work tree can be checked for staleness. For a revision, a changed file is the sign."""
    files = {s.run.settings.source: (before.suite(s.run), after.suite(s.run)) for s in standing}
    changed = [
        str(name) for name, (old, new) in files.items() if old and new and old.data != new.data
    ]
    return (
        [f"Changed between these revisions, with no new run: {', '.join(changed)}."]
        if changed
        else []
    )

"""Writes the notes on a diff: things that a reviewer should know, but that no verdict shows.

Each function returns its notes as a list of sentences, which is usually empty. The *base* is the
earlier side of the diff, and the *head* is the side being judged. A run's *fingerprints* are hashes
of its items, its prompt setup and its model settings.
"""

from collections.abc import Iterable, Sequence

from benchsite.analysis.askable import why_not_askable
from benchsite.analysis.comparison import Comparison
from benchsite.analysis.freshness import Freshness
from benchsite.analysis.kinds import kind_of
from benchsite.project.at_commit import ProjectAtCommit
from benchsite.project.project import Project
from benchsite.project.sides import DiffSides
from benchsite.records import selection
from benchsite.records.names import short_commit
from benchsite.records.run import Run, RunKey, StoredRun
from benchsite.records.run_set import RunSet
from benchsite.render import figures
from benchsite.store.sides import runs_measured_earlier

_MAX_RERUN_SCORES_SHOWN = 9


def unexplained_falls(
    project: Project, sides: DiffSides, comparisons: Sequence[Comparison]
) -> list[str]:
    """Return a note if items fell, and `benchsite confirm` could tell whether they really broke."""
    fall_count = 0
    for comparison in comparisons:
        if comparison.unexplained and not why_not_askable(comparison):
            fall_count += len(comparison.unexplained)
    repo = project.results.repo
    if not fall_count or repo is None:
        return []
    # Only what is checked out can be asked again.
    if not sides.head.work_tree and sides.head.commit != repo.resolve("HEAD"):
        return []
    return [
        f"{figures.count(fall_count, 'item')} fell, which may be noise or a real break. "
        f"To find out, run `{sides.confirm_command}`."
    ]


def base_measured_earlier(
    project: Project, base: RunSet, comparisons: Sequence[Comparison]
) -> list[str]:
    """Return a note if some of the base's runs were measured on an ancestor of its commit."""
    base_runs = [comparison.base for comparison in comparisons if comparison.base]
    earlier_runs = runs_measured_earlier(project.results, base, base_runs)
    if not earlier_runs:
        return []

    commits = []
    for stored in earlier_runs:
        provenance = stored.run.provenance
        # In a pull request, `head` is the author's commit and `commit` is a temporary merge.
        commit = provenance.head or provenance.commit or ""
        commits.append(short_commit(commit))
    if len(earlier_runs) == len(comparisons):
        subject = "The base's runs"
    else:
        subject = "Some of the base's runs"
    return [
        f"{subject} were measured on an older ancestor of {base.label}: {_join_unique(commits)}."
    ]


def runs_not_tied_to_base(
    project: Project, base: RunSet, comparisons: Sequence[Comparison]
) -> list[str]:
    """Return a note if the base has no run of a suite and model, although other runs of it exist.

    When runs are looked up by the commit that they measured, as with a results branch, a run that
    was meant for the base can be missed because nothing ties it to the base's commit.
    """
    if not base.by_measured_commit:
        return []
    head_fingerprints = {}
    for comparison in comparisons:
        if comparison.base is None:
            head_fingerprints[comparison.head.run.key] = comparison.head.run.fingerprints
    if not head_fingerprints:
        return []

    all_runs = project.results.stored().bundles
    other_runs = selection.full_runs_with_other_fingerprints(all_runs, head_fingerprints)
    if not other_runs:
        return []
    names = _join_unique(_describe_key(stored.run.key) for stored in other_runs)
    return [
        f"{names} has other runs, but none that belongs to {base.label}. "
        "If one of them was meant for it, run `benchsite store --push` there."
    ]


def reruns(base: RunSet, comparisons: Sequence[Comparison]) -> list[str]:
    """Return a note for each suite and model that was run several times with the same settings.

    Only the newest run is judged, so without this note someone could rerun until the gate passed.
    """
    base_ids = base.run_ids()
    notes = []
    for comparison in comparisons:
        new_runs = []
        for stored in comparison.same_fingerprint_runs:
            if stored.run.id not in base_ids and kind_of(stored.run).counts_as_rerun:
                new_runs.append(stored.run)
        if len(new_runs) < 2:
            continue
        scores = ", ".join(_format_score(run) for run in new_runs[-_MAX_RERUN_SCORES_SHOWN:])
        run_count = len(comparison.same_fingerprint_runs)
        notes.append(
            f"{comparison.suite} on {comparison.model} has {run_count} runs with the "
            "same items, prompts and model as the head, and only one is judged. "
            f"The {len(new_runs)} that are not in the base scored {scores}."
        )
    return notes


def runs_stored_later(side: RunSet, all_runs: Sequence[StoredRun]) -> list[str]:
    """Return a note if runs that measured a side's commit were stored only in a later commit."""
    count = len(selection.runs_stored_later(side, all_runs))
    if count == 0:
        return []
    subject = "1 run was" if count == 1 else f"{count} runs were"
    return [
        f"{subject} measured on {side.label} but stored later. "
        f"To compare what was measured there, write `at:{side.label}`."
    ]


def newly_retired(project: Project, base: RunSet, base_files: ProjectAtCommit) -> list[str]:
    """Return a note if suites or models that have results were retired since the base.

    Retiring one takes it out of the gate, so a reviewer has to see that it happened.
    """
    if not project.config.retired or base.commit is None:
        return []
    names_with_results = set()
    for suite, model in selection.baseline_runs(base):
        names_with_results.add(suite)
        names_with_results.add(model)

    names = []
    for name in project.config.retired:
        if name in names_with_results and name not in base_files.config.retired:
            names.append(name)
    if not names:
        return []
    return [f"Newly retired, and so no longer gated: {', '.join(names)}."]


def never_measured(entries: Sequence[Freshness], comparisons: Sequence[Comparison]) -> list[str]:
    """Return a note if some configured suites and models have no results at all."""
    compared_keys = {comparison.head.run.key for comparison in comparisons}
    names = []
    for entry in entries:
        if entry.state == "missing" and entry.expected.key not in compared_keys:
            names.append(_describe_key(entry.expected.key))
    if not names:
        return []
    return [f"Never measured, and so not gated: {', '.join(names)}. Run `benchsite run --stale`."]


def changed_without_rerun(
    uncompared_runs: Sequence[StoredRun], base_files: ProjectAtCommit, head_files: ProjectAtCommit
) -> list[str]:
    """Return a note if a suite's file changed between two revisions, but the suite was not rerun.

    Only the work tree's results can be checked for staleness. Between two revisions, a changed
    file is the only sign of it.
    """
    changed_paths = []
    for stored in uncompared_runs:
        base_suite = base_files.suite_document(stored.run)
        head_suite = head_files.suite_document(stored.run)
        if base_suite and head_suite and base_suite.data != head_suite.data:
            changed_paths.append(str(stored.run.settings.source))
    if not changed_paths:
        return []
    return [f"Changed between these revisions, with no new run: {_join_unique(changed_paths)}."]


def _describe_key(key: RunKey) -> str:
    suite, model = key
    return f"{suite} on {model}"


def _format_score(run: Run) -> str:
    score = run.summary.score
    return "none" if score is None else f"{score:.1%}"


def _join_unique(names: Iterable[str]) -> str:
    """Return the names separated by commas, keeping only the first occurrence of each."""
    return ", ".join(dict.fromkeys(names))

"""Diffs and leaderboards, under the project's gates."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from benchsite.analysis.changes import loosened
from benchsite.analysis.comparison import Comparison, Match, compare
from benchsite.analysis.diff import Diff
from benchsite.analysis.gate import apply_gate
from benchsite.analysis.leaderboard import Board, leaderboards
from benchsite.analysis.matching import dropped, match_drift, match_sides
from benchsite.errors import UserError, suggest
from benchsite.project import notes
from benchsite.project.at_commit import ProjectAtCommit
from benchsite.project.current_runs import work_tree
from benchsite.project.project import Project
from benchsite.project.status import check_freshness, outdated_results
from benchsite.records.capability import PROBE
from benchsite.records.run import Gates, Key, Run, StoredRun
from benchsite.records.run_set import RunSet
from benchsite.records.selection import baseline_runs
from benchsite.records.waiver import Waiver
from benchsite.store.pull import baseline, current_pull
from benchsite.store.sides import likely_bases, resolve_side
from benchsite.store.waivers import read_waivers, write_waiver


def open_side(project: Project, written: str | None) -> RunSet:
    results = project.results
    if written is None:
        return work_tree(project)
    side = resolve_side(results, written)
    if (
        side.commit and results.repo and not side.runs and not side.by_measured_commit
    ):  # the results may have been elsewhere then
        folder = results.repo.inside(
            project.root / ProjectAtCommit(project, side.commit).config.results.dir
        )
        return replace(side, runs=results.at(side.commit, folder).bundles_or_raise())
    return side


def diff_sides(project: Project, base_written: str | None, head_written: str | None) -> Diff:
    """With no base, the pull request's own. The gates in force are the work tree's."""
    remarks: list[str] = []
    if base_written is None:
        base_written, remarks = baseline(project.results.repo)
    elif head_written is None and ".." in base_written and not Path(base_written).exists():
        base_written, head_written = split_range(base_written)
    base, head = open_side(project, base_written), open_side(project, head_written)
    single = base.is_single_run or head.is_single_run
    pairs = [
        (old, new)
        for old, new in match_sides(base, head)
        if single or not project.is_retired(new.run.key)
    ]
    earlier = ProjectAtCommit(project, base.commit)
    in_base = {stored.run.suite: stored.run for stored in baseline_runs(base).values()}
    earlier_gates = {suite: earlier.gates(run) for suite, run in in_base.items()}
    comparisons = compare(
        [
            Match(old, new, gates_for(project, new.run), earlier_gates.get(new.run.suite))
            for old, new in pairs
        ]
    )
    everything = _everything(project, base, head)
    _count_alike(comparisons, everything)
    anchored = [] if single else _anchored(project, head, comparisons)
    entries = outdated_results(project, check_freshness(project, head)) if head.work_tree else []
    entries = [
        entry for entry in entries if not single or entry.expected.key == base.runs[0].run.key
    ]
    paired = {new.run.key for _, new in pairs}
    gated = (
        []
        if single
        else [s for key, s in baseline_runs(head).items() if not project.is_retired(key)]
    )
    standing = [stored for stored in gated if stored.run.key not in paired]
    gate = apply_gate(
        comparisons,
        anchored=anchored,
        freshness=entries,
        standing=[(stored, gates_for(project, stored.run)) for stored in standing],
        dropped=[
            stored for stored in dropped(base, head) if not project.is_retired(stored.run.key)
        ],
        orphaned=[stored for stored in standing if head.work_tree and earlier.has_left(stored.run)],
        waivers=read_waivers(project.results, head.commit),
    )
    compared = {comparison.suite for comparison in comparisons if comparison.base}
    return Diff(
        base=base.label,
        head=head.label,
        comparisons=comparisons,
        gate=gate,
        anchored=anchored,
        loosened=[
            (suite, change)
            for suite, run in in_base.items()
            if suite not in compared and suite not in project.config.retired
            for change in loosened(earlier_gates[suite], gates_for(project, run))
        ],
        notes=[
            *remarks,
            *notes.older_ancestor(project, base, comparisons),
            *notes.unadopted(project, base, comparisons),
            *notes.reruns(base, comparisons),
            *notes.stored_later(everything, base, head),
            *notes.retired(project, base, earlier),
            *notes.never_run(entries, paired),
            *notes.not_rerun(standing, earlier, ProjectAtCommit(project, head.commit)),
        ],
    )


def _everything(project: Project, *sides: RunSet) -> list[StoredRun]:
    """Every run in sight, oldest first."""
    covered = any(side.work_tree for side in sides) and not project.results.branch
    places = ([] if covered else project.results.stored().bundles, *(side.runs for side in sides))
    seen = {stored.run.id: stored for runs in places for stored in runs}
    return [seen[run_id] for run_id in sorted(seen)]


def _count_alike(comparisons: Sequence[Comparison], everything: Sequence[StoredRun]) -> None:
    for comparison in comparisons:
        kind = comparison.head.run.key, comparison.head.run.fingerprints
        comparison.alike = [
            stored for stored in everything if (stored.run.key, stored.run.fingerprints) == kind
        ]


def _anchored(
    project: Project, head: RunSet, comparisons: Sequence[Comparison]
) -> list[Comparison]:
    """The head's evidence against each suite's anchor, unless the diff has made that very comparison."""
    evidence = baseline_runs(head) | {c.head.run.key: c.head for c in comparisons}
    made = {(c.base.run.id, c.head.run.id) for c in comparisons if c.base}
    snapshots: dict[str, dict[Key, StoredRun]] = {}
    matches = []
    for key, stored in evidence.items():
        gates = gates_for(project, stored.run)
        if gates.anchor is None or stored.run.findings or project.is_retired(key):
            continue
        if gates.anchor not in snapshots:
            try:
                snapshots[gates.anchor] = baseline_runs(open_side(project, gates.anchor))
            except UserError as error:
                raise UserError(f"gates.anchor, for {key[0]}: {error}") from None
            if not snapshots[gates.anchor]:
                raise UserError(
                    f'gates.anchor, for {key[0]}: "{gates.anchor}" has no results. Name one that has.'
                )
        pinned = snapshots[gates.anchor].get(key)
        if pinned and pinned.run.id != stored.run.id and (pinned.run.id, stored.run.id) not in made:
            matches.append(Match(pinned, stored, gates))
    return compare(matches)


def drift(project: Project, at: str | None) -> Diff:
    """With equal fingerprints, nothing has changed on this side, so a real change is the provider's."""
    side = open_side(project, at)
    pairs = [(old, new) for old, new in match_drift(side) if not project.is_retired(new.run.key)]
    comparisons = compare(
        [Match(old, new, gates_for(project, new.run)) for old, new in pairs if old]
    )
    _count_alike(comparisons, _everything(project, side))
    alone = ", ".join(" on ".join(new.run.key) for old, new in pairs if old is None)
    return Diff(
        base="the earliest runs with equal fingerprints",
        head=side.label,
        comparisons=comparisons,
        gate=apply_gate(comparisons, waivers=read_waivers(project.results, side.commit)),
        notes=[f"Measured only once with these fingerprints: {alone}."] if alone else [],
    )


def reviewed_commit(project: Project, head: str | None) -> str | None:
    """The author's own commit, rather than the merge of it that a job checks out."""
    repo = project.results.repo
    named = repo.resolve(head.removeprefix("at:")) if repo and head else None
    checked_out = repo.resolve("HEAD") if repo else None
    return (current_pull().head or checked_out) if named in (None, checked_out) else named


def split_range(written: str) -> tuple[str, str]:
    base, _, head = written.partition("..")
    if head.startswith("."):
        raise UserError(
            f'"{written}": three dots are not supported. Pass "$(git merge-base A B)" as the base.'
        )
    return base or "HEAD", head or "HEAD"


def gates_for(project: Project, run: Run) -> Gates:
    """A suite whose file is not in the project keeps the gates that its run recorded."""
    file = project.suite_file(run.suite, run.settings.source)
    return project.gates(file) if file else project.config.gates.over(run.settings.gates)


def compare_models(
    project: Project, base_model: str, models: Sequence[str], suites: Sequence[str], at: str | None
) -> Diff:
    side = open_side(project, at)
    # As in a diff, the base is a snapshot, and the head is the newest evidence, even if that is an outage.
    newest = {
        key: [runs[-1], *(s for s in runs if not s.run.partial)][-1]
        for key, runs in side.by_key().items()
    }
    bases = newest | baseline_runs(side)
    _require(suites, {suite for suite, _ in newest}, "suite")
    _require([base_model, *models], {model for _, model in newest}, "model")
    matches, remarks = [], []
    for suite in dict.fromkeys(
        suites or [suite for suite, _ in newest if suite not in (*project.config.retired, PROBE)]
    ):
        base = bases.get((suite, base_model))
        for model in dict.fromkeys(models):
            head = newest.get((suite, model))
            if base and head:
                matches.append(Match(base, head, gates_for(project, head.run)))
            elif suites:
                raise UserError(
                    f"{model if base else base_model} has no run of {suite}. Run it, or leave it out."
                )
            elif base or head:
                remarks.append(
                    f"{suite} is left out for {model}: {model if base else base_model} has no run of it."
                )
        if base and not base.run.is_full_run:
            remarks.append(
                f"{base_model} has no whole run of {suite}, so only its scored items are compared."
            )
    if not matches:
        raise UserError(
            f"{base_model} and {', '.join(models)} have no suite in common. Run one on both."
        )
    comparisons = compare(matches)
    return Diff(
        base=base_model,
        head=", ".join(models),
        comparisons=comparisons,
        gate=apply_gate(comparisons),
        notes=remarks,
    )


def _require(names: Sequence[str], known: set[str], kind: str) -> None:
    if unknown := [name for name in names if name not in known]:
        raise UserError(
            *(f'There is no run of a {kind} "{name}". {suggest(name, known)}' for name in unknown)
        )


def boards(project: Project, side: RunSet, suites: Sequence[str] = ()) -> list[Board]:
    _require(suites, {stored.run.suite for stored in side.runs}, "suite")
    return leaderboards(
        side,
        alpha=lambda run: gates_for(project, run).alpha,
        hidden=lambda key: project.is_retired(key) or bool(suites and key[0] not in suites),
    )


def accept(
    project: Project, base: str | None, head: str | None, reason: str, *, drifted: bool
) -> tuple[Diff, Path | None]:
    """With no base, the likeliest one against which the gate fails."""
    candidates = [base] if base or drifted else [*likely_bases(project.results)]
    if not candidates:
        raise UserError(
            "There is no commit to compare with. Name the base: `benchsite accept BASE --reason TEXT`."
        )
    for candidate in candidates:
        diff = drift(project, candidate) if drifted else diff_sides(project, candidate, head)
        if not diff.gate.passed:
            waiver = Waiver(reason=reason, accepted=datetime.now(UTC), failures=diff.gate.failures)
            return diff, write_waiver(project.results, waiver)
    return diff, None

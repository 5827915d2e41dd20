"""Diffs and leaderboards, under the project's gates."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from benchsite.analysis.changes import loosened
from benchsite.analysis.comparison import Match, compare
from benchsite.analysis.diff import Diff
from benchsite.analysis.freshness import Freshness
from benchsite.analysis.gate import apply_gate
from benchsite.analysis.leaderboard import Board, leaderboards
from benchsite.analysis.matching import dropped, match_sides
from benchsite.errors import UserError, suggest
from benchsite.project.earlier import Earlier
from benchsite.project.present import work_tree
from benchsite.project.project import Project
from benchsite.project.status import behind, survey
from benchsite.records.run import Gates, Key, Run, StoredRun
from benchsite.records.side import Side
from benchsite.records.waiver import Waiver
from benchsite.store.sides import likely_bases, resolve_side, stored_later
from benchsite.store.waivers import read_waivers, write_waiver


def open_side(project: Project, written: str | None) -> Side:
    results = project.results
    if written is None:
        return work_tree(project)
    side = resolve_side(results, written)
    if side.commit and results.repo and not side.runs and not side.measured:  # the results may have been elsewhere then
        folder = results.repo.inside(project.root / Earlier(project, side.commit).config.results.dir)
        return replace(side, runs=results.at(side.commit, folder).whole())
    return side


def diff_sides(project: Project, base_written: str, head_written: str | None) -> Diff:
    """The gates in force are the work tree's."""
    if head_written is None and ".." in base_written and not Path(base_written).exists():
        base_written, head_written = split_range(base_written)
    base, head = open_side(project, base_written), open_side(project, head_written)
    single = base.single or head.single
    pairs = [(old, new) for old, new in match_sides(base, head) if single or not project.is_retired(new.run.key)]
    earlier = Earlier(project, base.commit)
    in_base = {stored.run.suite: stored.run for stored in base.snapshot().values()}
    earlier_gates = {suite: earlier.gates(run) for suite, run in in_base.items()}
    comparisons = compare(
        [Match(old, new, gates_for(project, new.run), earlier_gates.get(new.run.suite)) for old, new in pairs]
    )
    entries = behind(project, survey(project, head)) if head.work_tree else []
    entries = [entry for entry in entries if not single or entry.expected.key == base.runs[0].run.key]
    paired = {new.run.key for _, new in pairs}
    gated = [] if single else [s for key, s in head.snapshot().items() if not project.is_retired(key)]
    standing = [stored for stored in gated if stored.run.key not in paired]
    gate = apply_gate(
        comparisons,
        freshness=entries,
        standing=[(stored, gates_for(project, stored.run)) for stored in standing],
        dropped=[stored for stored in dropped(base, head) if not project.is_retired(stored.run.key)],
        orphaned=[stored for stored in standing if head.work_tree and earlier.has_left(stored.run)],
        waivers=read_waivers(project.results, head.commit),
    )
    compared = {comparison.suite for comparison in comparisons if comparison.base}
    return Diff(
        base=base.label,
        head=head.label,
        comparisons=comparisons,
        gate=gate,
        loosened=[
            (suite, change)
            for suite, run in in_base.items()
            if suite not in compared and suite not in project.config.retired
            for change in loosened(earlier_gates[suite], gates_for(project, run))
        ],
        notes=[
            *_stored_later_notes(project, base, head),
            *_retired_notes(project, base, earlier),
            *_never_run_notes(entries, paired),
            *_not_rerun_notes(standing, earlier, Earlier(project, head.commit)),
        ],
    )


def split_range(written: str) -> tuple[str, str]:
    base, _, head = written.partition("..")
    if head.startswith("."):
        raise UserError(f'"{written}": three dots are not supported. Pass "$(git merge-base A B)" as the base.')
    return base or "HEAD", head or "HEAD"


def gates_for(project: Project, run: Run) -> Gates:
    """A suite whose file is not in the project keeps the gates that its run recorded."""
    file = project.suite_file(run.suite, run.settings.source)
    return project.gates(file) if file else project.config.gates.over(run.settings.gates)


def _stored_later_notes(project: Project, base: Side, head: Side) -> list[str]:
    return [
        f"{count} run{'s were' if count > 1 else ' was'} measured on {side.label} but stored later. "
        f"To compare what was measured there, write `at:{side.label}`."
        for side in (base, head)
        if (count := stored_later(project.results, side))
    ]


def _retired_notes(project: Project, base: Side, earlier: Earlier) -> list[str]:
    """Retiring takes a suite or a model out of the gate, so a reviewer has to see it."""
    if not project.config.retired or base.commit is None:
        return []
    had_results = {name for key in base.snapshot() for name in key}
    names = [name for name in project.config.retired if name in had_results and name not in earlier.config.retired]
    return [f"Newly retired, and so no longer gated: {', '.join(names)}."] if names else []


def _never_run_notes(entries: Sequence[Freshness], paired: set[Key]) -> list[str]:
    keys = [entry.expected.key for entry in entries if entry.state == "missing" and entry.expected.key not in paired]
    names = ", ".join(f"{suite} on {model}" for suite, model in keys)
    return [f"Never measured, and so not gated: {names}. Run `benchsite run --stale`."] if keys else []


def _not_rerun_notes(standing: Sequence[StoredRun], before: Earlier, after: Earlier) -> list[str]:
    """Only the work tree can be checked for staleness. For a revision, a changed file is the sign."""
    files = {s.run.settings.source: (before.suite(s.run), after.suite(s.run)) for s in standing}
    changed = [str(name) for name, (old, new) in files.items() if old and new and old.data != new.data]
    return [f"Changed between these revisions, with no new run: {', '.join(changed)}."] if changed else []


def compare_models(
    project: Project, base_model: str, models: Sequence[str], suites: Sequence[str], at: str | None
) -> Diff:
    side = open_side(project, at)
    # As in a diff, the base is a snapshot, and the head is the newest evidence, even if that is an outage.
    newest = {key: [runs[-1], *(s for s in runs if not s.run.partial)][-1] for key, runs in side.by_key().items()}
    bases = newest | side.snapshot()
    _require(suites, {suite for suite, _ in newest}, "suite")
    _require([base_model, *models], {model for _, model in newest}, "model")
    matches, notes = [], []
    for suite in dict.fromkeys(suites or [suite for suite, _ in newest if suite not in project.config.retired]):
        base = bases.get((suite, base_model))
        for model in dict.fromkeys(models):
            head = newest.get((suite, model))
            if base and head:
                matches.append(Match(base, head, gates_for(project, head.run)))
            elif suites:
                raise UserError(f"{model if base else base_model} has no run of {suite}. Run it, or leave it out.")
            elif base or head:
                notes.append(f"{suite} is left out for {model}: {model if base else base_model} has no run of it.")
        if base and not base.run.whole:
            notes.append(f"{base_model} has no whole run of {suite}, so only its scored items are compared.")
    if not matches:
        raise UserError(f"{base_model} and {', '.join(models)} have no suite in common. Run one on both.")
    comparisons = compare(matches)
    return Diff(
        base=base_model, head=", ".join(models), comparisons=comparisons, gate=apply_gate(comparisons), notes=notes
    )


def _require(names: Sequence[str], known: set[str], kind: str) -> None:
    if unknown := [name for name in names if name not in known]:
        raise UserError(*(f'There is no run of a {kind} "{name}". {suggest(name, known)}' for name in unknown))


def boards(project: Project, side: Side, suites: Sequence[str] = ()) -> list[Board]:
    _require(suites, {stored.run.suite for stored in side.runs}, "suite")
    return leaderboards(
        side,
        alpha=lambda run: gates_for(project, run).alpha,
        hidden=lambda key: project.is_retired(key) or bool(suites and key[0] not in suites),
    )


def accept(project: Project, base: str | None, head: str | None, reason: str) -> tuple[Diff, Path | None]:
    """With no base, the likeliest one against which the gate fails."""
    candidates = [base] if base else likely_bases(project.results)
    if not candidates:
        raise UserError("There is no commit to compare with. Name the base: `benchsite accept BASE --reason TEXT`.")
    for candidate in candidates:
        diff = diff_sides(project, candidate, head)
        if not diff.gate.passed:
            waiver = Waiver(reason=reason, accepted=datetime.now(UTC), failures=diff.gate.failures)
            return diff, write_waiver(project.results, waiver)
    return diff, None

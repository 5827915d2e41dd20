"""Diffs and leaderboards, under the project's gates."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from benchsite.analysis.changes import loosened
from benchsite.analysis.comparison import Match, compare
from benchsite.analysis.diff import Diff
from benchsite.analysis.gate import apply_gate
from benchsite.analysis.leaderboard import Board, leaderboards
from benchsite.analysis.matching import dropped, match_sides
from benchsite.config import FILE_NAME, Config, GateSettings, parse_config
from benchsite.errors import UserError, suggest
from benchsite.files.document import Document, parse_document
from benchsite.files.schema import validate
from benchsite.files.text import decode
from benchsite.project.project import Project
from benchsite.project.status import survey
from benchsite.records.run import Gates, Run
from benchsite.records.side import Side
from benchsite.records.waiver import Waiver
from benchsite.store.sides import likely_bases, resolve_side, stored_later, work_tree
from benchsite.store.waivers import read_waivers, write_waiver


def open_side(project: Project, written: str | None) -> Side:
    results = project.results
    if written is None:
        return work_tree(results)
    side = resolve_side(results, written)
    if side.commit and results.repo and not side.runs:  # the results may have been elsewhere then
        folder = results.repo.inside(project.root / (_config_at(project, side) or Config()).results.dir)
        return replace(side, runs=results.at(side.commit, folder).whole())
    return side


def diff_sides(project: Project, base_written: str, head_written: str | None) -> Diff:
    """The gates in force are the work tree's."""
    if head_written is None and ".." in base_written and not Path(base_written).exists():
        base_written, head_written = split_range(base_written)
    base, head = open_side(project, base_written), open_side(project, head_written)
    single = base.single or head.single
    pairs = [(old, new) for old, new in match_sides(base, head) if single or not project.is_retired(new.run.key)]
    in_base = {stored.run.suite: stored.run for stored in base.snapshot().values()}
    earlier_gates = _gates_at(project, base, in_base)
    comparisons = compare(
        [Match(old, new, gates_for(project, new.run), earlier_gates.get(new.run.suite)) for old, new in pairs]
    )
    entries = survey(project, head) if head.work_tree and project.config.models else []
    gate = apply_gate(
        comparisons,
        freshness=[
            e for e in entries if e.expected.configured and (not single or e.expected.key == base.runs[0].run.key)
        ],
        dropped=[stored for stored in dropped(base, head) if not project.is_retired(stored.run.key)],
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
        notes=[*_stored_later_notes(project, base, head), *_retired_notes(project, base)],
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


def _document_at(project: Project, side: Side, path: Path) -> Document | None:
    repo = project.results.repo
    if side.commit and repo and (inside := repo.inside(path)) and (data := repo.blobs([f"{side.commit}:{inside}"])[0]):
        return parse_document(decode(data, inside), inside)
    return None


def _config_at(project: Project, side: Side) -> Config | None:
    """None if there was none, or if today's version cannot read it."""
    with suppress(UserError):
        if document := _document_at(project, side, project.file.path or project.root / FILE_NAME):
            return parse_config(document)
    return None


def _gates_at(project: Project, side: Side, runs: dict[str, Run]) -> dict[str, Gates]:
    """Each suite's gates as the files at a revision set them, or else as its run recorded them."""
    config = _config_at(project, side)
    gates = {}
    for suite, run in runs.items():
        gates[suite] = run.settings.gates
        with suppress(UserError):
            document = _document_at(project, side, project.root / run.settings.source) if run.settings.source else None
            if document and isinstance(document.data, dict):
                own = validate(GateSettings, document.data.get("gates") or {}, document.where)
                gates[suite] = own.over((config or Config()).gates.over(Gates()))
    return gates


def _stored_later_notes(project: Project, base: Side, head: Side) -> list[str]:
    return [
        f"{count} run{'s were' if count > 1 else ' was'} measured on {side.label} but stored later. "
        f"To compare what was measured there, write `at:{side.label}`."
        for side in (base, head)
        if (count := stored_later(project.results, side))
    ]


def _retired_notes(project: Project, base: Side) -> list[str]:
    """Retiring takes a suite or a model out of the gate, so a reviewer has to see it."""
    if not project.config.retired or base.commit is None:
        return []
    before = _config_at(project, base) or Config()
    had_results = {name for key in base.snapshot() for name in key}
    names = [name for name in project.config.retired if name in had_results and name not in before.retired]
    return [f"Newly retired, and so no longer gated: {', '.join(names)}."] if names else []


def compare_models(
    project: Project, base_model: str, models: Sequence[str], suites: Sequence[str], at: str | None
) -> Diff:
    side = open_side(project, at)
    newest = {key: runs[-1] for key, runs in side.by_key().items()} | side.snapshot()
    _require(suites, {suite for suite, _ in newest}, "suite")
    _require([base_model, *models], {model for _, model in newest}, "model")
    matches, notes = [], []
    for suite in dict.fromkeys(suites or [suite for suite, _ in newest if suite not in project.config.retired]):
        base = newest.get((suite, base_model))
        for model in dict.fromkeys(models):
            head = newest.get((suite, model))
            if base and head:
                matches.append(Match(base, head, gates_for(project, head.run)))
            elif base or head or suites:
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

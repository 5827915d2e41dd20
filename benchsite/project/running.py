"""From what `run` was asked to plans, and from finished runs to a commit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from benchsite.analysis.freshness import freshness
from benchsite.errors import UserError
from benchsite.project.project import Project
from benchsite.project.status import expected_of, known_suites, load_suites
from benchsite.records.run import StoredRun
from benchsite.runner.journal import journal_path
from benchsite.runner.plan import Plan, Selection, make_plan
from benchsite.store.commit import commit_paths, require_repo
from benchsite.store.git import GitError
from benchsite.store.sides import work_tree


@dataclass(frozen=True, kw_only=True)
class Request:
    suites: Sequence[str] = ()
    models: Sequence[str] = ()
    model_settings: dict[str, Any] = field(default_factory=dict)
    """In place of the configured ones."""
    params: dict[str, Any] = field(default_factory=dict)
    repeats: int | None = None
    selection: Selection = field(default_factory=Selection)
    stale: bool = False
    resume: bool = False


def plan_runs(project: Project, request: Request) -> list[Plan]:
    """Model by model, since a local server may hold only one at a time."""
    if request.stale and request.selection != Selection():
        raise UserError("--stale brings whole runs up to date. Leave out --item, --group, --limit and --sample.")
    stored = work_tree(project.results) if request.stale else None
    known = known_suites(project, stored) if stored and not request.suites else []
    files = known or project.choose_suites(request.suites)
    suites = load_suites(files)
    request.selection.check(suites)
    plans = [
        make_plan(
            suite,
            subject,
            root=project.root,
            gates=project.gates(file),
            selection=request.selection,
            overrides=request.params,
            repeats=request.repeats,
        )
        for subject in project.choose_models(request.models, request.model_settings)
        for file, suite in zip(files, suites, strict=True)
    ]
    if stored is None:
        return [plan for plan in plans if plan.cases]
    runs = stored.by_key()
    wanted = (p for p in plans if request.suites or p.suite.id in project.suite_files or p.key in runs)
    committed = project.results.committed_ids() if request.resume else set()

    def is_due(plan: Plan) -> bool:
        """A current run may still have errors to ask again, or be waiting for its commit."""
        entry = freshness(expected_of(plan), runs.get(plan.key, []))
        if entry.state != "current" or entry.run is None:
            return True
        uncommitted = entry.run.run.id not in committed and entry.run.run.settings.repeats == plan.settings.repeats
        return request.resume and (uncommitted or journal_path(project.results.state, plan).exists())

    return list(filter(is_due, wanted))


def commit_runs(project: Project, runs: Sequence[StoredRun]) -> str | None:
    """One commit for them all. None if they are committed already."""
    if not runs:
        return None
    suites, models = (list(dict.fromkeys(stored.run.key[side] for stored in runs)) for side in (0, 1))
    lines = [
        f"{run.suite} on {run.model}: "
        + ("nothing measured" if run.summary.score is None else f"{run.summary.score:.1%}")
        + (" (partial)" if run.partial else "" if run.complete else " (incomplete)")
        for run in (stored.run for stored in runs)
    ]
    message = f"Benchmark {_few(suites, 'suites')} on {_few(models, 'models')}\n\n" + "\n".join(lines)
    try:
        return commit_paths(require_repo(project.results), [project.root / stored.path for stored in runs], message)
    except GitError as error:
        raise UserError(
            f"The runs are saved, but git did not commit them: {error.said or 'a hook refused'}\n"
            f"Mend that, then commit {project.config.results.dir}/ yourself, or repeat the command with --resume."
        ) from None


def _few(names: list[str], noun: str) -> str:
    return " and ".join(names) if len(names) <= 2 else f"{len(names)} {noun}"

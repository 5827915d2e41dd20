"""From what `run` was asked to plans, and from finished runs to a commit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from benchsite.analysis.freshness import freshness
from benchsite.config import PROFILES
from benchsite.errors import UserError, suggest
from benchsite.project.current_runs import unadopted_runs, work_tree
from benchsite.project.project import Project
from benchsite.project.routing import assign_items, subject_for
from benchsite.project.status import expected_of, known_suites, load_suites
from benchsite.records.run import StoredRun
from benchsite.runner.journal import journal_path
from benchsite.runner.plan import ItemFilter, ModelUnderTest, Plan, make_plan
from benchsite.store.bundle import Bundle
from benchsite.store.committer import ResultCommitter
from benchsite.store.git import GitError
from benchsite.store.lineage import adoptions
from benchsite.store.provenance import observe
from benchsite.suites.suite import Suite, SuiteFile


@dataclass(frozen=True, kw_only=True)
class Request:
    suites: Sequence[str] = ()
    models: Sequence[str] = ()
    model_settings: dict[str, Any] = field(default_factory=dict)
    """In place of the configured ones."""
    params: dict[str, Any] = field(default_factory=dict)
    repeats: int | None = None
    profile: str | None = None
    selection: ItemFilter = field(default_factory=ItemFilter)
    stale: bool = False
    resume: bool = False


@dataclass(frozen=True)
class Kept:
    commit: str | None = None
    """None if nothing was new."""
    adopted: Sequence[str] = ()
    pushed: str | None = None
    """Where to."""


def require_used(project: Project, suites: Sequence[Suite]) -> None:
    """A misspelt --set, or a --data that nothing reads, would otherwise pass unseen."""
    settable = {name for suite in suites for name in suite.settable}
    if project.load_context.data and "--data" not in settable:
        raise UserError(
            "--data is for a built-in suite that reads public data, and none was named. Leave it out."
        )
    for name in project.load_context.settings.keys() - settable:
        raise UserError(
            f'--set: no suite here reads "{name}". {suggest(name, settable - {"--data"})}'
        )


def plan_runs(project: Project, request: Request) -> list[Plan]:
    """Model by model, since a local server may hold only one at a time."""
    if request.stale and replace(request.selection, shard=None) != ItemFilter():
        raise UserError(
            "--stale brings whole runs up to date. Leave out --item, --group, --limit and --sample."
        )
    stored = work_tree(project) if request.stale else None
    known = known_suites(project, stored) if stored and not request.suites else []
    files = known or project.choose_suites(request.suites)
    suites = load_suites(files)
    request.selection.check(suites)
    require_used(project, suites)
    profiles = PROFILES | project.config.profiles
    if request.profile and request.profile not in profiles:
        raise UserError(
            f'--profile: there is no profile "{request.profile}". {suggest(request.profile, profiles)}'
        )
    entrants = _entrants(project, request, files, suites)

    def plans(selection: ItemFilter) -> list[Plan]:
        return [
            make_plan(
                suite,
                subject,
                root=project.root,
                gates=project.gates(file),
                selection=selection,
                overrides=request.params,
                repeats=request.repeats,
                profile=(request.profile, profiles[request.profile]) if request.profile else None,
            )
            for file, suite, subject in entrants
        ]

    if stored is None:
        return [
            plan
            for plan in plans(request.selection)
            if plan.cases or plan.settings.shard or plan.suite.harness
        ]
    runs = stored.by_key()
    wanted = [
        p
        for p in plans(ItemFilter())
        if request.suites or p.suite.id in project.suite_files or p.key in runs
    ]
    committed = project.results.committed_ids() if request.resume else set()

    def is_due(plan: Plan) -> bool:
        """A current run may still have errors to ask again, or be waiting for its commit."""
        entry = freshness(expected_of(plan), runs.get(plan.key, []))
        if entry.state != "current" or entry.run is None:
            return True
        uncommitted = (
            entry.run.run.id not in committed
            and entry.run.run.settings.repeats == plan.settings.repeats
        )
        return request.resume and (
            uncommitted or journal_path(project.results.state, plan).exists()
        )

    due = {plan.key: plan for plan in wanted if is_due(plan)}
    return (
        [plan for plan in plans(request.selection) if plan.key in due]
        if request.selection.shard
        else [*due.values()]
    )


def _entrants(
    project: Project, request: Request, files: Sequence[SuiteFile], suites: Sequence[Suite]
) -> list[tuple[SuiteFile, Suite, ModelUnderTest]]:
    flags = request.model_settings
    divided = [
        dict.fromkeys(request.models, s) or assign_items(project, s, any_name="base_url" in flags)
        for s in suites
    ]
    names = list(dict.fromkeys(name for share in divided for name in share))
    if (
        not request.models
        and not any(suite.routed for suite in suites)
        and (not names or "base_url" in flags)
    ):
        project.choose_models(
            (), flags
        )  # which says why, if there is no model or no telling which is meant
    entrants = [
        (file, share[name], subject)
        for name in dict.fromkeys(
            [*request.models, *(n for n in project.active_models if n in names), *names]
        )
        for file, share in zip(files, divided, strict=True)
        if name in share and (subject := subject_for(project, share[name], name, flags))
    ]
    arms = [arm for suite in suites for arm in suite.arms]
    for name in request.models:
        if not any(subject_for(project, suite, name, flags) for suite in suites):
            if name not in project.config.models and arms:
                raise UserError(
                    f'--model: there is no model or arm "{name}". {suggest(name, [*arms, *project.config.models])}'
                )
            kind = project.subject(name, flags).settings.kind
            raise UserError(
                f'--model: {suites[0].id} cannot run on "{name}", which is of the kind {kind}. Name another.'
            )
    for file in files if request.suites or not entrants else ():
        if not request.models and all(file is not entrant for entrant, _, _ in entrants):
            raise UserError(
                f"{file.metadata.id}: no configured model can take it. Add one, or pass --model NAME."
            )
    return entrants


def keep_runs(project: Project, committer: ResultCommitter, runs: Sequence[StoredRun]) -> Kept:
    """One commit for them all. It also adopts what the work tree has borrowed from other branches."""
    results, paths = project.results, [project.root / stored.path for stored in runs]
    borrowed = unadopted_runs(project)
    here = observe(results, [], "live") if borrowed else None
    adopted = adoptions(results, borrowed, here) if here and here.dirty is False else {}
    try:
        commit = committer.commit(
            paths, _message(runs) if runs else "Adopt runs that match these files", adopted
        )
    except GitError as error:
        raise UserError(
            f"The runs are saved, but git did not commit them: {error.said or 'a hook refused'}\n"
            "Mend that, then repeat the command with --resume."
        ) from None
    try:
        return Kept(commit, [bundle.run.id for bundle in borrowed if adopted], committer.push())
    except GitError as error:
        raise UserError(
            f"The runs are committed, but {error}\nMend that, then run `benchsite store --push`."
        ) from None


def uncommitted_runs(project: Project) -> list[Bundle]:
    committed = project.results.committed_ids()
    return [
        bundle
        for bundle in project.results.stored().bundles_or_raise()
        if bundle.run.id not in committed
    ]


def _message(runs: Sequence[StoredRun]) -> str:
    suites, models = (
        list(dict.fromkeys(stored.run.key[side] for stored in runs)) for side in (0, 1)
    )
    lines = [
        f"{run.suite} on {run.model}: "
        + (
            "capabilities"
            if run.findings
            else "nothing measured"
            if run.summary.score is None
            else f"{run.summary.score:.1%}"
        )
        + (" (partial)" if run.partial else "" if run.complete else " (incomplete)")
        for run in (stored.run for stored in runs)
    ]
    return f"Benchmark {_few(suites, 'suites')} on {_few(models, 'models')}\n\n" + "\n".join(lines)


def _few(names: list[str], noun: str) -> str:
    return " and ".join(names) if len(names) <= 2 else f"{len(names)} {noun}"

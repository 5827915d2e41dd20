"""Works out, before the first request, whether runs can start and what they would send.

A plan describes one run: one suite on one model.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchsite.checks.base import Services
from benchsite.errors import Problems
from benchsite.models.base import missing_requirement
from benchsite.runner.kinds import run_kind
from benchsite.runner.plan import Plan
from benchsite.suites.suite import Case
from benchsite.tasks import MODES


@dataclass(frozen=True)
class RunPreview:
    """This is what `--dry-run` reports about one plan."""

    plan: Plan
    request_count: int
    """This counts the warm-up requests too, but not retries."""
    commands: list[list[str]]
    """These are the commands that the run would start."""
    problems: list[str]
    """These errors would stop the run."""


def require_ready(
    plans: Sequence[Plan],
    services_by_suite: Mapping[str, Services],
    *,
    max_cost: float | None,
    dry_run: bool,
) -> None:
    """Raise UserError, with every problem at once, if any of the suites cannot run here."""
    problems = Problems()
    # These problems are the same for every model, so one plan of each suite is enough.
    plan_by_suite = {plan.suite.id: plan for plan in plans}
    for suite_id, plan in plan_by_suite.items():
        kind = run_kind(plan.suite)
        messages = _unrunnable_item_problems(plan.cases)
        if max_cost is not None:
            messages.extend(kind.cost_limit_problems(plan))
        # A dry run prints the commands first, and reports these problems afterwards.
        if not dry_run:
            messages.extend(kind.readiness_problems(plan))
        for message in messages:
            problems.add(message)
        with problems.gathering():
            _prepare_cases(plan.cases, services_by_suite[suite_id])
    problems.raise_any()


def _unrunnable_item_problems(cases: Sequence[Case]) -> list[str]:
    """Return the errors of the items that cannot run, followed by how to run the other items."""
    problems = [case.problem for case in cases if case.problem]
    if not problems:
        return []

    blocked_groups = {case.item.group for case in cases if case.problem}
    runnable_groups = []
    for case in cases:
        group = case.item.group
        if group and group not in blocked_groups and group not in runnable_groups:
            runnable_groups.append(group)
    group_flags = " ".join(f"--group {group}" for group in runnable_groups)
    problems.append(f"To run the rest, add {group_flags or '--item'}.")
    return problems


def _prepare_cases(cases: Sequence[Case], services: Services) -> None:
    """Set up what the items and their checks need, such as a judge. Raise UserError on failure."""
    for case in cases:
        MODES[case.item.mode].prepare(case.item, services)
        for check in case.checks:
            check.prepare(services)


def preview_run(plan: Plan, pending_cases: Sequence[Case], project_root: Path) -> RunPreview:
    """Return what a run would send. `pending_cases` lists a case once for each attempt at it."""
    model = plan.model
    kind = run_kind(plan.suite)

    attempt_count = 0
    case_by_id = {}
    for case in pending_cases:
        if not MODES[case.item.mode].skip_reason(case.item, model.settings):
            attempt_count += 1
            case_by_id[case.item.id] = case
    warmup_count = plan.settings.warmup * len(case_by_id)
    commands = kind.preview_commands(plan, list(case_by_id.values()))

    problems = []
    # With the project's root, a command model's program is looked for too. That is skipped when
    # the suite supplies the commands, because the model's command is then only a template.
    model_problem = missing_requirement(model.settings, None if commands else project_root)
    if model_problem:
        problems.append(f'model "{model.name}": {model_problem}')
    problems.extend(kind.readiness_problems(plan))
    return RunPreview(plan, attempt_count + warmup_count, commands, problems)

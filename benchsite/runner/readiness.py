"""What can be known before the first request: whether plans can run here, and what they would send."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchsite.checks.base import Services
from benchsite.errors import Problems
from benchsite.models.base import lacks
from benchsite.runner.plan import Plan
from benchsite.suites.suite import Case
from benchsite.tasks import MODES


@dataclass(frozen=True)
class Estimate:
    plan: Plan
    requests: int
    """Without retries."""
    commands: list[list[str]]
    problems: list[str]


def require_ready(
    plans: Sequence[Plan],
    services: Mapping[str, Services],
    *,
    max_cost: float | None,
    dry_run: bool,
) -> None:
    """`services` are by suite. A dry run shows a harness's command before it says what that lacks."""
    problems = Problems()
    for plan in {plan.suite.id: plan for plan in plans}.values():
        if lacking := [case for case in plan.cases if case.problem]:
            ready = dict.fromkeys(case.item.group for case in plan.cases if case.item.group)
            groups = " ".join(
                f"--group {name}" for name in ready if all(c.item.group != name for c in lacking)
            )
            problems.found += [
                *(str(case.problem) for case in lacking),
                f"To run the rest, add {groups or '--item'}.",
            ]
        if plan.suite.harness and max_cost is not None:
            problems.add(
                f"{plan.suite.id}: a harness cannot be held to --max-cost. Leave one of them out."
            )
        problems.found += [] if dry_run else _of_the_harness(plan)
        with problems.gathering():
            for case in plan.cases:
                MODES[case.item.mode].prepare(case.item, services[plan.suite.id])
                for check in case.checks:
                    check.prepare(services[plan.suite.id])
    problems.raise_any()


def estimate(plan: Plan, cases: Sequence[Case], root: Path) -> Estimate:
    """`cases` has one for each attempt."""
    name, settings = plan.subject.name, plan.subject.settings
    asked = [case for case in cases if not MODES[case.item.mode].undeclared(case.item, settings)]
    once = {case.item.id: (MODES[case.item.mode].preview, case.local) for case in asked}
    commands = [
        command
        for preview, local in once.values()
        if preview
        for command in preview(name, settings, local)
    ]
    if harness := plan.suite.harness:
        from benchsite.runner.harness import values_for

        commands = [harness.command(values_for(plan, harness))]
    lacking = lacks(settings, None if commands else root)
    problems = [f'model "{name}": {lacking}'] * bool(lacking) + _of_the_harness(plan)
    return Estimate(plan, len(asked) + plan.settings.warmup * len(once), commands, problems)


def _of_the_harness(plan: Plan) -> list[str]:
    problems = Problems()
    if plan.suite.harness:
        from benchsite.runner.harness import check_ready

        with problems.gathering():
            check_ready(plan, plan.suite.harness)
    return problems.found

"""Works out what a run would send, and roughly what that would cost, for `--dry-run`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchsite.checks.base import JudgeRequest
from benchsite.checks.scoring import judge_requests
from benchsite.models.base import missing_requirement
from benchsite.records.outcome import Outcome, Turn
from benchsite.records.run import Calls, StoredRun
from benchsite.runner.earlier_work import WorkLeft
from benchsite.runner.estimates import CostEstimator
from benchsite.runner.jobs import Job, warmup_jobs
from benchsite.runner.judging import Judges
from benchsite.runner.kinds import run_kind
from benchsite.runner.plan import Plan

# A judge's request about an answer that has not been given yet is built around this one.
_ANSWER_TO_COME = Outcome(turns=[Turn(text="...")])


@dataclass(frozen=True, kw_only=True)
class RunPreview:
    """This is what `--dry-run` reports about one plan."""

    plan: Plan
    calls: Calls
    """The calls to be made include the warm-up, but not retries or further turns."""
    judge_calls: Calls
    """Fewer may be made, because a judge's reply about a fresh answer may be stored too."""
    estimated_cost: float | None
    """This is in dollars, with judges and warm-up. It is None if a price is missing."""
    unpriced: list[str]
    """These are the names of the model and the judges that have no `price`."""
    commands: list[list[str]]
    """These are the commands that the run would start."""
    problems: list[str]
    """These errors would stop the run."""


def preview_run(
    plan: Plan, work: WorkLeft, judges: Judges, history: Sequence[StoredRun], project_root: Path
) -> RunPreview:
    """Return what a run would send. `history` holds the stored runs, oldest first."""
    model = plan.model
    kind = run_kind(plan.suite)
    calling_jobs = warmup_jobs(work.to_ask, plan.settings.warmup) + work.to_ask
    case_by_id = {job.case.item.id: job.case for job in work.to_ask}
    commands = kind.preview_commands(plan, list(case_by_id.values()))

    about_fresh_answers = requests_about_fresh_answers(work.to_ask)
    about_held_answers, stored_reply_count = _requests_about_held_answers(work, judges)
    judge_call_count = len(about_fresh_answers) + len(about_held_answers)

    estimated_cost = None
    if kind.items_known_in_advance:
        estimator = CostEstimator(plan, history)
        estimated_cost = estimator.estimate(calling_jobs, about_fresh_answers, about_held_answers)

    problems = []
    # With the project's root, a command model's program is looked for too. That is skipped when
    # the suite supplies the commands, because the model's command is then only a template.
    model_problem = missing_requirement(model.settings, None if commands else project_root)
    if model_problem:
        problems.append(f'model "{model.name}": {model_problem}')
    protocol_problem = kind.protocol_problem(plan)
    if protocol_problem:
        problems.append(protocol_problem)
    problems.extend(kind.readiness_problems(plan))
    return RunPreview(
        plan=plan,
        calls=Calls(made=len(calling_jobs), reused=work.reused_calls),
        judge_calls=Calls(made=judge_call_count, reused=stored_reply_count),
        estimated_cost=estimated_cost,
        unpriced=_unpriced_names(plan),
        commands=commands,
        problems=problems,
    )


def _unpriced_names(plan: Plan) -> list[str]:
    """Return the names of the run's model and judges whose tokens cannot be turned into dollars."""
    models = [plan.model, *plan.judges.values()]
    return [model.name for model in models if not model.settings.has_price]


def requests_about_fresh_answers(jobs: Sequence[Job]) -> list[JudgeRequest]:
    """Return what judges would be asked about the answers to these jobs."""
    requests = []
    for job in jobs:
        requests += judge_requests(job.case.item, job.case.checks, _ANSWER_TO_COME)
    return requests


def _requests_about_held_answers(work: WorkLeft, judges: Judges) -> tuple[list[JudgeRequest], int]:
    """Return what judges must be asked about answers in hand, and how many replies are stored."""
    unanswered = []
    stored_reply_count = 0
    for job, answer in work.to_judge:
        for request in judge_requests(job.case.item, job.case.checks, answer.outcome):
            if judges.stored_reply(request, answer, job.repeat):
                stored_reply_count += 1
            else:
                unanswered.append(request)
    return unanswered, stored_reply_count

"""Works out which of a run's attempts are still to be made. Each of them is a *job*."""

from collections.abc import Sequence
from typing import NamedTuple

from benchsite.runner.journal import AttemptKey, Journal
from benchsite.runner.plan import Plan
from benchsite.suites.suite import Case
from benchsite.tasks import MODES


class Job(NamedTuple):
    """A job is a case and the number of the repeat, which counts from 0."""

    case: Case
    repeat: int

    @property
    def key(self) -> AttemptKey:
        """Return the item's id and the repeat, by which the journal knows the attempt."""
        return self.case.item.id, self.repeat


class PendingJobs(NamedTuple):
    """These are the attempts of a run that the journal has no verdict for."""

    to_judge: list[Job]
    """The journal holds an answer for each of these, so the model is not asked."""
    to_ask: list[Job]


def pending_jobs(plan: Plan, journal: Journal) -> PendingJobs:
    """Return the attempts that the journal does not have, and those that errored."""
    jobs = []
    for case in plan.cases:
        for repeat in range(plan.repeats_for(case.item)):
            jobs.append(Job(case, repeat))
    # Every item is asked once before any is repeated, so that no cache serves the repeats.
    jobs.sort(key=lambda job: job.repeat)

    missing = []
    errored = []
    to_judge = []
    for job in jobs:
        attempt = journal.attempts.get(job.key)
        if attempt is None:
            missing.append(job)
        elif job.key in journal.unjudged:
            to_judge.append(job)
        elif attempt.status == "error":
            errored.append(job)
    return PendingJobs(to_judge, to_ask=missing + errored)


def warmup_jobs(jobs: Sequence[Job], rounds: int) -> list[Job]:
    """Return `rounds` jobs for each item that has any job in `jobs`."""
    job_by_item = {job.case.item.id: Job(job.case, 0) for job in jobs}
    return list(job_by_item.values()) * rounds


def without_skipped(jobs: Sequence[Job], plan: Plan) -> list[Job]:
    """Return the jobs that lead to a call, leaving out the items that the model cannot take."""
    calling_jobs = []
    for job in jobs:
        item = job.case.item
        if not MODES[item.mode].skip_reason(item, plan.model.settings):
            calling_jobs.append(job)
    return calling_jobs

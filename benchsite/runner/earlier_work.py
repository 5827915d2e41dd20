"""Decides what a run takes over from earlier ones, under `--resume` and `--reuse`.

`--resume` continues one particular run: the one in the plan's journal or, in a clone that has no
journal, the stored run that errors left unfinished. `--reuse` takes an answer from any run.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from benchsite.errors import UserError
from benchsite.files.text import display_path
from benchsite.models.resources import RunResources
from benchsite.records.outcome import JudgeReply
from benchsite.records.run import RunKey
from benchsite.records.selection import run_to_resume
from benchsite.runner.answer import Answer, count_calls
from benchsite.runner.events import RunWarning, Subscriber
from benchsite.runner.jobs import Job, pending_jobs, without_skipped
from benchsite.runner.journal import Journal, JournalHeader, journal_path
from benchsite.runner.kinds import run_kind
from benchsite.runner.plan import Plan
from benchsite.runner.reuse.lookup import Lookup, all_sources, bundle_sources
from benchsite.runner.reuse.sources import Source
from benchsite.store.bundle import Bundle
from benchsite.store.provenance import current_provenance
from benchsite.store.results import Results


@dataclass(frozen=True)
class WorkLeft:
    """This is what a run would have to do, once it has taken over all that it can."""

    to_ask: list[Job] = field(default_factory=list)
    to_judge: list[tuple[Job, Answer]] = field(default_factory=list)
    """These jobs have an answer already."""
    reused_calls: int = 0
    """The run would count this many calls to the model as reused."""


class EarlierWork:
    """This knows the journals and the stored runs that the runs of one command can draw on."""

    def __init__(
        self, results: Results, resources: RunResources, *, resume: bool, reuse: bool
    ) -> None:
        self._results = results
        self._resources = resources
        self._resume = resume
        self._reuse = reuse
        self._keys_with_old_journal: set[RunKey] = set()

    @cached_property
    def stored_bundles(self) -> list[Bundle]:
        """Return the runs that were stored when this was first asked, oldest first."""
        return self._results.stored().bundles

    # Journals

    def require_resumable(self, plan: Plan, journal: Journal) -> None:
        """Raise UserError if `--resume` would lose the answers in a loaded journal.

        With reuse, nothing is lost, because the answers that still fit are found in the backup.
        """
        if not self._resume or self._reuse or not journal.count_reusable_attempts():
            return
        if journal.header is None:
            raise UserError(
                f"{display_path(journal.path)}:1: the journal is damaged. Run without --resume."
            )
        changes = journal.header.changes_in(plan)
        if changes:
            raise UserError(
                f"{plan.name}: cannot resume, because the {' and the '.join(changes)} changed "
                "after the run began. Add --reuse to keep the answers that still fit, or run "
                "without --resume to start afresh."
            )

    def find_finished_run(self, plan: Plan, journal: Journal) -> Bundle | None:
        """Return the stored run that leaves `--resume` nothing to do for this plan, if any."""
        bundle = self._stored_run_to_resume(plan)
        if bundle is None or bundle.run.summary.counts["error"]:
            return None
        # A journal that began at another time belongs to a later, unfinished run. One that began
        # at the same time was left behind by a process that died just after storing this run.
        if journal.header and journal.provenance.started != bundle.run.provenance.started:
            return None
        return bundle

    def start_or_resume_journal(self, plan: Plan, journal: Journal, emit: Subscriber) -> None:
        """Start the journal afresh, unless `--resume` continues it.

        A journal that is not continued is backed up if it has answers, because they were paid for.
        """
        if journal.header:
            self._keys_with_old_journal.add(plan.key)
        if self._continues(plan, journal):
            return

        reusable_count = journal.count_reusable_attempts()
        if reusable_count and run_kind(plan.suite).resumable:
            backup_path = journal.back_up()
            message = (
                f"Starting afresh. The journal of an unfinished run, with {reusable_count} "
                f"attempts, is kept as {display_path(backup_path)}. To continue that run instead, "
                f"rename the file to {journal.path.name} and pass --resume."
            )
            if not self._reuse:
                emit(RunWarning(plan, message))

        source_files = [*plan.suite.files, *plan.model.files]
        provenance = current_provenance(self._results, source_files, plan.model.settings.origin)
        journal.start(JournalHeader.for_plan(plan, provenance))

    def _continues(self, plan: Plan, journal: Journal) -> bool:
        """Return whether `--resume` goes on with a loaded journal."""
        if not self._resume or not run_kind(plan.suite).resumable:
            return False
        if journal.header is None or journal.header.changes_in(plan):
            return False
        return bool(journal.count_reusable_attempts() or journal.bill.dollars)

    def _stored_run_to_resume(self, plan: Plan) -> Bundle | None:
        """Return the newest stored run of a plan, if it is what `--resume` would have made."""
        # Without --resume, a stored run never takes the place of a new one.
        if not self._resume:
            return None
        bundle = run_to_resume(self.stored_bundles, plan.key, plan.settings)
        if bundle and run_kind(plan.suite).fulfils_plan(bundle.run, plan):
            return bundle
        return None

    # Answers

    def reusable_answers(self, plan: Plan, journal: Journal) -> list[tuple[Job, Answer]]:
        """Return each attempt that the journal has no answer for, if a stored answer can serve.

        Call this only after every journal has been started, because that renames some of them.
        """
        lookup = self._lookup_for(plan)
        if lookup is None or not run_kind(plan.suite).resumable:
            return []
        jobs = without_skipped(pending_jobs(plan, journal).to_ask, plan)
        answers = lookup.find_answers(plan, jobs)
        return [(job, answers[job.key]) for job in jobs if job.key in answers]

    def find_judge_replies(self, request: str) -> Iterable[JudgeReply]:
        """Return the stored replies to a judge's request. Without reuse, there are none."""
        return self._full_lookup.find_judge_replies(request) if self._reuse else ()

    def work_left(self, plan: Plan) -> WorkLeft:
        """Return what a plan's run would have to do. Nothing is written or locked."""
        path = journal_path(self._results.state_folder, plan)
        journal = Journal(path)
        if self._resume:
            journal.load()
            self.require_resumable(plan, journal)
        if self.find_finished_run(plan, journal):
            return WorkLeft()
        if journal.header:
            self._keys_with_old_journal.add(plan.key)
        if not self._continues(plan, journal):
            journal = Journal(path)

        held_jobs, jobs_to_ask = pending_jobs(plan, journal)
        held = [(job, journal.answer(job.key)) for job in held_jobs]
        reused = self.reusable_answers(plan, journal)
        reused_keys = {job.key for job, _answer in reused}
        reused_calls = sum(count_calls(answer.outcome) for _job, answer in reused)
        unanswered_jobs = [job for job in jobs_to_ask if job.key not in reused_keys]
        return WorkLeft(
            to_ask=without_skipped(unanswered_jobs, plan),
            to_judge=held + reused,
            reused_calls=journal.count_reused_calls() + reused_calls,
        )

    def _lookup_for(self, plan: Plan) -> Lookup | None:
        """Return the lookup over all that a plan may take answers from, or None for nothing."""
        if self._reuse:
            return self._full_lookup
        # A journal is about the latest run on this machine, so no stored run takes its place.
        if plan.key in self._keys_with_old_journal:
            return None
        bundle = self._stored_run_to_resume(plan)
        if bundle is None:
            return None
        lookup = self._lookup_over(bundle_sources(self._results, [bundle]))
        if not lookup.is_recent(bundle.run.provenance.started):
            self._resources.notify(
                f"warning: {plan.name}: the run to resume is older than `reuse_days`, "
                "so all of it is asked again."
            )
        return lookup

    @cached_property
    def _full_lookup(self) -> Lookup:
        """Return the lookup over every journal and every stored run."""
        return self._lookup_over(all_sources(self._results, self.stored_bundles))

    def _lookup_over(self, sources: list[Source]) -> Lookup:
        return Lookup(sources, self._resources.config, self._resources.notify)

"""Carries out all the runs of one command, one after another.

A plan describes one run: one suite on one model. While a run is in progress, its attempts are
kept in a journal file, which `--resume` continues from. A finished run is stored as a bundle. The
session looks after the journals and the models, and leaves each run to its suite's run kind.
"""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from benchsite.checks.base import Services
from benchsite.errors import Exit, Problems, UserError
from benchsite.files.text import display_path
from benchsite.models.base import missing_requirement
from benchsite.models.resources import RunResources
from benchsite.records.run import RunKey
from benchsite.records.selection import run_to_resume
from benchsite.runner.budget import Budget
from benchsite.runner.context import RunContext
from benchsite.runner.events import FinalEvent, RunFinished, RunStopped, RunWarning, Subscriber
from benchsite.runner.journal import Journal, JournalHeader, journal_path
from benchsite.runner.kinds import run_kind
from benchsite.runner.plan import Plan
from benchsite.runner.readiness import RunPreview, preview_run, require_ready
from benchsite.runner.scheduler import pending_jobs
from benchsite.store.bundle import Bundle
from benchsite.store.provenance import current_provenance
from benchsite.store.results import Results, make_ignored_folder


class RunSession:
    """A session carries out a list of plans, or previews them for a dry run."""

    def __init__(
        self,
        plans: Sequence[Plan],
        results: Results,
        resources: RunResources,
        *,
        resume: bool = False,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> None:
        """Raise UserError if the plans cannot run here. Nothing is sent or written yet."""
        self._plans = plans
        self._results = results
        self._resources = resources
        self._resume = resume
        self._budget = Budget(max_cost)
        # Without --resume, a stored run never takes the place of a new one.
        self._stored_bundles = results.stored().bundles if resume else []
        self._services_by_suite = {}
        for plan in plans:
            suite_folder = plan.suite.metadata.path.parent
            self._services_by_suite[plan.suite.id] = Services(suite_folder, resources)
        require_ready(plans, self._services_by_suite, max_cost=max_cost, dry_run=dry_run)

    def preview(self) -> list[RunPreview]:
        """Return what each plan would send, without sending or writing anything."""
        previews = []
        for plan in self._plans:
            journal = Journal(journal_path(self._results.state_folder, plan))
            if self._resume:
                journal.load()
                _require_unchanged(plan, journal)
            pending_cases = []
            if self._find_finished_run(plan, journal) is None:
                pending_cases = [job.case for job in pending_jobs(plan, journal)]
            previews.append(preview_run(plan, pending_cases, self._results.root))
        return previews

    def run(self, emit: Subscriber) -> list[FinalEvent]:
        """Carry out every plan, reporting progress to `emit`, and return how each one ended."""
        make_ignored_folder(self._results.state_folder)
        final_events: list[FinalEvent] = []

        def end_run(event: FinalEvent) -> None:
            final_events.append(event)
            emit(event)

        with ExitStack() as exit_stack:
            journals = self._open_journals(exit_stack)

            # Every journal is started before the first run. After an interruption, --resume can
            # then tell a run that had not begun from one that had finished.
            unfinished_plans = []
            for plan in self._plans:
                journal = journals[plan.key]
                bundle = self._find_finished_run(plan, journal)
                if bundle:
                    journal.close(remove=True)
                    end_run(RunFinished(plan, bundle, already_finished=True))
                else:
                    self._start_or_resume_journal(plan, journal, emit)
                    unfinished_plans.append(plan)

            stop_by_model: dict[str, RunStopped] = {}
            for plan in _unready_models_first(unfinished_plans):
                if plan.model.name in stop_by_model:
                    end_run(replace(stop_by_model[plan.model.name], plan=plan))
                    continue
                event = self._run_plan(plan, journals[plan.key], emit)
                if isinstance(event, RunStopped) and event.affects_other_suites:
                    stop_by_model[plan.model.name] = event
                end_run(event)
        return final_events

    def _open_journals(self, exit_stack: ExitStack) -> dict[RunKey, Journal]:
        """Lock and read every plan's journal. They are closed when `exit_stack` unwinds."""
        journals = {}
        problems = Problems()
        for plan in self._plans:
            journal = Journal(journal_path(self._results.state_folder, plan))
            exit_stack.callback(journal.close)
            journals[plan.key] = journal
            with problems.gathering():
                journal.lock(plan.name)
                journal.load()
                if self._resume:
                    _require_unchanged(plan, journal)
        problems.raise_any()
        return journals

    def _find_finished_run(self, plan: Plan, journal: Journal) -> Bundle | None:
        """Return the stored run that leaves `--resume` nothing to do for this plan, if any."""
        bundle = run_to_resume(self._stored_bundles, plan.key, plan.settings)
        if bundle is None:
            return None
        run = bundle.run
        if run.summary.counts["error"] or not run_kind(plan.suite).fulfils_plan(run, plan):
            return None
        # A journal that began at another time belongs to a later, unfinished run. One that began
        # at the same time was left behind by a process that died just after storing this run.
        if journal.header and journal.provenance.started != run.provenance.started:
            return None
        return bundle

    def _start_or_resume_journal(self, plan: Plan, journal: Journal, emit: Subscriber) -> None:
        """Start the journal afresh, unless it has attempts that `--resume` will keep.

        Without `--resume`, such a journal is backed up, because its answers were paid for.
        """
        reusable_count = journal.count_reusable_attempts()
        if reusable_count and run_kind(plan.suite).resumable:
            if self._resume:
                return
            backup_path = journal.back_up()
            message = (
                f"Starting afresh. The journal of an unfinished run, with {reusable_count} "
                f"attempts, is kept as {display_path(backup_path)}. To continue that run instead, "
                f"rename the file to {journal.path.name} and pass --resume."
            )
            emit(RunWarning(plan, message))

        source_files = [*plan.suite.files, *plan.model.files]
        provenance = current_provenance(self._results, source_files, plan.model.settings.origin)
        journal.start(JournalHeader(plan.fingerprints, provenance))

    def _run_plan(self, plan: Plan, journal: Journal, emit: Subscriber) -> FinalEvent:
        """Connect to the plan's model, have its run kind carry it out, and return how it ended."""
        try:
            model = self._resources.connect(plan.model.name, plan.model.settings)
        except UserError as error:
            return RunStopped(
                plan, "not_ready", str(error), Exit.BAD_INPUT, affects_other_suites=True
            )
        with closing(model):
            context = RunContext(
                plan=plan,
                model=model,
                journal=journal,
                services=self._services_by_suite[plan.suite.id],
                resources=self._resources,
                budget=self._budget,
                results=self._results,
                emit=emit,
            )
            return run_kind(plan.suite).execute(context)


def _unready_models_first(plans: Sequence[Plan]) -> list[Plan]:
    """Return the plans, starting with those whose model is missing something, such as its key.

    They fail at once, so the user hears of the problem now and not after an hour of other runs.
    """
    unready = []
    ready = []
    for plan in plans:
        if missing_requirement(plan.model.settings):
            unready.append(plan)
        else:
            ready.append(plan)
    return unready + ready


def _require_unchanged(plan: Plan, journal: Journal) -> None:
    """Raise UserError if the journal has answers that belong to other items or settings."""
    if not journal.count_reusable_attempts():
        return
    if journal.header is None:
        raise UserError(
            f"{display_path(journal.path)}:1: the journal is damaged. Run without --resume."
        )
    changed_parts = []
    for part in ("items", "setup", "model"):
        if getattr(journal.header.fingerprints, part) != getattr(plan.fingerprints, part):
            changed_parts.append(part)
    if changed_parts:
        raise UserError(
            f"{plan.name}: cannot resume, because the {' and '.join(changed_parts)} fingerprint "
            "changed after the run began. Undo the change, or run without --resume to start afresh."
        )

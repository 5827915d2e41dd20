"""One call of `run`: from plans, through journals, to bundles."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime

from benchsite.checks.base import Services
from benchsite.errors import Exit, Problems, UserError
from benchsite.files.text import display_path
from benchsite.models.base import lacks
from benchsite.models.resources import RunResources
from benchsite.records.assemble import new_run, result_of
from benchsite.records.capability import PROBE
from benchsite.records.redact import storable
from benchsite.runner.attempts import Attempter
from benchsite.runner.events import Notice, RunFinished, RunStarted, RunStopped, Subscriber
from benchsite.runner.journal import Header, Journal, journal_path
from benchsite.runner.plan import Plan
from benchsite.runner.readiness import require_ready
from benchsite.runner.scheduler import Scheduler, outstanding
from benchsite.runner.stops import Budget
from benchsite.store.bundle import Bundle
from benchsite.store.provenance import observe
from benchsite.store.results import Results, private_folder
from benchsite.suites.suite import Case

Ending = RunFinished | RunStopped


class Session:
    """Making one validates the plans, and sends and writes nothing."""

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
        self._plans = plans
        self._results = results
        self._resume = resume
        self._resources = resources
        self._budget = Budget(max_cost)
        self._stored = results.stored().bundles if resume else []
        self._services = {
            plan.suite.id: Services(plan.suite.metadata.path.parent, resources) for plan in plans
        }
        self.endings: list[Ending] = []
        """Grows as runs end, so that it is there after an interruption too."""
        require_ready(plans, self._services, max_cost=max_cost, dry_run=dry_run)

    def outstanding(self) -> Iterator[tuple[Plan, list[Case]]]:
        """For a dry run: a case for each attempt that would be made."""
        for plan in self._plans:
            journal = Journal(journal_path(self._results.state, plan))
            if self._resume:
                journal.load()
                self._refuse_if_changed(plan, journal)
            yield (
                plan,
                []
                if self._finished(plan, journal)
                else [case for case, _ in outstanding(plan, journal)],
            )

    def run(self, emit: Subscriber) -> list[Ending]:
        private_folder(self._results.state)
        with ExitStack() as stack:
            journals = {}
            problems = Problems()
            for plan in self._plans:
                journal = journals[plan.key] = Journal(journal_path(self._results.state, plan))
                stack.callback(journal.close)
                with problems.gathering():
                    journal.lock(plan.name)
                    journal.load()
                    self._refuse_if_changed(plan, journal)
            problems.raise_any()
            # Every journal starts now, so that --resume can tell a run not yet begun from a finished one.
            to_run = [plan for plan in self._plans if self._open(plan, journals[plan.key], emit)]
            # A missing key is reported first, not after an hour of other models.
            to_run.sort(key=lambda plan: lacks(plan.subject.settings) is None)
            stopped: dict[str, RunStopped] = {}
            for plan in to_run:
                if earlier := stopped.get(plan.subject.name):
                    self._end(replace(earlier, plan=plan), emit)
                else:
                    self._run_one(plan, journals[plan.key], stopped, emit)
        return self.endings

    def _end(self, ending: Ending, emit: Subscriber) -> None:
        self.endings.append(ending)
        emit(ending)

    def _refuse_if_changed(self, plan: Plan, journal: Journal) -> None:
        if not self._resume or not any(a.status != "error" for a in journal.attempts.values()):
            return
        if journal.header is None:
            raise UserError(
                f"{display_path(journal.path)}:1: the journal is damaged. Run without --resume."
            )
        before, now = journal.header.fingerprints, plan.fingerprints
        if changed := [
            name
            for name in ("items", "setup", "model")
            if getattr(before, name) != getattr(now, name)
        ]:
            raise UserError(
                f"{plan.name}: cannot resume, since the {' and '.join(changed)} fingerprint changed after the "
                "run began. Undo the change, or run without --resume to start afresh."
            )

    def _finished(self, plan: Plan, journal: Journal) -> Bundle | None:
        """The bundle that leaves --resume nothing to do."""
        header = journal.header
        alike = plan.key, plan.settings.selection
        bundle = next(
            (b for b in reversed(self._stored) if (b.run.key, b.run.settings.selection) == alike),
            None,
        )
        if bundle is None or bundle.run.summary.counts["error"]:
            return None
        run = bundle.run
        same = (run.fingerprints, run.settings.repeats) == (
            plan.fingerprints,
            plan.settings.repeats,
        )
        if plan.suite.harness:  # its items are not known beforehand
            same = replace(run.fingerprints, items=plan.fingerprints.items) == plan.fingerprints
        # A journal outlives its bundle only if the process died between the two.
        return (
            bundle
            if same and (header is None or header.provenance.started == run.provenance.started)
            else None
        )

    def _open(self, plan: Plan, journal: Journal, emit: Subscriber) -> bool:
        """Makes the journal ready. False if the run has already finished."""
        if bundle := self._finished(plan, journal):
            journal.close(remove=True)
            self._end(RunFinished(plan, bundle, earlier=True), emit)
            return False
        kept = sum(attempt.status != "error" for attempt in journal.attempts.values())
        if kept and plan.suite.id != PROBE:  # probes are too small to be worth resuming
            if self._resume:
                return True
            aside = display_path(journal.set_aside())
            emit(
                Notice(
                    plan,
                    f"Starting afresh. The journal of an unfinished run, with {kept} attempts, is kept as "
                    f"{aside}. To go on with it instead, rename it to {journal.path.name} and pass --resume.",
                )
            )
        files = [*plan.suite.files, *plan.subject.files]
        journal.begin(
            Header(plan.fingerprints, observe(self._results, files, plan.subject.settings.origin))
        )
        return True

    def _run_one(
        self, plan: Plan, journal: Journal, stopped: dict[str, RunStopped], emit: Subscriber
    ) -> None:
        try:
            model = self._resources.connect(plan.subject.name, plan.subject.settings)
        except UserError as error:
            stopped[plan.subject.name] = RunStopped(plan, "not_ready", str(error), Exit.BAD_INPUT)
            self._end(stopped[plan.subject.name], emit)
            return
        with closing(model):
            if plan.suite.harness:
                self._run_harness(plan, journal, emit)
                return
            emit(RunStarted(plan, resumed=plan.attempts - len(outstanding(plan, journal))))
            for warning in plan.suite.warnings:
                emit(Notice(plan, warning, of_suite=True))
            attempter = Attempter(plan, model, self._services[plan.suite.id], self._budget)
            parts = plan, attempter, journal, self._budget, emit
            stop = Scheduler(*parts, warmup=True).run() or Scheduler(*parts).run()
        if stop is None:
            bundle = self._store(plan, journal)
            journal.close(remove=not bundle.run.summary.counts["error"])
            self._end(RunFinished(plan, bundle), emit)
            return
        why = (
            f"{stop.what} ({fault.message.rstrip('.')}). {model.advice(fault)}".rstrip()
            if (fault := stop.fault)
            else stop.what
        )
        ending = RunStopped(
            plan,
            fault.kind.value if fault else "max_cost",
            f'model "{plan.subject.name}": {why}',
            stop.exit,
        )
        if stop.whole_model:
            stopped[plan.subject.name] = ending
        self._end(ending, emit)

    def _run_harness(self, plan: Plan, journal: Journal, emit: Subscriber) -> None:
        from benchsite.runner.harness import HarnessFailed, run_harness

        assert plan.suite.harness
        assert journal.header
        emit(RunStarted(plan, resumed=0))
        try:
            launcher, provenance = self._resources.launcher, journal.header.provenance
            bundle = run_harness(plan, plan.suite.harness, launcher, self._results, provenance)
        except HarnessFailed as error:
            self._end(
                RunStopped(
                    plan,
                    "harness_failed",
                    f"{plan.name}: nothing was measured, since {error}",
                    Exit.INCOMPLETE,
                ),
                emit,
            )
        else:
            journal.close(remove=True)
            self._end(RunFinished(plan, bundle), emit)

    def _store(self, plan: Plan, journal: Journal) -> Bundle:
        assert journal.header
        items = [case.item for case in plan.cases]
        results = [
            result_of(
                item,
                [journal.attempts[item.id, n] for n in range(plan.repeats(item))],
                plan.positions.get(item.id),
            )
            for item in items
        ]
        provenance = replace(
            journal.header.provenance,
            finished=datetime.now(UTC),
            served_models=sorted(journal.served_models),
            backends=sorted(journal.backends),
        )
        run = new_run(plan.key, plan.settings, provenance, results, plan.suite.metrics)
        run = replace(
            run, warnings=list(journal.warnings), latency_inflated=journal.latency_inflated
        )
        slots = [(item.id, repeat) for item in items for repeat in range(plan.repeats(item))]
        run = plan.suite.conclude(run, journal.outputs(slots))
        return self._results.store(run, results, map(storable, items), journal.outputs(slots))

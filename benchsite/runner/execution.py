"""Carries out a run item by item: reused answers, the warm-up, fresh answers, and then storing.

Attempts go into the journal, a file on disk, as they finish. When none is left to make, the
journal's contents are stored as a bundle, which is the folder that holds a finished run.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime

from benchsite.records.assemble import make_item_result, new_run
from benchsite.records.outcome import Output
from benchsite.records.redact import redact_item
from benchsite.records.run import Calls, Run
from benchsite.runner.context import RunContext
from benchsite.runner.events import FinalEvent, RunFinished, RunStarted, RunStopped, RunWarning
from benchsite.runner.jobs import Job, pending_jobs, warmup_jobs
from benchsite.runner.journal import AttemptKey
from benchsite.runner.recording import AttemptRecorder
from benchsite.runner.reuse.sources import origin_of
from benchsite.runner.scheduler import Scheduler, Stage
from benchsite.runner.stops import StopReason
from benchsite.store.bundle import Bundle

Conclude = Callable[[Run, Iterable[Output]], Run]
"""A function of this type makes the last changes to a run, given its answers, before storing."""


def attempt_all_items(context: RunContext, conclude: Conclude) -> FinalEvent:
    """Make the attempts that the journal does not have yet, and return how the run ended."""
    plan = context.plan
    to_judge, to_ask = pending_jobs(plan, context.journal)
    resumed_attempts = plan.attempt_count - len(to_judge) - len(to_ask)
    context.emit(RunStarted(plan, resumed_attempts, reused_attempts=len(to_judge)))
    for warning in plan.suite.warnings:
        context.emit(RunWarning(plan, warning, about_suite=True))

    recorder = AttemptRecorder(context, to_judge + to_ask)
    jobs_by_stage: dict[Stage, list[Job]] = {
        "judge": to_judge,
        "warm up": warmup_jobs(to_ask, plan.settings.warmup),
        "ask": to_ask,
    }
    for stage, jobs in jobs_by_stage.items():
        stop_reason = Scheduler(context, recorder, stage, jobs).run() if jobs else None
        if stop_reason:
            return _stopped_event(context, stop_reason)

    context.lane.all_sent.set()
    context.lane.wait_for_earlier_runs()
    bundle = _store_run(context, conclude)
    # After errors the journal is kept, so that --resume can retry only those attempts.
    has_errors = bundle.run.summary.counts["error"] > 0
    if has_errors:
        context.journal.mark_as_stored(origin_of(bundle.run))
    context.journal.close(remove=not has_errors and not context.keep_journal)
    return RunFinished(plan, bundle)


def _stopped_event(context: RunContext, stop_reason: StopReason) -> RunStopped:
    """Return the event for a run that stopped early, with the cause and how to fix it."""
    fault = stop_reason.fault
    if fault:
        reason_code = fault.kind.value
        detail = fault.message.rstrip(".")
        advice = context.model.advice(fault)
        explanation = f"{stop_reason.description} ({detail}). {advice}".rstrip()
    else:
        reason_code = "max_cost"
        explanation = stop_reason.description
    return RunStopped(
        context.plan,
        reason_code,
        f'model "{context.plan.model.name}": {explanation}',
        stop_reason.exit_code,
        affects_other_suites=stop_reason.affects_other_suites,
    )


def _store_run(context: RunContext, conclude: Conclude) -> Bundle:
    """Build the run from the attempts in the journal, and store it."""
    plan = context.plan
    journal = context.journal
    items = [case.item for case in plan.cases]

    item_results = []
    attempt_keys: list[AttemptKey] = []
    for item in items:
        keys = [(item.id, repeat) for repeat in range(plan.repeats_for(item))]
        attempts = [journal.attempts[key] for key in keys]
        item_results.append(make_item_result(item, attempts, plan.positions.get(item.id)))
        attempt_keys.extend(keys)

    provenance = replace(
        journal.provenance,
        finished=datetime.now(UTC),
        served_models=sorted(journal.served_models),
        backends=sorted(journal.backends),
    )
    run = new_run(plan.key, plan.settings, provenance, item_results, plan.suite.metrics)
    run = replace(
        run,
        private=plan.suite.metadata.private,
        calls=Calls(made=journal.bill.calls, reused=journal.count_reused_calls()),
        spent=journal.bill.spent,
        warnings=journal.warnings,
        latency_inflated=journal.latency_inflated,
        read_unwatched_files=journal.read_unwatched_files,
    )
    # The answers are streamed from disk each time, because they may not fit in memory.
    run = conclude(run, journal.outputs(attempt_keys))
    stored_items = (redact_item(item) for item in items)
    return context.results.store(run, item_results, stored_items, journal.outputs(attempt_keys))

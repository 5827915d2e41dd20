"""Judges a stored run's answers again with the suite's current checks, and stores a new run.

The model under test is not called. The new run keeps the prompts and settings that produced the
answers, and takes only the checks, the items' labels and the gates from the current files.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from benchsite.checks.base import Services
from benchsite.checks.scoring import score_attempt
from benchsite.errors import UserError
from benchsite.models.resources import RunResources
from benchsite.records.assemble import make_item_result, with_items
from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.redact import Redactor, redact_item
from benchsite.records.result import Attempt
from benchsite.records.run import Gates, Run, StoredRun
from benchsite.runner.kinds import stored_run_kind
from benchsite.store.bundle import Bundle
from benchsite.store.results import Results
from benchsite.suites.suite import Case, Suite

_WORKER_THREADS = 4


def require_rescorable(stored: StoredRun) -> None:
    """Raise UserError unless benchsite's own checks judged the run, and it is not a shard."""
    run = stored.run
    if not stored_run_kind(run).rescorable:
        description = f'a run of the kind "{run.kind}"'
    elif run.provenance.imported:
        description = "an imported run"
    elif run.settings.shard:
        description = "a shard"
    else:
        return
    raise UserError(f"{stored.path}: {description} cannot be rescored. Name another run.")


def rescore_run(
    stored: StoredRun, suite: Suite, gates: Gates, results: Results, resources: RunResources
) -> Bundle:
    """Judge a run's answers again, and return the new run after storing it.

    An item whose question has changed is left out, because its answer is to another question.
    """
    stored_items = stored.inputs()
    stored_outputs = stored.outputs()
    if not stored_items or not stored_outputs:
        raise UserError(
            f"{stored.path}: its answers were pruned. Restore them from git, or run it again."
        )
    cases = _cases_with_unchanged_questions(suite, stored_items)
    if not cases:
        raise UserError(
            f"{stored.path}: no item of {suite.id} still has the question that this run answered. "
            "Run the suite again."
        )

    outputs = []
    for case in cases:
        outputs.extend(stored_outputs[case.item.id])
    services = Services(suite.metadata.path.parent, resources)
    judged = _judge_outputs(cases, outputs, services)

    attempts_by_item: dict[str, list[Attempt]] = {}
    for attempt, output in judged:
        attempts_by_item.setdefault(output.id, []).append(attempt)
    items = [case.item for case in cases]
    item_results = [make_item_result(item, attempts_by_item[item.id]) for item in items]

    run = _mark_as_rescored(stored.run, gates, left_out_count=len(stored_items) - len(items))
    new_outputs = [output for _, output in judged]
    return results.store(with_items(run, item_results), item_results, items, new_outputs)


def _cases_with_unchanged_questions(suite: Suite, stored_items: Mapping[str, Item]) -> list[Case]:
    """Return the cases that the run answered, each with the messages and tools that were sent."""
    cases = []
    for case in suite.cases:
        stored_item = stored_items.get(case.item.id)
        if stored_item and _question(redact_item(case.item)) == _question(stored_item):
            item = replace(case.item, messages=stored_item.messages, tools=stored_item.tools)
            cases.append(replace(case, item=item))
    return cases


def _question(item: Item) -> object:
    """Return a value that is equal for two items that ask the same thing.

    The system prompt is left out. It belongs to the setup, which the new run takes from the old.
    """
    messages = [message for message in item.messages if message["role"] != "system"]
    return item.mode, messages, item.params, item.options


def _judge_outputs(
    cases: Sequence[Case], outputs: Sequence[Output], services: Services
) -> list[tuple[Attempt, Output]]:
    """Return each output's new score, and the output with its new verdicts, in the same order."""
    for case in cases:
        for check in case.checks:
            check.prepare(services)
    # Preparing a check may connect a judge, so its key is known only after that.
    redactor = Redactor(services.resources.secrets)
    case_by_id = {case.item.id: case for case in cases}

    def judge(output: Output) -> tuple[Attempt, Output]:
        case = case_by_id[output.id]
        attempt, verdicts = score_attempt(case.item, case.checks, output.outcome, services)
        return attempt, redactor.redact_record(replace(output, verdicts=verdicts))

    pool = ThreadPoolExecutor(_WORKER_THREADS)
    try:
        return list(pool.map(judge, outputs))
    finally:
        # A `with` block would make Ctrl-C wait for the checks that are in progress.
        pool.shutdown(wait=False, cancel_futures=True)


def _mark_as_rescored(run: Run, gates: Gates, left_out_count: int) -> Run:
    """Return a copy of the run that points to the original and has the current gates."""
    warnings = list(run.warnings)
    if left_out_count:
        warnings.append(
            f"{left_out_count} of the items were left out of the rescoring, "
            "because they were removed or their questions changed."
        )
    return replace(
        run,
        warnings=warnings,
        settings=replace(run.settings, gates=gates),
        provenance=replace(run.provenance, rescored_from=run.id),
    )

"""Judges a run's stored answers again, under today's checks."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from benchsite.checks.base import Services
from benchsite.checks.scoring import score
from benchsite.errors import UserError
from benchsite.models.resources import RunResources
from benchsite.records.assemble import result_of, with_items
from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.redact import Redactor, storable
from benchsite.records.result import Attempt
from benchsite.records.run import Gates, StoredRun
from benchsite.store.bundle import Bundle
from benchsite.store.results import Results
from benchsite.suites.suite import Suite

_AT_ONCE = 4


def _question(item: Item) -> object:
    """What was asked, apart from the suite's system prompt: the new run keeps the setup that the answers had."""
    return item.mode, [m for m in item.messages if m["role"] != "system"], item.params, item.options


def rescore(
    stored: StoredRun, suite: Suite, gates: Gates, results: Results, resources: RunResources
) -> Bundle:
    """An item that now asks something else is left out, since its stored answer is to another question."""
    run, inputs, outputs = stored.run, stored.inputs(), stored.outputs()
    if not inputs or not outputs:
        raise UserError(
            f"{stored.path}: its answers were pruned. Restore them from git, or run it again."
        )
    cases = [
        c
        for c in suite.cases
        if c.item.id in inputs and _question(storable(c.item)) == _question(inputs[c.item.id])
    ]
    if not cases:
        raise UserError(
            f"{stored.path}: no item of {suite.id} still asks what this run was asked. Run it again."
        )
    services = Services(suite.metadata.path.parent, resources)
    for check in (check for case in cases for check in case.checks):
        check.prepare(services)
    redactor, checks = Redactor(resources.secrets), {case.item.id: case.checks for case in cases}
    items = {
        c.item.id: replace(
            c.item, messages=inputs[c.item.id].messages, tools=inputs[c.item.id].tools
        )
        for c in cases
    }

    def judge(output: Output) -> tuple[Attempt, Output]:
        attempt, verdicts = score(items[output.id], checks[output.id], output.outcome, services)
        return attempt, redactor.record(replace(output, verdicts=verdicts))

    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        judged = list(pool.map(judge, (output for item_id in items for output in outputs[item_id])))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    attempts: dict[str, list[Attempt]] = {}
    for attempt, output in judged:
        attempts.setdefault(output.id, []).append(attempt)
    gone = len(inputs) - len(items)
    warning = [
        f"{gone} of the items were left out of the rescoring: they are gone, or ask something else now."
    ] * bool(gone)
    again = replace(
        run,
        warnings=run.warnings + warning,
        settings=replace(run.settings, gates=gates),
        provenance=replace(run.provenance, rescored_from=run.id),
    )
    found = [result_of(item, attempts[item.id]) for item in items.values()]
    return results.store(
        with_items(again, found), found, items.values(), (output for _, output in judged)
    )

"""Carries out `benchsite item`: reads one item from every run of its suite."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from benchsite.analysis.history import Flakiness
from benchsite.analysis.item_history import item_history
from benchsite.analysis.item_report import ItemReport, item_report
from benchsite.analysis.item_timeline import ItemTimeline
from benchsite.analysis.kinds import kind_of_suite
from benchsite.analysis.pairing import scores_by_item
from benchsite.errors import UserError, suggest
from benchsite.project.arrivals import history_of
from benchsite.project.current_runs import work_tree_runs
from benchsite.project.past_files import PastFiles
from benchsite.project.privacy import as_published
from benchsite.project.project import Project
from benchsite.project.sides import require_suites
from benchsite.records import selection
from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.records.run import Run, StoredRun
from benchsite.records.run_set import RunSet
from benchsite.store.confirmations import StoredConfirmations


@dataclass(frozen=True)
class _RunWithOneItem:
    """This shows a stored run as if it had only one item, which is far quicker to read."""

    whole: StoredRun
    item_id: str

    @property
    def run(self) -> Run:
        return self.whole.run

    @property
    def path(self) -> str:
        return self.whole.path

    def items(self, ids: Iterable[str] | None = None) -> list[ItemResult]:
        return [result for result in self.whole.items([self.item_id]) if result.id == self.item_id]

    def verdicts(self) -> list[ItemResult]:
        return self.items()

    def inputs(self, ids: Iterable[str] | None = None) -> dict[str, Item]:
        return self.whole.inputs([self.item_id])

    def outputs(self, ids: Iterable[str] | None = None) -> dict[str, list[Output]]:
        return self.whole.outputs([self.item_id])


def look_up_item(project: Project, suite_name: str, item_id: str) -> ItemReport:
    """Return an item's history and latest answers. The suite may be given by a former name."""
    bundles = work_tree_runs(project, project.results.stored().bundles_or_raise())
    suite = project.renames.suites.get(suite_name, suite_name)
    require_suites(RunSet(label="", runs=bundles), [suite])
    if kind_of_suite(suite).has_findings:
        raise UserError("A probe has findings and no items. `benchsite capabilities` shows them.")

    timeline = ItemTimeline()
    flakiness = Flakiness()
    for step in history_of(project.results, PastFiles(project), bundles).steps:
        narrowed_runs: dict[StoredRun, StoredRun] = {}
        for stored in step.added:
            if stored.run.suite == suite:
                narrowed_runs[stored] = _RunWithOneItem(as_published(project, stored), item_id)
        superseded = [
            narrowed_runs[stored] for stored in narrowed_runs if stored in step.superseded
        ]
        narrowed_step = replace(step, superseded=superseded)
        for narrowed in narrowed_runs.values():
            timeline.add(narrowed_step, narrowed)
            flakiness.add(narrowed)

    history = item_history(
        suite,
        item_id,
        timeline=timeline,
        flakiness=flakiness,
        find_trials=StoredConfirmations(project.results).find_trials,
        retired=project.config.retired,
    )
    if history is None:
        suite_runs = [bundle for bundle in bundles if bundle.run.suite == suite]
        raise _unknown_item_error(suite, item_id, suite_runs)
    return item_report(history)


def _unknown_item_error(suite: str, item_id: str, runs: Sequence[StoredRun]) -> UserError:
    """Return the error for an id that none of a suite's runs has, with the ids that are like it."""
    known_ids: set[str] = set()
    for stored in selection.newest_run_of_each_model(runs).values():
        known_ids.update(scores_by_item(stored))
    return UserError(f'No run of {suite} has an item "{item_id}". {suggest(item_id, known_ids)}')

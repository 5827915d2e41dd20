"""Works out how to ask a stored run's items again, just as that run asked them.

The *head* is recreated from the work tree. The *base*, the run from before the change, is recreated
from a temporary checkout of its commit. Either is used only if the files there have the run's
*fingerprints*, which are hashes of each item, the prompt setup and the model's settings.
"""

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import replace

from benchsite.config.loading import ConfigFile
from benchsite.errors import UserError
from benchsite.project.at_commit import ProjectAtCommit
from benchsite.project.checkouts import Checkouts
from benchsite.project.planning import RunRequest, assign_models, build_plans
from benchsite.project.privacy import as_public_clause
from benchsite.project.project import Project
from benchsite.records.item import is_same_item
from benchsite.records.names import short_commit
from benchsite.records.placeholders import is_placeholder
from benchsite.records.privacy import HiddenRun
from benchsite.records.run import Run, StoredRun
from benchsite.runner.plan import Plan
from benchsite.store.results import current_and_former_names
from benchsite.suites.suite import Suite, SuiteFile

# If one of these came from the command line, the run recorded its value.
_RECORDED_FLAGS = ("concurrency", "timeout", "stream")


class CannotRecreate(Exception):
    """A run cannot be asked again. The message is a clause that can follow "because"."""


class Recreator:
    """This plans both sides of the comparisons of one diff. `stack` removes its checkouts."""

    def __init__(self, project: Project, stack: ExitStack) -> None:
        self._project = project
        self._checkouts = Checkouts(project, stack)
        self._suites: dict[tuple[object, ...], Suite] = {}

    def plan_head(self, stored: StoredRun, item_ids: Collection[str]) -> Plan:
        """Return the plan that asks these items as the head did, or raise CannotRecreate."""
        try:
            plan = self._plan(self._project.file, stored)
        except UserError as error:
            cause = as_public_clause(self._project, error, [stored])
            raise CannotRecreate(f"the head cannot be planned: {cause}") from None
        if not _has_fingerprints_of(plan, stored, item_ids):
            raise CannotRecreate(
                "the head's run does not match the files. Run `benchsite run --stale` first"
            )
        return _narrowed(plan, item_ids)

    def plan_base(
        self, stored: StoredRun, commit: str | None, head_plan: Plan
    ) -> tuple[Plan, ConfigFile]:
        """Return the plan that asks the head plan's items as the base did, and its settings."""
        repo = self._project.results.repo
        commit = commit or stored.run.provenance.commit
        if repo is None or commit is None or repo.resolve(commit) is None:
            raise CannotRecreate("the base's run belongs to no commit that is in this clone")

        where = f"the base's commit, {short_commit(commit)},"
        try:
            inputs = [*head_plan.suite.files, *head_plan.model.files]
            config_file = self._checkouts.config_file(
                ProjectAtCommit(self._project, commit), inputs
            )
            plan = self._plan(config_file, stored)
        except UserError as error:
            cause = as_public_clause(self._project, error, [stored])
            raise CannotRecreate(f"{where} cannot be run: {cause}") from None
        item_ids = {case.item.id for case in head_plan.cases}
        if not _has_fingerprints_of(plan, stored, item_ids):
            raise CannotRecreate(f"the files of {where} do not match its run")
        if _is_one_server_that_changed(plan, head_plan):
            raise CannotRecreate(
                "the change is in a server that benchsite does not deploy, so the base is gone"
            )
        return _narrowed(plan, item_ids), config_file

    def _with_command_line(self, stored: StoredRun) -> Run:
        """Return a run's record with the values of `--param` and `--set`, even if it is private."""
        if isinstance(stored, HiddenRun):
            stored = stored.original
        run = (self._project.results.local_copy(stored.run) or stored).run
        values = [*run.settings.overrides.values(), *run.settings.set.values()]
        if any(is_placeholder(value) for value in values):
            raise CannotRecreate(
                f"the run {run.id} is private, and only the clone that made it has its values of "
                "`--param` and `--set`"
            )
        return run

    def _plan(self, config_file: ConfigFile, stored: StoredRun) -> Plan:
        """Return the plan that these files make for a run's suite, model and command line."""
        run = self._with_command_line(stored)
        settings = run.settings
        data = None
        if "--data" in settings.given:
            data = self._project.load_context.data
            if data is None and run.private:
                raise CannotRecreate(f"the run {run.id} was made with --data. Pass that again")
            if data is None:
                raise UserError("it was run with --data. Pass that again")
        project = Project(config_file, data, dict(settings.set))

        suite = self._load_suite(project, run)
        model_names = current_and_former_names(run.model, self._project.results.renames.models)
        configured_names = [name for name in model_names if name in project.config.models]
        flags = {
            name: getattr(settings, name) for name in _RECORDED_FLAGS if name in settings.given
        }
        request = RunRequest(
            models=configured_names[:1] or [run.model],
            model_overrides=flags,
            params=settings.overrides,
        )
        (plan,) = build_plans(project, assign_models(project, request, [suite]), request)
        return plan

    def _load_suite(self, project: Project, run: Run) -> Suite:
        """Return a run's suite as this copy of the project has it. It is loaded only once."""
        key = (project.root, run.suite, *sorted(run.settings.set.items()))
        if key not in self._suites:
            self._suites[key] = self._find_suite_file(project, run).load()
        return self._suites[key]

    def _find_suite_file(self, project: Project, run: Run) -> SuiteFile:
        """Return the file of a run's suite, under any of its names, or raise UserError."""
        renamed_suites = self._project.results.renames.suites
        for suite_id in current_and_former_names(run.suite, renamed_suites):
            file = project.find_suite_file(suite_id, run.settings.source)
            if file:
                return file
        raise UserError(f'it has no suite "{run.suite}"')


def _has_fingerprints_of(plan: Plan, stored: StoredRun, item_ids: Collection[str]) -> bool:
    """Return whether a plan has a run's setup, its model, its addresses and these items."""
    recorded = stored.run.fingerprints
    if (plan.fingerprints.setup, plan.fingerprints.model) != (recorded.setup, recorded.model):
        return False
    if stored.run.settings.addresses.differing(plan.settings.addresses):
        return False
    planned_by_id = {case.item.id: case.item for case in plan.cases}
    for recorded_item in stored.items(item_ids):
        planned_item = planned_by_id.get(recorded_item.id)
        if planned_item is None or not is_same_item(planned_item, recorded_item):
            return False
    return True


def _narrowed(plan: Plan, item_ids: Collection[str]) -> Plan:
    """Return the plan with only these items."""
    return replace(plan, cases=[case for case in plan.cases if case.item.id in item_ids])


def _is_one_server_that_changed(base: Plan, head: Plan) -> bool:
    """Return whether both sides call the same thing at one address, and it is known to differ.

    A model's `labels` and `watch` stand for what is behind the address, which no checkout restores.
    It is another matter if benchsite starts the base's service itself.
    """
    if base.model.settings.command_words:
        return False
    addresses = [connection.base_url for connection in head.model.settings.connections]
    base_addresses = [connection.base_url for connection in base.model.settings.connections]
    before = base.settings.model
    after = head.settings.model
    if not addresses or addresses != base_addresses or before.id != after.id:
        return False
    return before.labels != after.labels or before.watch != after.watch

"""Checks whether the stored results still match the project's files.

A run stores fingerprints, which are hashes of its items, its setup and its model's settings. For
each suite and model, this module plans the run that would be made from the files as they are, and
compares the fingerprints. The result is a state such as "current" or "stale".
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from benchsite.analysis.freshness import Expected, Freshness, assess_freshness
from benchsite.config.models import CommandSettings
from benchsite.project.planning import (
    RunRequest,
    assign_models_for_status,
    build_plans,
    load_suites,
    setup_for_stored_model,
    tracked_suites,
)
from benchsite.project.project import Project
from benchsite.records.result import items_fingerprint
from benchsite.records.run import Fingerprints, RunKey, StoredRun, settings_fingerprint
from benchsite.records.run_set import RunSet
from benchsite.records.selection import status_run
from benchsite.runner.kinds import run_kind
from benchsite.runner.plan import Plan
from benchsite.suites.suite import Suite
from benchsite.tasks import MODES


def check_freshness(project: Project, stored_runs: RunSet) -> list[Freshness]:
    """Return the state of every suite on each configured model and each model that has run it."""
    runs_by_key = stored_runs.by_key()
    entries = []
    for suite in load_suites(tracked_suites(project, stored_runs)):
        assignments = assign_models_for_status(project, suite, runs_by_key)
        for plan in build_plans(project, assignments, RunRequest()):
            entries.append(plan_freshness(plan, runs_by_key.get(plan.key, [])))
        for runs in _runs_of_unconfigured_models(project, suite, runs_by_key):
            entries.append(_unconfigured_model_freshness(suite, runs))
    return entries


def plan_freshness(plan: Plan, runs: Sequence[StoredRun]) -> Freshness:
    """Return whether the stored runs of a plan's suite and model, oldest first, match the plan."""
    items = [case.item for case in plan.cases]
    expected = Expected(
        plan.key,
        items,
        plan.settings,
        plan.fingerprints,
        unwatched_program=_has_unwatched_program(plan),
    )
    return _compare(plan.suite, expected, runs)


def _has_unwatched_program(plan: Plan) -> bool:
    """Return whether the model is a command, and nothing says which files it depends on.

    `watch: []` says that it depends on none.
    """
    settings = plan.model.settings
    if not isinstance(settings, CommandSettings):
        return False
    if not any(MODES[case.item.mode].sends_requests for case in plan.cases):
        return False  # The suite itself says which commands carry out its tasks.
    return "watch" not in settings.model_fields_set and not plan.settings.setup.watch


def _runs_of_unconfigured_models(
    project: Project, suite: Suite, runs_by_key: Mapping[RunKey, Sequence[StoredRun]]
) -> list[Sequence[StoredRun]]:
    """Return the suite's runs on each model that was only ever given on the command line."""
    defined_names = {*project.config.models, *run_kind(suite).arm_names()}
    runs_of_each_model = []
    for key, runs in runs_by_key.items():
        suite_id, model_name = key
        if suite_id == suite.id and model_name not in defined_names and not project.is_retired(key):
            runs_of_each_model.append(runs)
    return runs_of_each_model


def _unconfigured_model_freshness(suite: Suite, runs: Sequence[StoredRun]) -> Freshness:
    """Return the state of a model that no file defines, so that only the suite can have changed."""
    newest = runs[-1].run
    items = [case.item for case in suite.cases]
    setup = setup_for_stored_model(suite, newest.settings)
    fingerprints = Fingerprints(
        items=items_fingerprint(items),
        setup=settings_fingerprint(setup),
        model=newest.fingerprints.model,
    )
    settings = replace(newest.settings, setup=setup)
    expected = Expected(newest.key, items, settings, fingerprints, configured=False)
    return _compare(suite, expected, runs)


def _compare(suite: Suite, expected: Expected, runs: Sequence[StoredRun]) -> Freshness:
    """Compare the runs with what is expected, allowing for items that are unknown in advance."""
    stored = status_run(runs)
    if stored:
        fingerprints = run_kind(suite).expected_fingerprints(expected.fingerprints, stored.run)
        expected = replace(expected, fingerprints=fingerprints)
    return assess_freshness(expected, runs)


def required_results(project: Project, entries: Sequence[Freshness]) -> list[Freshness]:
    """Return the entries that have to be kept current.

    Once the project configures any model, a model that is not configured is only an experiment.
    """
    if not project.config.models:
        return list(entries)
    return [entry for entry in entries if entry.expected.configured]


def outdated_results(project: Project, entries: Sequence[Freshness]) -> list[Freshness]:
    """Return the required entries that need a run, which make `status --check` fail."""
    return [entry for entry in required_results(project, entries) if entry.needs_run]

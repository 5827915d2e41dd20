"""Checks whether the stored results still match the project's files.

A run stores fingerprints, which are hashes of its items, its setup and its model's settings. For
each suite and model, this module plans the run that would be made from the files as they are, and
compares the fingerprints. The result is a state such as "current" or "stale".
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from benchsite.analysis.freshness import Expected, Freshness, assess_freshness
from benchsite.errors import UserError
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
        unwatched_program=_has_unwatched_program(plan) or _read_unwatched_files(runs),
        command_words=_unwatched_command_words(plan),
        input_paths=frozenset(str(path) for path in plan.files),
    )
    return _compare(plan.suite, expected, runs)


def _watches_files(plan: Plan) -> bool:
    """Return whether the suite or the model says which files it depends on, if only `watch: []`."""
    if "watch" in plan.model.settings.model_fields_set:
        return True
    return bool(plan.model.watched_hashes or plan.settings.setup.watch)


def _has_unwatched_program(plan: Plan) -> bool:
    """Return whether the model is an application that answers prompts, and no file is watched."""
    if _watches_files(plan) or not plan.model.settings.is_application:
        return False
    return any(MODES[case.item.mode].sends_requests for case in plan.cases)


def _read_unwatched_files(runs: Sequence[StoredRun]) -> bool:
    """Return whether the model is a function whose latest run read files that are not watched."""
    stored = status_run(runs)
    return stored is not None and stored.run.read_unwatched_files


def _unwatched_command_words(plan: Plan) -> frozenset[str]:
    """Return the words of the model's and the suite's commands, unless files are watched."""
    if _watches_files(plan):
        return frozenset()
    words = set(plan.settings.model.command)
    # A harness that lacks one of its options has no command yet.
    with suppress(UserError):
        for command in run_kind(plan.suite).preview_commands(plan, plan.cases):
            words.update(command)
    return frozenset(words)


def advice_on_unwatched_models(project: Project) -> str | None:
    """Return what to do about the programs whose changes no fingerprint shows, if there are any."""
    names = set()
    # Mistakes in the files are left to the commands that need those files.
    with suppress(UserError):
        for entry in check_freshness(project, RunSet(label="", runs=[])):
            if entry.expected.unwatched_program:
                _suite, model = entry.expected.key
                names.add(model)
    if not names:
        return None
    return (
        f"List the files of {', '.join(sorted(names))} under `watch:`. Until then, `run --stale` "
        "does not rerun it, and the gate fails any change of code that has no new run."
    )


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
    """Compare the runs with what is expected, allowing for other hashes of the same items."""
    stored = status_run(runs)
    if stored:
        fingerprints = run_kind(suite).expected_fingerprints(expected.fingerprints, stored.run)
        stored_hash = stored.run.fingerprints.items
        if stored_hash != fingerprints.items and suite.has_items_of(stored.run):
            fingerprints = replace(fingerprints, items=stored_hash)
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

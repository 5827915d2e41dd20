"""Checks whether the stored results still match the project's files.

A run stores fingerprints, which are hashes of its items, its setup and its model's settings. For
each suite and model, this module plans the run that would be made from the files as they are, and
compares the fingerprints. The result is a state such as "current" or "stale".
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from benchsite.analysis.freshness import (
    Expected,
    Freshness,
    assess_freshness,
    assess_imported_freshness,
)
from benchsite.errors import UserError
from benchsite.project.planning import (
    RunRequest,
    assign_models_for_status,
    build_plans,
    is_described_by_files,
    load_suites,
    setup_for_stored_model,
    tracked_suites,
)
from benchsite.project.project import Project
from benchsite.project.suite_limits import allows_suite
from benchsite.records.placeholders import private_settings
from benchsite.records.run import (
    Fingerprints,
    ModelIdentity,
    Run,
    RunKey,
    Settings,
    StoredRun,
    settings_fingerprint,
)
from benchsite.records.run_set import RunSet
from benchsite.records.selection import newest_run_of_each_suite, status_run
from benchsite.runner.kinds import run_kind
from benchsite.runner.plan import Plan
from benchsite.suites.suite import Suite
from benchsite.tasks import MODES


def check_freshness(project: Project, stored_runs: RunSet) -> list[Freshness]:
    """Return the state of every suite on each configured model and each model that has run it."""
    runs_by_key = stored_runs.by_key()
    entries = []
    suites = load_suites(tracked_suites(project, stored_runs))
    for suite in suites:
        entries += suite_freshness(project, suite, runs_by_key)
    for suite in _suites_that_only_others_ran(project, stored_runs, suites):
        entries += _external_models_freshness(project, suite, runs_by_key)
    return entries


def suite_freshness(
    project: Project, suite: Suite, runs_by_key: Mapping[RunKey, Sequence[StoredRun]]
) -> list[Freshness]:
    """Return the state of one suite on each configured model and each model that has run it."""
    entries = []
    assignments = assign_models_for_status(project, suite, runs_by_key)
    for plan in build_plans(project, assignments, RunRequest()):
        entries.append(plan_freshness(plan, runs_by_key.get(plan.key, [])))
    for runs in _runs_of_unconfigured_models(project, suite, runs_by_key):
        expected = _expected_of_stored_model(suite, runs[-1].run)
        entries.append(_compare(suite, replace(expected, configured=False), runs))
    return entries + _external_models_freshness(project, suite, runs_by_key)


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


def _suites_that_only_others_ran(
    project: Project, stored_runs: RunSet, own_suites: Sequence[Suite]
) -> list[Suite]:
    """Return the other suites that external models have run, if they can be loaded here."""
    external_models = project.config.external_models
    if not external_models:
        return []
    own_ids = {suite.id for suite in own_suites}
    # A submission must not make everyone download a data set.
    offline_project = Project(project.file, download=False)
    runs = [stored for stored in stored_runs.runs if stored.run.suite not in own_ids]
    suites = []
    for suite_id, stored in newest_run_of_each_suite(runs).items():
        run = stored.run
        if run.model not in external_models or suite_id in project.config.retired:
            continue
        with suppress(UserError):
            file = offline_project.find_suite_file(suite_id, run.settings.source)
            if file and is_described_by_files(run):
                suites.append(file.load())
    return suites


def _external_models_freshness(
    project: Project, suite: Suite, runs_by_key: Mapping[RunKey, Sequence[StoredRun]]
) -> list[Freshness]:
    """Return the state of a suite on each external model that has run it, or that could."""
    is_open_to_all = (
        suite.id in project.openable_suite_files and run_kind(suite).uses_configured_models()
    )
    entries = []
    for name in project.config.external_models:
        runs = runs_by_key.get((suite.id, name), [])
        if allows_suite(project, name, suite) and (runs or is_open_to_all):
            entries.append(_external_freshness(project, suite, name, runs))
    return entries


def _external_freshness(
    project: Project, suite: Suite, name: str, runs: Sequence[StoredRun]
) -> Freshness:
    """Return the state of an external model. Only a change to the suite makes it stale.

    Its own files are never read, since those who run it need not have submitted them.
    """
    stored = status_run(runs)
    if stored is None:
        model = ModelIdentity(kind=project.config.models[name].kind, id=name)
        settings = Settings(setup=suite.setup, model=model)
        unknown = Fingerprints(items="", setup="", model="")
        expected = Expected((suite.id, name), [], settings, unknown, external=True)
        return assess_freshness(expected, runs)

    expected = replace(_expected_of_stored_model(suite, stored.run), external=True)
    if stored.run.provenance.origin == "imported":
        expected = replace(expected, fingerprints=stored.run.fingerprints)
        return assess_imported_freshness(expected, stored)
    return _compare(suite, expected, runs)


def _expected_of_stored_model(suite: Suite, newest: Run) -> Expected:
    """Return what today's suite would measure on a model that is just as it was in a run."""
    items = [case.item for case in suite.cases]
    setup = setup_for_stored_model(suite, newest.settings)
    settings = replace(newest.settings, setup=setup)
    setup_fingerprint = settings_fingerprint(setup)
    # A private run hides some of the model's values, so the setups are compared in hidden form.
    if newest.private and private_settings(settings).setup == newest.settings.setup:
        setup_fingerprint = newest.fingerprints.setup
    fingerprints = Fingerprints(
        items=suite.items_fingerprint,
        setup=setup_fingerprint,
        model=newest.fingerprints.model,
    )
    return Expected(newest.key, items, settings, fingerprints)


def _compare(suite: Suite, expected: Expected, runs: Sequence[StoredRun]) -> Freshness:
    """Compare the runs with what is expected, allowing for other hashes of the same items."""
    expected = replace(expected, private=suite.metadata.private)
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

    An external model's never do. Once the project configures any other model, a model that is not
    configured is only an experiment.
    """
    own_entries = [entry for entry in entries if not entry.expected.external]
    if not project.config.has_own_models:
        return own_entries
    return [entry for entry in own_entries if entry.expected.configured]


def outdated_results(project: Project, entries: Sequence[Freshness]) -> list[Freshness]:
    """Return the required entries that need a run, which make `status --check` fail."""
    return [entry for entry in required_results(project, entries) if entry.needs_run]

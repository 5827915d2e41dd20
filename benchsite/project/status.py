"""Sets the results in the work tree beside the files as they are now."""

from collections.abc import Sequence
from dataclasses import replace

from benchsite.analysis.freshness import Expected, Freshness, freshness
from benchsite.errors import Problems
from benchsite.project.project import Project
from benchsite.project.routing import assign_items, subject_for
from benchsite.records.result import items_fingerprint
from benchsite.records.run import Fingerprints, Run, settings_fingerprint
from benchsite.records.run_set import RunSet
from benchsite.runner.plan import Plan, make_plan, recorded_setup, sampling
from benchsite.suites.suite import Suite, SuiteFile

_MODEL_FLAGS = {
    "repeats",
    "base_url",
    "api_key_env",
    "concurrency",
    "retries",
    "timeout",
    "stream",
    "model",
}


def expected_of(plan: Plan) -> Expected:
    return Expected(plan.key, [case.item for case in plan.cases], plan.settings, plan.fingerprints)


def load_suites(files: Sequence[SuiteFile]) -> list[Suite]:
    problems, suites = Problems(), []
    for file in files:
        with problems.gathering():
            suites.append(file.load())
    problems.raise_any()
    return suites


def known_suites(project: Project, side: RunSet) -> list[SuiteFile]:
    """Those in suites/, and those elsewhere in the project that have been run. None that is retired."""
    files = dict(project.suite_files)
    for suite, run in {stored.run.suite: stored.run for stored in side.runs}.items():
        # What --data or --set said is not in the files, so there is nothing to hold such a run against.
        asked_for = (
            any(name not in _MODEL_FLAGS for name in run.settings.given) and suite not in files
        )
        if not asked_for and (file := project.suite_file(suite, run.settings.source)):
            files[suite] = file
    return [file for name, file in files.items() if name not in project.config.retired]


def check_freshness(project: Project, side: RunSet) -> list[Freshness]:
    """Every suite on every configured model, and on any other model that it has been run on."""
    runs = side.by_key()
    files = known_suites(project, side)
    entries = []
    for file, suite in zip(files, load_suites(files), strict=True):
        divided = assign_items(project, suite, any_name=True)
        names = dict.fromkeys(
            [*project.active_models, *(arm for arm in suite.arms if arm in divided)]
        )
        for subject in filter(None, (subject_for(project, suite, name) for name in names)):
            stored = runs.get((suite.id, subject.name), [])
            # A scenario file is current on its share of the items, or on all if that is how it was run.
            whole = bool(stored) and stored[-1].run.summary.items == len(suite.cases)
            share = suite if whole else divided.get(subject.name, suite if stored else None)
            if share and (file.metadata.id in project.suite_files or stored):
                plan = make_plan(share, subject, root=project.root, gates=project.gates(file))
                entries.append(freshness(expected_of(plan), stored))
        for key, stored in runs.items():
            if (
                key[0] == suite.id
                and key[1] not in (*project.config.models, *names)
                and not project.is_retired(key)
            ):
                entries.append(freshness(_unconfigured(suite, stored[-1].run), stored))
    return entries


def _unconfigured(suite: Suite, newest: Run) -> Expected:
    """For a model that was given on the command line, only the suite's side can have changed."""
    model = newest.settings.model
    setup = recorded_setup(
        suite, sampling(suite, model.params | newest.settings.overrides, model.extra_body)
    )
    items = [case.item for case in suite.cases]
    fingerprints = Fingerprints(
        items_fingerprint(items), settings_fingerprint(setup), newest.fingerprints.model
    )
    return Expected(
        newest.key, items, replace(newest.settings, setup=setup), fingerprints, configured=False
    )


def counted(project: Project, entries: Sequence[Freshness]) -> list[Freshness]:
    """Once any model is configured, one that is not is only a trial."""
    return [entry for entry in entries if entry.expected.configured or not project.config.models]


def outdated_results(project: Project, entries: Sequence[Freshness]) -> list[Freshness]:
    """What `status --check` fails on."""
    return [entry for entry in counted(project, entries) if entry.state != "current"]

"""Gathers the settings of a project's leaderboards, as they are today or were at a commit."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from benchsite.analysis.board_settings import BoardSettings, ModelProfile, SuiteSettings
from benchsite.analysis.freshness import Freshness
from benchsite.config import Config
from benchsite.errors import Problems, suggest
from benchsite.project.gates import gates_in
from benchsite.project.past_files import PastFiles
from benchsite.project.project import Project
from benchsite.project.suite_facts import SuiteFacts, find_suite, read_suite_facts
from benchsite.records.run import Run, StoredRun
from benchsite.store.results import Renames
from benchsite.suites.discover import builtin_names


def current_board_settings(
    project: Project, runs: Sequence[StoredRun], freshness: Sequence[Freshness] = ()
) -> BoardSettings:
    """Return the settings in the work tree. Raise UserError if `overall:` names no real suite."""
    project.require_openable_suites()
    run_by_suite = _run_of_each_suite(runs)
    _check_weights(project, run_by_suite)
    facts_by_suite = {}
    for suite, run in run_by_suite.items():
        facts_by_suite[suite] = read_suite_facts(find_suite(project, [suite], run.settings.source))

    stale_runs = {}
    for entry in freshness:
        if entry.state != "stale" or entry.stored is None:
            continue
        # Another tool's settings never match the files. Only a change of items can show.
        if entry.stored.run.provenance.origin != "imported" or entry.expected.external:
            stale_runs[entry.stored.run.id] = ", ".join(entry.reasons)
    settings = _board_settings(project.config, project.renames, run_by_suite, facts_by_suite)
    return replace(settings, retired=tuple(project.config.retired), stale_runs=stale_runs)


def past_board_settings(
    project: Project, past_files: PastFiles, commit: str, runs: Sequence[StoredRun]
) -> BoardSettings:
    """Return the settings at a commit, which had these runs."""
    run_by_suite = _run_of_each_suite(runs)
    facts_by_suite = past_files.suites(commit, run_by_suite.values())
    config = past_files.config(commit)
    return _board_settings(config, project.renames, run_by_suite, facts_by_suite)


def recorded_board_settings(today: BoardSettings, runs: Sequence[StoredRun]) -> BoardSettings:
    """Return the settings of a past moment whose files git does not have.

    The runs say what each suite was, and what its gates were. The rest is taken from today.
    """
    suites = {}
    for suite, run in _run_of_each_suite(runs).items():
        suites[suite] = SuiteSettings(gates=run.settings.gates)
    return BoardSettings(
        suites=suites, models=today.models, weights=today.weights, alpha=today.alpha
    )


def unknown_retired_names(project: Project, runs: Sequence[StoredRun]) -> list[str]:
    """Return a warning for each name under `retired:` that no suite, model or run has."""
    known_names = {*project.config.models, *project.openable_suite_files, *builtin_names()}
    for stored in runs:
        known_names.update(stored.run.key)
    warnings = []
    for name in project.config.retired:
        if name not in known_names:
            warnings.append(
                f'`retired:` names "{name}", which has no results. If it has some under a former '
                "name, keep its entry or its file, with `was:`. They are not retired otherwise."
            )
    return warnings


def _run_of_each_suite(runs: Sequence[StoredRun]) -> dict[str, Run]:
    """Return each suite's newest run that says where its file was, or else its newest."""
    run_by_suite: dict[str, Run] = {}
    for stored in runs:
        run = stored.run
        earlier = run_by_suite.get(run.suite)
        if earlier is None or run.settings.source or not earlier.settings.source:
            run_by_suite[run.suite] = run
    return run_by_suite


def _check_weights(project: Project, suites_with_runs: Collection[str]) -> None:
    """Raise UserError for each name under `overall:` that is not the id of a suite."""
    known_ids = {*suites_with_runs, *project.suite_files, *project.config.retired}
    problems = Problems()
    for name in project.config.overall:
        suite = project.renames.suites.get(name, name)
        if suite not in known_ids and suite not in builtin_names():
            problems.add(
                f'{project.file.document.where(["overall", name])}: `overall:` names "{name}", '
                f"which is not a suite of this project. {suggest(name, known_ids)}"
            )
    problems.raise_any()


def _board_settings(
    config: Config,
    renames: Renames,
    run_by_suite: Mapping[str, Run],
    facts_by_suite: Mapping[str, SuiteFacts],
) -> BoardSettings:
    """Return the settings that a project's files give, with each name replaced by today's."""
    suites = {}
    for suite, facts in sorted(facts_by_suite.items()):
        reference = config.reference
        if facts.metadata and facts.metadata.reference:
            reference = facts.metadata.reference
        suites[suite] = SuiteSettings(
            gates=gates_in(config, facts.metadata, run_by_suite[suite]),
            has_file=facts.metadata is not None and facts.metadata.builtin is None,
            items=facts.items,
            reference=renames.models.get(reference, reference) if reference else None,
        )

    models = {}
    for name, model in config.models.items():
        models[renames.models.get(name, name)] = ModelProfile(
            about=model.about,
            labels=model.labels,
            is_external=model.external,
            price=model.price.model_dump(exclude_none=True) if model.price else None,
        )
    weights = {renames.suites.get(name, name): weight for name, weight in config.overall.items()}
    return BoardSettings(
        suites=suites,
        models=models,
        retired=retired_names(config, renames),
        weights=weights,
        alpha=config.gates.alpha,
    )


def retired_names(config: Config, renames: Renames) -> tuple[str, ...]:
    """Return today's names of the suites and models that some settings list under `retired:`."""
    current_names = {**renames.suites, **renames.models}
    names = []
    for name in config.retired:
        current_name = current_names.get(name, name)
        # A name that was retired when another took its place must not retire that other one.
        names.append(name if current_name in config.models else current_name)
    return tuple(names)

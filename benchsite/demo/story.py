"""Creates the demo's git repository, by making and measuring a few changes as a user would.

The project starts with two suites and two 8-bit models, whose capabilities are then probed. It
gains the same models at 4 bits, and then its system prompts change. Finally, a branch stages a
small regression, which `benchsite confirm` catches.
"""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import yaml

from benchsite.config import FILE_NAME
from benchsite.demo.recording import Recording, load_probes, load_recording
from benchsite.demo.server import replay, serving
from benchsite.demo.staging import STAGED_BRANCH, STAGED_SENTENCE, STAGED_SUITE, StagedResponder
from benchsite.errors import UserError
from benchsite.files.text import display_path
from benchsite.hosts import Host
from benchsite.models.resources import RunResources
from benchsite.project.committing import commit_and_push_runs
from benchsite.project.confirming import confirm
from benchsite.project.planning.request import RunRequest
from benchsite.project.probing import plan_probes
from benchsite.project.project import Project
from benchsite.project.running import plan_runs
from benchsite.project.starter import initialise
from benchsite.runner.events import RunFinished
from benchsite.runner.plan import Plan
from benchsite.runner.session import RunSession
from benchsite.store.commit import commit_paths, create_repo
from benchsite.store.committer import ResultCommitter
from benchsite.store.git import Repo

_CONFIG_HEADER = """\
# The demo replayed recorded answers from a local server at this address, which has since stopped.
# To measure a model of your own, add it here, or run: benchsite run --model NAME --base-url URL
"""
_SITE_DESCRIPTION = (
    f"These answers were recorded from real models. Only those in the diff to {STAGED_BRANCH}, "
    "which is listed under History, are staged."
)
_PROJECT_FILES = (FILE_NAME, "suites", ".gitignore", ".gitattributes", ".schemas")
_EIGHT_BIT_LABEL = "Q8_0"


def create_demo_project(folder: Path, notify: Callable[[str], None]) -> Project:
    """Create the repository in an empty or new folder, calling `notify` after each step.

    The last two commits of its main branch are the change of prompts, and the runs that measure it.
    """
    if folder.exists() and any(folder.iterdir()):
        raise UserError(
            f"{display_path(folder)} is not empty. Choose a new folder, or delete this one."
        )
    folder.mkdir(parents=True, exist_ok=True)
    repo = create_repo(folder)
    recording = load_recording()
    eight_bit_models = []
    for name, settings in recording.models.items():
        if settings["labels"]["quant"] == _EIGHT_BIT_LABEL:
            eight_bit_models.append(name)

    with serving(StagedResponder(partial(replay, recording, load_probes()))) as base_url:
        _write_suites(repo.top, recording, with_earlier_prompts=True)
        _write_config(repo.top, recording, eight_bit_models, base_url)
        initialise(repo.top, model=eight_bit_models[0], host=Host(base_url))
        project = _commit_and_measure(repo, "Add two suites and two 8-bit models", notify)

        models = [project.model_under_test(name) for name in eight_bit_models]
        probe_plans = plan_probes(project, models, (), force=False)
        _run_and_commit(project, probe_plans, "Probe what they can do", notify)

        _write_config(repo.top, recording, recording.models, base_url)
        _commit_and_measure(repo, "Add the same models at 4 bits", notify)

        _write_suites(repo.top, recording, with_earlier_prompts=False)
        _commit_and_measure(repo, "Change the system prompts", notify)

        _stage_a_regression(repo, recording, notify)
    return Project.open(repo.top / FILE_NAME)


def _stage_a_regression(repo: Repo, recording: Recording, notify: Callable[[str], None]) -> None:
    """Change one prompt on a branch, measure it, confirm what broke, and go back to main."""
    repo.run("checkout", "--quiet", "-b", STAGED_BRANCH)
    _earlier_prompt, prompt = recording.prompts[STAGED_SUITE]
    text = recording.files[STAGED_SUITE].replace(prompt, prompt + STAGED_SENTENCE, 1)
    (repo.top / STAGED_SUITE).write_bytes(text.encode())
    project = _commit_and_measure(repo, "Decline unsuitable requests (staged answers)", notify)

    result = confirm(project, "main", RunResources(project.file), max_cost=None)
    commit_and_push_runs(project, ResultCommitter(project.results), [], with_evidence=True)
    notify(f"Confirm which items broke: replayed {result.bill.calls} answers, some of them staged.")
    repo.run("checkout", "--quiet", "main")


def _write_suites(folder: Path, recording: Recording, *, with_earlier_prompts: bool) -> None:
    """Write the suites and their data, with either the earlier or the later system prompts."""
    for name, text in recording.files.items():
        if with_earlier_prompts and name in recording.prompts:
            earlier_prompt, later_prompt = recording.prompts[name]
            text = text.replace(f"system: {later_prompt}", f"system: {earlier_prompt}", 1)
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())


def _write_config(
    folder: Path, recording: Recording, model_names: Iterable[str], base_url: str
) -> None:
    """Write a benchsite.yaml that has the named models, served from `base_url`."""
    models = {}
    for name in model_names:
        models[name] = {"base_url": base_url, "origin": "replayed", **recording.models[name]}
    config = {"title": "SmolLM2, replayed", "description": _SITE_DESCRIPTION, "models": models}
    settings = yaml.safe_dump(config, sort_keys=False)
    (folder / FILE_NAME).write_bytes((_CONFIG_HEADER + settings).encode())


def _commit_and_measure(repo: Repo, message: str, notify: Callable[[str], None]) -> Project:
    """Commit the project's files, and then do what `benchsite run --stale --commit` does."""
    commit_paths(repo, [repo.top / name for name in _PROJECT_FILES], message)
    project = Project.open(repo.top / FILE_NAME)
    plans = plan_runs(project, RunRequest(stale=True))
    _run_and_commit(project, plans, message, notify)
    return project


def _run_and_commit(
    project: Project, plans: list[Plan], description: str, notify: Callable[[str], None]
) -> None:
    """Carry out the planned runs and commit them. Raise UserError if any did not finish."""
    session = RunSession(plans, project.results, RunResources())
    bundles = []
    failures = []
    for final_event in session.run(lambda progress_event: None):
        if isinstance(final_event, RunFinished):
            bundles.append(final_event.bundle)
        else:
            failures.append(final_event.message)
    if failures:
        raise UserError(*failures)

    commit_and_push_runs(project, ResultCommitter(project.results), bundles)
    answer_count = sum(sum(bundle.run.summary.counts.values()) for bundle in bundles)
    notify(f"{description}: replayed {answer_count} answers, and committed {len(bundles)} runs.")

"""The demo's history: two models and their probes, then their 4-bit forms, then a new system prompt."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import yaml

from benchsite.config import FILE_NAME
from benchsite.demo.recording import Recording, load_probes, load_recording
from benchsite.demo.server import replay, serving
from benchsite.errors import UserError
from benchsite.files.text import display_path
from benchsite.models.resources import RunResources
from benchsite.project.probing import plan_probes
from benchsite.project.project import Project
from benchsite.project.running import Request, keep_runs, plan_runs
from benchsite.project.starter import initialise
from benchsite.runner.events import RunFinished
from benchsite.runner.plan import Plan
from benchsite.runner.session import Session
from benchsite.store.commit import commit_paths, create_repo
from benchsite.store.committer import ResultCommitter
from benchsite.store.git import Repo

_HEADER = """\
# The demo replayed recorded answers at these addresses, and has stopped. To measure a model of your
# own, add it here, or run: benchsite run --model NAME --base-url URL
"""


def play(folder: Path, narrate: Callable[[str], None]) -> Project:
    """Makes the repository. Its last two commits are a change of prompt, and the runs after it."""
    if folder.exists() and any(folder.iterdir()):
        raise UserError(
            f"{display_path(folder)} is not empty. Name a new folder, or delete this one."
        )
    folder.mkdir(parents=True, exist_ok=True)
    repo, recording = create_repo(folder), load_recording()
    first_models = [
        name for name, model in recording.models.items() if model["labels"]["quant"] == "Q8_0"
    ]
    with serving(partial(replay, recording, load_probes())) as url:
        _write_suites(repo.top, recording, recording.prompts)
        _write_config(repo.top, recording, first_models, url)
        initialise(repo.top, model=first_models[0], base_url=url, api_key_env=None)
        project = _step(repo, "Add two suites and two 8-bit models", narrate)
        probes = plan_probes(project, [*map(project.subject, first_models)], (), force=False)
        _measure(project, probes, "Probe what they can do", narrate)
        _write_config(repo.top, recording, recording.models, url)
        _step(repo, "Add the same models at 4 bits", narrate)
        _write_suites(repo.top, recording, {})
        return _step(repo, "Change the system prompts", narrate)


def _write_suites(folder: Path, recording: Recording, revert: dict[str, tuple[str, str]]) -> None:
    for name, text in recording.files.items():
        earlier, later = revert.get(name, ("", ""))
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(
            text.replace(f"system: {later}", f"system: {earlier}", 1).encode()
        )


def _write_config(folder: Path, recording: Recording, names: Iterable[str], url: str) -> None:
    models = {
        name: {"base_url": url, "origin": "replayed", **recording.models[name]} for name in names
    }
    settings = yaml.safe_dump({"title": "SmolLM2, replayed", "models": models}, sort_keys=False)
    (folder / FILE_NAME).write_bytes((_HEADER + settings).encode())


def _step(repo: Repo, message: str, narrate: Callable[[str], None]) -> Project:
    """Commits the files, and then does what `benchsite run --stale --commit` does."""
    commit_paths(
        repo,
        [
            repo.top / name
            for name in (FILE_NAME, "suites", ".gitignore", ".gitattributes", ".schemas")
        ],
        message,
    )
    project = Project.open(repo.top / FILE_NAME)
    _measure(project, plan_runs(project, Request(stale=True)), message, narrate)
    return project


def _measure(
    project: Project, plans: list[Plan], message: str, narrate: Callable[[str], None]
) -> None:
    endings = Session(plans, project.results, RunResources()).run(lambda _: None)
    bundles = [ending.bundle for ending in endings if isinstance(ending, RunFinished)]
    if stopped := [ending.message for ending in endings if not isinstance(ending, RunFinished)]:
        raise UserError(*stopped)
    keep_runs(project, ResultCommitter(project.results), bundles)
    answers = sum(sum(bundle.run.summary.counts.values()) for bundle in bundles)
    narrate(f"{message}: replayed {answers} answers, and committed {len(bundles)} runs.")

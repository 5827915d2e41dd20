"""Finds a project in its repository: where it was at a commit, and whether there is one here."""

from collections.abc import Sequence
from pathlib import Path

from benchsite.config import FILE_NAME, OTHER_FILE_NAME, ResultsSettings
from benchsite.errors import UserError
from benchsite.files.text import display_path
from benchsite.project.project import Project
from benchsite.records.names import RUN_ID
from benchsite.store.bundle import RUN_FILE
from benchsite.store.git import Repo

_CONFIG_NAMES = (FILE_NAME, OTHER_FILE_NAME)
_RUN_FILE_PATTERN = f"{ResultsSettings().dir}/*/*/*/{RUN_FILE}"


def require_project(project: Project) -> None:
    """Raise UserError if this folder has no project, but other folders of the repository do.

    A gate would otherwise pass here, for lack of anything to check.
    """
    repo = project.results.repo
    if repo is None or project.file.path or project.suite_paths or project.config.models:
        return
    if project.results.stored().bundles:
        return
    config_paths = [repo.top / path for path in repo.files_named(_CONFIG_NAMES)]
    if config_paths:
        folders = ", ".join(display_path(path.parent) for path in config_paths)
        raise UserError(
            f"There is no project in this folder. The repository has one in: {folders}. "
            f"Run this there, or pass --config {display_path(config_paths[0])}."
        )


def config_path_at(project: Project, repo: Repo, commit: str) -> Path:
    """Return the path that the project's settings file had at a commit.

    If it had none, this is where one would have been. The path need not exist in the work tree.
    """
    path_today = project.file.path or project.root / FILE_NAME
    config_names = (path_today.name, *_CONFIG_NAMES)
    for name in config_names:
        if _is_in_commit(repo, commit, project.root / name):
            return project.root / name

    paths_then = [repo.top / path for path in repo.blob_ids(commit, ".")]
    if any(_project_of_run_file(path) == project.root for path in paths_then):
        return path_today
    vanished = _vanished_projects(paths_then, config_names)
    if not vanished:
        return path_today
    return _most_alike(project, vanished, paths_then)


def _is_in_commit(repo: Repo, commit: str, path: Path) -> bool:
    """Return whether a commit has a file or a folder at this path."""
    git_path = repo.relative_path(path)
    return git_path is not None and repo.read_file(commit, git_path) is not None


def _vanished_projects(paths_then: Sequence[Path], config_names: Sequence[str]) -> list[Path]:
    """Return the settings file of each project among these files that is no longer in its place.

    A project without such a file is known by its results.
    """
    config_by_folder = {}
    for path in paths_then:
        folder = _project_of_run_file(path)
        if folder is not None:
            config_by_folder[folder] = folder / FILE_NAME
    for path in paths_then:
        if path.name in config_names:
            config_by_folder[path.parent] = path

    vanished = []
    for folder, config_path in config_by_folder.items():
        has_config = any((folder / name).exists() for name in config_names)
        if has_config:
            continue
        had_config = config_path in paths_then
        has_runs = any(folder.glob(_RUN_FILE_PATTERN))
        if had_config or not has_runs:
            vanished.append(config_path)
    return vanished


def _project_of_run_file(path: Path) -> Path | None:
    """Return PROJECT if the path is PROJECT/results/SUITE/MODEL/RUN/run.json, or else None."""
    is_run_file = path.match(_RUN_FILE_PATTERN)
    if not is_run_file or not RUN_ID.fullmatch(path.parent.name):
        return None
    _run, _model, _suite, _results, project_folder, *_above = path.parents
    return project_folder


def _most_alike(project: Project, config_paths: Sequence[Path], paths_then: Sequence[Path]) -> Path:
    """Return the settings file whose folder has most files in common with the project's today."""

    def likeness(config_path: Path) -> tuple[int, bool]:
        folder = config_path.parent
        names = [path.relative_to(folder) for path in paths_then if path.is_relative_to(folder)]
        shared_count = sum((project.root / name).exists() for name in names)
        return shared_count, folder.name == project.root.name

    best, *others = sorted(config_paths, key=likeness, reverse=True)
    if others and likeness(others[0]) == likeness(best):
        raise UserError(
            f"This project may have moved here from {display_path(best.parent)} or from "
            f"{display_path(others[0].parent)}, so its earlier results cannot be found. "
            "Move one project at a time."
        )
    return best

"""Writes a project's GitHub workflows, and renews those that nobody has edited."""

from dataclasses import dataclass, field
from pathlib import Path, PurePath

from benchsite.files.text import display_path, read_text
from benchsite.github.existing_workflows import earlier_choices, is_unedited
from benchsite.github.workflows import (
    WORKFLOW_NAMES,
    WorkflowChoices,
    WorkflowOptions,
    file_name,
    has_stamp,
    render_workflows,
)
from benchsite.project.needs import project_needs
from benchsite.project.project import Project
from benchsite.project.starter import FileAction, create_file
from benchsite.runner.journal import journals_folder
from benchsite.store.confirmations import confirmations_folder
from benchsite.store.git import Repo

_DEFAULT_BRANCH_NAMES = ("main", "master")


@dataclass
class WorkflowChanges:
    """This says what became of each workflow's file."""

    actions: dict[Path, FileAction] = field(default_factory=dict)
    edited: list[Path] = field(default_factory=list)
    """These were kept because someone has edited them."""
    unrecognised: list[Path] = field(default_factory=list)
    """These were kept because they have no checksum, so they may have been edited."""
    outdated: list[Path] = field(default_factory=list)
    """These were kept, but `--update` would renew or remove them."""


class WorkflowFiles:
    """These are the workflows of one project, as they are on disk."""

    def __init__(self, project: Project) -> None:
        self._project = project
        repo = project.results.repo
        self._top = repo.top if repo else project.root
        self._folder = PurePath(project.root.relative_to(self._top))
        self._text_by_workflow = {}
        for workflow in WORKFLOW_NAMES:
            if self._path(workflow).exists():
                self._text_by_workflow[workflow] = read_text(self._path(workflow))

    def _path(self, workflow: str) -> Path:
        """Return the path of a workflow's file, as the user would type it."""
        path = self._top / ".github" / "workflows" / file_name(workflow, self._folder)
        return Path(display_path(path))

    def earlier_choices(self, *, update: bool) -> WorkflowChoices:
        """Return the choices that the existing workflows were made with, or else the defaults."""
        return earlier_choices(self._text_by_workflow, update=update)

    def options(self, choices: WorkflowChoices) -> WorkflowOptions:
        """Return all that decides the workflows' content, given the user's choices."""
        results = self._project.results
        main_branch = _default_branch(results.repo) if results.repo else None
        kept_folders = []
        for path in (journals_folder(results.state_folder), confirmations_folder(results)):
            if path.is_relative_to(self._top):
                kept_folders.append(path.relative_to(self._top))
        return WorkflowOptions(
            choices=choices,
            needs=project_needs(self._project),
            has_results_branch=results.settings.branch is not None,
            main_branch=main_branch or "main",
            folder=self._folder,
            kept_folders=kept_folders,
        )

    def write(self, options: WorkflowOptions, *, update: bool) -> WorkflowChanges:
        """Create the missing workflows. With `update`, also renew or remove the unedited ones."""
        wanted_by_workflow = render_workflows(options)
        changes = WorkflowChanges()
        for workflow, existing in self._text_by_workflow.items():
            path = self._path(workflow)
            wanted = wanted_by_workflow.get(workflow)
            changes.actions[path] = "kept"
            if existing == wanted:
                continue
            if not is_unedited(workflow, existing, options):
                left_alone = changes.edited if has_stamp(existing) else changes.unrecognised
                left_alone.append(path)
            elif not update:
                changes.outdated.append(path)
            elif wanted is None:
                path.unlink()
                changes.actions[path] = "removed"
            else:
                path.write_bytes(wanted.encode())
                changes.actions[path] = "updated"

        for workflow, wanted in wanted_by_workflow.items():
            if workflow in self._text_by_workflow or self._another_does_the_job_of(workflow):
                continue
            path = self._path(workflow)
            changes.actions[path] = create_file(path, wanted)
        return changes

    def _another_does_the_job_of(self, workflow: str) -> bool:
        """Return whether this is "publish" or "store", and the other of the two is still on disk.

        Both measure the main branch, so a project must not have both.
        """
        other = {"publish": "store", "store": "publish"}.get(workflow)
        return other is not None and self._path(other).exists()


def _default_branch(repo: Repo) -> str | None:
    """Return the branch that pull requests are merged into, as far as the clone shows it."""
    remote_default = repo.try_run("symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    if remote_default:
        return remote_default.removeprefix("origin/")
    for name in _DEFAULT_BRANCH_NAMES:
        if repo.resolve(name):
            return name
    return repo.try_run("symbolic-ref", "--short", "HEAD")

"""What the commands that make runs share: --commit, --push, and the closing report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from benchsite.cli.output import Form, report, say
from benchsite.errors import Exit

if TYPE_CHECKING:
    from benchsite.project.project import Project
    from benchsite.store.bundle import Bundle
    from benchsite.store.committer import ResultCommitter

commit_option = click.option(
    "--commit", is_flag=True, help="Commit the new bundles, and nothing else."
)
push_option = click.option("--push", is_flag=True, help="Commit them, and push.")


def make_committer(project: "Project", *, commit: bool, push: bool) -> "ResultCommitter | None":
    from benchsite.store.committer import ResultCommitter

    return ResultCommitter(project.results, push=push) if commit or push else None


def commit_runs(
    project: "Project", committer: "ResultCommitter | None", bundles: Sequence["Bundle"]
) -> dict[str, Any]:
    """Gives what it did, for the JSON."""
    from benchsite.project.running import Kept, keep_runs

    if committer is None:
        return vars(Kept())
    kept, branch = keep_runs(project, committer, bundles), project.results.settings.branch
    place = f" to {branch}" if branch else ""
    say(f"Committed{place} as {kept.commit[:7]}." if kept.commit else "Nothing new to commit.")
    for run in kept.adopted:
        say(f"Adopted {run}, which matches these files.")
    if kept.pushed:
        say(f"Pushed to {kept.pushed}.")
    return vars(kept)


def commit_and_report(
    project: "Project",
    committer: "ResultCommitter | None",
    bundles: Sequence["Bundle"],
    output: Form,
    **more: Any,
) -> int:
    """The runs are reported even if git fails. `more` joins the JSON."""
    from benchsite.render.data import run_data
    from benchsite.render.views.runs import new_runs_view

    # Before the commit, which takes a bundle out of the work tree if there is a results branch.
    blocks, data = list(new_runs_view(bundles)), {"runs": [*map(run_data, bundles)], **more}
    try:
        data |= commit_runs(project, committer, bundles)
    finally:
        report(output, lambda: blocks, lambda: data)
    return Exit.OK if all(bundle.run.complete for bundle in bundles) else Exit.INCOMPLETE


keep = commit_runs  # RENAMED
finish = commit_and_report  # RENAMED
committer_for = make_committer  # RENAMED

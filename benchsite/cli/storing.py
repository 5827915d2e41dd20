"""What the commands that make runs share: `--commit`, `--push`, and the report at the end.

A *bundle* is the folder that holds one run. A project may commit its bundles to a separate
*results branch* instead of the current one.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from benchsite.cli.output import OutputFormat, print_message, print_report
from benchsite.errors import Exit

if TYPE_CHECKING:
    from benchsite.project.project import Project
    from benchsite.store.bundle import Bundle
    from benchsite.store.committer import ResultCommitter


commit_option = click.option(
    "--commit", is_flag=True, help="Commit the new runs to git, and no other files."
)
push_option = click.option("--push", is_flag=True, help="Commit the new runs, and push them.")


def make_committer(project: "Project", *, commit: bool, push: bool) -> "ResultCommitter | None":
    """Return the object that commits runs, or None if neither `--commit` nor `--push` is set."""
    from benchsite.store.committer import ResultCommitter

    if not commit and not push:
        return None
    return ResultCommitter(project.results, push=push)


def commit_runs(
    project: "Project",
    committer: "ResultCommitter | None",
    bundles: Sequence["Bundle"],
    *,
    with_evidence: bool = False,
) -> dict[str, Any]:
    """Commit the runs if there is a committer. Print what was done, and return it for JSON.

    With `with_evidence`, whatever `benchsite confirm` has stored is committed too.
    """
    from benchsite.project.committing import CommitResult, commit_and_push_runs
    from benchsite.records.names import short_commit

    if committer is None:
        return asdict(CommitResult())

    result = commit_and_push_runs(project, committer, bundles, with_evidence=with_evidence)
    if result.commit:
        results_branch = project.results.settings.branch
        destination = f" to {results_branch}" if results_branch else ""
        print_message(f"Committed{destination} as {short_commit(result.commit)}.")
    else:
        print_message("Nothing new to commit.")
    for run_id in result.adopted:
        print_message(f"Adopted {run_id}, an existing run that matches this commit's files.")
    if result.pushed:
        print_message(f"Pushed to {result.pushed}.")
    return asdict(result)


def commit_and_report(
    project: "Project",
    committer: "ResultCommitter | None",
    bundles: Sequence["Bundle"],
    output: OutputFormat,
    *,
    with_evidence: bool = False,
    **extra_json_fields: Any,
) -> int:
    """Commit new runs if there is a committer, print their results, and return the exit code.

    The results are printed even if git fails.
    """
    from benchsite.render.data import run_data
    from benchsite.render.views.runs import new_runs_view

    # The report is built first, because committing to a results branch removes the bundles from
    # the work tree.
    blocks = list(new_runs_view(bundles))
    data = {"runs": [run_data(bundle) for bundle in bundles], **extra_json_fields}
    try:
        data.update(commit_runs(project, committer, bundles, with_evidence=with_evidence))
    finally:
        print_report(output, lambda: blocks, lambda: data)

    if all(bundle.run.complete for bundle in bundles):
        return Exit.OK
    return Exit.INCOMPLETE

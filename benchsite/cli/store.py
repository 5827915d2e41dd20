"""`benchsite store` commits runs that were made without `--commit`, or whose push failed."""

import click

from benchsite.cli.options import json_option, open_project, output_format
from benchsite.cli.storing import commit_and_report, make_committer, push_option


@click.command()
@push_option
@json_option
def store(push: bool, as_json: bool) -> None:
    """Commit the runs that are not committed yet.

    It also commits the evidence that `confirm` stored, but no other files. It calls no model.

    If the project has a results branch, this also adopts any run from another branch that matches
    the current files, so that it counts for this commit. A squash merge leaves such runs behind.
    """
    from benchsite.project.committing import uncommitted_runs

    project = open_project()
    committer = make_committer(project, commit=True, push=push)
    # The exit code is ignored, because storing an incomplete run is no failure of this command.
    runs = uncommitted_runs(project)
    commit_and_report(project, committer, runs, output_format(as_json), with_evidence=True)

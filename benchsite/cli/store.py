import click

from benchsite.cli.options import form, json_option, open_project
from benchsite.cli.storing import committer_for, finish, push_option


@click.command()
@push_option
@json_option
def store(push: bool, as_json: bool) -> None:
    """Commit the runs that are not committed yet, and nothing else.

    With a results branch, it also ties to this commit any run from another branch that matches the files,
    such as a squashed pull request's. It calls no model.
    """
    from benchsite.project.running import uncommitted_runs

    project = open_project()
    finish(
        project,
        committer_for(project, commit=True, push=push),
        uncommitted_runs(project),
        form(as_json),
    )

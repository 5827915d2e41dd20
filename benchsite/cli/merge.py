from pathlib import Path

import click

from benchsite.cli.options import form, json_option, open_project
from benchsite.cli.storing import commit_option, committer_for, finish, push_option
from benchsite.errors import UserError


@click.command()
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH..."
)
@click.option(
    "--allow-empty",
    is_flag=True,
    help="Do nothing if there is no shard, as after --stale found nothing.",
)
@commit_option
@push_option
@json_option
def merge(
    paths: tuple[Path, ...], allow_empty: bool, commit: bool, push: bool, as_json: bool
) -> int:
    """Join the shards that `run --shard` made into whole runs.

    A PATH is a shard's bundle, or a folder that holds some.
    """
    from benchsite.runner.shards import find_shards, merge_shards

    project = open_project()
    committer = committer_for(project, commit=commit, push=push)
    shards = find_shards(project.results, paths, missing_ok=allow_empty)
    if not shards and not allow_empty:
        raise UserError(
            f"There is no shard in {', '.join(map(str, paths))}. Make some with `run --shard I/N`."
        )
    return finish(project, committer, merge_shards(project.results, shards), form(as_json))

"""`benchsite merge` joins shards, the parts of a run that was split over several machines."""

from functools import partial
from pathlib import Path

import click

from benchsite.cli.options import json_option, open_project, output_format
from benchsite.cli.storing import commit_and_report, commit_option, make_committer, push_option
from benchsite.errors import UserError


@click.command()
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH..."
)
@click.option(
    "--allow-empty",
    is_flag=True,
    help="Succeed even if there are no shards, as when `run --stale` had nothing to run.",
)
@commit_option
@push_option
@json_option
def merge(
    paths: tuple[Path, ...], allow_empty: bool, commit: bool, push: bool, as_json: bool
) -> int:
    """Join the shards from `run --shard` into complete runs.

    Each PATH is the folder of one shard, or a folder that contains several.
    """
    from benchsite.project.privacy import is_private
    from benchsite.runner.shards import find_shards, merge_shards

    project = open_project()
    committer = make_committer(project, commit=commit, push=push)
    shards = find_shards(project.results, paths, missing_ok=allow_empty)
    if not shards and not allow_empty:
        searched = ", ".join(str(path) for path in paths)
        raise UserError(
            f"There is no shard in {searched}. Make shards with `benchsite run --shard I/N`."
        )
    merged_runs = merge_shards(project.results, shards, partial(is_private, project))
    return commit_and_report(project, committer, merged_runs, output_format(as_json))

"""The `benchsite prune` command, which saves space by removing old prompts and answers."""

import click

from benchsite.cli import options
from benchsite.cli.output import print_message, print_report

_BYTES_PER_MB = 1_000_000


@click.command()
@click.option(
    "--keep",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    metavar="N",
    help="How many of the newest runs of each suite and model to leave intact.",
)
@click.option(
    "--force", is_flag=True, help="Also prune runs that are not committed. This cannot be undone."
)
@click.option("--dry-run", is_flag=True, help="Show how much would be removed, and remove nothing.")
@click.option("--commit", is_flag=True, help="Commit the removals, and no other change.")
@options.json_option
def prune(keep: int, force: bool, dry_run: bool, commit: bool, as_json: bool) -> None:
    """Remove the prompts and answers of old runs.

    They are removed from the work tree, or from the results branch if the project has one. No
    score, history or verdict changes, and the removed files stay in git's history. A run that is on
    a leaderboard is never pruned.
    """
    from benchsite.project.pruning import apply_pruning, plan_pruning
    from benchsite.render.blocks import Paragraph
    from benchsite.render.figures import count

    project = options.open_project()
    plan = plan_pruning(project, keep, force=force)
    if not dry_run:
        apply_pruning(project, plan, commit=commit)
    if plan.uncommitted_run_ids:
        uncommitted_runs = count(len(plan.uncommitted_run_ids), "run")
        print_message(
            f"Skipped {uncommitted_runs} that git could not restore. Commit them, or pass --force."
        )

    verb = "Would remove" if dry_run else "Removed"
    pruned_runs = count(len(plan.pruned_run_ids), "run")
    megabytes = plan.total_bytes / _BYTES_PER_MB
    summary = f"{verb} the prompts and answers of {pruned_runs}, {megabytes:.2f} MB."
    data = {
        "pruned": plan.pruned_run_ids,
        "bytes": plan.total_bytes,
        "spared": plan.uncommitted_run_ids,
        "dry_run": dry_run,
    }
    print_report(options.output_format(as_json), lambda: [Paragraph(summary)], lambda: data)

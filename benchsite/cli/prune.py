import click

from benchsite.cli.options import form, json_option, open_project
from benchsite.cli.output import report, say


@click.command()
@click.option(
    "--keep",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    metavar="N",
    help="Runs of each suite and model to leave whole.",
)
@click.option(
    "--force", is_flag=True, help="Prune even what is not committed, which cannot be undone."
)
@click.option("--dry-run", is_flag=True, help="Say what would go.")
@click.option("--commit", is_flag=True, help="Commit the removals, and nothing else.")
@json_option
def prune(keep: int, force: bool, dry_run: bool, commit: bool, as_json: bool) -> None:
    """Remove old runs' prompts and answers from the work tree, or the results branch.

    No score, history or verdict changes, and git history still holds what was removed. A run that is
    on a leaderboard is always left whole.
    """
    from benchsite.project import pruning as pruner
    from benchsite.render.blocks import Paragraph
    from benchsite.render.figures import count

    project = open_project()
    pruning = pruner.plan_pruning(project, keep, force=force)
    runs = count(len(pruning.runs), "run")
    if not dry_run:
        pruner.prune(project, pruning, commit=commit)
    if pruning.spared:
        spared = count(len(pruning.spared), "run")
        say(f"Left whole, since git does not hold them: {spared}. Commit them, or pass --force.")
    summary = f"{'Would remove' if dry_run else 'Removed'} the prompts and answers of {runs}, {pruning.size / 1e6:.2f} MB."
    data = {
        "pruned": pruning.runs,
        "bytes": pruning.size,
        "spared": pruning.spared,
        "dry_run": dry_run,
    }
    report(form(as_json), lambda: [Paragraph(summary)], lambda: data)

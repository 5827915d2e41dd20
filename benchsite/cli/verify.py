import click

from benchsite.cli.options import form, json_option, open_project
from benchsite.cli.output import report
from benchsite.errors import Exit


@click.command()
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@json_option
def verify(runs: tuple[str, ...], as_json: bool) -> int:
    """Check that bundles are whole, and that their figures follow from their items.

    The default is every bundle in the work tree. Exits 1 if any has a problem.
    """
    from benchsite.render.blocks import Badge, Block, Bullets, Paragraph
    from benchsite.render.figures import count
    from benchsite.store import verify as verifying
    from benchsite.store.results import Listing
    from benchsite.store.sides import resolve_run

    results = open_project().results
    listing = Listing([resolve_run(results, run) for run in runs], []) if runs else results.stored()
    problems = listing.problems + [
        problem for bundle in listing.bundles for problem in verifying.verify(bundle)
    ]
    checked = len(listing.bundles) + len(listing.problems)
    verdict = (
        Badge(count(len(problems), "problem"), "bad") if problems else Badge("all sound", "good")
    )
    blocks: list[Block] = [Bullets(problems)] if problems else []
    blocks.append(Paragraph((f"{count(checked, 'bundle')} checked: ", verdict, ".")))
    report(
        form(as_json),
        lambda: blocks,
        lambda: {"ok": not problems, "checked": checked, "problems": problems},
    )
    return Exit.GATE_FAILED if problems else Exit.OK

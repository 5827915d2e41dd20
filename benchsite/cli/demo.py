from collections.abc import Iterator
from itertools import count
from pathlib import Path

import click

from benchsite.cli.options import form, json_option
from benchsite.cli.output import report, say

_NOTICE = (
    "No model is called here. The answers are replayed from real runs of SmolLM2 on llama.cpp, "
    "through a loopback endpoint, and are checked afresh."
)


@click.command()
@click.argument(
    "folder", required=False, type=click.Path(file_okay=False, path_type=Path), metavar="[DIR]"
)
@json_option
def demo(folder: Path | None, as_json: bool) -> None:
    """See the whole job in a new repository, with no key and no network.

    DIR defaults to benchsite-demo.
    """
    from benchsite.demo.story import play
    from benchsite.project.comparisons import boards, diff_sides, open_side
    from benchsite.project.probing import capabilities
    from benchsite.project.publishing import publish
    from benchsite.render.blocks import Block, Bullets, Code, Heading, Paragraph
    from benchsite.render.data import diff_data
    from benchsite.render.detail import Detail
    from benchsite.render.views.capabilities import matrix_view
    from benchsite.render.views.diff import diff_view
    from benchsite.render.views.leaderboard import boards_view

    names = (Path("benchsite-demo" + f"-{number}" * (number > 1)) for number in count(1))
    folder = folder or next(name for name in names if not name.exists())
    say(_NOTICE)
    project = play(folder, say)
    diff = diff_sides(project, "HEAD~2", "HEAD")
    publish(project, folder / "site")
    index = folder / "site" / "index.html"

    def blocks() -> Iterator[Block]:
        yield Heading(1, "$ benchsite diff HEAD~2 HEAD")
        yield from diff_view(diff, Detail(answers=1, longest=200, comparisons=1))
        yield Heading(1, "$ benchsite leaderboard")
        yield from boards_view(boards(project, present := open_side(project, None)))
        yield Heading(1, "$ benchsite capabilities")
        yield from matrix_view(capabilities(project, present), Detail())
        yield Paragraph(
            ("Open the site at ", Code(str(index)), ", or go into ", Code(str(folder)), " and try:")
        )
        base, *_, other = project.config.models
        tries = (
            "diff HEAD~2 HEAD",
            f"compare {base} {other}",
            "show latest --status fail",
            "status",
        )
        yield Bullets([Code(f"benchsite {words}") for words in tries])

    data = {"path": str(folder), "site": str(index), "replayed": True}
    report(form(as_json), blocks, lambda: data | {"diff": diff_data(diff)})

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from benchsite.cli.options import form, json_option
from benchsite.cli.output import report

if TYPE_CHECKING:
    from benchsite.project.project import Project


@click.command()
@click.argument(
    "folder", default=".", type=click.Path(file_okay=False, path_type=Path), metavar="[DIR]"
)
@click.option(
    "--model", default="my-model", show_default=True, metavar="NAME", help="The first model's name."
)
@click.option(
    "--base-url",
    default="http://127.0.0.1:8080/v1",
    show_default=True,
    metavar="URL",
    help="Its endpoint.",
)
@click.option("--api-key-env", metavar="VARIABLE", help="The variable that holds its key.")
@click.option(
    "--github", is_flag=True, help="Add workflows that review pull requests and publish the site."
)
@click.option(
    "--local",
    is_flag=True,
    help="With --github: people run the benchmarks, and CI needs no secret.",
)
@click.option("--nightly", is_flag=True, help="With --github: add a nightly check for drift.")
@click.option(
    "--source", metavar="URL", help="With --github: the git URL that CI installs benchsite from."
)
@json_option
def init(
    folder: Path,
    model: str,
    base_url: str,
    api_key_env: str | None,
    github: bool,
    local: bool,
    nightly: bool,
    source: str | None,
    as_json: bool,
) -> None:
    """Write starter settings, a suite and ignore rules. Nothing is overwritten."""
    from benchsite.github.workflows import pip_source
    from benchsite.project.project import Project, model_from_flags
    from benchsite.project.starter import add_workflows, initialise
    from benchsite.render.blocks import Bullets, Facts, with_code

    if not github and (local or nightly or source):
        raise click.UsageError("--local, --nightly and --source shape the workflows. Add --github.")
    model_from_flags(model, None, {"base_url": base_url, "api_key_env": api_key_env})
    source = pip_source(source)
    branch = "benchmarks" if github and not local else None
    done = initialise(
        folder, model=model, base_url=base_url, api_key_env=api_key_env, branch=branch
    )
    advice = [
        "Check the model in benchsite.yaml, commit these files, then run `benchsite run --commit`."
    ]
    if github:
        project = Project.open(next(iter(done)))
        done |= add_workflows(project, measure=not local, nightly=nightly, source=source)
        advice = list(_github_steps(project, local=local, nightly=nightly, source=source))
    report(
        form(as_json),
        lambda: [
            Facts([(what, str(path)) for path, what in done.items()]),
            Bullets([*map(with_code, advice)]),
        ],
        lambda: {"files": {path.as_posix(): what for path, what in done.items()}, "next": advice},
    )


def _github_steps(
    project: "Project", *, local: bool, nightly: bool, source: str | None
) -> Iterator[str]:
    from benchsite.project.starter import key_variables

    yield "Check the model in benchsite.yaml." + (
        "" if local else " GitHub's runners must be able to reach it."
    )
    if not local and not project.config.results.branch:
        yield "Without `results.branch`, CI pushes to the main branch, and pays for a change again once it merges."
    if (variables := key_variables(project)) and (nightly or not local):
        yield f"Add these as the repository's Actions secrets: {', '.join(variables)}."
    if source is None:
        yield "Set the repository's Actions variable `BENCHSITE_SOURCE` to `git+URL`, to install benchsite from."
    yield "Under Settings, Pages, make the source GitHub Actions."
    if project.config.publish == "all":
        yield "A Pages site is usually public. `publish: scores` keeps prompts and answers out of it."
    yield "Commit these files, " + (
        "run `benchsite run --commit`, and push." if local else "and push."
    )

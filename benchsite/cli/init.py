"""`benchsite init` writes the files of a new project and, if asked, its GitHub workflows."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from benchsite.cli.options import json_option, output_format
from benchsite.cli.output import OutputFormat, print_report

if TYPE_CHECKING:
    from benchsite.project.project import Project

# When CI measures the runs, it commits them to this branch.
_CI_RESULTS_BRANCH = "benchmarks"

_NEXT_STEP_WITHOUT_GITHUB = (
    "Check the model in benchsite.yaml, commit these files, then run `benchsite run --commit`."
)


@click.command()
@click.argument(
    "folder", default=".", type=click.Path(file_okay=False, path_type=Path), metavar="[DIR]"
)
@click.option(
    "--model",
    default="my-model",
    show_default=True,
    metavar="NAME",
    help="The name of the first model to benchmark.",
)
@click.option(
    "--base-url",
    default="http://127.0.0.1:8080/v1",
    show_default=True,
    metavar="URL",
    help="The model's OpenAI-compatible endpoint.",
)
@click.option(
    "--api-key-env", metavar="VARIABLE", help="The environment variable that holds its API key."
)
@click.option(
    "--github",
    is_flag=True,
    help="Add GitHub workflows that review pull requests and publish the site.",
)
@click.option(
    "--local",
    is_flag=True,
    help="With --github: run the benchmarks on your own machine, so that CI needs no API key.",
)
@click.option(
    "--nightly",
    is_flag=True,
    help="With --github: rerun the benchmarks every night, to detect drift in a hosted model.",
)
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
    """Start a project, with settings and an example suite.

    This writes benchsite.yaml, a suite and rules for git to ignore into DIR, which defaults to the
    current folder. It never overwrites a file.
    """
    from benchsite.github.workflows import pip_source
    from benchsite.project.project import Project, model_from_flags
    from benchsite.project.starter import add_workflows, initialise

    if not github and (local or nightly or source):
        raise click.UsageError(
            "--local, --nightly and --source apply only to the GitHub workflows. Add --github."
        )
    # These two calls reject bad options before any file is written.
    model_from_flags(model, None, {"base_url": base_url, "api_key_env": api_key_env})
    source = pip_source(source)

    branch = _CI_RESULTS_BRANCH if github and not local else None
    action_by_file = initialise(
        folder, model=model, base_url=base_url, api_key_env=api_key_env, branch=branch
    )
    next_steps = [_NEXT_STEP_WITHOUT_GITHUB]
    if github:
        config_file = next(iter(action_by_file))  # benchsite.yaml is listed first
        project = Project.open(config_file)
        action_by_file |= add_workflows(
            project, runs_in_ci=not local, nightly=nightly, source=source
        )
        next_steps = _github_steps(project, local=local, nightly=nightly, source=source)
    _print_result(output_format(as_json), action_by_file, next_steps)


def _github_steps(
    project: "Project", *, local: bool, nightly: bool, source: str | None
) -> list[str]:
    """Return what the user still has to do before the GitHub workflows can run."""
    from benchsite.project.starter import secret_variables

    steps = []
    if local:
        steps.append("Check the model in benchsite.yaml.")
    else:
        steps.append(
            "Check the model in benchsite.yaml. GitHub's runners must be able to reach it."
        )
        if not project.config.results.branch:
            steps.append(
                "Consider setting `results.branch`. Without it, CI pushes results to the main "
                "branch, and pays to measure each change a second time after it is merged."
            )

    ci_calls_models = nightly or not local
    secrets = secret_variables(project)
    if ci_calls_models and secrets:
        steps.append(f"Add these as the repository's Actions secrets: {', '.join(secrets)}.")
    if source is None:
        steps.append(
            "Set the repository's Actions variable `BENCHSITE_SOURCE` to the `git+URL` "
            "that CI should install benchsite from."
        )
    steps.append("In the repository's Settings, under Pages, set the source to GitHub Actions.")
    if project.config.publish == "all":
        steps.append(
            "A Pages site is usually public. "
            "Set `publish: scores` to keep prompts and answers out of it."
        )
    if local:
        steps.append("Commit these files, run `benchsite run --commit`, and push.")
    else:
        steps.append("Commit these files, and push.")
    return steps


def _print_result(
    output: OutputFormat, action_by_file: Mapping[Path, str], next_steps: list[str]
) -> None:
    """Print what happened to each file, such as "kept", and what the user should do next."""
    from benchsite.render.blocks import Block, Bullets, Facts, with_code_spans

    blocks: list[Block] = [
        Facts([(action, str(path)) for path, action in action_by_file.items()]),
        Bullets([with_code_spans(step) for step in next_steps]),
    ]
    files = {path.as_posix(): action for path, action in action_by_file.items()}
    print_report(output, lambda: blocks, lambda: {"files": files, "next": next_steps})

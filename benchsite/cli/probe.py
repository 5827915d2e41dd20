from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from benchsite.cli.options import form, json_option, markdown_option, open_project
from benchsite.cli.output import report, say
from benchsite.cli.storing import commit_option, committer_for, keep, push_option
from benchsite.errors import Exit, UserError, suggest

if TYPE_CHECKING:
    from benchsite.runner.events import RunStopped


@click.command()
@click.option(
    "--model", "models", multiple=True, metavar="NAME", help="Only this model. Repeatable."
)
@click.option(
    "--base-url", metavar="URL", help="The endpoint. With it, a model need not be configured."
)
@click.option("--api-key-env", metavar="VARIABLE", help="The variable that holds the key.")
@click.option("--retries", type=int, metavar="N", help="Further tries after a passing fault.")
@click.option("--timeout", type=float, metavar="SECONDS", help="The deadline for one request.")
@click.option(
    "--capability",
    "only",
    multiple=True,
    metavar="NAME",
    help="Only this, even if it makes images. Repeatable.",
)
@click.option("--force", is_flag=True, help="Ask again even what is fresh.")
@commit_option
@push_option
@markdown_option
@json_option
def probe(
    models: tuple[str, ...],
    only: tuple[str, ...],
    force: bool,
    commit: bool,
    push: bool,
    markdown: bool,
    as_json: bool,
    **flags: Any,
) -> int:
    """Find what each model's endpoint can really do.

    It asks only what is stale or unknown, and stores the findings as a run.
    """
    from benchsite.cli.progress import showing_progress
    from benchsite.models.resources import RunResources
    from benchsite.project.current_runs import work_tree
    from benchsite.project.probing import capabilities, plan_probes
    from benchsite.records.capability import CAPABILITIES
    from benchsite.render.data import matrix_data, run_data
    from benchsite.render.detail import Detail
    from benchsite.render.views.capabilities import evidence_table, matrix_view
    from benchsite.runner.events import RunFinished, RunStopped
    from benchsite.runner.session import Session

    output, project = form(as_json, markdown), open_project()
    if unknown := [name for name in only if name not in CAPABILITIES]:
        raise UserError(
            f'--capability: there is no capability "{unknown[0]}". {suggest(unknown[0], CAPABILITIES)}'
        )
    committer = committer_for(project, commit=commit, push=push)
    subjects = list(
        project.choose_models(models, {k: v for k, v in flags.items() if v is not None}).values()
    )
    if not (plans := plan_probes(project, subjects, only, force=force)):
        say("Every finding is fresh, so nothing was asked. --force asks again.")
    with closing(RunResources(project.file)) as resources, showing_progress() as subscriber:
        endings = Session(plans, project.results, resources).run(subscriber)
    bundles = [ending.bundle for ending in endings if isinstance(ending, RunFinished)]
    stops = [ending for ending in endings if isinstance(ending, RunStopped)]
    answered = {subject.name for subject in subjects} - {stop.plan.subject.name for stop in stops}
    found = {
        name: row
        for name, row in capabilities(project, work_tree(project), subjects).items()
        if name in answered
    }
    data = {
        "models": [*matrix_data(found)["models"], *map(_unanswered, stops)],
        "runs": [*map(run_data, bundles)],
    }
    blocks = (
        [evidence_table(next(iter(found.values())), Detail())]
        if len(found) == 1
        else matrix_view(found, Detail())
        if found
        else []
    )
    try:
        data |= keep(project, committer, bundles)
    finally:
        report(output, lambda: blocks, lambda: data)
    codes = [
        *(stop.exit for stop in stops),
        *(Exit.INCOMPLETE for bundle in bundles if not bundle.run.complete),
    ]
    return min(codes, default=Exit.OK)


def _unanswered(stop: "RunStopped") -> dict[str, Any]:
    """Nothing is stored for it."""
    from benchsite.records.capability import CAPABILITIES, Finding
    from benchsite.records.codec import to_data

    wrong = stop.exit is Exit.BAD_INPUT
    finding = Finding(
        status="misconfigured" if wrong else "unknown", confidence="low", evidence=stop.reason
    )
    return {
        "model": stop.plan.subject.name,
        "capabilities": dict.fromkeys(CAPABILITIES, to_data(finding)),
    }

"""The `benchsite probe` command.

A capability is a feature of an endpoint, such as tool calls. A probe tests it and records a
finding, such as "supported".
"""

from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from benchsite.cli.model_options import (
    api_key_env_option,
    api_option,
    base_url_option,
    models_option,
    passed_flags,
    retries_option,
    timeout_option,
)
from benchsite.cli.options import json_option, markdown_option, open_project, output_format
from benchsite.cli.output import print_message, print_report
from benchsite.cli.storing import commit_option, commit_runs, make_committer, push_option
from benchsite.errors import Exit, UserError, suggest

if TYPE_CHECKING:
    from benchsite.analysis.capabilities import Matrix
    from benchsite.project.project import Project
    from benchsite.render.blocks import Block
    from benchsite.runner.events import RunStopped
    from benchsite.runner.plan import ModelUnderTest
    from benchsite.store.bundle import Bundle


@click.command()
@models_option
@base_url_option
@api_option
@api_key_env_option
@retries_option
@timeout_option
@click.option(
    "--capability",
    "capability_names",
    multiple=True,
    metavar="NAME",
    help="Test only this capability, even if the test generates images. Repeatable.",
)
@click.option("--force", is_flag=True, help="Also test capabilities whose findings are current.")
@commit_option
@push_option
@markdown_option
@json_option
def probe(
    model_names: tuple[str, ...],
    capability_names: tuple[str, ...],
    force: bool,
    commit: bool,
    push: bool,
    markdown: bool,
    as_json: bool,
    **model_flags: Any,
) -> int:
    """Test which capabilities each model's endpoint supports.

    Only capabilities whose findings are stale or unknown are tested. The findings are stored as a
    run.
    """
    from benchsite.cli.progress import showing_progress
    from benchsite.models.resources import RunResources
    from benchsite.project.planning import select_models
    from benchsite.project.probing import plan_probes
    from benchsite.runner.events import RunFinished, RunStopped
    from benchsite.runner.session import RunSession

    report_format = output_format(as_json, markdown)
    project = open_project()
    _require_known_capabilities(capability_names)
    committer = make_committer(project, commit=commit, push=push)
    models = select_models(project, model_names, passed_flags(model_flags))
    plans = plan_probes(project, models, capability_names, force=force)
    if not models:
        print_message("Nothing was asked. An external model is probed only if --model names it.")
    elif not plans:
        print_message("Every finding is current, so nothing was asked. Pass --force to test again.")

    resources = RunResources(project.file, notify=print_message)
    with closing(resources), showing_progress() as subscriber:
        final_events = RunSession(plans, project.results, resources).run(subscriber)
    bundles = [event.bundle for event in final_events if isinstance(event, RunFinished)]
    stops = [event for event in final_events if isinstance(event, RunStopped)]

    # The report is built first, because committing may move the runs out of the work tree.
    matrix = _capabilities_of_reachable_models(project, models, stops)
    blocks = _report_blocks(matrix)
    data = _report_data(matrix, bundles, stops)
    try:
        data |= commit_runs(project, committer, bundles)
    finally:
        print_report(report_format, lambda: blocks, lambda: data)
    return _exit_code(bundles, stops)


def _require_known_capabilities(names: Sequence[str]) -> None:
    """Raise UserError if `--capability` names something that cannot be probed."""
    from benchsite.records.capability import CAPABILITIES

    for name in names:
        if name not in CAPABILITIES:
            raise UserError(
                f'--capability: there is no capability "{name}". {suggest(name, CAPABILITIES)}'
            )


def _capabilities_of_reachable_models(
    project: "Project", models: Sequence["ModelUnderTest"], stops: Sequence["RunStopped"]
) -> "Matrix":
    """Return what is known about each of the models whose probe did not stop early."""
    from benchsite.project.current_runs import work_tree
    from benchsite.project.probing import capabilities

    stopped_names = {stop.plan.model.name for stop in stops}
    reachable_names = {model.name for model in models} - stopped_names
    matrix = capabilities(project, work_tree(project), models)
    return {name: row for name, row in matrix.items() if name in reachable_names}


def _report_blocks(matrix: "Matrix") -> Iterable["Block"]:
    """Return a table of the evidence for a single model, or a matrix for several."""
    from benchsite.render.detail import Detail
    from benchsite.render.views.capabilities import evidence_table, matrix_view

    if not matrix:
        return []
    if len(matrix) == 1:
        (row,) = matrix.values()
        return [evidence_table(row, Detail())]
    return matrix_view(matrix, Detail())


def _report_data(
    matrix: "Matrix", bundles: Sequence["Bundle"], stops: Sequence["RunStopped"]
) -> dict[str, Any]:
    """Return the report for `--json`."""
    from benchsite.render.data import matrix_data, run_data

    models = list(matrix_data(matrix)["models"])
    models.extend(_stopped_model_data(stop) for stop in stops)
    return {"models": models, "runs": [run_data(bundle) for bundle in bundles]}


def _stopped_model_data(stop: "RunStopped") -> dict[str, Any]:
    """Return the JSON for a model that could not be probed, and for which nothing was stored."""
    from benchsite.records.capability import CAPABILITIES, Finding
    from benchsite.records.codec import to_data

    finding = Finding(
        status="misconfigured" if stop.exit_code is Exit.BAD_INPUT else "unknown",
        confidence="low",
        evidence=stop.reason,
    )
    findings = {capability: to_data(finding) for capability in CAPABILITIES}
    return {"model": stop.plan.model.name, "capabilities": findings}


def _exit_code(bundles: Sequence["Bundle"], stops: Sequence["RunStopped"]) -> int:
    """Return the exit code. Bad settings have the lowest one, so they win over an outage."""
    codes = [stop.exit_code for stop in stops]
    if not all(bundle.run.complete for bundle in bundles):
        codes.append(Exit.INCOMPLETE)
    return min(codes, default=Exit.OK)

"""The `benchsite compare` command, which compares models with each other."""

import click

from benchsite.cli import options
from benchsite.cli.diff import report_diff


@click.command()
@click.argument("base_model")
@click.argument("models", nargs=-1, required=True, metavar="MODEL...")
@options.suite_option
@options.at_option
@options.gate_option
@options.full_option
@options.markdown_option
@options.json_option
def compare(
    base_model: str,
    models: tuple[str, ...],
    suites: tuple[str, ...],
    at: str | None,
    gate: bool,
    full: bool,
    markdown: bool,
    as_json: bool,
) -> int:
    """Compare models with a base model, item by item.

    Each MODEL is compared with BASE_MODEL on every suite that both have a stored run of. No model
    is called.
    """
    from benchsite.project.model_comparison import compare_models

    output_format = options.output_format(as_json, markdown)
    project = options.open_project()
    result = compare_models(project, base_model, models, suites, at)
    return report_diff(result, output_format, gate=gate, full=full)

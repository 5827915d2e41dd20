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
    """Compare models with a base model, item by item."""
    from benchsite.project.comparisons import compare_models

    output = options.form(as_json, markdown)
    result = compare_models(options.open_project(), base_model, models, suites, at)
    return report_diff(result, output, gate=gate, full=full)

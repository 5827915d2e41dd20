"""`benchsite schema` prints one of the JSON Schemas that ship with the package."""

import click

_SCHEMA_NAMES = ("config", "model", "suite", "run", "items", "inputs", "outputs")


@click.command()
@click.argument("name", type=click.Choice(_SCHEMA_NAMES))
def schema(name: str) -> None:
    """Print the JSON Schema of one of benchsite's files.

    `config` describes benchsite.yaml, `model` a file in models/, and `suite` a suite's file. The
    others describe the files of a stored run: run.json, and one line of items.jsonl, inputs.jsonl
    or outputs.jsonl.
    """
    from importlib.resources import files

    schema_file = files("benchsite") / "schemas" / f"{name}.json"
    click.echo(schema_file.read_text(encoding="utf-8"), nl=False)

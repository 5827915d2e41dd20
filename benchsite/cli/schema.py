import click


@click.command()
@click.argument("name", type=click.Choice(["config", "suite", "run", "items", "inputs", "outputs"]))
def schema(name: str) -> None:
    """Print the JSON Schema of the settings, a suite, or a bundle's file."""
    from importlib.resources import files

    click.echo(
        (files("benchsite") / "schemas" / f"{name}.json").read_text(encoding="utf-8"), nl=False
    )

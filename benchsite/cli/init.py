from pathlib import Path

import click

from benchsite.cli.options import form, json_option
from benchsite.cli.output import report


@click.command()
@click.argument("folder", default=".", type=click.Path(file_okay=False, path_type=Path), metavar="[DIR]")
@click.option("--model", default="my-model", show_default=True, metavar="NAME", help="The first model's name.")
@click.option("--base-url", default="http://127.0.0.1:8080/v1", show_default=True, metavar="URL", help="Its endpoint.")
@click.option("--api-key-env", metavar="VARIABLE", help="The variable that holds its key.")
@json_option
def init(folder: Path, model: str, base_url: str, api_key_env: str | None, as_json: bool) -> None:
    """Write starter settings, a suite and ignore rules. Nothing is overwritten."""
    from benchsite.project.project import model_from_flags
    from benchsite.project.starter import initialise
    from benchsite.render.blocks import Facts, Paragraph, with_code

    model_from_flags(model, None, {"base_url": base_url, "api_key_env": api_key_env})
    done = initialise(folder, model=model, base_url=base_url, api_key_env=api_key_env)
    advice = "Check the model in benchsite.yaml, commit these files, then run `benchsite run --commit`."
    report(
        form(as_json),
        lambda: [Facts([(what, str(path)) for path, what in done.items()]), Paragraph(with_code(advice))],
        lambda: {"files": {path.as_posix(): what for path, what in done.items()}},
    )

"""The options that choose a model and say how to reach it, which `run` and `probe` share."""

from collections.abc import Mapping
from typing import Any, get_args

import click

from benchsite.hosts import Api

models_option = click.option(
    "--model", "model_names", multiple=True, metavar="NAME", help="Use only this model. Repeatable."
)
base_url_option = click.option(
    "--base-url",
    metavar="URL",
    help="The endpoint's URL. With it, the model need not be in benchsite.yaml.",
)
api_option = click.option(
    "--api",
    type=click.Choice(get_args(Api)),
    help="The protocol that the endpoint speaks, if it is not chat completions.",
)
api_key_env_option = click.option(
    "--api-key-env", metavar="VARIABLE", help="The environment variable that holds the API key."
)
retries_option = click.option(
    "--retries", type=int, metavar="N", help="How often to retry after a temporary failure."
)
timeout_option = click.option(
    "--timeout", type=float, metavar="SECONDS", help="The time limit for one request."
)


def passed_flags(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that the user passed. Click gives None for the others."""
    return {name: value for name, value in values.items() if value is not None}

"""`benchsite init` writes the files of a new project and, if asked, its GitHub workflows."""

import os
import shlex
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from benchsite.cli.model_options import api_option
from benchsite.cli.options import json_option, output_format
from benchsite.cli.output import OutputFormat, print_report
from benchsite.cli.prices import no_price_notice
from benchsite.errors import UserError
from benchsite.hosts import AZURE_PLACEHOLDER, DEFAULT_HOST, HOSTS, Api, choose_host

if TYPE_CHECKING:
    from benchsite.conversion.result import Conversion, Note
    from benchsite.project.starter import FileAction
    from benchsite.render.blocks import Block

# When CI measures the runs, it commits them to this branch.
_CI_RESULTS_BRANCH = "benchmarks"

_NEXT_STEP_WITHOUT_GITHUB = (
    "Check the model in benchsite.yaml, commit these files, then run `benchsite run --commit`."
)
_NEXT_STEP_AFTER_CONVERTING = (
    "Check the models in benchsite.yaml, commit these files, then run `benchsite run --commit`."
)
_MAX_PLACES_SHOWN = 30
_MODEL_OPTIONS = ("model", "provider", "base_url", "api", "api_key_env")


@click.command()
@click.argument("folder", default=".", type=click.Path(path_type=Path), metavar="[DIR]")
@click.option(
    "--from",
    "promptfoo_config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Convert the promptfoo project that has this configuration, and list what is left out. "
    "Nothing is run or called.",
)
@click.option(
    "--model",
    default="my-model",
    show_default=True,
    metavar="NAME",
    help="The name of the first model to benchmark.",
)
@click.option(
    "--provider",
    type=click.Choice(list(HOSTS), case_sensitive=False),
    metavar="NAME",
    help="Fill in the address, the protocol and the key's variable of this host: "
    f"{', '.join(HOSTS)}.",
)
@click.option(
    "--base-url",
    metavar="URL",
    help=f"The model's endpoint. The default is the provider's, or else {DEFAULT_HOST.base_url}.",
)
@api_option
@click.option(
    "--api-key-env", metavar="VARIABLE", help="The environment variable that holds its API key."
)
@click.option(
    "--github",
    is_flag=True,
    help="Add GitHub workflows that review pull requests and publish the site.",
)
@click.option(
    "--local/--ci",
    default=None,
    help="With --github: run the benchmarks on your own machine, so that CI needs no API key. "
    "By default, CI runs them.",
)
@click.option(
    "--nightly/--no-nightly",
    default=None,
    help="With --github: rerun the benchmarks every night, to detect drift in a hosted model.",
)
@click.option(
    "--pages/--no-pages",
    default=None,
    help="With --github: whether to publish the site to GitHub Pages, which is the default.",
)
@click.option(
    "--source", metavar="URL", help="With --github: the git URL that CI installs benchsite from."
)
@click.option(
    "--update",
    is_flag=True,
    help="With --github: renew the workflows that nobody has edited, and write nothing else. "
    "They keep their choices, unless you pass others.",
)
@json_option
def init(
    *,
    folder: Path,
    promptfoo_config: Path | None,
    model: str,
    provider: str | None,
    base_url: str | None,
    api: Api | None,
    api_key_env: str | None,
    github: bool,
    local: bool | None,
    nightly: bool | None,
    pages: bool | None,
    source: str | None,
    update: bool,
    as_json: bool,
) -> None:
    """Start a project, with settings and an example suite.

    This writes benchsite.yaml, a suite and rules for git to ignore into DIR, which defaults to the
    current folder. Without --update, it never overwrites a file. With --from, the settings and
    the suite are converted from a promptfoo project.
    """
    from benchsite.github.source import checked_source
    from benchsite.project.project import model_from_flags
    from benchsite.project.starter import initialise, initialise_from_promptfoo

    _require_folder(folder)
    flags = {"runs_in_ci": None if local is None else not local, "nightly": nightly, "pages": pages}
    chosen: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    if not github and (chosen or source or update):
        raise click.UsageError(
            "--local, --nightly, --no-pages, --source and --update apply only to the GitHub "
            "workflows. Add --github."
        )
    if promptfoo_config:
        _refuse_options_beside_from(update=update)
    host = choose_host(provider, base_url=base_url, api=api, key_variable=api_key_env)
    # These two calls reject bad options before any file is written.
    model_from_flags(model, None, {"base_url": host.base_url, "api_key_env": host.key_variable})
    if source is not None:
        chosen["source"] = checked_source(source)

    report = _Report(next_steps=[_NEXT_STEP_WITHOUT_GITHUB])
    branch = _CI_RESULTS_BRANCH if github and not local else None
    if promptfoo_config:
        report.next_steps = [_NEXT_STEP_AFTER_CONVERTING]
        report.actions, report.conversion = initialise_from_promptfoo(
            folder, promptfoo_config, branch=branch
        )
    elif not update:
        report.actions = initialise(
            folder, model=model, host=host, branch=branch, is_example=not _has_model_options()
        )
    if github:
        _add_workflows(report, folder, chosen, update=update)
    if not update:
        _add_steps_about_models(report, folder)
    if folder.resolve() != Path.cwd().resolve():
        command = f"cd {shlex.quote(folder.as_posix())}"
        report.next_steps.insert(0, f"Run `{command}`, since the next steps are for that folder.")
    _print_report(output_format(as_json), report)


def _require_folder(folder: Path) -> None:
    """Raise a usage error if DIR is a file, or is named like a configuration."""
    if folder.suffix.lower() in (".yaml", ".yml", ".json") and not folder.is_dir():
        raise click.UsageError(
            f"DIR must be a folder, and {folder} is not one. To convert a promptfoo project, run "
            f"`benchsite init --from {shlex.quote(folder.as_posix())}`."
        )
    if folder.is_file():
        raise click.UsageError(f"DIR must be a folder, and {folder} is a file.")


def _has_model_options() -> bool:
    """Return whether the command line says anything about the model."""
    context = click.get_current_context()
    sources = [context.get_parameter_source(name) for name in _MODEL_OPTIONS]
    return ParameterSource.COMMANDLINE in sources


def _refuse_options_beside_from(*, update: bool) -> None:
    """Raise a usage error for an option that a conversion would have to ignore."""
    if update or _has_model_options():
        raise click.UsageError(
            "--from writes a new project with the models of the promptfoo one, so it cannot be "
            "combined with --model, --provider, --base-url, --api, --api-key-env or --update."
        )


@dataclass
class _Report:
    """This says what `init` did, and what the user should do next."""

    next_steps: list[str]
    actions: dict[Path, "FileAction"] = field(default_factory=dict)
    edited: list[Path] = field(default_factory=list)
    """These workflows were left alone, because someone has, or may have, edited them."""
    conversion: "Conversion | None" = None


def _add_workflows(report: _Report, folder: Path, chosen: dict[str, Any], *, update: bool) -> None:
    """Write the workflows. `chosen` holds the choices that were passed as flags."""
    from benchsite.cli.github_advice import advice_on_workflows
    from benchsite.config.loading import find_config
    from benchsite.github.source import renewed_source
    from benchsite.project.project import Project
    from benchsite.project.workflow_files import WorkflowFiles

    config_file = find_config(folder.resolve())
    if config_file.path is None:
        raise UserError(f"{folder}: there is no project here to update. Leave out --update.")
    project = Project(config_file, download=False)
    files = WorkflowFiles(project)
    choices = files.earlier_choices(update=update)
    if update or not choices.source:
        choices = replace(choices, source=renewed_source(choices.source))
    choices = replace(choices, **chosen)

    options = files.options(choices)
    changes = files.write(options, update=update)
    report.actions |= changes.actions
    report.edited = [*changes.edited, *changes.unrecognised]
    report.next_steps = advice_on_workflows(project, options, changes, update=update)


def _add_steps_about_models(report: _Report, folder: Path) -> None:
    """Say what the project's models still lack: an address, a key or a price."""
    from benchsite.config.loading import find_config

    try:
        config = find_config(folder.resolve()).config
    except UserError:
        return  # The file was there before, and every other command reports its mistakes.
    models = {}
    for name, model in config.models.items():
        if name not in config.retired and not model.external:
            models[name] = model

    first_steps = []
    connections = [connection for model in models.values() for connection in model.connections]
    if any(AZURE_PLACEHOLDER in connection.base_url for connection in connections):
        first_steps.append(
            f"In benchsite.yaml, put the name of your Azure resource in place of "
            f"`{AZURE_PLACEHOLDER}`. The model's id is the name of your deployment."
        )
    key_variables = dict.fromkeys(connection.key_variable for connection in connections)
    for variable in key_variables:
        if variable and not os.environ.get(variable):
            first_steps.append(f"Set the environment variable `{variable}` to your API key.")
    report.next_steps = first_steps + report.next_steps

    unpriced_names = [name for name, model in models.items() if not model.has_price]
    if unpriced_names:
        report.next_steps.append(no_price_notice(unpriced_names))


def _print_report(output: OutputFormat, report: _Report) -> None:
    """Print what happened to each file, such as "kept", and what the user should do next."""
    from benchsite.render.blocks import Bullets, Facts, with_code_spans

    # Forward slashes work on every system, and in every shell that a path is pasted into.
    files = {path.as_posix(): action for path, action in report.actions.items()}
    blocks: list[Block] = [
        Facts([(action, path) for path, action in files.items()]),
        *_conversion_blocks(report.conversion),
        Bullets([with_code_spans(step) for step in report.next_steps]),
    ]
    edited = [path.as_posix() for path in report.edited]
    data: dict[str, Any] = {"files": files, "edited": edited, "next": report.next_steps}
    if report.conversion:
        data["left_out"] = [asdict(note) for note in report.conversion.left_out]
        data["changed"] = [asdict(note) for note in report.conversion.changed]
    print_report(output, lambda: blocks, lambda: data)


def _conversion_blocks(conversion: "Conversion | None") -> list["Block"]:
    """Return the blocks that say what was converted, what was left out and what was changed."""
    from benchsite.render.blocks import Bullets, Facts, Heading, with_code_spans

    if conversion is None:
        return []
    counts = {
        "Models": conversion.model_count,
        "Items": conversion.item_count,
        "Items with no check": conversion.unscored_count,
    }
    blocks: list[Block] = [Facts([(label, f"{count:,}") for label, count in counts.items()])]
    for title, notes in (("Left out", conversion.left_out), ("Changed", conversion.changed)):
        if notes:
            entries = [with_code_spans(sentence) for sentence in _describe_notes(notes)]
            blocks += [Heading(2, title), Bullets(entries)]
    return [*blocks, Heading(2, "Next")]


def _describe_notes(notes: list["Note"]) -> list[str]:
    """Return a description of each note. Notes that differ only in their place share one."""
    places_by_note: dict[tuple[str, str], list[str]] = {}
    for note in notes:
        places_by_note.setdefault((note.name, note.reason), []).append(note.where)

    descriptions = []
    for (name, reason), places in places_by_note.items():
        shown = ", ".join(places[:_MAX_PLACES_SHOWN])
        if len(places) > _MAX_PLACES_SHOWN:
            shown += f" and {len(places) - _MAX_PLACES_SHOWN:,} more, which --json would list"
        descriptions.append(f"{name} at {shown}: {reason}")
    return descriptions

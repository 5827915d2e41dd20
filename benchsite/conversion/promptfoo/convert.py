"""Converting a whole promptfoo project, step by step."""

from pathlib import Path
from typing import Any

from benchsite.conversion.promptfoo import items, nunjucks
from benchsite.conversion.promptfoo.assertions import CheckMaker
from benchsite.conversion.promptfoo.attachments import Attachments
from benchsite.conversion.promptfoo.cases import Case, read_cases, read_default_case
from benchsite.conversion.promptfoo.graders import Graders
from benchsite.conversion.promptfoo.layout import Layout
from benchsite.conversion.promptfoo.prompts import Prompt, read_prompts
from benchsite.conversion.promptfoo.providers import Provider, read_providers
from benchsite.conversion.promptfoo.rows import Row, RowMaker
from benchsite.conversion.promptfoo.secrets import names_a_secret
from benchsite.conversion.promptfoo.source import DATA_SUFFIXES, Node, Source
from benchsite.conversion.promptfoo.templates import choose_templates
from benchsite.conversion.promptfoo.traits import Traits
from benchsite.conversion.promptfoo.variables import typed_variables
from benchsite.conversion.result import Conversion, Note, Unsupported
from benchsite.errors import UserError
from benchsite.files.table_source import column_name
from benchsite.files.text import display_path
from benchsite.hosts import DEFAULT_HOST

_KEYS = (
    "$schema",
    "description",
    "providers",
    "targets",
    "prompts",
    "tests",
    "scenarios",
    "defaultTest",
    "evaluateOptions",
    "env",
    "assertionTemplates",
    "definitions",
)
# A file with none of these is not a promptfoo configuration.
_MAIN_KEYS = ("prompts", "providers", "targets")
_EVALUATE_OPTIONS = ("repeat", "maxConcurrency", "delay")
_PLACEHOLDER_MODEL = {"base_url": DEFAULT_HOST.base_url}


def convert_project(config_path: Path, folder: Path) -> Conversion:
    """Return the benchsite project for a promptfoo configuration, as it would be in `folder`.

    Raise `UserError` if a file is malformed, or if no prompt or no test can be converted.
    """
    name = display_path(config_path)
    if config_path.is_dir():
        raise UserError(f"{name}: this is a folder. Name the promptfooconfig.yaml in it.")
    if config_path.suffix.lower() not in DATA_SUFFIXES:
        raise UserError(
            f"{name}: only a configuration in YAML or JSON can be converted, since no code is run. "
            "Save it as promptfooconfig.yaml."
        )
    source = Source(config_path.parent, f"{name}:1")
    try:
        config = source.read_data(config_path)
        return _convert(config, config_path, folder)
    except Unsupported as error:
        raise UserError(source.secrets.hide_in_message(f"{name}: {error}")) from None
    except UserError as error:
        raise UserError(*map(source.secrets.hide_in_message, error.problems)) from None


def _convert(config: Node, config_path: Path, folder: Path) -> Conversion:
    source = config.source
    _read_top_level(config)
    attachments = Attachments(folder, source)
    prompts = _read_prompts(config)
    default = read_default_case(config)
    cases = read_cases(config, default)
    row_maker = RowMaker(prompts, config["evaluateOptions"], attachments, typed_variables(cases))
    rows = _make_rows(config, row_maker)

    drafts = items.make_drafts(cases, rows)
    prompts, drafts = items.fill_in_prompts(_prompts_in_use(prompts, rows), drafts)
    _require_some(prompts, "prompt", config)
    _require_some(drafts, "test", config)
    rows = [row for row in rows if row.prompt in prompts]

    graders = Graders()
    traits = Traits.of(rows)
    row_variables = {name for row in rows for name in row.variables}
    for draft in drafts:
        values = draft.combination.values
        draft.checks = CheckMaker(draft.case, values, attachments, graders, traits).checks()
        draft.add_blank_variables(row_variables)
    templates = choose_templates(prompts, drafts, _affixes(default), source.notes)
    rows = [row for row in rows if row.prompt.name in templates]
    _require_some(rows, "prompt", config)

    entries = items.finish_items(drafts, default)
    unscored_count = sum("checks" not in entry for entry in entries)
    layout = Layout(config, attachments)
    files = layout.files(rows, graders.models, templates, entries)
    _note_copied_files(source, config_path)
    return Conversion(
        files=files,
        suite_path=layout.suite_path,
        left_out=_without_secrets(list(source.notes.left_out), source),
        changed=_without_secrets(list(source.notes.changed), source),
        model_count=len(rows),
        item_count=len(entries),
        unscored_count=unscored_count,
    )


def _read_top_level(config: Node) -> None:
    """Note the top-level keys that have no counterpart, and read `env`."""
    source = config.source
    if not isinstance(config.raw, dict) or config.raw.keys().isdisjoint(_MAIN_KEYS):
        raise UserError(
            f"{config.where}: this is not a promptfoo configuration, since it has no `prompts` and "
            "no `providers`. Name your promptfooconfig.yaml."
        )
    source.note_other_keys(config.fields(), _KEYS, "top-level")
    source.note_other_keys(config["evaluateOptions"].fields(), _EVALUATE_OPTIONS, "option")
    for name, node in config["env"].fields().items():
        if names_a_secret(name) or source.secrets.are_in_setting(name, node.text):
            source.private_env[name] = node.text
            reason = f"It is not copied. Put it in the environment variable {name}."
            source.notes.change("key", node.where, reason)
        elif not nunjucks.has_tags(node.text):
            source.env[name] = node.text
            reason = "It is filled into templates and addresses, but is not set for a run."
            source.notes.change(f"environment variable {name}", node.where, reason)


def _read_prompts(config: Node) -> list[Prompt]:
    # Without any prompts, promptfoo sends each test's variable `prompt`.
    section = config["prompts"] if config["prompts"].is_set else config.holding("{{prompt}}")
    prompts = read_prompts(section)
    _require_some(prompts, "prompt", config)
    for prompt in prompts:
        names = nunjucks.PLAIN_VARIABLE.findall(prompt.text)
        config.source.prompt_columns.update(column_name(name) for name in names)
    return prompts


def _make_rows(config: Node, row_maker: RowMaker) -> list[Row]:
    """Return the rows. If no provider can be converted, they have a model for the user to edit."""
    section = config["targets"] if config["targets"].is_set else config["providers"]
    rows = row_maker.rows(read_providers(section))
    if rows:
        return rows
    reason = "None could be converted, so my-model stands in. Give it an address in benchsite.yaml."
    config.source.notes.change("providers", section.where, reason)
    provider = Provider("my-model", section.holding({}))
    return [Row(provider, provider.id, prompt, _PLACEHOLDER_MODEL) for prompt in row_maker.prompts]


def _prompts_in_use(prompts: list[Prompt], rows: list[Row]) -> list[Prompt]:
    used_names = {row.prompt.name for row in rows}
    for prompt in prompts:
        if prompt.name not in used_names:
            reason = "No provider that was converted is sent it."
            rows[0].provider.node.source.notes.leave_out("prompt", prompt.where, reason)
    return [prompt for prompt in prompts if prompt.name in used_names]


def _affixes(default: Case) -> tuple[str, str]:
    return default.option("prefix").text, default.option("suffix").text


def _require_some(things: list[Any], noun: str, config: Node) -> None:
    """Raise `UserError`, with the reasons, if not one prompt or test could be converted."""
    if things:
        return
    problems = [f"{config.where}: no {noun} could be converted, so nothing was written."]
    for note in config.source.notes.left_out:
        # A misspelt key, such as `test`, may be the cause.
        if noun in note.name or note.name.startswith("top-level key"):
            problems.append(f"{note.where}: the {note.name} was left out. {note.reason}")
    raise UserError(*problems)


def _note_copied_files(source: Source, config_path: Path) -> None:
    reason = "The new project has a copy of what it needs from this, so an edit changes nothing."
    for path in sorted(source.copied_files - {config_path}):
        source.notes.change("copied file", f"{display_path(path)}:1", reason)


def _without_secrets(notes: list[Note], source: Source) -> list[Note]:
    hide = source.secrets.hide_in_message
    return [Note(hide(note.name), note.where, hide(note.reason)) for note in notes]

"""Making a model of each provider and prompt, which is one row of the leaderboard."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from benchsite.config.models import settings_class_for
from benchsite.conversion.names import ascii_slug, unused_name
from benchsite.conversion.promptfoo import http_provider, nunjucks
from benchsite.conversion.promptfoo.attachments import Attachments
from benchsite.conversion.promptfoo.endpoints import endpoint_settings, split_id
from benchsite.conversion.promptfoo.prompts import Prompt, is_chosen, is_conversation
from benchsite.conversion.promptfoo.providers import Provider
from benchsite.conversion.promptfoo.python_provider import function_settings
from benchsite.conversion.promptfoo.source import CODE_SUFFIXES, Node, split_reference
from benchsite.conversion.result import Unsupported
from benchsite.errors import UserError
from benchsite.files.document import fixed_locator
from benchsite.files.schema import validate

_MILLISECONDS_IN_A_MINUTE = 60_000


@dataclass(frozen=True)
class Row:
    """One provider with one prompt."""

    provider: Provider
    provider_name: str
    prompt: Prompt
    settings: dict[str, Any]
    """These are the model's settings, apart from its prompt."""
    variables: set[str] = field(default_factory=set)
    """The model reads these variables of a test, besides the prompt."""


def transforms_answers(provider: Provider) -> bool:
    """Return whether a provider runs JavaScript on each answer before it is judged."""
    if provider.node["transform"].is_set:
        return True
    return http_provider.is_http(provider) and http_provider.transforms_reply(provider)


@dataclass(frozen=True)
class RowMaker:
    """This makes the rows of one project."""

    prompts: list[Prompt]
    options: Node
    """These are the `evaluateOptions`."""
    attachments: Attachments
    typed_variables: set[str]
    """In some test, each of these variables is something other than text."""

    def rows(self, providers: list[Provider]) -> list[Row]:
        """Return the rows that can be converted, and note the providers that cannot."""
        notes = self.options.source.notes
        rows: list[Row] = []
        for provider in providers:
            with notes.leaving_out_if_unsupported(provider.title, provider.node.where):
                used_names = {"judge", "embedder", *(row.provider_name for row in rows)}
                rows += self._rows_of(provider, unused_name(_name_of(provider), used_names))

        # The items are shared, so their checks cannot suit a transformed answer and a plain one.
        plain_rows = [row for row in rows if not transforms_answers(row.provider)]
        for row in rows:
            provider = row.provider
            if transforms_answers(provider):
                name = provider.title if plain_rows else f"transform of {provider.title}"
                reason = "It changes each answer with JavaScript, which is not run."
                notes.leave_out(name, provider.node.where, reason)
        return plain_rows or rows

    def _rows_of(self, provider: Provider, name: str) -> list[Row]:
        rows = []
        for prompt in self.prompts:
            if is_chosen(prompt.labels, provider.node["prompts"]):
                row = self._row(provider, name, prompt)
                _add_pace(row.settings, provider, self.options)
                _require_valid(row.settings)
                rows.append(row)
        if not rows:
            raise Unsupported("Its `prompts` names none of the prompts that were converted.")
        return rows

    def _row(self, provider: Provider, name: str, prompt: Prompt) -> Row:
        is_http = http_provider.is_http(provider)
        if not is_http and provider.id != "echo" and not _is_program(provider):
            if "embedding" in provider.id:
                raise Unsupported("It is not a chat model.")
            settings = endpoint_settings(provider, provider.config | prompt.config)
            return Row(provider, name, prompt, settings)

        provider.node.source.note_other_keys(prompt.config, (), "prompt")
        if not is_http:
            settings = function_settings(provider, prompt, self.attachments)
            return Row(provider, name, prompt, settings)
        converter = http_provider.HttpConverter(
            provider, name, self.typed_variables, sends_conversation=is_conversation(prompt)
        )
        return Row(provider, name, prompt, {"http": converter.settings()}, converter.variables)


def _is_program(provider: Provider) -> bool:
    file_name, _function = split_reference(provider.id)
    return file_name.endswith(CODE_SUFFIXES) or provider.id.startswith(("exec:", "file://"))


def _name_of(provider: Provider) -> str:
    """Return a name for the provider: its label, or else its model, host or file."""
    name = provider.node["label"].text
    if not ascii_slug(name):
        if http_provider.is_http(provider):
            address = provider.node["config"].loaded()["url"].text or provider.id
            name = _host_of(address)
        elif _is_program(provider):
            file_name, function = split_reference(provider.id.removeprefix("python:"))
            name = function or file_name.rpartition("/")[2].removesuffix(".py")
        else:
            name = "echo" if provider.id == "echo" else split_id(provider)[2]
    return ascii_slug(provider.node.source.secrets.hide(name)) or "model"


def _host_of(address: str) -> str:
    try:
        host = urlsplit(address).hostname or ""
    except ValueError:
        host = ""
    is_a_name = host[:1].isalpha() and host != "localhost" and not nunjucks.has_tags(host)
    return host if is_a_name else "app"


def _add_pace(settings: dict[str, Any], provider: Provider, options: Node) -> None:
    """Add the settings that say how fast the model may be asked."""
    if options["maxConcurrency"].is_set:
        settings.setdefault("concurrency", options["maxConcurrency"].value)
    delay = provider.node["delay"].number or options["delay"].number
    if delay:
        settings["requests_per_minute"] = round(_MILLISECONDS_IN_A_MINUTE / delay, 3)


def _require_valid(settings: dict[str, Any]) -> None:
    """Raise `Unsupported` if benchsite would refuse the model."""
    try:
        validate(settings_class_for(settings), settings, fixed_locator("As a model"))
    except UserError as error:
        raise Unsupported(" ".join(error.problems)) from None

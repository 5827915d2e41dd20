"""Reading promptfoo's prompts, and working out the messages that it would send for each."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benchsite.conversion.names import ascii_slug, relative_path, unused_name
from benchsite.conversion.promptfoo import nunjucks
from benchsite.conversion.promptfoo.source import CODE_SUFFIXES, FILE_PREFIX, Node, Source
from benchsite.conversion.result import Unsupported
from benchsite.errors import UserError
from benchsite.files.document import parse_document
from benchsite.files.json_data import map_texts
from benchsite.files.text import display_path
from benchsite.files.values import resolve_scalars
from benchsite.records.item import Message
from benchsite.suites.native_spec import validate_message

_SEPARATOR = "---"
_TEXT_SUFFIXES = (".txt", ".md", ".j2", ".json", ".jsonl", ".yaml", ".yml")
_ELSEWHERE = ("exec:", "portkey://", "langfuse://", "helicone://")
# This matches the start of a list of messages in YAML or JSON.
_START_OF_CONVERSATION = re.compile(r"""\s*(- role:|\[\s*(\{%.*?%\}\s*)*\{\s*"(role|content)")""")

Content = str | list[Message]
"""This is what a prompt sends: the text of one message from the user, or a conversation."""


@dataclass(frozen=True)
class Prompt:
    """One prompt. A file may hold several."""

    text: str
    """This is a Nunjucks template. A conversation is written in it as JSON or YAML."""
    where: str
    name: str = "prompt"
    labels: tuple[str, ...] = ()
    """A provider or a test may choose the prompt by one of these."""
    config: dict[str, Node] = field(default_factory=dict)
    """These settings override the provider's."""
    path: Path | None = None
    """This is the file that the prompt is in, unless that is the configuration."""


def read_prompts(section: Node) -> list[Prompt]:
    """Return the prompts under the configuration's `prompts`, each with a name of its own."""
    entries = section.entries()
    if isinstance(section.raw, dict):
        # In this older form, each key is a prompt and its value is the label.
        entries = [
            node.holding({"raw": key, "label": node.text}) for key, node in section.fields().items()
        ]

    prompts: list[Prompt] = []
    for entry in entries:
        with section.source.notes.leaving_out_if_unsupported("prompt", entry.where):
            prompts += _read_entry(entry)

    names = [prompt.name for prompt in prompts]
    named_prompts: dict[str, Prompt] = {}
    for index, prompt in enumerate(prompts):
        name = prompt.name
        if names.count(name) > 1:
            name = f"{name}-{names[: index + 1].count(name)}"
        name = unused_name(name, named_prompts)
        named_prompts[name] = replace(prompt, name=name)
    return list(named_prompts.values())


def _read_entry(entry: Node) -> list[Prompt]:
    """Return the prompts that one entry of `prompts` stands for."""
    source = entry.source
    if not isinstance(entry.raw, dict):
        entry = entry.holding({"raw": entry.text})
    source.note_other_keys(entry.fields(), ("id", "raw", "label", "config"), "prompt")
    text = entry["raw"].text or entry["id"].text
    label = entry["label"].text
    if not text.strip():
        raise Unsupported("It is empty.")
    if text.startswith(_ELSEWHERE):
        raise Unsupported("It comes from a program or a service, which is not called.")

    config = entry["config"].fields()
    if not _names_files(text, source):
        labels = (label or text, entry["id"].text)
        return [Prompt(text, entry.where, ascii_slug(label) or "prompt", labels, config)]

    prompts = []
    for path in source.find_files(nunjucks.render(text, {}, source.env)):
        name = ascii_slug(label) or ascii_slug(path.stem) or "prompt"
        file_name = relative_path(path, source.folder)
        for line, prompt_text in _read_file(path, source):
            where = f"{display_path(path)}:{line}"
            source.secrets.find_in_text("", prompt_text, where)
            labels = (label or f"{file_name}: {prompt_text}", entry["id"].text)
            prompts.append(Prompt(prompt_text, where, name, labels, config, path))
    if not prompts:
        raise Unsupported("Its file is empty.")
    return prompts


def _names_files(text: str, source: Source) -> bool:
    """Return whether a prompt is the name of a file or a glob. `file://` is optional."""
    if text.startswith(FILE_PREFIX):
        return True
    if "\n" in text or nunjucks.has_tags(text):
        return False
    if source.path_of(text).suffix in (*_TEXT_SUFFIXES, *CODE_SUFFIXES, ".csv"):
        return True
    with suppress(Unsupported, OSError):
        return "/" in text and bool(source.find_files(text))
    return False


def _read_file(path: Path, source: Source) -> list[tuple[int, str]]:
    """Return the first line and the text of each prompt in a file."""
    suffix = path.suffix.lower()
    if suffix in CODE_SUFFIXES:
        raise Unsupported(f"It comes from the program {path.name}, which is not run.")
    if suffix not in _TEXT_SUFFIXES:
        raise Unsupported(f"Prompts are read only from {', '.join(_TEXT_SUFFIXES)} files.")

    text = source.read_text(path)
    if suffix == ".txt":
        return _split_at_separators(text)
    if suffix == ".jsonl":
        return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line]
    if suffix in (".yaml", ".yml") or (suffix == ".json" and _parse_json(text) is not None):
        # A file with a loop in it becomes YAML only when it is filled in.
        with suppress(UserError):
            text = nunjucks.to_json(source.read_data(path).value_with_files())
    return [(1, text)] if text.strip() else []


def _split_at_separators(text: str) -> list[tuple[int, str]]:
    sections: list[tuple[int, list[str]]] = [(1, [])]
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() == _SEPARATOR:
            sections.append((number + 1, []))
        else:
            sections[-1][1].append(line)
    prompts = [(number, "\n".join(lines).strip()) for number, lines in sections]
    return [(number, prompt) for number, prompt in prompts if prompt]


def is_chosen(labels: tuple[str, ...], choices: Node) -> bool:
    """Return whether a list such as a provider's `prompts` allows something with these labels."""
    if not choices.is_set:
        return True
    for choice in choices.entries():
        prefix = choice.text.removesuffix("*") if choice.text.endswith("*") else f"{choice.text}:"
        if any(label == choice.text or label.startswith(prefix) for label in labels):
            return True
    return False


def render_prompt(text: str, variables: Mapping[str, Any], env: Mapping[str, str]) -> Content:
    """Return what promptfoo would send for a prompt's text and a test's variables."""
    data = _parse_json(text)
    if data is not None:
        # Each text in JSON is filled in by itself, so a quote in a variable does no harm.
        data = map_texts(data, lambda part: nunjucks.render(part, variables, env))
        text = nunjucks.to_json(data, indent=2)
    elif not nunjucks.is_sent_as_it_is(text):
        text = nunjucks.render(text, variables, env)
    if not text.strip():
        raise Unsupported("It gives an empty prompt.")
    return as_content(text)


def as_content(text: str) -> Content:
    """Return the conversation that `text` spells as JSON or YAML, or else the text itself."""
    data = _parse_json(text)
    if text.strip().startswith("- role:"):
        try:
            data = resolve_scalars(parse_document(text, "the prompt").data)
        except UserError:
            raise Unsupported("It gives a conversation that is not valid YAML.") from None
    if not isinstance(data, list) or not data:
        return text
    if not all(isinstance(message, dict) and "role" in message for message in data):
        return text
    try:
        return [validate_message(message) for message in data]
    except ValueError as error:
        raise Unsupported(f"Its conversation {error}") from None


def _parse_json(text: str) -> Any:
    """Return the data in JSON text, or None if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def is_conversation(prompt: Prompt) -> bool:
    """Return whether a prompt is written as a list of messages, perhaps with a loop in it."""
    return _START_OF_CONVERSATION.match(prompt.text) is not None

"""Choosing the benchsite template for each prompt, so that it sends what promptfoo would.

A prompt is filled in for every item twice: as promptfoo would, and as benchsite would. If the two
always agree, the prompt stays as it was written. If not, each item is given its filled-in prompt
as a variable, and the template only names that variable.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from benchsite.conversion.promptfoo.items import Draft
from benchsite.conversion.promptfoo.prompts import Content, Prompt, as_content
from benchsite.conversion.result import Notes, Unsupported
from benchsite.files.json_data import map_texts, texts_in
from benchsite.files.table_source import column_name
from benchsite.files.values import is_template
from benchsite.records.item import Message
from benchsite.suites.placeholders import find_placeholders
from benchsite.templating.template import BadTemplate, Template


@dataclass(frozen=True)
class PromptTemplate:
    """A prompt as benchsite takes it: the value of a suite's `prompt` or of its `messages`."""

    key: str
    value: Any


def choose_templates(
    prompts: list[Prompt], drafts: list[Draft], affixes: tuple[str, str], notes: Notes
) -> dict[str, PromptTemplate]:
    """Return the template for each prompt, by its name, and add to the drafts' variables.

    A prompt for which there can be no template is left out.
    `affixes` are the prefix and the suffix that `defaultTest` puts around every prompt.
    """
    prefix, suffix = affixes
    written = {prompt.name: _as_written(prefix + prompt.text + suffix) for prompt in prompts}
    # An undefined variable is an error in benchsite, where promptfoo prints nothing.
    for content in written.values():
        for draft in drafts:
            if _filled_in(content, draft.variables) is None:
                draft.add_blank_variables(_variables_in(content))

    templates = {}
    for prompt in prompts:
        content = written[prompt.name]
        if all(_sends_the_same(content, draft, prompt) for draft in drafts):
            key = "prompt" if isinstance(content, str) else "messages"
            templates[prompt.name] = PromptTemplate(key, content)
            continue
        with notes.leaving_out_if_unsupported("prompt", prompt.where):
            templates[prompt.name] = _move_into_variables(prompt, drafts)
            reason = (
                "Jinja would fill it in otherwise, so each item has its text as a variable. "
                "Editing the item's other variables does not change that text."
            )
            notes.change("prompt", prompt.where, reason)
    return templates


def _as_written(text: str) -> Content:
    try:
        return as_content(text)
    except Unsupported:
        return text  # It may become a conversation once it is filled in.


@lru_cache(maxsize=1024)
def _compile(text: str) -> Template:
    return Template(text)


def _variables_in(content: Content) -> set[str]:
    try:
        templates = [_compile(text) for text in texts_in(content)]
    except BadTemplate:
        return set()
    return {name for template in templates for name in template.column_by_variable}


def _filled_in(content: Content, variables: dict[str, Any]) -> Content | None:
    """Return what benchsite would send for a template, or None if it would report an error."""
    cells = {column_name(name): value for name, value in variables.items()}

    def fill(text: str) -> str:
        return _compile(text).fill(cells).text if is_template(text) else text

    try:
        filled: Content = map_texts(content, fill)
    except (BadTemplate, ValueError):
        return None
    return filled


def _sends_the_same(content: Content, draft: Draft, prompt: Prompt) -> bool:
    if _filled_in(content, draft.variables) != draft.contents[prompt.name]:
        return False
    # benchsite takes a text such as `{topic}` for a slip, if there is a variable of that name.
    columns = {column_name(name) for name in draft.variables}
    for text in texts_in(content):
        if any(slip.is_clear and slip.column in columns for slip in find_placeholders(text)):
            return False
    return True


def _move_into_variables(prompt: Prompt, drafts: list[Draft]) -> PromptTemplate:
    """Give each item the filled-in prompt as a variable, and return a template that sends it."""
    used_columns = {column_name(name) for draft in drafts for name in draft.variables}
    variable = "filled_" + re.sub(r"[^a-z0-9]", "_", prompt.name).strip("_")
    while column_name(variable) in used_columns:
        variable += "_2"

    contents = [draft.contents[prompt.name] for draft in drafts]
    template = PromptTemplate("prompt", f"{{{{ {variable} }}}}")
    if not all(isinstance(content, str) for content in contents):
        conversations = [_as_messages(content) for content in contents]
        template = PromptTemplate("messages", [template.value])
        contents = list(conversations)
    for draft, content in zip(drafts, contents, strict=True):
        draft.variables[variable] = content
    return template


def _as_messages(content: Content) -> list[Message]:
    return [{"role": "user", "content": content}] if isinstance(content, str) else content

"""Turning promptfoo's tests into the items of a suite."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from benchsite.conversion.names import slug, unused_name
from benchsite.conversion.promptfoo import nunjucks
from benchsite.conversion.promptfoo.cases import Case
from benchsite.conversion.promptfoo.endpoints import is_sampling_key, sampling_params
from benchsite.conversion.promptfoo.prompts import Content, Prompt, is_chosen, render_prompt
from benchsite.conversion.promptfoo.rows import Row
from benchsite.conversion.promptfoo.variables import Combination, combinations_of
from benchsite.conversion.result import Unsupported
from benchsite.conversion.yaml_text import OneLine
from benchsite.files.table_source import column_name
from benchsite.records.fingerprint import fingerprint

_HASH_CHARACTERS = 6
_OPTIONS = (
    "prefix",
    "suffix",
    "provider",
    "repeat",
    "disableVarExpansion",
    "disableDefaultAsserts",
)
_CODE_OPTIONS = ("transform", "postprocess")
_CONVERSATION_VARIABLE = re.compile(r"\{[{%][^}]*\b_conversation\b")


@dataclass
class Draft:
    """An item that does not have its id yet."""

    case: Case
    combination: Combination
    variables: dict[str, Any]
    contents: dict[str, Content] = field(default_factory=dict)
    """This has what promptfoo would send for each prompt, by the prompt's name."""
    checks: list[dict[str, Any]] = field(default_factory=list)

    def add_blank_variables(self, names: Iterable[str]) -> None:
        """Give each of these variables an empty text, unless it is defined."""
        columns = {column_name(name) for name in self.variables}
        for name in sorted(names):
            if column_name(name) not in columns and name != "env":
                self.variables[name] = ""
                columns.add(column_name(name))
                reason = "The test does not define it, so it is empty, as in promptfoo."
                self.case.node.source.notes.change(
                    f"variable `{name}`", self.case.node.where, reason
                )


def make_drafts(cases: list[Case], rows: list[Row]) -> list[Draft]:
    """Return a draft for each combination of each test's variables."""
    stored_names = {case.option("storeOutputAs").text for case in cases} - {""}
    if stored_names and not any(_mentions(row.prompt.text, stored_names) for row in rows):
        stored_names = set()

    drafts = []
    for case in cases:
        with case.node.source.notes.leaving_out_if_unsupported("test", case.node.where):
            _require_convertible(case, rows)
            if stored_names - case.variables.keys():
                raise Unsupported("Its prompt uses an earlier answer, from `storeOutputAs`.")
            drafts += [_draft(case, combination) for combination in combinations_of(case)]
            _note_options(case)
    return drafts


def _mentions(template: str, names: set[str]) -> bool:
    return any(re.search(rf"\{{[{{%][^}}]*\b{re.escape(name)}\b", template) for name in names)


def _require_convertible(case: Case, rows: list[Row]) -> None:
    """Raise `Unsupported` unless a test can be put to every row, as an item is."""
    if case.setting("provider").is_set or case.setting("providerOutput").is_set:
        raise Unsupported("It has a provider or an answer of its own.")
    if case.option("transformVars").is_set:
        raise Unsupported("Its variables come from `transformVars`, which is not run.")
    for row in rows:
        has_provider = is_chosen(row.provider.labels, case.setting("providers"))
        if not has_provider or not is_chosen(row.prompt.labels, case.setting("prompts")):
            raise Unsupported("It is for only some providers or prompts, and an item is for all.")


def _draft(case: Case, combination: Combination) -> Draft:
    columns = Counter(column_name(name) for name in combination.values)
    for column, count in columns.items():
        if count > 1:
            raise Unsupported(f"benchsite reads two of its variables as `{column}`. Rename one.")
    return Draft(case, combination, dict(combination.values))


def _note_options(case: Case) -> None:
    source = case.node.source
    for key in _CODE_OPTIONS:
        if case.option(key).is_set:
            reason = "It changes the answer with code, which is not run."
            source.notes.leave_out(f"`{key}`", case.option(key).where, reason)
    other_options = {key: node for key, node in case.options.items() if not is_sampling_key(key)}
    source.note_other_keys(other_options, (*_OPTIONS, *_CODE_OPTIONS), "option")


def fill_in_prompts(prompts: list[Prompt], drafts: list[Draft]) -> tuple[list[Prompt], list[Draft]]:
    """Give each draft what promptfoo would send. Return the prompts and drafts for which it can.

    A prompt that suits no test is left out. So is a test that one of the others does not suit.
    """
    usable_prompts = []
    for prompt in prompts:
        failures: list[tuple[Draft, str]] = []
        for draft in drafts:
            try:
                draft.contents[prompt.name] = _content(prompt, draft)
            except Unsupported as error:
                failures.append((draft, str(error)))

        if drafts and len(failures) == len(drafts):
            draft, reason = failures[0]
            draft.case.node.source.notes.leave_out("prompt", prompt.where, reason)
            continue
        usable_prompts.append(prompt)
        for draft, reason in failures:
            reason = f"It does not suit the prompt at {prompt.where}. {reason}"
            draft.case.node.source.notes.leave_out("test", draft.case.node.where, reason)

    names = {prompt.name for prompt in usable_prompts}
    return usable_prompts, [draft for draft in drafts if names <= draft.contents.keys()]


def _content(prompt: Prompt, draft: Draft) -> Content:
    case = draft.case
    text = case.option("prefix").text + prompt.text + case.option("suffix").text
    if _CONVERSATION_VARIABLE.search(text):
        raise Unsupported("It uses the answers to earlier tests. Use `follow_ups` for that.")
    return render_prompt(text, draft.combination.values, case.node.source.env)


def finish_items(drafts: list[Draft], default: Case) -> list[dict[str, Any]]:
    """Return the entries of the suite's `items`."""
    names = [_name_of(draft, default) for draft in drafts]
    hashes = [fingerprint(draft.combination.values)[:_HASH_CHARACTERS] for draft in drafts]
    hashes_by_name: dict[str, set[str]] = {}
    for name, content_hash in zip(names, hashes, strict=True):
        hashes_by_name.setdefault(name, set()).add(content_hash)

    items: dict[str, dict[str, Any]] = {}
    for draft, name, content_hash in zip(drafts, names, hashes, strict=True):
        # A hash, unlike a number, stays the same when the tests are put in another order.
        if len(hashes_by_name[name]) > 1:
            name = f"{name}-{content_hash}"
        item_id = unused_name(name, items)
        items[item_id] = {"id": item_id} | _other_keys(draft)
    return list(items.values())


def _name_of(draft: Draft, default: Case) -> str:
    """Return a name from the test's description, or else from the values of its own variables."""
    combination = draft.combination
    description = draft.case.setting("description").text
    names = list(combination.varying)
    if not slug(description):
        variables = draft.case.variables
        own_names = [
            name for name in variables if variables[name] is not default.variables.get(name)
        ]
        names += [name for name in own_names if name not in names]
    hide = draft.case.node.source.secrets.hide
    values = " ".join(combination.labels[name] for name in names)
    return "-".join(filter(None, [slug(hide(description)), slug(hide(values))])) or "test"


def _other_keys(draft: Draft) -> dict[str, Any]:
    case = draft.case
    tags = OneLine()
    for key, node in case.metadata.items():
        value = node.value
        tags[key] = nunjucks.to_json(value) if isinstance(value, dict) else nunjucks.to_text(value)
    keys = {
        "title": case.setting("description").text,
        "tags": tags,
        "vars": draft.variables,
        "params": OneLine(sampling_params(case.options)),
        "repeats": case.option("repeat").value,
        "checks": [OneLine(check) for check in draft.checks],
    }
    item = {key: value for key, value in keys.items() if value}
    return item if draft.checks else item | {"scored": False}

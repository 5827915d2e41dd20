"""Reading a tools pack, the suite format of the touchstone harness.

A pack is a list of tool-calling items that share a system prompt and tools. It is translated into
the specs of a native suite in `agent` mode, and built like one.

An item's "context" is a list of long files. They are placed before its prompt, as if the model had
already read them, to test the model with a full context window.
"""

import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import Field

from benchsite.checks.files import WriteTypedJsonEquals
from benchsite.config import GateSettings
from benchsite.errors import UserError
from benchsite.files.document import Document, Locator, fixed_locator
from benchsite.files.schema import JsonObject, Name, OneOrMore, Spec, validate
from benchsite.files.text import read_text
from benchsite.records.item import Message
from benchsite.suites.builder import SuiteBuilder
from benchsite.suites.draft import (
    Draft,
    RawCheck,
    item_content,
    labelled_items,
    with_system_prompt,
)
from benchsite.suites.native import metadata_of
from benchsite.suites.native_spec import ItemSpec, SuiteSpec, ToolResult, Tools
from benchsite.suites.suite import LoadContext, Suite, SuiteFile
from benchsite.tasks.simulated_files import preread_messages

# These keys tell a pack from a native suite, which has none of them. A pack's `version` and
# `source` are no evidence, because anyone might add those to a suite as a note.
_PACK_ONLY_KEYS = {"system_prompt", "sampling", "context_dir", "max_tokens"}
_PACK_ONLY_ITEM_KEYS = {"category", "turn_results", "context", "tests"}

_DEFAULT_SAMPLING = {"temperature": 0, "seed": 42}


class _PackSpec(Spec):
    """The top-level keys of a pack, with touchstone's defaults."""

    id: Name | None = None
    title: str | None = None
    version: str | None = None
    description: str | None = None
    private: bool = False
    """If this is true, prompts, answers and expected values stay out of results and pages."""
    source: str | None = None
    system_prompt: str | None = None
    tools: Tools = Field(default_factory=list)
    sampling: JsonObject = Field(default_factory=dict)
    max_tokens: int | None = Field(None, ge=1)
    max_turns: int = Field(5, ge=1, le=1000)
    context_dir: str = "."
    """The context file NAME is read from NAME.txt in this folder, relative to the pack."""
    context_root: str = "/work/proj/src/touchstone"
    """The model is told that the context files are in this folder."""
    context_intro: str = "Before the task, read these files of the project."
    context_ack: str = "I have read them. What is the task?"
    gates: GateSettings = GateSettings()
    items: list[Any] = Field(min_length=1)


class _PackItemSpec(Spec):
    """The keys of one item of a pack."""

    id: Name
    title: str | None = None
    category: Name | None = None
    tests: str | None = None
    """This is a note on what the item tests, and is not used."""
    prompt: str
    fixtures: dict[str, str] = Field(default_factory=dict)
    preread: OneOrMore = Field(default_factory=list)
    context: OneOrMore = Field(default_factory=list)
    max_tokens: int | None = Field(None, ge=1)
    repeats: int | None = Field(None, ge=1, le=10_000)
    turn_results: list[ToolResult] = Field(default_factory=list)
    checks: list[dict[str, Any]] = Field(default_factory=list)


def pack_keys_in(data: dict[str, Any]) -> set[str]:
    """Return a file's keys that only packs have, or none if it has one that only suites have."""
    items = data.get("items")
    native_only_keys = SuiteSpec.model_fields.keys() - _PackSpec.model_fields.keys()
    if not isinstance(items, list) or data.keys() & native_only_keys:
        return set()
    keys = data.keys() & _PACK_ONLY_KEYS
    for item in items:
        if isinstance(item, dict):
            keys |= item.keys() & _PACK_ONLY_ITEM_KEYS
    return keys


def open_pack(path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
    """Validate a pack's top-level keys. Its items are read when the result is loaded."""
    pack = validate(_PackSpec, document.data, document.where)
    params = _DEFAULT_SAMPLING | pack.sampling
    if pack.max_tokens:
        params["max_tokens"] = pack.max_tokens
    native_keys = {
        "id": pack.id,
        "title": pack.title,
        "description": pack.description,
        "private": pack.private,
        "tools": pack.tools,
        "max_turns": pack.max_turns,
        "gates": pack.gates,
        "system": pack.system_prompt,
        "params": params,
        "mode": "agent",
        "turn_limit_fails": False,
    }
    # The other keys are already valid, so any mistake is in the sampling parameters.
    spec = validate(SuiteSpec, native_keys, fixed_locator(document.where(["sampling"])))
    metadata = metadata_of(spec, path)

    def load() -> Suite:
        builder = SuiteBuilder(metadata, spec, document.where, load_context)
        builder.check_reader.classes["write_json_equals"] = WriteTypedJsonEquals
        return builder.build(_drafts(builder, pack))

    return SuiteFile(metadata, load)


def _drafts(builder: SuiteBuilder, pack: _PackSpec) -> Iterator[Draft]:
    """Yield a draft for each item of the pack. Invalid items go to `builder.problems`."""
    for raw_item, location, label in labelled_items(pack.items):
        with builder.problems.gathering():
            where = builder.locator(location, label)
            item = validate(_PackItemSpec, raw_item, where)
            checks = builder.locate_checks(item.checks, location, label)
            yield _make_draft(builder, pack, item, checks, where)


def _make_draft(
    builder: SuiteBuilder,
    pack: _PackSpec,
    item: _PackItemSpec,
    checks: list[RawCheck],
    where: Locator,
) -> Draft:
    """Translate one item of a pack into the draft of a native item."""
    problem = None
    try:
        context_files = _read_context(builder, pack, item)
    except UserError as error:
        # A pack may be shared without its context files. Its other items can still run.
        context_files = {}
        problem = f"{where(['context'])}: its context cannot be read: {error}"

    spec = ItemSpec(
        id=item.id,
        title=item.title,
        group=item.category,
        repeats=item.repeats,
        params={"max_tokens": item.max_tokens} if item.max_tokens else {},
        fixtures=context_files | item.fixtures,
        preread=item.preread,
        tool_results=item.turn_results,
    )
    messages: list[Message] = []
    if context_files:
        messages.append({"role": "user", "content": pack.context_intro})
        messages += preread_messages(context_files, "known")
        messages.append({"role": "assistant", "content": pack.context_ack})
    messages.append({"role": "user", "content": item.prompt})
    return Draft(
        spec=spec,
        content=item_content(spec, messages),
        messages=with_system_prompt(builder.spec.system, messages),
        checks=checks,
        where=where(()),
        problem=problem,
    )


def _read_context(builder: SuiteBuilder, pack: _PackSpec, item: _PackItemSpec) -> dict[str, str]:
    """Return the text of each of an item's context files, by the path that the model sees."""
    texts = {}
    for name in item.context:
        path = builder.folder / pack.context_dir / f"{name}.txt"
        texts[posixpath.join(pack.context_root, name)] = read_text(path)
        builder.files.append(path)
    return texts

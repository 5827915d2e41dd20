"""Tools packs, the format of the touchstone harness."""

import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import Field

from benchsite.config import GateSettings
from benchsite.errors import UserError
from benchsite.files.document import Document
from benchsite.files.schema import JsonObject, Name, OneOrMore, Spec, validate
from benchsite.files.text import read_text
from benchsite.records.item import Message
from benchsite.suites.builder import Builder, Draft, entries, own_content, with_system
from benchsite.suites.native import metadata_of
from benchsite.suites.native_spec import ItemSpec, SuiteSpec, ToolResult, Tools
from benchsite.suites.suite import LoadContext, Suite, SuiteFile
from benchsite.tasks.world import already_read

_OWN_KEYS = {"system_prompt", "sampling", "context_dir", "max_tokens", "version", "source"}
_OWN_ITEM_KEYS = {"category", "turn_results", "context", "tests"}
_SAMPLING = {"temperature": 0, "seed": 42}


class _Pack(Spec):
    id: Name | None = None
    title: str | None = None
    version: str | None = None
    description: str | None = None
    source: str | None = None
    system_prompt: str | None = None
    tools: Tools = Field(default_factory=list)
    sampling: JsonObject = Field(default_factory=dict)
    max_tokens: int | None = Field(None, ge=1)
    max_turns: int = Field(5, ge=1, le=1000)
    context_dir: str = "."
    context_root: str = "/work/proj/src/touchstone"
    context_intro: str = "Before the task, read these files of the project."
    context_ack: str = "I have read them. What is the task?"
    gates: GateSettings = GateSettings()
    items: list[Any] = Field(min_length=1)


class _Item(Spec):
    id: Name
    title: str | None = None
    category: Name | None = None
    tests: str | None = None
    prompt: str
    fixtures: dict[str, str] = Field(default_factory=dict)
    preread: OneOrMore = Field(default_factory=list)
    context: OneOrMore = Field(default_factory=list)
    max_tokens: int | None = Field(None, ge=1)
    repeats: int | None = Field(None, ge=1, le=10_000)
    turn_results: list[ToolResult] = Field(default_factory=list)
    checks: list[dict[str, Any]] = Field(default_factory=list)


def is_pack(data: Any) -> bool:
    """It has tools, and some key that a native suite does not."""
    if not isinstance(data, dict) or "tools" not in data or not isinstance(data.get("items"), list):
        return False
    if data.keys() & (SuiteSpec.model_fields.keys() - _Pack.model_fields.keys()):
        return False
    return bool(data.keys() & _OWN_KEYS) or any(
        isinstance(i, dict) and i.keys() & _OWN_ITEM_KEYS for i in data["items"]
    )


def open_pack(path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
    pack = validate(_Pack, document.data, document.where)
    params = (
        _SAMPLING | pack.sampling | ({"max_tokens": pack.max_tokens} if pack.max_tokens else {})
    )
    same = {
        name: getattr(pack, name)
        for name in ("id", "title", "description", "tools", "max_turns", "gates")
    }
    own = {
        "system": pack.system_prompt,
        "params": params,
        "mode": "agent",
        "turn_limit_fails": False,
    }
    spec = validate(SuiteSpec, same | own, lambda _: document.where(["sampling"]))
    metadata = metadata_of(spec, path)

    def load() -> Suite:
        builder = Builder(metadata, spec, document.where, load_context)
        return builder.build(_drafts(builder, pack))

    return SuiteFile(metadata, load)


def _drafts(builder: Builder, pack: _Pack) -> Iterator[Draft]:
    for raw, place, label in entries(pack.items):
        with builder.problems.gathering():
            item = validate(_Item, raw, where := builder.at(place, label))
            context, problem = _context(builder, pack, item, where(["context"]))
            spec = ItemSpec(
                id=item.id,
                title=item.title,
                group=item.category,
                repeats=item.repeats,
                params={"max_tokens": item.max_tokens} if item.max_tokens else {},
                fixtures=context | item.fixtures,
                preread=item.preread,
                tool_results=item.turn_results,
            )
            messages: list[Message] = [{"role": "user", "content": item.prompt}]
            if context:
                opening, ack = (
                    {"role": "user", "content": pack.context_intro},
                    {"role": "assistant", "content": pack.context_ack},
                )
                messages = [opening, *already_read(context, "known"), ack, *messages]
            checks = builder.checks_at(item.checks, place, label)
            sent = with_system(pack.system_prompt, messages)
            yield Draft(spec, own_content(spec, messages), sent, checks, where(()), problem)


def _context(
    builder: Builder, pack: _Pack, item: _Item, where: str
) -> tuple[dict[str, str], str | None]:
    files = {}
    for name in item.context:
        path = builder.folder / pack.context_dir / f"{name}.txt"
        try:
            files[posixpath.join(pack.context_root, name)] = read_text(path)
        except UserError as error:
            return {}, f"{where}: its context cannot be read: {error}"
        builder.files.append(path)
    return files, None

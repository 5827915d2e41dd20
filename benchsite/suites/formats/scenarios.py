"""Scenario files, the format of waypoi's benchmark runner."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field

from benchsite.errors import UserError, suggest
from benchsite.files.document import Document, Location
from benchsite.files.schema import Name, OneOrMore, Spec, validate
from benchsite.records.capability import CAPABILITIES
from benchsite.suites.builder import Builder, Draft, Where, entries, own_content
from benchsite.suites.native import metadata_of
from benchsite.suites.native_spec import ItemSpec, Mode, SuiteSpec
from benchsite.suites.suite import LoadContext, Suite, SuiteFile
from benchsite.tasks import MODES

_NOTES = {
    "summary",
    "userVisibleGoal",
    "exampleSource",
    "inputPreview",
    "successCriteria",
    "expectedHighlights",
}
_SAMPLING = {
    "temperature",
    "top_p",
    "max_tokens",
    "presence_penalty",
    "frequency_penalty",
    "seed",
    "stop",
}
_OWN_NAMES = {"audio": "audioFile", "images": "imageFile", "prompt": "inputText"}
_OTHER_NAMES = {"audio_transcription": "transcription", "audio_speech": "speech"}


class _Assertions(Spec):
    statusCode: int = 200
    contains: OneOrMore = Field(default_factory=list)
    notContains: OneOrMore = Field(default_factory=list)
    containsText: OneOrMore = Field(default_factory=list)
    notContainsText: OneOrMore = Field(default_factory=list)
    maxLatencyMs: float | None = None
    requiredToolNames: OneOrMore = Field(default_factory=list)
    minToolCalls: int | None = None
    maxToolCalls: int | None = None
    minItems: int | None = None
    minVectorLength: int | None = None
    minImages: int | None = None
    minBytes: int | None = None
    contentType: str | None = None

    def checks(self) -> Iterator[dict[str, Any]]:
        yield {"type": "status", "value": self.statusCode}
        yield from (
            {"type": "contains", "value": text} for text in self.contains + self.containsText
        )
        yield from (
            {"type": "not_contains", "value": text}
            for text in self.notContains + self.notContainsText
        )
        yield from ({"type": "calls", "tool": name, "min": 1} for name in self.requiredToolNames)
        bounded: dict[str, dict[str, Any]] = {
            "latency": {"max_ms": self.maxLatencyMs},
            "calls": {"min": self.minToolCalls, "max": self.maxToolCalls},
            "embeddings": {"min_items": self.minItems, "min_length": self.minVectorLength},
            "images": {"min": self.minImages},
            "audio": {"min_bytes": self.minBytes, "content_type": self.contentType},
        }
        for kind, options in bounded.items():
            if given := {name: value for name, value in options.items() if value is not None}:
                yield {"type": kind, **given}


class _Scenario(Spec):
    id: Name
    mode: Mode
    title: str | None = None
    model: Name | None = None
    capability: Name | None = None
    prompt: str | None = None
    input: OneOrMore = Field(default_factory=list)
    inputText: str | None = None
    audioFile: str | None = None
    imageFile: str | None = None
    voice: str | None = None
    response_format: str | None = None
    n: int | None = None
    size: str | None = None
    tools: OneOrMore = Field(default_factory=list)
    maxIterations: int = Field(6, ge=1, le=1000)
    requiresAvailableTools: bool | None = None
    timeoutMs: float | None = Field(None, gt=0)
    assertions: _Assertions = _Assertions()


def is_scenarios(data: Any) -> bool:
    if isinstance(data, dict):
        return "scenarios" in data
    return isinstance(data, list) and any(
        isinstance(row, dict) and row.keys() & {"mode", "assertions"} for row in data
    )


def open_scenarios(path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
    metadata = metadata_of(SuiteSpec(), path)

    def load() -> Suite:
        builder = Builder(metadata, SuiteSpec(), document.where, load_context)
        return replace(builder.build(_drafts(builder, document.data)), routed=True)

    return SuiteFile(metadata, load)


def _drafts(builder: Builder, data: Any) -> Iterator[Draft]:
    listed = data["scenarios"] if isinstance(data, dict) else data
    if not isinstance(listed, list) or not listed:
        raise UserError(
            f"{builder.where(['scenarios'])}: there is no scenario. Give a list of them."
        )
    if isinstance(data, dict):
        _known(builder, data, {"scenarios"}, builder.where)
    for raw, place, label in entries(listed, "scenarios"):
        with builder.problems.gathering():
            yield _draft(
                builder, raw, builder.at(place if isinstance(data, dict) else place[1:], label)
            )


def _known(builder: Builder, raw: Any, keys: set[str], where: Where, base: Location = ()) -> Any:
    """`raw` less the fields that this format does not have, which only warn."""
    if not isinstance(raw, dict):
        return raw
    for key in (key for key in raw if key not in keys):
        builder.warnings.append(
            f'{where((*base, key))}: the unknown field "{key}" is ignored. {suggest(key, keys)}'
        )
    return {key: value for key, value in raw.items() if key in keys}


def _draft(builder: Builder, raw: Any, where: Where) -> Draft:
    given = _known(builder, raw, {*_Scenario.model_fields, *_NOTES, *_SAMPLING}, where)
    params, notes = (
        {key: given.pop(key) for key in sorted(keys) if key in given}
        if isinstance(given, dict)
        else {}
        for keys in (_SAMPLING, _NOTES)
    )
    if isinstance(given, dict) and "assertions" in given:
        given["assertions"] = _known(
            builder, given["assertions"], {*_Assertions.model_fields}, where, ["assertions"]
        )
    scenario = validate(_Scenario, given, where)
    checks = list(scenario.assertions.checks())
    options = {
        "input": scenario.input,
        "audio": _found(scenario.audioFile),
        "images": _found(scenario.imageFile),
        "voice": scenario.voice,
        "format": scenario.response_format,
        "n": scenario.n,
        "size": scenario.size,
        "mcp_servers": list(builder.load_context.config.mcp_servers),
        "mcp_tools": scenario.tools,
        "max_turns": scenario.maxIterations,
        "needs_tools": scenario.requiresAvailableTools,
        "timeout": scenario.timeoutMs and scenario.timeoutMs / 1000,
    }
    mode = MODES[scenario.mode]
    fields = {
        "id": scenario.id,
        "title": " · ".join(
            str(note)
            for note in (scenario.title, notes.get("summary"), notes.get("successCriteria"))
            if note
        )
        or None,
        "mode": scenario.mode,
        "prompt": scenario.inputText if scenario.mode == "audio_speech" else scenario.prompt,
        "params": params if mode.route in ("chat", "responses") else {},
        "tags": {"mode": scenario.mode, **_capability(builder, scenario, checks, where)},
        **{key: value for key, value in options.items() if value and key in mode.options},
    }
    for key, own in _OWN_NAMES.items():
        if (
            key in mode.needs
            and not fields.get(key)
            and (key != "prompt" or scenario.mode == "audio_speech")
        ):
            raise UserError(f"{where(())}: mode {scenario.mode} needs `{own}:`. Add it.")
    spec = validate(ItemSpec, fields, lambda _: where(()))
    # Which servers the project has is its setup, and no part of the scenario.
    content = own_content(spec.model_copy(update={"mcp_servers": []}), spec.conversation)
    placed = [(check, lambda _: where(["assertions"])) for check in checks]
    return Draft(spec, content, spec.conversation, placed, where(()), model=scenario.model)


def _found(name: str | None) -> str | None:
    """From the current folder, or else beside the file."""
    return str(Path(name).absolute()) if name and Path(name).is_file() else name


def _capability(
    builder: Builder, scenario: _Scenario, checks: list[dict[str, Any]], where: Where
) -> dict[str, str]:
    if (written := scenario.capability) is None:
        return {}
    spelt = re.sub(
        r"^chat_(?=.)|_(basic|compat)$|(?<=vision)_input|(?<=image)s",
        "",
        written.replace("chat_basic", "chat"),
    )
    if (name := _OTHER_NAMES.get(spelt, spelt)) not in CAPABILITIES:
        builder.warnings.append(
            f'{where(["capability"])}: no capability is "{name}". {suggest(name, CAPABILITIES)}'
        )
        return {}
    # A status and a time show nothing of whether the input was used.
    shows = name == "chat" or any(check["type"] not in ("status", "latency") for check in checks)
    return {"capability": name} if shows and scenario.assertions.statusCode == 200 else {}

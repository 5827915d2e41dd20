"""A suite that is an outside harness: what it needs, its command, and where its result lands."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from benchsite.config.fields import Params, split_words
from benchsite.config.models import AnyModel, ArmSettings, EndpointSettings
from benchsite.config.reading import Reading
from benchsite.errors import UserError, suggest
from benchsite.files.document import Document
from benchsite.files.schema import Name, OneOrMore, Spec, nullable, validate
from benchsite.files.text import read_bytes
from benchsite.files.values import as_text
from benchsite.files.watch import content_hash, watched_files
from benchsite.processes.commands import check_template, fill, missing, variables_in
from benchsite.records.redact import Redactor
from benchsite.records.run import Setup
from benchsite.suites.native import metadata_of
from benchsite.suites.native_spec import About
from benchsite.suites.suite import LoadContext, Suite, SuiteFile, SuiteMetadata

_OF_THE_RUN = (
    "name",
    "model",
    "base_url",
    "concurrency",
    "params",
    "params_json",
    "limit",
    "repeats",
    "out",
)
_SAMPLING = ("temperature", "top_p", "max_tokens", "seed")
_MOCK = ("mock", "smoke")


class Requires(Spec):
    programs: OneOrMore = Field(default_factory=list)
    env: OneOrMore = Field(default_factory=list)
    paths: OneOrMore = Field(default_factory=list)
    endpoint: bool = False
    hint: str = ""


class HarnessSpec(Spec):
    requires: Requires = Requires()
    folder: str | None = None
    options: dict[Name, Annotated[str | None, BeforeValidator(nullable)]] = Field(
        default_factory=dict
    )
    named_by: Name | None = None
    command: Annotated[list[str | list[str]], BeforeValidator(split_words), Field(min_length=1)]
    env: dict[str, str] = Field(default_factory=dict)
    exit_codes: list[int] = Field(default_factory=lambda: [0])
    timeout: float = Field(86_400, gt=0, le=30 * 86_400)
    result: str
    read: Any = None
    """An importer's name, or a Reading. By default the format is detected."""
    mock: bool = False
    mock_if: dict[Name, OneOrMore] = Field(default_factory=dict)


class HarnessSuite(About):
    harness: HarnessSpec
    params: Params = Field(default_factory=dict)


@dataclass(frozen=True)
class Harness:
    spec: HarnessSpec
    where: str
    folder: Path
    options: Mapping[str, str | None]
    reading: Reading | str | None

    @property
    def words(self) -> list[str]:
        return [
            word
            for part in self.spec.command
            for word in ([part] if isinstance(part, str) else part)
        ]

    @property
    def is_mock(self) -> bool:
        """As its definition says, or by an option that is named so, or set to that word."""
        chosen = {name: (value or "").lower() for name, value in self.options.items()}
        declared = any(
            chosen.get(name, "") in map(str.lower, values)
            for name, values in self.spec.mock_if.items()
        )
        plainly = any(
            v in _MOCK or (n in _MOCK and v not in ("", "0", "false", "no"))
            for n, v in chosen.items()
        )
        return self.spec.mock or declared or plainly

    def lacks(self) -> Iterator[str]:
        needs = self.spec.requires
        for name in (name for name in needs.programs if not shutil.which(name)):
            yield f'the program "{name}" is not installed. {needs.hint or "Install it."}'
        for name in (name for name in needs.env if not os.environ.get(name)):
            yield f"the variable {name} is not set. {needs.hint or 'Export it.'}"
        for name in (name for name, value in self.options.items() if value is None):
            yield f"the option {name} has no value. Pass --set {name}=VALUE."
        for name in (fill(name, self._chosen) for name in needs.paths):
            if not (self.folder / name).exists():
                yield f"there is no {name}. {needs.hint or 'Put it there.'}"
        if self.words[0] not in needs.programs and not variables_in(self.words[:1]):
            yield from filter(None, [missing(self.words, self.folder)])

    @property
    def _chosen(self) -> dict[str, str]:
        return {name: value or "" for name, value in self.options.items()}

    def values(
        self, name: str, model: AnyModel, params: Mapping[str, Any], **more: object
    ) -> dict[str, str]:
        endpoint = model if isinstance(model, EndpointSettings) else None
        sent = {key: value for key, value in params.items() if value is not None}
        values = {
            **{key: sent.get(key) for key in _SAMPLING},
            "name": name,
            "model": model.ids(name)[0],
            "base_url": endpoint
            and endpoint.base_url.rstrip("/").removesuffix("/chat/completions"),
            "api_key": os.environ.get(endpoint.api_key_env or "", "none").strip()
            if endpoint
            else None,
            "concurrency": model.concurrency,
            "params": ",".join(f"{key}={as_text(value)}" for key, value in sent.items()),
            "params_json": json.dumps(sent) if sent else None,
            **more,
        }
        chosen = {key: value for key, value in self._chosen.items() if value or key not in values}
        return {key: as_text(value) for key, value in values.items()} | chosen

    def command(self, values: Mapping[str, str]) -> list[str]:
        """A list inside it is left out if any of its variables is empty."""
        kept = (
            [p] if isinstance(p, str) else p * all(values[v] for v in variables_in(p))
            for p in self.spec.command
        )
        return [fill(word, values) for part in kept for word in part]

    def environment(self, values: Mapping[str, str]) -> dict[str, str]:
        own = {
            name: text
            for name, text in self.spec.env.items()
            if all(values[v] for v in variables_in([text]))
        }
        return dict(os.environ) | {name: fill(text, values) for name, text in own.items()}


def open_harness(path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
    suite = validate(HarnessSuite, document.data, document.where)
    spec, metadata = suite.harness, metadata_of(suite, path)
    for name in (name for name in suite.set if name not in spec.options):
        raise UserError(
            f'{document.where(["set", name])}: the harness has no option "{name}". {suggest(name, spec.options)}'
        )
    options = spec.options | suite.set | load_context.given(spec.options)
    if not suite.extends and (value := load_context.settings.get(spec.named_by or "")):
        # Two tasks of one harness are two suites.
        parts = [Path(value).name] if Path(value).is_absolute() else Path(value).parts
        metadata = replace(metadata, id="-".join([metadata.id, *parts]).removesuffix(".py"))
    return SuiteFile(metadata, lambda: _load(metadata, suite, options, document, load_context))


def _load(
    metadata: SuiteMetadata,
    suite: HarnessSuite,
    options: Mapping[str, str | None],
    document: Document,
    load_context: LoadContext,
) -> Suite:
    spec, where, home = suite.harness, document.inside("harness"), metadata.path.parent
    reading = (
        spec.read
        if spec.read is None or isinstance(spec.read, str)
        else validate(Reading, spec.read, document.inside("harness", "read"))
    )
    harness = Harness(
        spec,
        where(["read"]),
        home / spec.folder if spec.folder else load_context.root,
        options,
        reading,
    )
    known = {*options, *_OF_THE_RUN, *_SAMPLING}
    if "api_key" in variables_in(harness.words):
        raise UserError(
            f"{where(['command'])}: anyone on the machine can read a command. Pass {{api_key}} in `env:`."
        )
    check_template(harness.words, known, where(["command"]))
    check_template([spec.result], known, where(["result"]))
    check_template(spec.requires.paths, options, where(["requires", "paths"]))
    check_template(list(spec.env.values()), {*known, "api_key"}, where(["env"]))
    clean, watched = (
        Redactor().diagnostic,
        watched_files(suite.watch, home, document.where(["watch"])),
    )
    named = {
        name: harness.folder / value
        for name, value in options.items()
        if value and _is_file(harness.folder, value)
    }
    contents = {f"set.{name}": content_hash(read_bytes(path)) for name, path in named.items()}
    recorded = {"harness": " ".join(map(clean, harness.words))}
    recorded |= {
        f"set.{name}": clean(value)
        for name, value in Redactor().data(dict(options)).items()
        if value
    }
    public = {name: text for name, text in spec.env.items() if not Redactor.names_a_secret(name)}
    recorded |= {f"env.{name}": clean(text) for name, text in public.items()}
    recorded |= (
        {"read": reading.model_dump_json(exclude_defaults=True)}
        if isinstance(reading, Reading)
        else {}
    )

    def adopt(name: str, model: AnyModel | None) -> AnyModel | None:
        if spec.requires.endpoint or "base_url" in variables_in(harness.words):
            return model if isinstance(model, EndpointSettings) else None
        return model or ArmSettings(arm=None)

    return Suite(
        metadata=metadata,
        cases=[],
        setup=Setup(params=suite.params, options=recorded, watch=watched | contents),
        files=[metadata.path, *named.values(), *(home / name for name in watched)],
        settable=set(options),
        given=load_context.given(options),
        adopt=adopt,
        harness=harness,
    )


def _is_file(folder: Path, value: str) -> bool:
    try:
        return (folder / value).is_file()
    except OSError:  # it is too long to be a name
        return False

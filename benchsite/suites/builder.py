"""From the drafts of items, in whatever format they came, to a Suite."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchsite.checks import CHECKS
from benchsite.checks.base import Check, Place
from benchsite.checks.files import OnFile
from benchsite.errors import Problems, UserError, suggest
from benchsite.files.document import Location
from benchsite.files.media import image_facts, sound_facts
from benchsite.files.schema import validate
from benchsite.files.text import display_path, read_bytes, read_text
from benchsite.files.watch import watched_files
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Item, Message, message_text
from benchsite.records.redact import without_paths
from benchsite.records.run import Setup
from benchsite.suites.native_spec import ItemSpec, SuiteSpec
from benchsite.suites.suite import Case, LoadContext, Suite, SuiteMetadata, item_fingerprint
from benchsite.tasks import MODES
from benchsite.tasks.world import already_read

Where = Callable[[Location], str]

ATTACHED = {"images": image_facts, "audio": sound_facts}


@dataclass(frozen=True)
class Draft:
    """An item before its checks are read."""

    spec: ItemSpec
    data: Any
    """Its own content, for its fingerprint. With its options, if it has any."""
    messages: list[Message]
    checks: Sequence[tuple[dict[str, Any], Where]]
    where: str
    problem: str | None = None
    model: str | None = None


def own_content(spec: ItemSpec, messages: list[Message]) -> Any:
    """An attached file counts by its content, which the builder adds, and not by its name."""
    options = {
        key: value
        for key, value in spec.options().items()
        if key not in ATTACHED or spec.id is None
    }
    return {"messages": messages, **options} if options else messages


def with_system(system: str | None, messages: list[Message]) -> list[Message]:
    """An item's own system message takes the place of the suite's."""
    if not system or not messages or messages[0]["role"] == "system":
        return messages
    return [{"role": "system", "content": system}, *messages]


class Builder:
    """A format fills `files`, `warnings` and `problems` as it makes its drafts."""

    def __init__(
        self, metadata: SuiteMetadata, spec: SuiteSpec, where: Where, load_context: LoadContext
    ) -> None:
        self.spec = spec
        self.where = where
        self.load_context = load_context
        self.folder = metadata.path.parent
        self.files = [metadata.path]
        self.warnings: list[str] = []
        self.problems = Problems()
        self._metadata = metadata
        self._shared: dict[str, Any] = {}
        self.setup_options: dict[str, Any] = {}
        self._settable: set[str] = set()
        self._servers: set[str] = set()
        self._attached: dict[Path, dict[str, Any]] = {}
        self._attachments: dict[str, Path] = {}

    def at(self, base: Location, label: str = "") -> Where:
        return lambda location: self.where((*base, *location)) + label

    def checks_at(
        self, checks: Iterable[dict[str, Any]], base: Location, label: str = ""
    ) -> list[tuple[Any, Where]]:
        return [(check, self.at((*base, "checks", at), label)) for at, check in enumerate(checks)]

    def build(self, drafts: Iterable[Draft], templated: Container[str] = ()) -> Suite:
        """`templated` are options of the suite's that each draft has filled in for itself."""
        spec, watched = self.spec, {}
        with self.problems.gathering():
            watched = watched_files(spec.watch, self.folder, self.where(["watch"]))
        with self.problems.gathering():
            self._shared = self._with_files(
                {k: v for k, v in spec.options().items() if k not in templated}, self.where(())
            )
        cases = self._cases(drafts)
        if len({case.item.mode for case in cases}) > 1:
            cases = [
                replace(c, item=replace(c.item, tags={"mode": c.item.mode} | c.item.tags))
                for c in cases
            ]
        self.problems.raise_any()
        for name in sorted(spec.set.keys() - self._settable):
            raise UserError(
                f'{self.where(["set", name])}: nothing here reads "{name}". {suggest(name, self._settable)}'
            )
        return Suite(
            settable=self._settable,
            given=self.load_context.given(self._settable),
            metadata=self._metadata,
            cases=cases,
            setup=self._setup(watched, {k: v for k, v in spec.options().items() if k in templated}),
            repeats=spec.repeats,
            files=[*self.files, *(self.folder / name for name in watched)],
            warnings=self.warnings,
        )

    def _setup(self, watched: dict[str, str], templates: dict[str, Any]) -> Setup:
        options, servers = (
            self._shared | templates | self.setup_options,
            self.load_context.config.mcp_servers,
        )
        tools = options.pop("tools", [])
        options |= {
            f"fixtures.{path}": fingerprint(text)[:12]
            for path, text in options.pop("fixtures", {}).items()
        }
        for name in sorted(self._servers):
            options[f"mcp_servers.{name}"] = " ".join(
                map(without_paths, servers[name].command or ["HTTP"])
            )
        spec = self.spec
        return Setup(
            system=spec.system,
            template=spec.conversation,
            params=spec.params,
            tools=tools,
            options=options,
            watch=watched,
        )

    def _with_files(self, options: dict[str, Any], where: str) -> dict[str, Any]:
        """`fixture_files` become fixtures, and the name of an attached file becomes facts about it."""
        try:
            for path, name in options.pop("fixture_files", {}).items():
                options["fixtures"] = options.get("fixtures", {}) | {
                    path: read_text(self.folder / name)
                }
                self.files.append(self.folder / name)
            if "images" in options:
                options["images"] = [self._attach("images", name) for name in options["images"]]
            if "audio" in options:
                options["audio"] = self._attach("audio", options["audio"])
        except UserError as error:
            raise UserError(f"{where}: {error}") from None
        return options

    def _attach(self, kind: str, name: str) -> dict[str, Any]:
        if (path := self.folder / name) not in self._attached:
            try:
                self._attached[path] = {"name": path.name, **ATTACHED[kind](read_bytes(path))}
            except ValueError as error:
                raise UserError(f"{display_path(path)} is {error}. Convert it.") from None
            self._attachments[self._attached[path]["sha256"]] = path
            self.files.append(path)
        return self._attached[path]

    def _cases(self, drafts: Iterable[Draft]) -> list[Case]:
        cases = []
        first_seen: dict[str, str] = {}
        copies: Counter[str] = Counter()
        for draft in drafts:
            with self.problems.gathering():
                item_id = draft.spec.id or fingerprint(draft.data)[:12]
                if draft.spec.id is None:
                    copies[item_id] += 1
                    if copies[item_id] > 1:
                        self.warnings.append(
                            f"{draft.where}: the same as {first_seen[item_id]}; it counts twice."
                        )
                        item_id = f"{item_id}-{copies[item_id]}"
                if item_id in first_seen:
                    raise UserError(
                        f'{draft.where}: the id "{item_id}" is already used at {first_seen[item_id]}. '
                        f'Give each item its own, such as "{item_id}-2".'
                    )
                first_seen[item_id] = draft.where.partition(": item ")[0]
                cases.append(self._case(item_id, draft))
        return cases

    def _case(self, item_id: str, draft: Draft) -> Case:
        spec, problems = draft.spec, Problems()
        own = self._with_files(spec.options(), draft.where)
        mode, options = self._options(own, draft, problems)
        asks = any(message_text(m).strip() for m in draft.messages if m["role"] != "system")
        for keys in (need.split("|") for need in MODES[mode].needs):
            if keys == ["prompt"] and not asks:
                problems.add(
                    f"{draft.where}: the prompt is empty. Give it a `prompt:` or `messages:` with text."
                )
            elif not any(asks if key == "prompt" else key in options for key in keys):
                problems.add(f"{draft.where}: mode {mode} needs `{keys[0]}:`. Add it.")
        if not draft.checks:
            problems.add(
                f"{draft.where}: it has no checks. Add one, as in `checks: [{{type: equals, value: 4}}]`."
            )
        fixtures, checks, described = options.get("fixtures", {}), [], []
        for raw, where in draft.checks:
            with problems.gathering():
                checks.append(check := _read_check(self._with_judge(raw), where))
                described.append(self._describe(check, where))
                if isinstance(check, OnFile) and check.edits:
                    _need_fixture(check.path, fixtures, where(("path",)))
        if not options.get("mcp_servers"):
            self._warn_of_unknown_tools(options, described, draft.where)
        for path in (preread := options.pop("preread", [])):
            with problems.gathering():
                _need_fixture(path, fixtures, f"{draft.where}: preread")
        problems.raise_any()
        contents = [file["sha256"] for file in (*own.get("images", ()), own.get("audio")) if file]
        contents += [own["fixtures"]] if spec.fixture_files else []
        data = [draft.data, *contents] if contents else draft.data
        item = Item(
            id=item_id,
            fingerprint=item_fingerprint(data, mode, spec.params, checks, described),
            title=spec.title,
            group=spec.group,
            repeats=spec.repeats,
            must_pass=spec.must_pass,
            tags=spec.tags,
            mode=mode,
            messages=draft.messages
            + already_read({path: fixtures[path] for path in preread}, "given"),
            params=spec.params,
            tools=options.pop("tools", []),
            options=options,
            checks=described,
        )
        return Case(item, checks, draft.problem, self._attachments, draft.model)

    def _warn_of_unknown_tools(
        self, options: dict[str, Any], checks: list[dict[str, Any]], where: str
    ) -> None:
        if offered := [tool["function"]["name"] for tool in options.get("tools", ())]:
            named = [check["tool"] for check in checks if check.get("tool")]
            for name in dict.fromkeys(name for name in named if name not in offered):
                self.warnings.append(
                    f'{where}: a check names "{name}", which is not on offer. {suggest(name, offered)}'
                )

    def _options(
        self, own: dict[str, Any], draft: Draft, problems: Problems
    ) -> tuple[str, dict[str, Any]]:
        """The mode, and what is in force for it. An item's tools, fixtures and results join the suite's."""
        shared, mode = self._shared, draft.spec.mode or self.spec.mode
        if not own and not shared:
            return mode or "chat", {}
        merged = shared | own
        mode = mode or (
            "agent" if merged.keys() & (MODES["agent"].options - MODES["chat"].options) else "chat"
        )
        for key in sorted(own.keys() - MODES[mode].options):
            modes = " or ".join(name for name, other in MODES.items() if key in other.options)
            problems.add(
                f'{draft.where}: "{key}" does nothing in mode {mode}. Remove it, or use mode {modes}.'
            )
        if "tools" in own:
            merged["tools"] = [
                *{t["function"]["name"]: t for t in shared.get("tools", []) + own["tools"]}.values()
            ]
        if "fixtures" in own:
            merged["fixtures"] = shared.get("fixtures", {}) | own["fixtures"]
        if "tool_results" in own:
            merged["tool_results"] = own["tool_results"] + shared.get("tool_results", [])
        options = {key: value for key, value in merged.items() if key in MODES[mode].options}
        for name in options.get("mcp_servers", ()):
            if name not in (known := self.load_context.config.mcp_servers):
                place = draft.where if "mcp_servers" in own else self.where(["mcp_servers"])
                problems.add(
                    f'{place}: benchsite.yaml has no MCP server "{name}". {suggest(name, known)}'
                )
            self._servers.add(name)
        return mode, options

    def setting(self, name: str, default: Any = None) -> Any:
        """From `--set`, or else the suite's own `set:`."""
        self._settable.add(name)
        return self.load_context.settings.get(name, self.spec.set.get(name, default))

    def data(self) -> Path | None:
        self._settable.add("--data")
        return self.load_context.data or (self.folder / self.spec.data if self.spec.data else None)

    def _with_judge(self, raw: dict[str, Any]) -> dict[str, Any]:
        if raw.get("type") != "judge" or raw.get("model"):
            return raw
        models = self.load_context.config.models
        judges = [
            name for name, model in models.items() if model.role == "judge" or name == "judge"
        ]
        if not (name := self.setting("judge", judges[0] if len(judges) == 1 else None)):
            raise UserError(
                f"{self.where(())}: this suite needs a judge. Give one model `role: judge` in benchsite.yaml, "
                "or pass --set judge=NAME."
            )
        return raw | {"model": name}

    def _describe(self, check: Check, where: Where) -> dict[str, Any]:
        try:
            return check.describe(Place(self.folder, self.load_context.identify))
        except UserError as error:
            raise UserError(f"{where(('type',))}: {error}") from None


def _need_fixture(path: str, fixtures: dict[str, str], where: str) -> None:
    if path not in fixtures:
        advice = suggest(path, fixtures)
        raise UserError(
            f'{where}: "{path}" has no fixture. {advice if advice.endswith("?") else "Add one."}'
        )


def _read_check(raw: dict[str, Any], where: Where) -> Check:
    kind = str(raw.get("type") or "")
    if not kind:
        raise UserError(f'{where(("type",))}: the check has no "type". {suggest("", CHECKS)}')
    if kind not in CHECKS:
        raise UserError(f'{where(("type",))}: unknown check type "{kind}". {suggest(kind, CHECKS)}')
    return validate(CHECKS[kind], raw, where)


def entries(raws: Sequence[Any], key: str = "items") -> Iterable[tuple[Any, Location, str]]:
    """Each entry of a file's list, with its place and a label for messages."""
    for index, raw in enumerate(raws):
        name = raw.get("id") if isinstance(raw, dict) else None
        yield raw, (key, index), f': item "{name}"' if name else f": item {index + 1}"

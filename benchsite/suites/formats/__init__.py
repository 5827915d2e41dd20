"""The table of suite file formats, and the readers of the formats that come from other tools.

Every format is opened into the same `SuiteFile`, so no other package needs to know which formats
exist. To add one, write a module with an opener and add an entry to `FORMATS`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from benchsite.files.document import Document
from benchsite.suites.suite import LoadContext, SuiteFile

Opener = Callable[[Path, Document, LoadContext], SuiteFile]

_DATA_SET_SUFFIXES = (".csv", ".tsv", ".jsonl", ".xlsx", ".parquet")


@dataclass(frozen=True, kw_only=True)
class SuiteFormat:
    """How to recognise and open one format of suite file."""

    name: str
    """A file states its format by giving this as its top-level `format:`."""
    detect: Callable[[Any], bool]
    """This says whether the data of a file that states no format is in this one."""
    opener: str
    """This names an `Opener` as `module:function`. It is imported only when it is needed."""
    required_keys: tuple[str, ...] = ()
    """A file that states this format must have these top-level keys."""
    ignores_unknown_keys: bool = False
    """If so, a file may have a `format` key of its own, which another tool wrote."""

    def open(self, path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
        """Open `document`, which was read from `path`, as a suite in this format."""
        opener: Opener = resolve_name(self.opener)
        return opener(path, document, load_context)


def _has_keys(*keys: str) -> Callable[[Any], bool]:
    """Return a function that says whether data is a mapping with all of `keys`."""
    return lambda data: isinstance(data, dict) and all(key in data for key in keys)


def _is_command_suite(data: Any) -> bool:
    return isinstance(data, dict) and data.get("mode") == "command"


def pack_keys(data: Any) -> set[str]:
    """Return the keys that show a tools pack. Only a file with `tools` imports its module."""
    if not isinstance(data, dict) or "tools" not in data:
        return set()
    from benchsite.suites.formats.pack import pack_keys_in

    return pack_keys_in(data)


def _has_coordination_cases(data: Any) -> bool:
    """Return whether `data` has `cases` that are not just ordinary items under the wrong key."""
    if not isinstance(data, dict) or "cases" not in data:
        return False
    cases = data["cases"]
    if isinstance(cases, str):
        return not cases.lower().endswith(_DATA_SET_SUFFIXES)
    if not isinstance(cases, list) or not cases:
        return True
    return any(isinstance(case, dict) and case.keys() & {"fixture", "familyId"} for case in cases)


def _is_scenario_file(data: Any) -> bool:
    """Return whether `data` has `scenarios`, or is itself a list of scenarios."""
    if isinstance(data, dict):
        return "scenarios" in data
    if not isinstance(data, list):
        return False
    return any(isinstance(row, dict) and ("mode" in row or "assertions" in row) for row in data)


NATIVE = SuiteFormat(
    name="native",
    detect=lambda data: True,
    opener="benchsite.suites.native:open_native",
)

FORMATS = (
    # An outside program that runs a whole benchmark.
    SuiteFormat(
        name="harness",
        detect=_has_keys("harness"),
        opener="benchsite.suites.harness:open_harness",
        required_keys=("harness",),
    ),
    # A single coordination case, as wave-orchestration writes it.
    SuiteFormat(
        name="coordination",
        detect=_has_keys("fixture", "familyId"),
        opener="benchsite.suites.formats.coordination:open_cases",
        required_keys=("fixture", "familyId"),
    ),
    # A list or a folder of coordination cases.
    SuiteFormat(
        name="coordination",
        detect=_has_coordination_cases,
        opener="benchsite.suites.formats.coordination:open_cases",
        required_keys=("cases",),
    ),
    # A pilot manifest of wave-orchestration.
    SuiteFormat(
        name="pilot",
        detect=_has_keys("benchmarkId", "tasks"),
        opener="benchsite.suites.formats.pilots:open_pilot",
        required_keys=("benchmarkId", "tasks"),
        ignores_unknown_keys=True,
    ),
    # benchsite's own format, for tasks that commands carry out.
    SuiteFormat(
        name="native",
        detect=_is_command_suite,
        opener="benchsite.suites.native_tasks:open_tasks",
    ),
    # A tools pack of the touchstone harness.
    SuiteFormat(
        name="pack",
        detect=lambda data: bool(pack_keys(data)),
        opener="benchsite.suites.formats.pack:open_pack",
        required_keys=("items",),
    ),
    # A scenario file of waypoi.
    SuiteFormat(
        name="scenarios",
        detect=_is_scenario_file,
        opener="benchsite.suites.formats.scenarios:open_scenarios",
        required_keys=("scenarios",),
        ignores_unknown_keys=True,
    ),
    NATIVE,
)
"""Detection tries these in order. Entries that share a name are layouts of one format."""

FORMAT_NAMES = sorted({suite_format.name for suite_format in FORMATS})


def detect_format(data: Any) -> SuiteFormat:
    """Return the first format that recognises a file's data. `NATIVE` accepts anything."""
    return next(suite_format for suite_format in FORMATS if suite_format.detect(data))


def format_named(name: str, data: Any) -> SuiteFormat:
    """Return the format with this name: its layout that recognises `data`, or else its last."""
    layouts = [suite_format for suite_format in FORMATS if suite_format.name == name]
    for layout in layouts:
        if layout.detect(data):
            return layout
    return layouts[-1]

"""Reading promptfoo's tests from the configuration and from files, with `defaultTest` applied."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from benchsite.conversion.promptfoo import nunjucks
from benchsite.conversion.promptfoo.source import (
    CODE_SUFFIXES,
    DATA_SUFFIXES,
    FILE_PREFIX,
    Node,
    Source,
)
from benchsite.conversion.promptfoo.tables import TABLE_SUFFIXES, read_table_of_tests
from benchsite.conversion.result import Unsupported

_SETTINGS = (
    "description",
    "threshold",
    "provider",
    "providers",
    "prompts",
    "providerOutput",
    "assertScoringFunction",
)
_KEYS = ("vars", "assert", "options", "metadata", *_SETTINGS)
# A test does not take these from `defaultTest`.
_NOT_INHERITED = ("description", "providerOutput")


@dataclass(frozen=True)
class Case:
    """One of promptfoo's tests. A variable that is a list has not been expanded yet."""

    node: Node
    variables: dict[str, Node] = field(default_factory=dict)
    assertions: list[Node] = field(default_factory=list)
    options: dict[str, Node] = field(default_factory=dict)
    metadata: dict[str, Node] = field(default_factory=dict)
    settings: dict[str, Node] = field(default_factory=dict)
    """These are the test's other keys, such as `threshold`."""

    def setting(self, key: str) -> Node:
        """Return one of `settings`, whether the test has it or not."""
        return self.settings.get(key) or self.node.holding(None)

    def option(self, key: str) -> Node:
        """Return one of `options`, whether the test has it or not."""
        return self.options.get(key) or self.node.holding(None)

    def on_top_of(self, base: "Case") -> "Case":
        """Return this test, with what it inherits from `base`."""
        return Case(
            self.node,
            base.variables | self.variables,
            base.assertions + self.assertions,
            base.options | self.options,
            base.metadata | self.metadata,
            base.settings | self.settings,
        )


def read_default_case(config: Node) -> Case:
    """Return the configuration's `defaultTest`, which may be empty."""
    node = config["defaultTest"]
    with config.source.notes.leaving_out_if_unsupported("`defaultTest`", node.where):
        case = _read_case(node.loaded(), config.source.folder)
        settings = {key: case.settings[key] for key in case.settings if key not in _NOT_INHERITED}
        return replace(case, settings=settings)
    return Case(node)


def read_cases(config: Node, default: Case) -> list[Case]:
    """Return the tests under `tests` and `scenarios`, each on top of `default`."""
    cases = _read_list(config["tests"])
    for entry in config["scenarios"].entries():
        with config.source.notes.leaving_out_if_unsupported("scenario", entry.where):
            for scenario in _nodes_in(entry):
                cases += _read_scenario(scenario)
    if not config["tests"].entries() and not config["scenarios"].entries():
        cases = [Case(config["tests"])]  # promptfoo then asks each prompt once.

    merged_cases = []
    for case in cases:
        has_own_assertions_only = case.option("disableDefaultAsserts").value is True
        base = replace(default, assertions=[]) if has_own_assertions_only else default
        merged_cases.append(case.on_top_of(base))
    return merged_cases


def _read_scenario(scenario: Node) -> list[Case]:
    """Return a test for each pair of an entry of the scenario's `config` and one of its `tests`."""
    scenario.source.note_other_keys(
        scenario.fields(), ("config", "tests", "description"), "scenario"
    )
    tests = _read_list(scenario["tests"]) if scenario["tests"].is_set else [Case(scenario)]
    cases = []
    for base in _read_list(scenario["config"]):
        cases += [test.on_top_of(base) for test in tests]
    return cases


def _read_list(section: Node) -> list[Case]:
    """Return the tests in a list whose entries are tests, files or globs."""
    source = section.source
    cases = []
    for entry in section.entries():
        if isinstance(entry.raw, dict) and "path" in entry.raw:
            entry = entry["path"]
        if isinstance(entry.raw, str):
            with source.notes.leaving_out_if_unsupported("file of tests", entry.where):
                cases += _read_files(nunjucks.render(entry.text, {}, source.env), source)
        else:
            cases += _read_each([entry], source.folder)
    return cases


def _read_files(reference: str, source: Source) -> list[Case]:
    """Return the tests in the files that a path or a glob names."""
    if "://" in reference.removeprefix(FILE_PREFIX):
        raise Unsupported("Nothing is downloaded. Save the tests as a CSV file, and name that.")
    sheet = None
    if ".xlsx#" in reference:
        reference, _, sheet = reference.rpartition("#")

    cases = []
    for path in source.find_files(reference):
        suffix = path.suffix.lower()
        if suffix in TABLE_SUFFIXES:
            cases += _read_each(read_table_of_tests(path, sheet, source), path.parent)
        elif suffix in (*DATA_SUFFIXES, ".jsonl"):
            cases += _read_each(source.read_data(path).entries(), path.parent)
        elif suffix in CODE_SUFFIXES:
            raise Unsupported(f"The tests come from the program {path.name}, which is not run.")
        else:
            raise Unsupported(f"{path.name} is not a YAML, JSON, CSV or Excel file.")
    return cases


def _read_each(nodes: list[Node], folder: Path) -> list[Case]:
    """Return the tests that can be read, and note the others."""
    cases = []
    for node in nodes:
        with node.source.notes.leaving_out_if_unsupported("test", node.where):
            cases += [_read_case(test, folder) for test in _nodes_in(node)]
    return cases


def _read_case(node: Node, folder: Path) -> Case:
    """Return one test. `folder` is that of the file in which it is written."""
    fields = node.fields()
    if "$ref" in fields:
        raise Unsupported("Its `$ref` leads nowhere.")
    node.source.note_other_keys(fields, _KEYS, "test")
    return Case(
        node,
        variables=_read_variables(node["vars"], folder),
        assertions=read_assertions(node["assert"]),
        options=node["options"].loaded().fields(),
        metadata=node["metadata"].fields(),
        settings={key: fields[key] for key in _SETTINGS if node[key].is_set},
    )


def read_assertions(section: Node) -> list[Node]:
    """Return the assertions in a list, any entry of which may be a file that holds some."""
    assertions = []
    for entry in section.entries():
        with section.source.notes.leaving_out_if_unsupported("file of assertions", entry.where):
            assertions += _nodes_in(entry)
    return assertions


def _read_variables(node: Node, folder: Path) -> dict[str, Node]:
    """Return a test's `vars`, which may be written in other files."""
    if isinstance(node.raw, dict):
        return node.fields()
    variables: dict[str, Node] = {}
    for entry in node.entries():
        for path in node.source.find_files(entry.text, folder):
            variables |= node.source.read_data(path).fields()
    return variables


def _nodes_in(entry: Node) -> list[Node]:
    """Return the entries of the files that `entry` names, or else its own."""
    if not entry.names_a_file:
        return entry.entries()
    nodes = []
    for path in entry.source.find_files(entry.text):
        nodes += entry.holding(f"{FILE_PREFIX}{path.absolute()}").loaded().entries()
    return nodes

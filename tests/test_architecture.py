"""Rules of the design that the import contracts in pyproject.toml cannot express."""

import ast
import re
from graphlib import CycleError, TopologicalSorter

import grimp
import pytest

from tests.support.needs import ROOT

SOURCE_FILES = sorted((ROOT / "benchsite").rglob("*.py"))


def find_in_source(is_wanted):
    """Return "path:line" for every node of the source's syntax trees that `is_wanted` accepts."""
    places = []
    for path in SOURCE_FILES:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if is_wanted(node):
                places.append(f"{path.relative_to(ROOT).as_posix()}:{node.lineno}")
    return places


def test_no_module_imports_itself_through_others():
    """Imports inside functions, and those that are only for type checking, count too."""
    graph = grimp.build_graph("benchsite", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(f"these modules import each other: {error.args[1]}")


@pytest.mark.slow
def test_only_the_retry_helper_sleeps():
    def is_sleep(node):
        return isinstance(node, ast.Attribute) and node.attr == "sleep"

    files = {place.partition(":")[0] for place in find_in_source(is_sleep)}
    assert files == {"benchsite/retrying.py"}


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, which Debian 12 has, matches such a pattern wrongly."""
    possessive_group = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")
    for path in SOURCE_FILES:
        assert not possessive_group.search(path.read_text(encoding="utf-8")), path

"""Reads what a leaderboard and a past diff need to know from a suite's file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchsite.analysis.board_settings import ItemHashes, SuiteItems
from benchsite.errors import UserError
from benchsite.project.project import Project
from benchsite.runner.kinds import run_kind
from benchsite.suites.suite import Suite, SuiteFile, SuiteMetadata


@dataclass(frozen=True, kw_only=True)
class SuiteFacts:
    """This is what one suite's file says, and what that depends on."""

    metadata: SuiteMetadata | None = None
    """This is None if the project has no such file, or none that can be opened."""
    items: SuiteItems | None = None
    """This is None unless the file can be loaded, and gives every model the same items."""
    files: Sequence[Path] = ()
    """The items were read from these files."""
    judge_names: Sequence[str] = ()
    """The settings of these models are part of the items' fingerprints."""


def find_suite(project: Project, names: Sequence[str], source: str | None) -> SuiteFile | None:
    """Return the suite that has one of these names, or None if none can be opened.

    `source` is where a run says that the file was.
    """
    for name in names:
        with suppress(UserError):
            file = project.find_suite_file(name, source)
            if file is not None:
                return file
    return None


def read_suite_facts(file: SuiteFile | None) -> SuiteFacts:
    """Return what a suite's file says. One that cannot be loaded still gives its settings."""
    if file is None:
        return SuiteFacts()
    try:
        suite = file.load()
    except UserError:
        return SuiteFacts(metadata=file.metadata)
    judge_names = {name for case in suite.judged_cases for name in case.judge_names}
    return SuiteFacts(
        metadata=file.metadata,
        items=_items_of(suite),
        files=[file.metadata.path, *suite.files],
        judge_names=sorted(judge_names),
    )


def _items_of(suite: Suite) -> SuiteItems | None:
    """Return a suite's items, or None if a harness chooses them or each model gets only some."""
    if suite.routed or not run_kind(suite).items_known_in_advance:
        return None
    hashes = {}
    for case in suite.cases:
        item = case.item
        hashes[item.id] = ItemHashes(
            item.fingerprint, item.code_fingerprint, case.former_fingerprint
        )
    return SuiteItems(
        fingerprints=(suite.items_fingerprint, suite.former_items_fingerprint),
        code_fingerprint=suite.code_fingerprint,
        by_id=hashes,
    )

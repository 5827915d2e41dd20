"""Decides whether the stored results of a suite and model still match the project's files.

A run records three *fingerprints*: hashes of its items, its prompt setup and its model settings.
A result is *stale* if a new run would have different fingerprints, or go to another address.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from benchsite.analysis.changes import changed_settings, settings_values
from benchsite.analysis.kinds import kind_of
from benchsite.records import selection
from benchsite.records.item import Item, is_same_item
from benchsite.records.placeholders import private_settings
from benchsite.records.run import Fingerprints, Run, RunKey, Settings, StoredRun

State = Literal["current", "stale", "incomplete", "missing", "unknown"]
"""How the results of a suite and model stand.

- "current": they match the files.
- "stale": they do not match the files.
- "incomplete": they match, but the newest run has too few scored attempts.
- "missing": there is no run, or there are only runs of part of the suite.
- "unknown": they match, but the model is a program whose own files nothing watches.
"""

_REASON_BY_ADDRESS = {
    "model": "the model's address changed",
    "judges": "a judge's address changed",
    "mcp_servers": "an MCP server's address changed",
}


@dataclass(frozen=True)
class Expected:
    """What a run of one suite on one model would measure if it were made from today's files."""

    key: RunKey
    items: Sequence[Item]
    settings: Settings
    fingerprints: Fingerprints
    configured: bool = True
    """False if the model was only ever given on the command line."""
    external: bool = False
    """True if others run the model, so that its results block no change, whatever their state."""
    unwatched_program: bool = False
    """True if the model is a program that could be edited without changing any fingerprint."""
    command_words: frozenset[str] = frozenset()
    """If nothing is watched, these are the words of the commands that the run starts."""
    input_paths: frozenset[str] = frozenset()
    """These are the full paths of the files that the fingerprints cover."""
    private: bool = False
    """True if the suite is private, so that not even the names of its tools may be shown."""

    def is_met_by(self, run: Run) -> bool:
        """Return whether a run measured just this."""
        return run.key == self.key and run.matches(self.fingerprints, self.settings.addresses)

    def is_same_as(self, other: "Expected") -> bool:
        """Return whether a run that met this would meet the other too."""
        if self.fingerprints != other.fingerprints:
            return False
        return not self.settings.addresses.differing(other.settings.addresses)

    def could_answer_differently(self, other: "Expected") -> bool:
        """Return whether an item that both have could get another result from one of them."""
        own_settings = (self.fingerprints.setup, self.fingerprints.model)
        other_settings = (other.fingerprints.setup, other.fingerprints.model)
        has_moved = self.settings.addresses.differing(other.settings.addresses)
        if own_settings != other_settings or has_moved:
            return True
        other_by_id = {item.id: item for item in other.items}
        shared_items = [item for item in self.items if item.id in other_by_id]
        return not all(is_same_item(item, other_by_id[item.id]) for item in shared_items)


@dataclass(frozen=True)
class Freshness:
    """The state of the results of one suite on one model."""

    expected: Expected
    state: State
    stored: StoredRun | None = None
    """This is the run that the state describes. It is None if the state is "missing"."""
    reasons: list[str] = field(default_factory=list)
    """These phrases explain why the state is not "current"."""

    @property
    def needs_run(self) -> bool:
        """Return whether the results are known to be out of date."""
        return self.state not in ("current", "unknown")


def assess_freshness(expected: Expected, runs: Sequence[StoredRun]) -> Freshness:
    """Return the state of a suite and model, given all its runs, oldest first."""
    judged = selection.status_run(runs)
    if judged is None:
        reasons = ["only partial runs"] if runs else []
        return Freshness(expected, "missing", reasons=reasons)

    if not expected.items and kind_of(judged.run).takes_items_from_report(judged.run):
        # The files do not list the items, so only the settings can be out of date.
        fingerprints = replace(expected.fingerprints, items=judged.run.fingerprints.items)
        expected = replace(expected, fingerprints=fingerprints)
    if not expected.is_met_by(judged.run):
        return Freshness(expected, "stale", judged, _reasons_for_staleness(expected, judged))

    newest = selection.newest_non_partial_run(runs)
    if newest is not None and not newest.run.complete:
        return Freshness(expected, "incomplete", newest, ["the newest run is incomplete"])
    if expected.unwatched_program:
        reason = "cannot tell whether its program has changed, because it has no `watch:`"
        return Freshness(expected, "unknown", judged, [reason])
    return Freshness(expected, "current", judged)


def _reasons_for_staleness(expected: Expected, stored: StoredRun) -> list[str]:
    """Return phrases that say what has changed since the run, such as "system changed"."""
    recorded = stored.run.settings
    current = expected.settings
    if stored.run.private or expected.private:
        recorded = private_settings(recorded)
        current = private_settings(current)
    changes = changed_settings(settings_values(recorded), settings_values(current))
    reasons = [f"{change.setting} changed" for change in changes]
    for name in stored.run.settings.addresses.differing(expected.settings.addresses):
        reasons.append(_REASON_BY_ADDRESS[name])
    if stored.run.fingerprints.items != expected.fingerprints.items:
        reasons.extend(_describe_item_changes(expected.items, stored))
    return reasons or ["the settings changed"]


def assess_imported_freshness(expected: Expected, stored: StoredRun) -> Freshness:
    """Return the state of results from another tool, whose settings cannot match the suite's.

    A report of the suite's own items took their hashes. No other can be checked.
    """
    if stored.run.settings.source is None:
        return Freshness(expected, "current", stored, ["imported, so its items cannot be checked"])
    reasons = _describe_item_changes(expected.items, stored)
    return Freshness(expected, "stale" if reasons else "current", stored, reasons)


def _describe_item_changes(current_items: Sequence[Item], stored: StoredRun) -> list[str]:
    """Return phrases that count the items that differ from the run's, such as "2 items added"."""
    recorded_items = {result.id: result for result in stored.items()}
    common_items = [item for item in current_items if item.id in recorded_items]
    edited_count = 0
    must_pass_count = 0
    renamed_count = 0
    for item in common_items:
        recorded = recorded_items[item.id]
        if not is_same_item(item, recorded):
            edited_count += 1
        elif item.check_names != recorded.check_names:
            renamed_count += 1
        if item.must_pass != recorded.must_pass:
            must_pass_count += 1

    counts = {
        "added": len(current_items) - len(common_items),
        "removed": len(recorded_items) - len(common_items),
        "edited": edited_count,
        "with must_pass changed": must_pass_count,
        "with a check's name changed": renamed_count,
    }
    return _count_items(counts)


def _count_items(counts: dict[str, int]) -> list[str]:
    """Return a phrase for each change that happened to any item, such as "2 items added"."""
    phrases = []
    for change, count in counts.items():
        if count:
            noun = "item" if count == 1 else "items"
            phrases.append(f"{count} {noun} {change}")
    return phrases

"""Decides what the run of a private suite publishes.

A private run keeps its scores and its fingerprints. It has no prompts or answers, its settings
have placeholders for their text, and its classes have hashes for names. A run from before its suite
was private can be hidden in just the same way, so that the two kinds can be compared.

Hiding a record that is already hidden changes nothing.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from benchsite.records.classes import class_name
from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.placeholders import hidden_name, private_settings
from benchsite.records.result import Attempt, ItemResult, Labelling
from benchsite.records.run import Gates, Run, StoredRun
from benchsite.records.summary import Summary

HIDDEN_WARNING = "This run has warnings that are not published, because its suite is private."


def private_run(run: Run) -> Run:
    """Return a run's record as a private run has it."""
    run = replace(run, private=True, summary=_private_summary(run.summary))
    gates = with_hidden_classes(run.settings.gates, run)
    return replace(
        run,
        settings=replace(private_settings(run.settings), gates=gates),
        # A warning may quote a program, such as a verifier, or a server.
        warnings=[HIDDEN_WARNING] if run.warnings else [],
    )


def private_result(result: ItemResult) -> ItemResult:
    """Return an item's result as a private run has it."""
    return replace(result, attempts=[private_attempt(attempt) for attempt in result.attempts])


def private_attempt(attempt: Attempt) -> Attempt:
    """Return an attempt in which the expected and the predicted labels are hidden."""
    if not attempt.labels:
        return attempt
    labels = []
    for labelling in attempt.labels:
        expected = _hidden_label(labelling.expected)
        predicted = _hidden_prediction(labelling.predicted)
        labels.append(Labelling(expected, predicted, labelling.question))
    return replace(attempt, labels=labels)


def with_hidden_classes(gates: Gates, run: Run) -> Gates:
    """Return the gates with each floor of a class under the name that a private run gives it."""
    if not run.private or not gates.min_scores:
        return gates
    min_scores = {}
    for name, floor in gates.min_scores.items():
        min_scores[_hidden_class_for(name, run.summary) or name] = floor
    return replace(gates, min_scores=min_scores)


def _hidden_class_for(name: str, summary: Summary) -> str | None:
    """Return the class of a private run that a user knows by this name, if there is one."""
    for question in {cell.question for cell in summary.confusion}:
        prefix = class_name(question, label="")
        if name.startswith(prefix):
            hidden_class = class_name(question, _hidden_label(name.removeprefix(prefix)))
            if hidden_class in summary.classes:
                return hidden_class
    return None


def _private_summary(summary: Summary) -> Summary:
    """Return the totals that a run's items would give if their labels were hidden."""
    hidden_by_name = {}
    confusion = []
    for cell in summary.confusion:
        for label in (cell.expected, cell.predicted):
            if label is not None:
                name = class_name(cell.question, label)
                hidden_by_name[name] = class_name(cell.question, _hidden_label(label))
        expected = _hidden_label(cell.expected)
        predicted = _hidden_prediction(cell.predicted)
        confusion.append(replace(cell, expected=expected, predicted=predicted))
    confusion.sort(key=lambda cell: (cell.question, cell.expected, cell.predicted or ""))

    classes = {}
    for name, figures in summary.classes.items():
        classes[hidden_by_name.get(name) or _hidden_label(name)] = figures
    return replace(summary, classes=dict(sorted(classes.items())), confusion=confusion)


def _hidden_label(label: str) -> str:
    return hidden_name("class", label)


def _hidden_prediction(label: str | None) -> str | None:
    return None if label is None else _hidden_label(label)


@dataclass(frozen=True)
class HiddenRun:
    """This shows a stored run as it would be if its suite had been private."""

    original: StoredRun

    @cached_property
    def run(self) -> Run:
        """Return the run's record, with its text hidden."""
        return private_run(self.original.run)

    @property
    def path(self) -> str:
        """Return the path of the bundle, relative to the project's folder."""
        return self.original.path

    def items(self, ids: Iterable[str] | None = None) -> list[ItemResult]:
        """Return the result of each item, with its labels hidden."""
        return [private_result(result) for result in self.original.items(ids)]

    def verdicts(self) -> list[ItemResult]:
        """Return the result of each item, with its labels hidden, and perhaps without its usage."""
        return [private_result(result) for result in self.original.verdicts()]

    def inputs(self, ids: Iterable[str] | None = None) -> dict[str, Item]:
        """Return no prompts."""
        return {}

    def outputs(self, ids: Iterable[str] | None = None) -> dict[str, list[Output]]:
        """Return no answers."""
        return {}


def as_private(stored: StoredRun) -> StoredRun:
    """Return a stored run with its text hidden, unless it was stored that way."""
    if isinstance(stored, HiddenRun) or is_stored_without_text(stored.run):
        return stored
    return HiddenRun(stored)


def is_stored_without_text(run: Run) -> bool:
    """Return True for a private run, but not for its local copy, which has files of text too."""
    return run.private and len(run.files) == 1

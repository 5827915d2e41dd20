"""Works out how well a run classified its items, from the results of its `label` checks.

A *class* is a label that an item can have. Its *recall* is the share of its items that were given
that label. Its *precision* is the share of the items given that label that really have it. *F1* is
the harmonic mean of the two.

A suite may put several *questions* about each item, such as its topic and its urgency. The name of
a class then starts with its question, as in "urgency: high".
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from benchsite.records.result import Attempt, ItemResult, Labelling


@dataclass(frozen=True, slots=True)
class ClassSummary:
    """These are the figures of one class. A ratio with nothing to divide by is 0."""

    precision: float
    recall: float
    f1: float
    items: int
    """This many scored items really have this label."""


@dataclass(frozen=True, slots=True)
class ConfusionCell:
    """This counts the attempts that gave one label where another, or the same, was right."""

    question: str
    """This is empty unless the run has several questions."""
    expected: str
    predicted: str | None
    """This is None for answers in which no single label could be found."""
    attempts: int


def class_name(question: str, label: str) -> str:
    """Return what reports call a class. `question` is empty unless there are several."""
    return f"{question}: {label}" if question else label


def labellings_by_check(attempts: Sequence[Attempt]) -> list[list[Labelling]]:
    """Return, for each of an item's `label` checks, what it read in each attempt."""
    by_check: dict[int, list[Labelling]] = {}
    for attempt in attempts:
        for index, labelling in enumerate(attempt.labels or ()):
            by_check.setdefault(index, []).append(labelling)
    return list(by_check.values())


def has_several_questions(items: Iterable[ItemResult]) -> bool:
    """Return whether the `label` checks of these items put more than one question."""
    questions = set()
    for item in items:
        for labellings in labellings_by_check(item.attempts):
            questions.add(labellings[0].question)
    return len(questions) > 1


def summarise_classes(
    items: Sequence[ItemResult],
) -> tuple[dict[str, ClassSummary], list[ConfusionCell]]:
    """Return the figures of each class that was expected or predicted, and the confusion matrix.

    Each item counts once in the figures, so its attempts share a weight of 1.
    """
    item_counts: Counter[str] = Counter()
    predicted_weights: defaultdict[str, float] = defaultdict(float)
    correct_weights: defaultdict[str, float] = defaultdict(float)
    attempt_counts: Counter[tuple[str, str, str | None]] = Counter()
    for question, labellings in _labellings_with_questions(items):
        expected = labellings[0].expected
        item_counts[class_name(question, expected)] += 1
        for predicted, count in Counter(labelling.predicted for labelling in labellings).items():
            attempt_counts[question, expected, predicted] += count
            if predicted is None:
                continue
            weight = count / len(labellings)
            predicted_weights[class_name(question, predicted)] += weight
            if predicted == expected:
                correct_weights[class_name(question, predicted)] += weight

    classes = {}
    for name in sorted({*item_counts, *predicted_weights}):
        classes[name] = _summarise_class(
            correct_weights[name], predicted_weights[name], item_counts[name]
        )
    confusion = [ConfusionCell(*cell, count) for cell, count in attempt_counts.items()]
    confusion.sort(key=lambda cell: (cell.question, cell.expected, cell.predicted or ""))
    return classes, confusion


def _labellings_with_questions(
    items: Sequence[ItemResult],
) -> Iterator[tuple[str, list[Labelling]]]:
    """Yield what each `label` check of each item read, after its question if there are several."""
    names_questions = has_several_questions(items)
    for item in items:
        for labellings in labellings_by_check(item.attempts):
            question = labellings[0].question if names_questions else ""
            yield question, labellings


def _summarise_class(correct: float, predicted: float, items: int) -> ClassSummary:
    """Return a class's figures, from how many items were given its label, and rightly so."""
    return ClassSummary(
        precision=correct / predicted if predicted else 0.0,
        recall=correct / items if items else 0.0,
        f1=2 * correct / (predicted + items),
        items=items,
    )

"""Precision, recall, F1 and the confusion matrix of a run with `label` checks."""

import random
import re

import pytest

from benchsite.records.result import Attempt, ItemResult, Labelling
from benchsite.records.summary import summarise
from tests.support.needs import scikit_learn_metrics
from tests.support.server import failure
from tests.support.sites import Page

OUTAGE = "outage"
UNREAD = "unread"


def random_items(rng):
    """Return items with a label each. Class "a" is never given, and "z" is never right."""
    right_labels = "abcde"[: rng.randint(2, 5)]
    repeats = rng.choice([1, 1, 3])
    items = []
    for index in range(rng.randint(3, 60)):
        expected = rng.choice(right_labels)
        attempts = []
        for _ in range(repeats):
            given = rng.choice([expected] * 4 + [*right_labels, "z", None, OUTAGE])
            if given == OUTAGE:
                attempts.append(Attempt("error"))
                continue
            if given == "a":
                given = None
            status = "pass" if given == expected else "fail"
            labels = [Labelling(expected, given)]
            attempts.append(Attempt(status, float(given == expected), labels=labels))
        items.append(ItemResult(id=str(index), fingerprint="", attempts=attempts))
    return items


@pytest.mark.slow
def test_the_figures_are_those_of_scikit_learn():
    metrics = scikit_learn_metrics()
    rng = random.Random(1)
    for _ in range(100):
        items = random_items(rng)
        right = []
        given = []
        weights = []
        for item in items:
            labellings = [attempt.labels[0] for attempt in item.attempts if attempt.labels]
            for labelling in labellings:
                right.append(labelling.expected)
                given.append(labelling.predicted or UNREAD)
                weights.append(1 / len(labellings))
        classes = sorted({*right, *given} - {UNREAD})
        options = {"labels": classes, "sample_weight": weights, "zero_division": 0}

        summary = summarise(items)

        assert list(summary.classes) == classes
        columns = metrics.precision_recall_fscore_support(right, given, **options)
        for field, column in zip(("precision", "recall", "f1", "items"), columns, strict=True):
            ours = [getattr(figures, field) for figures in summary.classes.values()]
            assert ours == pytest.approx(list(column))
        macro_f1 = metrics.f1_score(right, given, average="macro", **options)
        assert summary.macro_f1 == pytest.approx(macro_f1)

        labels = [*classes, UNREAD]
        matrix = [[0] * len(labels) for _ in labels]
        for cell in summary.confusion:
            column_index = labels.index(cell.predicted or UNREAD)
            matrix[labels.index(cell.expected)][column_index] = cell.attempts
        assert matrix == metrics.confusion_matrix(right, given, labels=labels).tolist()


def run_labels(workspace, pairs, options=("fraud", "billing", "other")):
    """Run an item for each pair of a right label and an answer, and return what is printed."""
    items = []
    for index, (right, answer) in enumerate(pairs):
        check = {"type": "label", "value": right, "options": list(options)}
        items.append({"id": f"q{index}", "prompt": f"{index}:{answer}", "checks": [check]})
    workspace.configure()
    workspace.write("suites/s.yaml", {"items": items, "gates": {"min_coverage": 0.5}})

    def script(request):
        answer = request.prompt.partition(":")[2]
        return failure(500) if answer == OUTAGE else answer

    workspace.server.script = script
    return workspace("run").out


def words_of(terminal_text):
    """Return text without the lines of its tables, and with single spaces."""
    return " ".join(re.sub(r"[\u2500-\u257f|]", " ", terminal_text).split())


TICKETS = [
    ("fraud", "Fraud"),
    ("fraud", "Fraud"),
    ("fraud", "Billing"),
    ("fraud", ""),
    ("billing", "Billing"),
    ("billing", "Other"),
    ("billing", "Who knows?"),
    ("billing", OUTAGE),
]
MATRIX = "billing fraud other (no label) billing 1 0 1 1 fraud 1 2 0 1"


def test_an_answer_without_a_label_lowers_recall_and_an_error_counts_nowhere(empty):
    run_labels(empty, TICKETS)
    run = empty.json("show", "latest")
    assert run["classes"] == {
        "billing": {"precision": 0.5, "recall": 1 / 3, "f1": 0.4, "items": 3},
        "fraud": {"precision": 1, "recall": 0.5, "f1": 2 / 3, "items": 4},
        "other": {"precision": 0, "recall": 0, "f1": 0, "items": 0},
    }
    assert run["macro_f1"] == pytest.approx((0.4 + 2 / 3) / 3)


@pytest.mark.slow
def test_the_matrix_is_in_the_terminal_and_on_the_page_of_the_run(empty):
    printed_by_run = words_of(run_labels(empty, TICKETS))
    printed_by_show = words_of(empty("show", "latest").out)
    run_id = empty.json("show", "latest")["id"]
    empty("build")
    html = Page(empty.path / f"site/runs/{run_id}.html").text
    markdown = Page(empty.path / f"site/runs/{run_id}.md").text
    for text in (printed_by_run, printed_by_show, html, markdown):
        assert MATRIX in text
        assert "fraud 4 100.0% 50.0% 66.7%" in text
        assert "macro F1 35.6%" in text


def test_many_classes_get_a_list_of_mistakes_in_place_of_a_matrix(empty):
    options = [f"c{number}" for number in range(13)]
    pairs = [(option, option) for option in options]
    text = words_of(run_labels(empty, [*pairs, ("c1", "c2"), *[("c3", "c4")] * 2], options))
    assert "Right Given Attempts c3 c4 2 c1 c2 1" in text
    assert "confusion matrix" not in text


def test_each_field_has_classes_of_its_own(empty):
    empty.configure()
    checks = [
        {"type": "label", "field": field, "value": "high", "options": ["low", "high"]}
        for field in ("risk", "urgency")
    ]
    empty.attempt({"checks": checks}, lambda _: '{"risk": "high", "urgency": "low"}')
    classes = empty.json("show", "latest")["classes"]
    f1_by_class = {name: figures["f1"] for name, figures in classes.items()}
    assert f1_by_class == {"risk: high": 1, "urgency: high": 0, "urgency: low": 0}
    assert empty("show", "latest").out.count("confusion matrix") == 2


def test_a_run_without_label_checks_has_no_classes(plain):
    run = plain.measure()
    assert (run["classes"], run["macro_f1"], run["scores"]) == ({}, None, {})

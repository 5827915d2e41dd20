"""Importing groups of tasks from lm-evaluation-harness."""

import json
import sys

import pytest

from tests.importers.reports import import_runs, items_of, stored_setup

SCORES_BY_TASK = {"algebra": [1, 1], "geometry": [1], "law": [0], "sums": [1, 0]}
EXAM = {"science": ["algebra", "geometry"], "exam": ["science", "law"], "sums": []}


def output(members_by_group=EXAM, tasks_with_samples=SCORES_BY_TASK):
    """Return the files of four tasks. Only the groups `exam` and `science` have totals."""
    report = {"model_name": "m", "group_subtasks": members_by_group, "configs": {}, "n-samples": {}}
    report["results"] = {"exam": {"acc,none": 0.75}, "science": {"acc,none": 1}, "nightly": {}}
    files = {"results_1.json": report}
    for task, scores in SCORES_BY_TASK.items():
        report["results"][task] = {"acc,none": sum(scores) / len(scores)}
        report["configs"][task] = {"doc_to_text": "{{ question }}", "num_fewshot": 5}
        report["n-samples"][task] = {"original": len(scores), "effective": len(scores)}
        samples = [{"doc_id": index, "doc": {}, "acc": score} for index, score in enumerate(scores)]
        if task in tasks_with_samples:
            files[f"samples_{task}_1.jsonl"] = "\n".join(json.dumps(sample) for sample in samples)
    return files


def by_suite(workspace, files):
    return {run["suite"]: run for run in import_runs(workspace, files)}


def test_a_group_is_one_suite_whose_groups_are_its_tasks(empty):
    runs = by_suite(empty, output())
    exam = runs["exam"]
    assert (list(runs), exam["score"], exam["warnings"]) == (["exam", "sums"], 0.75, [])
    assert {item_id: item["group"] for item_id, item in items_of(empty, exam).items()} == {
        "algebra/0": "algebra",
        "algebra/1": "algebra",
        "geometry/0": "geometry",
        "law/0": "law",
    }
    assert list(items_of(empty, runs["sums"])) == ["0", "1"]


def test_a_group_without_a_total_is_not_a_suite(empty):
    files = output(EXAM | {"nightly": ["exam", "sums"]})
    assert list(by_suite(empty, files)) == ["exam", "sums"]


def test_the_only_task_of_a_group_keeps_its_name(empty):
    assert list(by_suite(empty, output({"exam": ["law"]}))) == list(SCORES_BY_TASK)


def test_tasks_that_are_scored_by_different_metrics_stay_apart(empty):
    files = output()
    files["results_1.json"]["results"]["law"] = {"f1,none": 0.5}
    assert list(by_suite(empty, files)) == ["science", "law", "sums"]


def test_a_group_that_lacks_a_tasks_samples_is_partial(empty):
    exam = by_suite(empty, output(tasks_with_samples=["algebra", "law"]))["exam"]
    assert (exam["partial"], exam["warnings"][0]) == (True, "The file holds 3 of the 4 items.")


@pytest.mark.parametrize(("totals", "score"), [({"acc,none": 0.7}, 0.7), ({"f1,none": 0.1}, 0.75)])
def test_a_group_without_samples_has_its_total(empty, totals, score):
    files = output(tasks_with_samples=[])
    files["results_1.json"]["results"]["exam"] = totals
    exam = by_suite(empty, files)["exam"]
    assert (exam["score"], exam["totals_only"], exam["item_count"]) == (score, True, 4)


def test_the_settings_of_every_task_are_recorded(empty):
    files = output()
    files["results_1.json"]["configs"]["law"] = {"doc_to_text": "{{ case }}", "num_fewshot": 0}
    setup = stored_setup(empty, by_suite(empty, files)["exam"])
    assert setup["template"][0]["content"] == "{{ question }}\n\n{{ case }}"
    assert setup["params"] == {
        "metric": "acc,none",
        "algebra.shots": 5,
        "geometry.shots": 5,
        "law.shots": 0,
    }


def test_samples_find_a_results_file_that_the_user_named(empty):
    files = output()
    files["nightly_1.json"] = files.pop("results_1.json")
    assert list(by_suite(empty, files)) == ["exam", "sums"]


@pytest.mark.slow
def test_a_harness_names_its_items_by_task_whatever_their_groups(plain):
    for name, content in output().items():
        plain.write(name, content if isinstance(content, str) else json.dumps(content))
    command = [sys.executable, "-c", "import os; os.utime('results_1.json', (1, 1))"]
    harness = {"command": command, "result": "results_1.json", "read": "lm-eval"}
    plain.write("suites/own.yaml", {"harness": harness})
    (run,) = plain.json("run", "own")["runs"]
    assert list(items_of(plain, run))[-3:] == ["law/0", "sums/0", "sums/1"]

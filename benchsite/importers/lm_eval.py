"""Importing the output of lm-evaluation-harness.

It writes the totals of all tasks to `results_TIME.json`, and may write each task's items to
`samples_TASK_TIME.jsonl` beside it. Either file may be named, and each task becomes one run.

A total's key is `METRIC,FILTER`, such as `exact_match,strict-match`. The filter is the way that the
answer was extracted from the model's output.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchsite.errors import UserError
from benchsite.files.json_lines import json_values
from benchsite.files.text import display_path, read_text
from benchsite.importers.base import (
    ImportedAttempt,
    ImportedRun,
    Importer,
    ReportFile,
    output_as_turns,
    parse_time,
    prompt_as_messages,
)

_DETECTION_CHARACTERS = 200


def _is_output(file: ReportFile) -> bool:
    """Return whether the file is a results file or a samples file."""
    if file.has_keys("results", "configs"):
        return True
    return file.path.name.startswith("samples_") and '"doc_id"' in file.text[:_DETECTION_CHARACTERS]


def _read_output(file: ReportFile) -> Iterator[ImportedRun]:
    """Yield a run for each task in the results file, which is `file` or is beside it."""
    timestamp = file.path.stem.rpartition("_")[2]
    if not file.has_keys("results"):
        results_path = file.path.with_name(f"results_{timestamp}.json")
        if not results_path.exists():
            raise UserError(
                f"{file.name}: these samples need {results_path.name} beside them. Put it there."
            )
        file = ReportFile(results_path)

    report = file.json
    for task, config in report["configs"].items():
        score_key = _choose_score_key(report, task)
        if score_key is None:
            yield ImportedRun(suite=task)  # The caller warns that this task has no score.
            continue
        samples_path = file.path.with_name(f"samples_{task}_{timestamp}.jsonl")
        generation_params = config.get("generation_kwargs") or {}
        yield ImportedRun(
            suite=task,
            model=report.get("model_name") or report["config"]["model"],
            rows=_read_samples(samples_path, score_key),
            headline=report["results"][task][score_key],
            size=report.get("n-samples", {}).get(task, {}).get("original"),
            time=parse_time(report.get("date")),
            system=report.get("system_instruction"),
            template=str(config.get("doc_to_text") or ""),
            params=generation_params | {"shots": config.get("num_fewshot"), "metric": score_key},
        )


def _choose_score_key(report: dict[str, Any], task: str) -> str | None:
    """Return the key of a task's first total that is from 0 to 1, and is better when higher."""
    totals: dict[str, Any] = report["results"][task]
    higher_is_better = report.get("higher_is_better", {}).get(task, {})
    for key, value in totals.items():
        metric, comma, _filter = key.partition(",")
        if not comma or metric.endswith("_stderr") or higher_is_better.get(metric) is False:
            continue
        if isinstance(value, int | float) and 0 <= value <= 1:
            return key
    return None


def _read_samples(path: Path, score_key: str) -> list[ImportedAttempt]:
    """Return an attempt for each of a task's samples, or none if they have no scores to give."""
    if not path.exists():
        return []
    metric, _, filter_name = score_key.partition(",")
    samples = []
    for _line, sample in json_values(read_text(path), display_path(path)):
        if sample.get("filter", filter_name) == filter_name:  # Each filter repeats every sample.
            samples.append(sample)
    samples.sort(key=lambda sample: sample["doc_id"])
    # Some metrics, such as BLEU, exist only for the task as a whole.
    if not all(isinstance(sample.get(metric), int | float) for sample in samples):
        return []

    attempts = [_read_sample(sample, metric) for sample in samples]
    if len({attempt.id for attempt in attempts}) == len(attempts):
        return attempts
    # The data set's own ids are not unique, so use each sample's position in it.
    return [
        replace(attempt, id=str(sample["doc_id"]))
        for attempt, sample in zip(attempts, samples, strict=True)
    ]


def _read_sample(sample: dict[str, Any], metric: str) -> ImportedAttempt:
    """Return one sample as an attempt. Its `doc` is the row of the task's data set."""
    doc = sample["doc"]
    item_id = doc.get("id") if isinstance(doc, dict) else None
    if item_id is None:
        item_id = sample["doc_id"]

    # A multiple-choice task makes a request for each choice, so it has no single response.
    responses = sample.get("resps")
    output = responses[0][0] if responses and len(responses) == 1 else sample.get("filtered_resps")
    return ImportedAttempt(
        id=str(item_id),
        score=float(sample[metric]),
        detail=f"the target is {sample.get('target')}",
        content=[doc, sample.get("target")],
        messages=prompt_as_messages(_first_prompt(sample)),
        turns=output_as_turns(output),
    )


def _first_prompt(sample: dict[str, Any]) -> Any:
    """Return the prompt of a sample's first request, or None if it was not logged."""
    arguments = sample.get("arguments")
    if not isinstance(arguments, dict):
        return None
    prompt = arguments.get("gen_args_0", {}).get("arg_0")
    return prompt[0] if isinstance(prompt, list) else prompt


LM_EVAL = Importer(detect=_is_output, read=_read_output)

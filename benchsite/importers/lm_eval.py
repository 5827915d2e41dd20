"""Importing the output of lm-evaluation-harness.

It writes the totals of all tasks to `results_TIME.json`, and may write each task's items to
`samples_TASK_TIME.jsonl` beside it. Either file may be named. Each task is read as one run,
which names the group that it is a part of, if there is one.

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
from benchsite.importers.lm_eval_groups import groups_by_task
from benchsite.importers.lm_eval_metrics import (
    OtherFigures,
    Sample,
    choose_score_key,
    read_other_figures,
    samples_for,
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
        file = ReportFile(_results_beside(file, timestamp))

    report = file.json
    groups = groups_by_task(report)
    for task, config in report["configs"].items():
        score_key = choose_score_key(report, task)
        if score_key is None:
            yield ImportedRun(suite=task)  # The caller warns that this task has no score.
            continue
        samples_path = file.path.with_name(f"samples_{task}_{timestamp}.jsonl")
        samples = _read_samples(samples_path, score_key)
        others = read_other_figures(report, task, score_key, samples)
        generation_params = config.get("generation_kwargs") or {}
        yield ImportedRun(
            suite=task,
            model=report.get("model_name") or report["config"]["model"],
            rows=_as_attempts(samples, score_key, others),
            headline=report["results"][task][score_key],
            metrics=others.totals,
            size=report.get("n-samples", {}).get(task, {}).get("original"),
            time=parse_time(report.get("date")),
            system=report.get("system_instruction"),
            template=str(config.get("doc_to_text") or ""),
            params=generation_params | {"shots": config.get("num_fewshot"), "metric": score_key},
            part_of=groups.get(task),
        )


def _results_beside(samples_file: ReportFile, timestamp: str) -> Path:
    """Return the path of the results file that was written with some samples."""
    usual_path = samples_file.path.with_name(f"results_{timestamp}.json")
    if usual_path.exists():
        return usual_path
    # With `--output_path NAME.json`, the file's name starts with NAME instead of "results".
    for path in sorted(usual_path.parent.iterdir()):
        if path.name.endswith(f"_{timestamp}.json"):
            return path
    raise UserError(
        f"{samples_file.name}: these samples need {usual_path.name} beside them. Put it there."
    )


def _read_samples(path: Path, score_key: str) -> list[Sample]:
    """Return a task's samples for all its filters, or none if they have no scores to give."""
    if not path.exists():
        return []
    samples = [sample for _line, sample in json_values(read_text(path), display_path(path))]
    metric, _, _filter = score_key.partition(",")
    # Some metrics, such as BLEU, exist only for the task as a whole.
    scores = [sample.get(metric) for sample in samples_for(score_key, samples)]
    if not scores or not all(isinstance(score, int | float) for score in scores):
        return []
    return samples


def _as_attempts(
    all_samples: list[Sample], score_key: str, others: OtherFigures
) -> list[ImportedAttempt]:
    """Return an attempt for each document of a task's data set."""
    metric, _, _filter = score_key.partition(",")
    samples = samples_for(score_key, all_samples)
    samples.sort(key=lambda sample: sample["doc_id"])
    attempts = [_read_sample(sample, metric, others) for sample in samples]
    if len({attempt.id for attempt in attempts}) == len(attempts):
        return attempts
    # The data set's own ids are not unique, so use each sample's position in it.
    return [
        replace(attempt, id=str(sample["doc_id"]))
        for attempt, sample in zip(attempts, samples, strict=True)
    ]


def _read_sample(sample: Sample, metric: str, others: OtherFigures) -> ImportedAttempt:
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
        choices=_read_choices(sample),
        turns=output_as_turns(output),
        # A run's metric is the mean over its attempts, so each attempt carries the task's totals.
        metrics=others.totals | others.metrics.get(sample["doc_id"], {}),
        scores=others.scores.get(sample["doc_id"], {}),
    )


def _first_prompt(sample: Sample) -> Any:
    """Return the prompt of a sample's first request, or None if it was not logged."""
    arguments = sample.get("arguments")
    if not isinstance(arguments, dict):
        return None
    prompt = arguments.get("gen_args_0", {}).get("arg_0")
    return prompt[0] if isinstance(prompt, list) else prompt


def _read_choices(sample: Sample) -> dict[str, str]:
    """Return a multiple-choice sample's options, numbered from 0 as its target is.

    Each request asks how likely one continuation of a prompt is. Usually the prompt is the same,
    and the continuations are the options. In a task such as Winogrande, it is the other way round.
    """
    arguments = sample.get("arguments")
    if not isinstance(arguments, dict):
        return {}
    prompts = []
    continuations = []
    for request in arguments.values():
        prompt = request.get("arg_0")
        continuation = request.get("arg_1")
        # A request to generate has settings in place of a continuation. The metric
        # `acc_mutual_info` asks about each option a second time, with no prompt.
        if prompt and isinstance(prompt, str) and isinstance(continuation, str):
            prompts.append(prompt)
            continuations.append(continuation)
    if len(prompts) < 2:
        return {}

    prompts_differ = len(set(prompts)) > 1
    choices = {}
    for index, continuation in enumerate(continuations):
        # The lines before a prompt's last one are examples, which all the prompts share.
        start = prompts[index].splitlines()[-1] if prompts_differ else ""
        choices[str(index)] = (start + continuation).strip()
    return choices


LM_EVAL = Importer(detect=_is_output, read=_read_output)

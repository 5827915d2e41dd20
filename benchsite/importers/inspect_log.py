"""Importing a log of the Inspect evaluation framework, saved as `.json` or `.eval`.

A log becomes one run. Each "sample" is an item, and its "epochs" are repeats.
"""

from collections.abc import Iterator
from typing import Any

from benchsite.importers.base import (
    ImportedAttempt,
    ImportedRun,
    Importer,
    ReportFile,
    output_as_turns,
    parse_time,
    prompt_as_messages,
)
from benchsite.importers.inspect_archive import read_eval_archive
from benchsite.importers.inspect_scores import (
    Sample,
    ScoreOrigin,
    choose_score_names,
    main_score,
    named_scores,
)
from benchsite.records.item import Message, message_text
from benchsite.records.outcome import Usage

_SAMPLING_PARAMS = (
    "temperature",
    "top_p",
    "top_k",
    "max_tokens",
    "seed",
    "reasoning_effort",
    "reasoning_tokens",
)


def _is_log(file: ReportFile) -> bool:
    return file.is_zip or file.has_keys("eval", "plan")


def _read_log(file: ReportFile) -> Iterator[ImportedRun]:
    """Yield the log's one run. If the log has several scores, the first is the main one."""
    log = read_eval_archive(file) if file.is_zip else file.json
    evaluation = log["eval"]
    dataset = evaluation.get("dataset") or {}
    results = log.get("results") or {}
    scores = results.get("scores") or [{}]
    scorer = scores[0].get("scorer")
    score_name = scores[0].get("name")
    metrics = scores[0].get("metrics", {})
    overall_metric = metrics.get("accuracy") or metrics.get("mean") or {}

    model_config = evaluation.get("model_generate_config") or {}
    plan = log.get("plan") or {}
    config = model_config | plan.get("config", {})
    legacy_warnings = []
    if len(scores) > 1:
        legacy_warnings.append(f'The log has several scores. The first, "{score_name}", was used.')

    samples = _in_dataset_order(log.get("samples") or [], dataset.get("sample_ids") or [])
    names = choose_score_names(samples)
    yield ImportedRun(
        suite=evaluation["task"],
        model=evaluation["model"],
        rows=[_read_sample(sample, scorer, score_name, names) for sample in samples],
        headline=overall_metric.get("value"),
        size=dataset.get("samples"),
        time=parse_time(evaluation.get("created")),
        system=config.get("system_message"),
        params={name: config[name] for name in _SAMPLING_PARAMS if name in config},
        legacy_warnings=legacy_warnings,
    )


def _in_dataset_order(samples: list[Sample], sample_ids: list[Any]) -> list[Sample]:
    """Return `samples` in the order of `sample_ids`, and then by id and epoch."""
    position_by_id = {str(sample_id): index for index, sample_id in enumerate(sample_ids)}

    def sort_key(sample: Sample) -> tuple[int, str, int]:
        sample_id = str(sample["id"])
        return position_by_id.get(sample_id, 0), sample_id, sample.get("epoch") or 0

    return sorted(samples, key=sort_key)


def _read_sample(
    sample: Sample, scorer: str | None, score_name: str | None, names: dict[ScoreOrigin, str]
) -> ImportedAttempt:
    """Return one epoch of one sample as an attempt. `names` are those of its named scores."""
    error = sample.get("error")
    if error:
        score = None
        detail = error["message"]
    else:
        score = main_score(sample, scorer, score_name)
        detail = f"the target is {sample.get('target')}"

    messages = _read_prompt(sample)
    output = sample.get("output") or {}
    answer = None
    if output.get("choices"):
        answer = _text_of(output["choices"][0]["message"], sample)
    seconds = output.get("time")
    return ImportedAttempt(
        id=str(sample["id"]),
        score=score,
        detail=detail,
        content=[messages, sample.get("target"), sample.get("choices") or None],
        messages=messages,
        turns=output_as_turns(answer),
        latency_ms=None if seconds is None else seconds * 1000,
        usage=_total_usage(sample),
        scores=named_scores(sample, names),
    )


def _read_prompt(sample: Sample) -> list[Message]:
    """Return the sample's input, which is text or a conversation, as messages."""
    prompt = sample["input"]
    if isinstance(prompt, str):
        return prompt_as_messages(prompt)
    return [{"role": message["role"], "content": _text_of(message, sample)} for message in prompt]


def _text_of(message: dict[str, Any], sample: Sample) -> str:
    """Return a message's text. Inspect replaces long text by a link to a sample's attachment."""
    text = message_text({"content": message.get("content")})
    attachments = sample.get("attachments") or {}
    return str(attachments.get(text.removeprefix("attachment://"), text))


def _total_usage(sample: Sample) -> Usage:
    """Return the tokens of all the models that a sample used. A total of zero is unknown."""
    usage_by_model = sample.get("model_usage") or {}
    input_tokens = sum(usage["input_tokens"] for usage in usage_by_model.values())
    output_tokens = sum(usage["output_tokens"] for usage in usage_by_model.values())
    return Usage(input_tokens=input_tokens or None, output_tokens=output_tokens or None)


INSPECT = Importer(detect=_is_log, read=_read_log)

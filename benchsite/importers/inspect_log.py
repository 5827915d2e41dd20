"""Importing a log of the Inspect evaluation framework, saved as `.json` or `.eval`.

A log becomes one run. Each "sample" is an item, and its "epochs" are repeats.
"""

from collections.abc import Iterator
from string import ascii_uppercase
from typing import Any

from benchsite.importers.base import (
    ImportedAttempt,
    ImportedRun,
    Importer,
    ReportFile,
    output_as_turns,
    parse_time,
    prompt_as_messages,
    sampling_params,
)
from benchsite.importers.inspect_archive import read_eval_archive
from benchsite.importers.inspect_headline import MainScore, choose_main_score
from benchsite.importers.inspect_scores import (
    Sample,
    ScoreOrigin,
    choose_score_names,
    named_scores,
    score_at,
    score_origins,
)
from benchsite.records.item import Message, message_text
from benchsite.records.outcome import Usage


def _is_log(file: ReportFile) -> bool:
    return file.is_zip or file.has_keys("eval", "plan")


def _read_log(file: ReportFile) -> Iterator[ImportedRun]:
    """Yield the log's one run."""
    log = read_eval_archive(file) if file.is_zip else file.json
    evaluation = log["eval"]
    dataset = evaluation.get("dataset") or {}
    samples = _in_dataset_order(log.get("samples") or [], dataset.get("sample_ids") or [])
    origins = score_origins(samples)
    main_score = choose_main_score(log, samples, origins)
    names = choose_score_names(origins)

    model_config = evaluation.get("model_generate_config") or {}
    plan = log.get("plan") or {}
    config = model_config | plan.get("config", {})
    params = sampling_params(config)
    if main_score.name:
        params["score"] = main_score.name

    yield ImportedRun(
        suite=evaluation["task"],
        model=evaluation["model"],
        rows=[_read_sample(sample, main_score, names) for sample in samples],
        headline=main_score.stated_mean,
        size=dataset.get("samples"),
        time=parse_time(evaluation.get("created")),
        system=config.get("system_message"),
        params=params,
        warnings=main_score.warnings,
        legacy_warnings=_legacy_warnings(log),
    )


def _legacy_warnings(log: dict[str, Any]) -> list[str]:
    """Return the warnings that version 0.1.0 gave for a log."""
    results = log.get("results") or {}
    totals = results.get("scores") or []
    if len(totals) <= 1:
        return []
    return [f'The log has several scores. The first, "{totals[0].get("name")}", was used.']


def _in_dataset_order(samples: list[Sample], sample_ids: list[Any]) -> list[Sample]:
    """Return `samples` in the order of `sample_ids`, and then by id and epoch."""
    position_by_id = {str(sample_id): index for index, sample_id in enumerate(sample_ids)}

    def sort_key(sample: Sample) -> tuple[int, str, int]:
        sample_id = str(sample["id"])
        return position_by_id.get(sample_id, 0), sample_id, sample.get("epoch") or 0

    return sorted(samples, key=sort_key)


def _read_sample(
    sample: Sample, main_score: MainScore, names: dict[ScoreOrigin, str]
) -> ImportedAttempt:
    """Return one epoch of one sample as an attempt. `names` are those of its named scores."""
    error = sample.get("error")
    if error:
        score = None
        detail = error["message"]
    else:
        score = score_at(sample, main_score.origin)
        detail = f"the target is {sample.get('target')}"
        if score is None:
            detail = "the scorer gave this sample no score"

    messages = _read_prompt(sample)
    content = [messages, sample.get("target"), sample.get("choices") or None]
    if main_score.name:
        content.append(main_score.name)
    output = sample.get("output") or {}
    answer = None
    if output.get("choices"):
        answer = _text_of(output["choices"][0]["message"], sample)
    seconds = output.get("time")
    usage_by_model = sample.get("model_usage") or {}
    usages = list(usage_by_model.values())
    cache_tokens = sum(_uncounted_cache_tokens(usage) for usage in usages)
    return ImportedAttempt(
        id=str(sample["id"]),
        score=score,
        detail=detail,
        content=content,
        messages=messages,
        choices=_read_choices(sample),
        turns=output_as_turns(answer),
        latency_ms=None if seconds is None else seconds * 1000,
        usage=_total_usage(usages, cache_tokens),
        scores=named_scores(sample, names),
        legacy_usage=_total_usage(usages, cache_tokens=0),
    )


def _read_prompt(sample: Sample) -> list[Message]:
    """Return the sample's input, which is text or a conversation, as messages."""
    prompt = sample["input"]
    if isinstance(prompt, str):
        return prompt_as_messages(prompt)
    return [{"role": message["role"], "content": _text_of(message, sample)} for message in prompt]


def _read_choices(sample: Sample) -> dict[str, str]:
    """Return a sample's options, with the labels that Inspect gives them: A to Z, then 1 and up."""
    choices = {}
    for index, choice in enumerate(sample.get("choices") or []):
        if index < len(ascii_uppercase):
            label = ascii_uppercase[index]
        else:
            label = str(index - len(ascii_uppercase) + 1)
        choices[label] = _text_of({"content": choice}, sample)
    return choices


def _text_of(message: dict[str, Any], sample: Sample) -> str:
    """Return a message's text. Inspect replaces long text by a link to a sample's attachment."""
    text = message_text({"content": message.get("content")})
    attachments = sample.get("attachments") or {}
    return str(attachments.get(text.removeprefix("attachment://"), text))


def _total_usage(usages: list[dict[str, Any]], cache_tokens: int) -> Usage:
    """Return the tokens of all the models that a sample used. A total of zero is unknown."""
    input_tokens = cache_tokens + sum(usage["input_tokens"] for usage in usages)
    output_tokens = sum(usage["output_tokens"] for usage in usages)
    return Usage(input_tokens=input_tokens or None, output_tokens=output_tokens or None)


def _uncounted_cache_tokens(usage: dict[str, Any]) -> int:
    """Return how many tokens of a model's input are missing from its `input_tokens`.

    Those are the tokens that were read from the provider's cache, or written to it.
    """
    read_count: int = usage.get("input_tokens_cache_read") or 0
    written_count: int = usage.get("input_tokens_cache_write") or 0
    cached_count = read_count + written_count
    # For some providers, older versions of Inspect include them. The total then adds up already.
    adds_up = usage["input_tokens"] + usage["output_tokens"] == usage.get("total_tokens")
    if adds_up and cached_count <= usage["input_tokens"]:
        return 0
    return cached_count


INSPECT = Importer(detect=_is_log, read=_read_log)

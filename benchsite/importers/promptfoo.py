"""Importing promptfoo's JSON output.

The file has a "result" for each test, provider (model) and prompt. Each pair of a provider and a
prompt becomes one run, and each test becomes an item.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchsite.importers.base import (
    ImportedAttempt,
    ImportedRun,
    Importer,
    ReportFile,
    number_or_none,
    output_as_turns,
    parse_time,
    prompt_as_messages,
)
from benchsite.importers.promptfoo_grading import outage_message, spoiled_metrics
from benchsite.records.fingerprint import fingerprint
from benchsite.records.outcome import Usage

_Result = dict[str, Any]

# promptfoo's `failureReason` has this value for an error, as opposed to a failed assertion.
_FAILURE_REASON_ERROR = 2
_ID_HASH_LENGTH = 12
_GRADER_ERROR = "grader_error"


class _CandidateIds(NamedTuple):
    """The ids that a test could be given, from the most readable to the most specific."""

    description: str | None
    variables_hash: str
    content_hash: str


def _is_output(file: ReportFile) -> bool:
    """Return whether the file has `results.results`, as promptfoo's output does."""
    if not file.has_keys("results"):
        return False
    evaluation = file.json["results"]
    return isinstance(evaluation, dict) and "results" in evaluation


def _read_output(file: ReportFile) -> Iterator[ImportedRun]:
    """Yield a run for each pair of a provider and a prompt."""
    evaluation = file.json["results"]
    results_by_run: dict[tuple[str, int], list[_Result]] = {}
    for result in sorted(evaluation["results"], key=lambda result: result.get("testIdx", 0)):
        provider = result["provider"].get("label") or result["provider"]["id"]
        prompt_index = result.get("promptIdx", 0)
        results_by_run.setdefault((provider, prompt_index), []).append(result)

    for (provider, prompt_index), results in results_by_run.items():
        prompt_indexes = sorted(index for name, index in results_by_run if name == provider)
        model = provider
        if len(prompt_indexes) > 1:
            model += f", prompt {prompt_indexes.index(prompt_index) + 1}"
        rows = []
        for result, item_id in zip(results, _item_ids(results), strict=True):
            rows.append(_read_result(result, item_id))
        outage_count = sum(row.reason == _GRADER_ERROR for row in rows)
        warnings = []
        if outage_count:
            warnings.append(
                f"A grader gave no verdict on {outage_count} of the answers. promptfoo counts "
                "those as failures, but here they are errors, which are not scored."
            )
        config = file.json.get("config") or {}
        yield ImportedRun(
            suite=config.get("description") or "promptfoo",
            model=model,
            rows=rows,
            headline=_stated_pass_rate(evaluation, prompt_index, outage_count),
            time=parse_time(evaluation.get("timestamp")),
            template=results[0]["prompt"].get("label"),
            warnings=warnings,
        )


def _stated_pass_rate(
    evaluation: dict[str, Any], prompt_index: int, outage_count: int
) -> float | None:
    """Return the share of tests that promptfoo says passed with one prompt, if it says.

    `outage_count` of the tests that it counts as failed are left out, because their grader failed.
    """
    if not evaluation.get("prompts"):
        return None
    metrics = evaluation["prompts"][prompt_index].get("metrics") or {}
    passed: int = metrics.get("testPassCount", 0)
    total: int = passed + metrics.get("testFailCount", 0) - outage_count
    return passed / total if total > 0 else None


def _item_ids(results: list[_Result]) -> list[str]:
    """Return an item id for each result. Repeats of one test get the same id.

    The id is the first of these that no other test shares: the test's description, a hash of its
    variables, or a hash of its variables and assertions.
    """
    tests = []
    for result in results:
        test = _CandidateIds(
            description=result["testCase"].get("description"),
            variables_hash=fingerprint(_variables(result))[:_ID_HASH_LENGTH],
            content_hash=fingerprint(_content(result))[:_ID_HASH_LENGTH],
        )
        tests.append(test)
    distinct_tests = set(tests)
    description_counts = Counter(test.description for test in distinct_tests)
    variables_counts = Counter(test.variables_hash for test in distinct_tests)

    item_ids = []
    for test in tests:
        if test.description and description_counts[test.description] == 1:
            item_ids.append(test.description)
        elif variables_counts[test.variables_hash] == 1:
            item_ids.append(test.variables_hash)
        else:
            item_ids.append(test.content_hash)
    return item_ids


def _variables(result: _Result) -> dict[str, Any]:
    """Return a test's variables, without promptfoo's internal ones."""
    variables = result.get("vars") or {}
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _content(result: _Result) -> list[Any]:
    """Return a test's variables and assertions.

    These identify the test. Its index does not, because each repeat has an index of its own.
    """
    return [_variables(result), result["testCase"].get("assert")]


def _read_result(result: _Result, item_id: str) -> ImportedAttempt:
    """Return one result as an attempt, which passes, fails or is an error."""
    response = result.get("response") or {}
    tokens = response.get("tokenUsage") or {}
    grading = result.get("gradingResult") or {}
    score = None
    reason = None
    detail = result.get("error") or ""
    latency_ms = None
    if not _is_error(result):
        score = 1.0 if result["success"] else 0.0
        if not response.get("cached"):
            latency_ms = result.get("latencyMs")
    if score == 0:
        outage = outage_message(grading, result["testCase"].get("threshold"))
        if outage:
            score = None
            reason = _GRADER_ERROR
            detail = outage
    return ImportedAttempt(
        id=item_id,
        score=score,
        reason=reason,
        detail=detail,
        content=_content(result),
        messages=prompt_as_messages(result["prompt"].get("raw")),
        turns=output_as_turns(response.get("output")),
        latency_ms=latency_ms,
        usage=Usage(
            input_tokens=tokens.get("prompt"),
            output_tokens=tokens.get("completion"),
            cost=result.get("cost") or None,
        ),
        scores=_named_scores(result),
    )


def _is_error(result: _Result) -> bool:
    """Return whether promptfoo got no answer to grade."""
    if "failureReason" in result:
        return bool(result["failureReason"] == _FAILURE_REASON_ERROR)
    response = result.get("response")
    if response:
        # The result's own `error` is no guide here, because a failed assertion sets it too.
        return bool(response.get("error"))
    return bool(result.get("error")) and not result.get("gradingResult")


def _named_scores(result: _Result) -> dict[str, float | None]:
    """Return the scores of the assertions that name a `metric`, unless their grader failed."""
    grading = result.get("gradingResult") or {}
    values = result.get("namedScores") or grading.get("namedScores") or {}
    spoiled_names = spoiled_metrics(grading)
    scores = {}
    for name, value in values.items():
        if value is not None and name not in spoiled_names:
            scores[name] = number_or_none(value)
    return scores


PROMPTFOO = Importer(detect=_is_output, read=_read_output)

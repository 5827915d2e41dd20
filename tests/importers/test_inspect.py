"""Which of an Inspect log's scores counts, and how its tokens are counted."""

import io
import json
import zipfile

import pytest

from tests.importers.reports import (
    import_files,
    inspect_log,
    make_first_version_import,
    statuses,
    stored_setup,
)


def log_with_headline(headline, place="results"):
    """Return a log in which each of four scores has a different value."""
    log = inspect_log({"lenient": "C", "strict": "I", "parts": {"tone": 0.25, "facts": 0.5}})
    log["results"]["scores"][2:] = [
        {"scorer": "parts", "name": "tone", "metrics": {"mean": {"value": 0.25}}},
        {"scorer": "parts", "name": "facts", "metrics": {"accuracy": {"value": 0.5}}},
    ]
    log[place]["headline" if place == "results" else "headline_metric"] = headline
    return log


@pytest.mark.parametrize(
    ("headline", "place", "score"),
    [
        ({"scorer": "strict", "score": "strict"}, "results", 0),
        ({"scorer": "parts", "score": "facts", "metric": "accuracy"}, "results", 0.5),
        ({"metric": "mean"}, "eval", 0.25),
        ({"scorer": "strict", "metric": "removed"}, "eval", 1),
    ],
)
def test_the_headline_is_the_score(empty, headline, place, score):
    run = import_files(empty, {"log.json": log_with_headline(headline, place)})
    assert (run["score"], run["warnings"]) == (score, [])


def test_a_log_that_was_cut_short_uses_the_headline_that_its_task_declares(empty):
    log = log_with_headline({"scorer": "parts", "score": "facts"}, "eval") | {"results": None}
    assert import_files(empty, {"log.json": log})["score"] == 0.5


def test_items_are_the_same_only_if_the_same_score_counts(empty):
    undeclared, first, second = (
        import_files(empty, {"log.json": log_with_headline(headline)})
        for headline in (None, {"scorer": "lenient"}, {"scorer": "strict"})
    )
    assert first["id"] == undeclared["id"]
    assert second["fingerprints"]["items"] != first["fingerprints"]["items"]
    assert stored_setup(empty, second)["params"] == {"score": "strict"}


@pytest.mark.parametrize("rating", [7, "good"])
def test_a_headline_on_another_scale_gives_way_to_the_first_score(empty, rating):
    log = inspect_log({"match": "C", "rating": rating})
    log["results"]["headline"] = {"scorer": "rating"}
    run = import_files(empty, {"log.json": log})
    assert run["score"] == 1
    assert '"rating", is not a number from 0 to 1' in run["warnings"][0]


def test_a_sample_without_the_score_borrows_no_other(empty):
    log = inspect_log(
        {"parts": {"facts": 0, "tone": 1}, "lenient": "C"},
        {"lenient": "C"},
        {"parts": {"tone": 1}, "lenient": "C"},
    )
    run = import_files(empty, {"log.json": log}, code=3)
    assert statuses(empty, run) == {"q0": "fail", "q1": "error", "q2": "error"}


def test_a_scorer_that_scored_nothing_is_not_replaced_by_another(empty):
    log = inspect_log({"lenient": "C"})
    log["results"]["scores"].insert(0, {"scorer": "judge", "name": "judge"})
    assert import_files(empty, {"log.json": log}, code=3)["score"] is None


def test_an_unscored_sample_in_an_archive_is_an_error(empty):
    log = inspect_log({"judge": "C"}, {"judge": float("nan")})
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for sample in log.pop("samples"):
            archive.writestr(f"samples/{sample['id']}.json", json.dumps(sample))
        archive.writestr("header.json", json.dumps(log))
    empty.write("log.eval", content.getvalue())
    (run,) = empty.json("import", "log.eval", code=3)["runs"]
    assert statuses(empty, run) == {"q0": "pass", "q1": "error"}


def log_with_cache(input_tokens, read, written):
    log = inspect_log({"match": "C"})
    usage = {"input_tokens": input_tokens, "output_tokens": 5, "total_tokens": 105}
    cache = {"input_tokens_cache_read": read, "input_tokens_cache_write": written}
    log["samples"][0]["model_usage"] = {"m": usage | cache}
    return {"log.json": log}


@pytest.mark.parametrize("counts", [(10, 60, 30), (70, 30, None), (100, 60, None)])
def test_cached_tokens_are_counted_once(empty, counts):
    assert import_files(empty, log_with_cache(*counts))["input_tokens"] == 100


def test_a_log_with_cached_tokens_that_the_first_version_imported_is_recognised(empty):
    files = log_with_cache(10, 60, 30)
    run = import_files(empty, files)
    earlier_hash = "9d8b3788933b48b0c336bfda01f25452fd66d8a6dbd7cd2485dfc8219067e870"
    make_first_version_import(empty, run, f"inspect:{earlier_hash}")
    assert import_files(empty, files)["id"] == run["id"]

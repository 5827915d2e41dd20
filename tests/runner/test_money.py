"""What a run has spent, `--max-cost` over judges and warm-up, and the dry run's estimate."""

import pytest

from tests.support.judging import MODEL_PRICE, answering_and_judging, calls_by_model, judged_sums


@pytest.fixture
def judged(plain):
    judged_sums(plain, 10)
    plain.server.script = answering_and_judging()
    return plain


def test_spent_has_judges_and_warm_up_and_cost_has_only_the_answers(judged):
    (run,) = judged.json("run", "--profile", "local", "--repeats", 1)["runs"]
    assert calls_by_model(judged.server) == (20, 10)
    assert run["calls"] == {"made": 20, "reused": 0}
    assert (run["spent"], run["cost"]) == pytest.approx((1.2, 0.1))


def test_reused_answers_cost_todays_price_and_need_no_warm_up(plain):
    plain.configure({"m": {"price": MODEL_PRICE}})
    plain.measure("--limit", 19)
    plain.configure({"m": {"price": {"input": 2000, "output": 0}}})
    report = plain("run", "--reuse", "--profile", "local", "--repeats", 1).out
    assert "2 calls made, 19 reused; $0.0400 spent" in report
    assert plain.json("show", "latest")["cost"] == pytest.approx(0.4)


def test_spent_is_unknown_without_a_price_unless_nothing_was_asked(plain):
    assert plain.measure()["spent"] is None
    assert plain.measure("--reuse")["spent"] == 0


def test_the_limit_holds_the_judge_and_nothing_is_paid_for_twice(judged):
    # The fourth answer reaches the limit, so its judge is not asked.
    stopped = judged.json("run", "--max-cost", 0.34, "--concurrency", 1, code=3)["stopped"]
    assert (stopped[0]["reason"], calls_by_model(judged.server)) == ("max_cost", (4, 3))
    (run,) = judged.json("run", "--resume")["runs"]
    assert calls_by_model(judged.server) == (6, 7)
    assert (run["spent"], run["calls"]) == (pytest.approx(1.1), {"made": 10, "reused": 0})


def test_a_warm_up_that_the_limit_stopped_is_still_counted(plain):
    plain.configure({"m": {"price": MODEL_PRICE, "concurrency": 1}})
    flags = ["--profile", "local", "--repeats", 1]
    plain("run", *flags, "--max-cost", 0.05, code=3)
    run = plain.measure(*flags, "--resume")
    assert run["calls"]["made"] == len(plain.server.requests) == 45
    assert run["spent"] == pytest.approx(0.45)


def test_a_judge_with_no_price_cannot_be_limited(judged):
    judged_sums(judged, 10, judge={"price": None})
    err = judged("run", "--max-cost", 5, "--concurrency", 1, code=2).err
    assert 'the cost of the judge "j" is unknown' in err
    assert calls_by_model(judged.server) == (1, 1)


def test_a_run_of_reused_answers_finishes_after_another_has_used_up_the_limit(plain):
    plain.configure({name: {"price": MODEL_PRICE} for name in ("dear", "stored")})
    plain.measure("--model", "stored")
    report = plain.json("run", "--reuse", "--max-cost", 0.01, code=3)
    assert [stop["model"] for stop in report["stopped"]] == ["dear"]
    assert [run["model"] for run in report["runs"]] == ["stored"]


def test_a_suite_of_reused_answers_finishes_after_its_model_has_used_up_the_limit(plain):
    plain.configure({"m": {"price": MODEL_PRICE, "concurrency": 1}})
    plain.measure()
    plain.suite(name="first", system="Other.")
    report = plain.json("run", "--reuse", "--max-cost", 0.01, code=3)
    assert [run["suite"] for run in report["runs"]] == ["sums"]


def test_merged_shards_add_up_their_calls_and_money(plain):
    plain.configure({"m": {"price": MODEL_PRICE}})
    plain.measure("--limit", 5)
    for shard in ("1/2", "2/2"):
        plain.measure("--reuse", "--shard", shard)
    (run,) = plain.json("merge", "results")["runs"]
    assert (run["calls"], run["spent"]) == ({"made": 15, "reused": 5}, pytest.approx(0.15))


def test_the_estimate_uses_the_prompts_length_and_the_last_runs_answers(plain):
    def estimate(*flags):
        return plain.json("run", "--dry-run", *flags)["estimated_cost"]

    assert estimate() is None
    plain.configure({"m": {"price": {"input": 1e6, "output": 1e3}}})
    # Each prompt has 23 or 24 characters, which makes 6 tokens at a dollar each.
    assert estimate() == pytest.approx(20 * (6 + 0.3))
    assert estimate("--param", "max_tokens=10") == pytest.approx(20 * (6 + 0.01))
    plain.measure("--limit", 15)
    assert estimate("--reuse") == pytest.approx(5 * (6 + 0.002))
    report = plain("run", "--dry-run", "--reuse").out
    assert "Stored answers would save 15 calls." in report
    assert "$30.01" in report


def test_the_estimate_includes_judges_or_is_unknown(judged):
    planned = judged.json("run", "--dry-run")
    assert planned["judge_calls"] == {"made": 10, "reused": 0}
    assert planned["estimated_cost"] > 10 * 300 * 0.01
    judged_sums(judged, 10, judge={"price": None})
    assert judged.json("run", "--dry-run")["estimated_cost"] is None
    assert judged.server.requests == []

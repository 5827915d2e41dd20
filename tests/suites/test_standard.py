"""The built-in standard benchmarks, on their publishers' files."""

import gzip
import json

import pytest

from tests.support.needs import public_data, sandbox
from tests.support.server import Response, answer, delta, event, stream

pytestmark = pytest.mark.slow


def lines(name):
    content = public_data(name).read_bytes()
    return [
        json.loads(line)
        for line in (gzip.decompress(content) if name.endswith(".gz") else content).splitlines()
    ]


def run(workspace, suite, data, *arguments, code=0):
    return workspace.json("run", suite, "--data", public_data(data), *arguments, code=code)["runs"]


def test_gsm8k_gives_the_publishers_counts(plain):
    counts = {
        "6b_finetuning": 286,
        "6b_verification": 515,
        "175b_finetuning": 458,
        "175b_verification": 742,
    }
    solutions = {row["question"]: row for row in lines("gsm8k/example_model_solutions.jsonl")}
    plain.configure(list(counts))
    plain.server.script = lambda r: solutions[r.prompt.rpartition("\n\n")[0]][r.body["model"]][
        "solution"
    ]
    runs = run(plain, "gsm8k", "gsm8k")
    assert {r["model"]: (r["counts"]["pass"], r["item_count"]) for r in runs} == {
        m: (n, 1319) for m, n in counts.items()
    }
    for stored in runs:
        for item in plain.json("show", stored["id"])["items"]:
            question = item["messages"][-1]["content"].rpartition("\n\n")[0]
            assert item["score"] == solutions[question][stored["model"]]["is_correct"]
    (comparison,) = plain.json("compare", "6b_verification", "175b_finetuning")["comparisons"]
    assert (len(comparison["broken"]), len(comparison["fixed"]), round(comparison["p"], 8)) == (
        209,
        152,
        0.00315066,
    )
    plain("status")


def test_a_suite_can_extend_one_and_change_its_prompt_and_shots(plain):
    plain.server.script = lambda _: "#### 18"
    before = run(plain, "gsm8k", "gsm8k/test.jsonl", "--limit", 2)[0]
    suite = {
        "extends": "gsm8k",
        "data": str(public_data("gsm8k")),
        "prompt": "Q: {{ question }}",
        "set": {"shots": "2"},
    }
    plain.write("suites/mine.yaml", suite | {"params": {"max_tokens": 9}})
    after = plain.json("run", "mine", "--limit", 2)["runs"][0]
    body = plain.server.requests[-1].body
    assert [message["content"][:3] == "Q: " for message in body["messages"]] == [
        True,
        False,
        True,
        False,
        True,
    ]
    assert (body["temperature"], body["max_tokens"], after["fingerprints"]["items"]) == (
        0,
        9,
        before["fingerprints"]["items"],
    )
    changes = plain.json("diff", before["id"], after["id"])["comparisons"][0]["changes"]
    assert {change["setting"] for change in changes} == {"prompt", "examples", "params.max_tokens"}
    assert 'Did you mean "shots"?' in plain("run", "mine", "--set", "shot=1", code=2).err


def test_data_is_downloaded_checked_and_cached(plain, server, monkeypatch):
    monkeypatch.setenv("BENCHSITE_MIRROR", server.url)
    real = public_data("gsm8k/test.jsonl").read_bytes()
    for reply, words in (
        (Response([b"{}"]), "is not the file that benchsite knows"),
        (Response([], 404), "cannot be downloaded"),
    ):
        server.replies(reply)
        refusal = plain("run", "gsm8k", "--dry-run", code=2).err
        assert words in refusal
        assert "github.com/openai/grade-school-math, and pass --data" in refusal
    server.replies(Response([real]))
    assert [plain.json("run", "gsm8k", "--dry-run")["requests"] for _ in range(2)] == [1319, 1319]
    assert [request.path for request in server.requests] == ["/v1/gsm8k/test.jsonl"] * 3
    assert "cannot be downloaded automatically" in plain("run", "mmlu", code=2).err


def test_mmlu_always_a(plain):
    plain.server.script = lambda _: "A"
    (result,) = run(plain, "mmlu", "mmlu")
    assert (result["counts"]["pass"], result["item_count"]) == (359, 1577)
    assert len(plain.server.requests[0].body["messages"]) == 12
    assert len({item["group"] for item in plain.json("show", "latest")["items"]}) == 10


@pytest.mark.parametrize(
    "form", ["{canonical_solution}", "Here:\n```python\n{prompt}{canonical_solution}```\nDone."]
)
def test_humanevals_canonical_solutions_all_pass(plain, form):
    sandbox()
    tasks = {task["prompt"]: task for task in lines("humaneval/HumanEval.jsonl.gz")}
    plain.server.script = lambda r: form.format(
        **tasks[r.prompt.partition("```python\n")[2].removesuffix("```")]
    )
    assert run(plain, "humaneval", "humaneval")[0]["counts"] == {
        "pass": 164,
        "fail": 0,
        "error": 0,
        "skipped": 0,
    }


def test_humanevals_example_samples_give_three_of_six(plain):
    sandbox()
    plain.configure({"m": {"concurrency": 1}})
    plain.server.replies(
        *(sample["completion"] for sample in lines("humaneval/example_samples.jsonl"))
    )
    (result,) = run(plain, "humaneval", "humaneval/example_problem.jsonl", "--repeats", 6)
    assert (result["counts"]["pass"], result["pass_at_k"]["1"], result["pass_at_k"]["4"]) == (
        3,
        0.5,
        1,
    )


def test_mt_bench_has_each_turn_judged_with_its_reference(plain):
    assert (
        "needs a judge" in plain("run", "mt-bench", "--data", public_data("mt-bench"), code=2).err
    )
    plain.configure({"m": {}, "umpire": {"role": "judge"}})

    def script(request):
        if request.body["model"] == "m":
            return f"reply {len(request.body['messages'])}"
        return "Rating: [[8]]" if "reply 3" in request.prompt else "Fair. GRADE: 5"

    plain.server.script = script
    (result,) = run(plain, "mt-bench", "mt-bench")
    assert (result["score"], result["item_count"]) == (pytest.approx(0.65), 80)
    assert sum("BEGIN REFERENCE" in request.prompt for request in plain.server.requests) == 60


def test_needle_draws_its_heat_map_and_notices_a_cut_prompt(plain):
    def script(request):
        visible_words = request.prompt.split()[-1500:]
        code = next((word for word in visible_words if word.rstrip(".").isdigit()), "none")
        usage = event(
            {
                "choices": [],
                "usage": {"prompt_tokens": len(visible_words) + 9, "completion_tokens": 1},
            }
        )
        return stream(delta(code, "stop"), usage)

    plain.server.script = script
    settings = "--set", "lengths=500,4000", "--set", "depths=0,50", "--set", "trials=1"
    result = plain("run", "needle", *settings, code=3)
    assert "0% 100.0% – 50% 100.0% –" in " ".join(result.out.split())
    assert "Raise its context size" in result.err
    plain("build")
    assert "heat5" in plain.read("site/suites/needle.html")
    prompts = sorted(request.prompt for request in plain.server.requests)
    plain.server.requests.clear()
    plain.server.script = lambda request: answer(request, "?")
    plain("run", "needle", *settings, code=3)
    assert sorted(request.prompt for request in plain.server.requests) == prompts

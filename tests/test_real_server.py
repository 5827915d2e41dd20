"""The main job, on llama.cpp."""

import json
import os

import pytest

from tests.support.needs import ROOT, need

pytestmark = pytest.mark.slow


def test_a_change_of_prompt_from_run_to_page(repo):
    url = need(
        os.environ.get("BENCHSITE_TEST_SERVER"),
        "no model server: set BENCHSITE_TEST_SERVER to its base URL",
    )
    repo.configure(
        {
            "smollm2": {
                "base_url": url,
                "concurrency": 1,
                "retries": 3,
                "extra_body": {"cache_prompt": False},
            }
        }
    )
    rows = (ROOT / "suites" / "arithmetic.csv").read_bytes().splitlines(keepends=True)
    repo.write("suites/sums.csv", b"".join(rows[:1] + rows[1:25:3]))

    def measure(system):
        suite = {
            "system": system,
            "params": {"temperature": 0, "max_tokens": 24},
            "dataset": "sums.csv",
            "prompt": "{{ question }}",
            "checks": [{"type": "number", "value": "{{ answer }}"}],
        }
        repo.write("suites/sums.yaml", suite)
        repo.commit("Set the system prompt")
        (run,) = repo.json("run", "--commit")["runs"]
        assert (run["coverage"], run["provenance"]["dirty"]) == (1, False)
        assert run["output_tokens"] > 0 < run["ttft_ms"]["p50"] < run["latency_ms"]["p50"]
        return {item["id"]: item["score"] for item in repo.json("show", run["id"])["items"]}

    prompts = (
        "You are a helpful assistant.",
        "You are a poet. Whatever is asked, reply with a poem about the sea.",
    )
    before, after = map(measure, prompts)

    flipped = sorted(item_id for item_id in before if before[item_id] != after[item_id])
    assert flipped
    (comparison,) = repo.json("diff", "HEAD~2", "HEAD")["comparisons"]
    assert sorted(comparison["broken"] + comparison["fixed"]) == flipped
    assert comparison["changes"] == [{"setting": "system", "base": prompts[0], "head": prompts[1]}]
    repo("build")
    page = f"site/diffs/{repo.git('rev-parse', 'HEAD')[:12]}"
    for text in (
        repo("diff", "HEAD~2", "HEAD").out,
        repo.read(f"{page}.html"),
        repo.read(f"{page}.md"),
    ):
        assert all(words in text for words in (*prompts, *flipped))


def test_a_probe_finds_embeddings_only_once_the_server_has_them(repo):
    urls = [
        need(os.environ.get(name), f"set {name}")
        for name in ("BENCHSITE_TEST_SERVER", "BENCHSITE_TEST_EMBEDDING_SERVER")
    ]
    for url, embeddings in zip(urls, ("unsupported", "supported"), strict=True):
        repo.configure(
            {"m": {"base_url": url, "concurrency": 1, "retries": 3, "params": {"temperature": 0}}}
        )
        asked = ("chat", "streaming", "responses", "tool_calls", "vision", "speech", "embeddings")
        cells = repo.json(
            "probe", "--force", "--commit", *(f"--capability={name}" for name in asked)
        )["models"][0]["capabilities"]
        assert [cells[name]["status"] for name in asked] == [
            *["supported"] * 3,
            "ignored",
            *["unsupported"] * 2,
            embeddings,
        ]
    assert "Improved: m gained embeddings." in repo("diff", "HEAD~1", "--gate").out


def test_similar_tells_a_paraphrase_from_another_subject(empty):
    url = need(
        os.environ.get("BENCHSITE_TEST_EMBEDDING_SERVER"), "set BENCHSITE_TEST_EMBEDDING_SERVER"
    )
    empty.configure({"echo": {}, "embedder": {"base_url": url, "role": "embedder"}})
    expected = "You can return it within thirty days."
    answers = [expected, "You may return it within 30 days.", "def main(): print(x ** 2)"]
    items = [{"prompt": answer} for answer in answers]
    empty.write(
        "suites/s.yaml", {"items": items, "checks": [{"type": "similar", "value": expected}]}
    )
    empty.server.script = lambda request: request.prompt
    empty("run")
    same, paraphrase, other = (item["score"] for item in empty.json("show", "latest")["items"])
    assert same == pytest.approx(1, abs=0.01)
    assert same > paraphrase > other


@pytest.mark.parametrize("stream", [True, False])
def test_a_suite_and_a_tool_loop_agree_on_three_protocols(empty, stream):
    url = need(os.environ.get("BENCHSITE_TEST_TOOL_SERVER"), "set BENCHSITE_TEST_TOOL_SERVER")
    apis = ("chat", "responses", "anthropic")
    model = {"base_url": url, "concurrency": 1, "stream": stream}
    empty.configure({api: model | {"api": api} for api in apis})
    parameters = {"type": "object", "properties": {"city": {"type": "string"}}}
    items = [
        {
            "id": "capital",
            "messages": [
                {"role": "system", "content": "You are a helpful assistant."},
                {"role": "user", "content": "What is the capital of France?"},
            ],
            "checks": [{"type": "contains", "value": "Paris"}],
        },
        {
            "id": "cut",
            "prompt": "Count to twenty.",
            "params": {"max_tokens": 3},
            "checks": [{"type": "finish_reason", "value": "length"}],
        },
        {
            "id": "loop",
            "prompt": "Weather in Oslo?",
            "tools": [{"name": "get_weather", "parameters": parameters | {"required": ["city"]}}],
            "tool_results": [{"tool": "get_weather", "output": "It is snowing."}],
            "max_turns": 2,
            "turn_limit_fails": False,
            "checks": [{"type": "calls", "min": 1}],
        },
    ]
    params = {"temperature": 0, "max_tokens": 40}
    empty.write("suites/s.yaml", {"params": params, "items": items})

    runs = empty.json("run")["runs"]
    assert [(run["model"], run["score"], run["warnings"]) for run in runs] == [
        (api, 1, []) for api in apis
    ]
    # Equal counts show that the system prompt, the call and its result all reached the model.
    assert len({run["input_tokens"] for run in runs}) == 1
    for bundle in empty.bundles():
        last_line = (bundle / "outputs.jsonl").read_text(encoding="utf-8").splitlines()[-1]
        call_turn, result_turn, _last_turn = json.loads(last_line)["outcome"]["turns"]
        (call,) = call_turn["calls"]
        assert json.loads(call["arguments"]) == {"city": "Oslo"}
        assert (result_turn["call_id"], result_turn["text"]) == (call["id"], "It is snowing.")

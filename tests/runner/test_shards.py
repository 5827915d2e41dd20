import json
import shutil

import pytest


def shards(workspace, count, *arguments, **script):
    return [
        workspace.measure("--shard", f"{n}/{count}", *arguments, **script)["path"]
        for n in range(1, count + 1)
    ]


def comparable_content(workspace, run):
    """Return the parts of a run that must not depend on whether it was sharded."""
    shown = workspace.json("show", run["id"])
    items = [
        (item["id"], item["position"], [(a["status"], a["output"]) for a in item["attempts"]])
        for item in shown["items"]
    ]
    same = (
        "score",
        "interval",
        "complete",
        "partial",
        "counts",
        "reasons",
        "output_tokens",
        "fingerprints",
        "settings",
    )
    return (
        items,
        [shown[key] for key in same],
        (workspace.path / run["path"] / "inputs.jsonl").read_bytes(),
    )


@pytest.mark.slow
@pytest.mark.parametrize(("items", "count"), [(20, 3), (2, 5), (20, 1)])
def test_merged_shards_equal_an_unsharded_run(plain, items, count):
    plain.suite(items, repeats=2)
    paths = shards(plain, count, wrong={1, 5})
    assert len(plain.server.requests) == items * 2
    assert {row["rank"] for row in plain.json("leaderboard")["suites"][0]["rows"]} == {None}
    (merged,) = plain.json("merge", *reversed(paths))["runs"]
    assert plain.json("merge", "results")["runs"] == [merged]
    assert [row["rank"] for row in plain.json("leaderboard")["suites"][0]["rows"]] == [1]
    assert comparable_content(plain, merged) == comparable_content(
        plain, plain.measure(wrong={1, 5})
    )
    plain("verify")
    plain("build")


def test_adding_an_item_moves_no_other(plain):
    def ids():
        return {
            item["id"]
            for item in plain.json("show", plain.measure("--shard", "1/3")["id"])["items"]
        }

    before = ids()
    plain.suite(30)
    assert {item_id for item_id in ids() if int(item_id[1:]) < 20} == before


@pytest.mark.slow
def test_shards_that_do_not_make_one_run_are_refused(plain):
    one, two = shards(plain, 2)
    again = plain.measure("--shard", "2/2")["path"]
    third = plain.measure("--shard", "2/3")["path"]
    warmer = plain.measure("--shard", "2/2", "--param", "temperature=1")["path"]
    whole = plain.measure()["path"]
    plain.suite(21)
    longer = plain.measure("--shard", "2/2")["path"]
    stored = len(plain.bundles())
    for paths, words in [
        ([one], "shard 2/2 is missing"),
        ([one, two, again], "shard 2/2 is repeated"),
        ([one, two, two], "shard 2/2 is repeated"),
        ([one, third], "the number of shards"),
        ([one, warmer], "differ in the prompts or sampling settings"),
        ([one, longer], "differ in the items"),
        ([one, whole], "not a shard"),
        (["suites"], "There is no shard"),
    ]:
        assert words in plain("merge", *paths, code=2).err
    assert len(plain.bundles()) == stored
    assert "write I/N" in plain("run", "--shard", "0/2", code=2).err


@pytest.mark.slow
def test_a_matrix_of_machines_measures_only_what_is_stale(repo, remote, tmp_path):
    repo.configure(["m", "n"], results={"branch": "benchmarks"})
    repo.commit()
    repo.git("push")
    repo.measure("--model", "m", "--push")
    for n in (1, 2):
        machine = repo.clone(remote, f"machine{n}")
        assert machine.measure("--stale", "--shard", f"{n}/2")["model"] == "n"
        shutil.copytree(machine.path / "results", tmp_path / "artifacts" / str(n))
    assert (
        json.loads(repo("merge", tmp_path / "artifacts", "--push", "--json").out)["pushed"]
        == "origin/benchmarks"
    )
    repo.clone(remote, "after")("status", "--check")
    assert repo.json("merge", "nothing", "--allow-empty")["runs"] == []


@pytest.mark.slow
@pytest.mark.parametrize("results", [{}, {"branch": "benchmarks"}])
def test_round_after_round_from_the_results_folder(repo, results):
    repo.configure(results=results)
    repo.commit()
    for wrong in (1, 2):
        shards(repo, 2, "--commit", wrong=range(wrong))
        assert [
            run["counts"]["fail"] for run in repo.json("merge", "results", "--commit")["runs"]
        ] == [wrong]

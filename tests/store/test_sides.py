"""What each way of writing a side of a diff means."""

import pytest

from tests.support.workspace import Workspace


def sides(workspace, *arguments):
    """Return the ids of the base run and the head run of each comparison in a diff."""
    id_pairs = []
    for comparison in workspace.json("diff", *arguments)["comparisons"]:
        base_id = comparison["base"]["id"] if comparison["base"] else None
        id_pairs.append((base_id, comparison["head"]["id"]))
    return id_pairs


@pytest.mark.slow
def test_revisions_are_read_from_git_objects(repo):
    first = repo.measure("--commit")
    second = repo.measure("--commit", wrong={1})
    repo.git("tag", "-a", "v2", "-m", "v2")
    repo.git("checkout", "HEAD~2")
    assert repo.bundles() == []
    assert sides(repo, "v2~1", "v2") == sides(repo, "main~1..main") == [(first["id"], second["id"])]
    assert "102" in repo("diff", "v2~1", "v2").out
    assert repo.json("leaderboard", "--at", "v2~1")["suites"][0]["rows"][0]["id"] == first["id"]


@pytest.mark.slow
def test_the_head_defaults_to_the_work_tree_and_the_same_run_is_left_out(repo):
    repo.configure(["a", "b"])
    first = repo.measure("--commit")
    assert sides(repo, "HEAD") == []
    assert "Nothing to compare" in repo("diff", "HEAD").out
    second = repo.measure("--model", "a")
    assert sides(repo, "HEAD") == [(first["id"], second["id"])]


@pytest.mark.slow
def test_a_run_by_id_prefix_last_part_or_path(repo):
    first = repo.measure()
    second = repo.measure()
    for name in (
        first["id"],
        first["id"][:-3],
        first["id"][-8:],
        first["path"],
        f"{first['path']}/run.json",
    ):
        assert sides(repo, name, second["id"]) == sides(repo, name) == [(first["id"], second["id"])]
    assert sides(repo, second["id"]) == []
    assert "matches 2 runs" in repo("diff", first["id"][:4] + first["id"][4:6], code=2).err


@pytest.mark.slow
def test_at_finds_what_was_measured_on_a_commit_wherever_it_was_stored(repo):
    start = repo.git("rev-parse", "HEAD")
    first = repo.measure()
    repo.suite(system="Other.")
    repo.measure(wrong={1, 2})  # dirty, so it was measured on no commit
    repo.git("commit", "-am", "Change the prompt")
    changed = repo.git("rev-parse", "HEAD")
    second = repo.measure(wrong={1})
    repo.git("checkout", "-b", "stored")
    repo.commit("Store all three")
    assert f"`at:{start}`" in repo.json("diff", start, changed)["notes"][0]
    repo.git("checkout", "main")
    repo.write("notes.txt", "x")
    repo.commit("A descendant with no run of its own")
    assert sides(repo, f"at:{start}", f"at:{changed}") == [(first["id"], second["id"])]
    assert sides(repo, f"at:{start}", "at:HEAD") == [(first["id"], second["id"])]


def test_at_accepts_an_equal_tree(repo):
    run = repo.measure()
    repo.git("commit", "--amend", "-m", "Reworded")
    assert repo.json("leaderboard", "--at", "at:HEAD")["suites"][0]["rows"][0]["id"] == run["id"]


@pytest.mark.slow
def test_the_heads_new_run_is_judged_even_if_it_is_older(repo):
    repo.measure("--commit")
    repo.git("checkout", "-b", "feature")
    older = repo.measure("--commit", wrong=range(10))
    repo.git("checkout", "main")
    newer = repo.measure("--commit")
    repo.git("checkout", "feature")
    repo.git("merge", "main")
    assert sides(repo, "main", "feature") == [(newer["id"], older["id"])]
    assert "after the head" in repo("diff", "main", "feature", "--gate", code=1).out


@pytest.mark.slow
def test_a_partial_run_is_judged_only_if_there_is_no_other(repo):
    base = repo.measure("--commit")
    partial = repo.measure("--limit", 2)
    assert sides(repo, "HEAD") == [(base["id"], partial["id"])]
    incomplete = repo.measure(errors={1, 2}, code=3)
    repo.measure("--limit", 2)
    assert sides(repo, "HEAD") == [(base["id"], incomplete["id"])]


@pytest.mark.slow
def test_a_base_is_never_a_partial_or_incomplete_run(repo):
    full = repo.measure()
    repo.measure(errors={1, 2}, code=3)
    repo.measure("--limit", 2)
    repo.commit()
    head = repo.measure()
    assert sides(repo, "HEAD") == [(full["id"], head["id"])]


@pytest.mark.slow
@pytest.mark.parametrize("rename", ["model", "suite"])
def test_a_renamed_suite_or_model_keeps_its_history(repo, rename):
    first = repo.measure("--commit")
    if rename == "model":
        repo.configure({"new": {"model": "m", "was": "m"}})
    else:
        repo.suite(id="new", was="sums")
    repo("status", "--check")
    second = repo.measure()
    assert sides(repo, "HEAD") == [(first["id"], second["id"])]
    assert [
        row[rename] for board in repo.json("leaderboard")["suites"] for row in board["rows"]
    ] == ["new"]


def test_moving_the_results_folder_loses_no_base(repo):
    first = repo.measure("--commit")
    repo.git("mv", "results", "elsewhere")
    repo.configure(results={"dir": "elsewhere"})
    second = repo.measure(wrong=range(10))
    assert sides(repo, "HEAD") == [(first["id"], second["id"])]


def test_a_shallow_clone_names_the_fix(repo, tmp_path):
    repo.measure("--commit")
    repo.git("clone", "--depth=1", repo.path.as_uri(), tmp_path / "clone")
    assert (
        "git fetch --unshallow"
        in Workspace(tmp_path / "clone", repo.server)("diff", "HEAD~1", code=2).err
    )

"""A results branch, and --push."""

import json
from types import SimpleNamespace

import pytest

from benchsite import retrying
from benchsite.errors import UserError
from benchsite.store.branch import Branch
from benchsite.store.git import Repo

BRANCH = {"branch": "benchmarks"}


@pytest.fixture
def branched(repo):
    repo.configure(results=BRANCH)
    repo.commit("Use a results branch")
    return repo


def scores(workspace, *arguments):
    return [
        row["score"]
        for suite in workspace.json("leaderboard", *arguments)["suites"]
        for row in suite["rows"]
    ]


@pytest.mark.slow
def test_commit_touches_neither_the_work_tree_nor_the_index(branched):
    branched.write("staged.txt", "a")
    branched.git("add", "staged.txt")
    branched.write("staged.txt", "b")

    def state():
        return (
            branched.git("status", "--porcelain"),
            branched.git("rev-parse", "HEAD"),
            branched.git("ls-files", "-s"),
        )

    before = state()
    run = branched.measure("--commit", wrong={1})
    assert state() == before
    assert not (branched.path / "results").exists()
    assert f"{run['path']}/run.json" in branched.git("ls-tree", "-r", "--name-only", "benchmarks")
    assert scores(branched) == [0.95]


@pytest.mark.slow
def test_every_command_reads_from_it_in_a_fresh_clone(branched, remote):
    first = branched.measure("--push")
    branched.suite(system="Other.")
    branched.commit()
    branched.measure("--push", wrong=range(8))
    branched.git("push")
    clone = branched.clone(remote, "clone")
    assert (scores(clone), scores(clone, "--at", "HEAD~1")) == ([0.6], [1])
    assert clone.json("diff", "HEAD~1", "HEAD")["verdict"] == "regressed"
    assert clone.json("show", first["path"])["items"][0]["attempts"][0]["output"] == "1"
    assert clone.json("verify")["checked"] == len(clone.json("list", "--runs")["runs"]) == 2
    assert clone.json("run", "--stale")["runs"] == []
    clone("status", "--check")
    clone("build")
    assert "got 101" in clone.everything("site/diffs")
    assert clone.json("prune", "--keep", 1)["pruned"] == [first["id"]]
    assert clone.json("show", first["id"])["items"][0]["attempts"][0]["output"] is None
    assert clone.git("status", "--porcelain", "results") == ""


@pytest.mark.slow
def test_another_branchs_runs_stay_off_the_leaderboard_until_it_merges(branched):
    branched.measure("--commit")
    branched.git("checkout", "-b", "feature")
    branched.write("app.py", "# changed, and not watched")
    branched.commit()
    branched.measure("--commit", wrong=range(4))
    branched.git("checkout", "main")
    branched.commit("Meanwhile")
    branched.write("other.txt", ".")
    branched.commit()
    branched.measure("--commit", wrong={1})
    assert scores(branched) == [0.95]
    branched.git("merge", "feature")
    assert scores(branched) == [0.8]
    branched.commit()
    branched.measure()
    assert "older ancestor" not in branched("diff", "HEAD~2").out


@pytest.mark.slow
def test_a_base_measured_on_an_older_ancestor_is_noted(branched):
    branched.measure("--commit")
    branched.write("other.txt", ".")
    branched.commit()
    branched.suite(system="Other.")
    branched.measure("--commit", wrong={1})
    assert "measured on an older ancestor of HEAD" in branched.json("diff", "HEAD")["notes"][0]
    branched.git("checkout", ".")
    assert scores(branched) == [1]


@pytest.mark.slow
@pytest.mark.parametrize("results", [BRANCH, {}], ids=["results branch", "main"])
def test_six_jobs_that_push_at_once_lose_no_run(repo, remote, results):
    repo.configure([f"m{n}" for n in range(6)], results=results)
    repo.commit()
    repo.git("push")
    repo.git("-C", remote, "config", "receive.denyNonFastForwards", "true")
    clones = []
    for number in range(6):
        options = ["--depth=1"] if number % 2 else []
        clones.append(repo.clone(remote, f"job{number}", *options))
    jobs = [clone.spawn("run", "--model", f"m{n}", "--push") for n, clone in enumerate(clones)]
    assert [(job.communicate()[1], job.returncode) for job in jobs if job.wait()] == []
    assert [clone.git("status", "--porcelain") for clone in clones] == [""] * 6
    assert len(scores(repo.clone(remote, "after"))) == 6


@pytest.mark.slow
def test_a_push_that_lost_a_race_keeps_what_the_user_had_staged(repo, remote):
    repo.clone(remote, "other").measure("--push")
    repo.write("staged.txt", "a")
    repo.git("add", "staged.txt")
    repo.measure("--push")
    assert (repo.git("status", "--porcelain"), len(repo.bundles())) == ("A  staged.txt", 2)
    assert repo.git("rev-parse", "HEAD") == repo.git("rev-parse", "origin/main")


@pytest.mark.slow
def test_the_users_own_commits_are_never_replayed(repo, remote):
    repo.clone(remote, "other").measure("--push")
    repo.write("mine.txt", "a")
    repo.commit()
    assert "git pull" in repo("run", "--push", code=2).err
    assert len(repo.git("ls-files", "results").split()) == 4


@pytest.mark.slow
def test_a_refused_push_loses_nothing_and_can_be_finished(branched, remote):
    hook = remote / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho protected >&2; exit 1")
    hook.chmod(0o755)
    assert "benchsite store --push" in branched("run", "--push", code=2).err
    hook.unlink()
    branched.measure()
    assert len(branched.json("store", "--push")["runs"]) == 1
    assert len(branched.git("ls-tree", "-r", "--name-only", "origin/benchmarks").split()) == 8


def test_what_cannot_work_is_refused_before_any_request(repo):
    assert 'no remote "origin"' in repo("run", "--push", code=2).err
    repo.configure(results={"branch": "--force"})
    assert "benchsite.yaml:" in repo("run", "--commit", code=2).err
    assert repo.server.requests == []


@pytest.mark.slow
def test_a_run_made_before_its_files_were_committed_is_adopted(repo):
    repo.configure(results=BRANCH)
    repo.measure("--commit")
    repo.commit()
    repo.git("checkout", "-b", "feature")
    repo.suite(system="Other.")
    repo.commit()
    repo.measure("--commit", wrong=range(9))
    assert repo.json("diff", "main")["verdict"] == "regressed"
    repo.git("checkout", "main")
    assert len(repo.json("store")["adopted"]) == 1
    assert repo.json("diff", "main", "feature")["verdict"] == "regressed"


@pytest.mark.slow
def test_a_merge_of_main_into_another_branch_is_not_mains_run(branched, monkeypatch, tmp_path):
    branched.measure("--commit")
    branched.git("checkout", "-b", "release")
    branched.suite(system="Other.")
    branched.commit()
    branched.git("checkout", "main")
    branched.write("other.txt", ".")
    head = branched.commit()
    branched.git("checkout", "--detach", "release")
    branched.git("merge", "main")
    (tmp_path / "event.json").write_text(
        json.dumps({"pull_request": {"number": 7, "head": {"sha": head}}})
    )
    with monkeypatch.context() as patch:
        patch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
        assert branched.measure("--commit", wrong=range(9))["provenance"]["head"] == head
    branched.git("checkout", "main")
    assert scores(branched) == [1]


@pytest.mark.slow
def test_undoing_a_change_costs_nothing_and_leaves_no_trace(branched, remote):
    branched.measure("--push")
    branched.suite(system="Discarded.")
    branched.measure("--commit", wrong=range(9))
    branched.suite()
    branched.write("suites/notes.txt", ".")
    branched.git("add", ".")
    assert scores(branched) == [1]
    branched.git("checkout", "-b", "feature")
    branched.suite(system="Other.")
    branched.commit()
    branched.measure("--push", wrong=range(9))
    assert scores(branched.clone(remote, "shallow", "--depth=1", "--no-single-branch")) == [1]
    assert (
        "does not fetch the results branch"
        in branched.clone(remote, "one", "--single-branch")("status", code=2).err
    )
    branched.suite()
    branched.commit()
    assert branched.json("run", "--stale")["runs"] == []
    branched("diff", "--gate")


@pytest.mark.slow
def test_a_branch_that_stays_locked_is_tried_thirty_times(branched, monkeypatch):
    waits = []
    monkeypatch.setattr(retrying, "time", SimpleNamespace(sleep=waits.append))
    branched.write(".git/refs/heads/benchmarks.lock", "")
    branched.git("config", "core.filesRefLockTimeout", "0")
    repo = Repo(branched.path)
    with pytest.raises(UserError, match="is still locked"):
        Branch(repo, "benchmarks", "origin").commit({"file": repo.write_blob(b"")}, "Add a file")
    assert len(waits) == 29
    assert max(waits) <= 4


@pytest.mark.slow
def test_a_branch_of_code_with_that_name_is_not_pushed(branched, remote):
    branched.write("private.txt", ".")
    branched.commit()
    branched.git("branch", "benchmarks")
    assert (
        "unpushed commit that contains more than results" in branched("run", "--push", code=2).err
    )
    branched.git("branch", "--move", "benchmarks", "benchmarks/try")
    assert "benchmarks/try" in branched("run", "--commit", code=2).err

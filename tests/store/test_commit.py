import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from benchsite.store import commit
from benchsite.store.git import Repo
from tests.support.workspace import Workspace

FILES = ["inputs.jsonl", "items.jsonl", "outputs.jsonl", "run.json"]


def committed(workspace):
    return workspace.git("show", "--name-only", "--format=", "HEAD").splitlines()


def test_only_the_new_bundles_are_committed(repo):
    repo.write("half.txt", "one\n")
    repo.write("gone.txt", "x\n")
    repo.commit()
    repo.measure()
    repo.write("half.txt", "two\n")
    repo.write("staged.txt", "x\n")
    repo.git("add", "half.txt", "staged.txt")
    repo.git("rm", "gone.txt")
    repo.write("half.txt", "three\n")
    repo.write("loose.txt", "x\n")
    views = (("status", "--porcelain", "-uall"), ("diff",), ("diff", "--cached"))
    before = [repo.git(*view) for view in views]

    run = repo.measure("--commit")

    assert committed(repo) == [f"{run['path']}/{name}" for name in FILES]
    assert [repo.git(*view) for view in views] == before
    assert repo.git("log", "-1", "--format=%B") == "Benchmark sums on m\n\nsums on m: 100.0%"


def test_in_a_repository_with_no_commit(repo):
    repo.git("update-ref", "-d", "HEAD")
    run = repo.measure("--commit")
    assert committed(repo) == [f"{run['path']}/{name}" for name in FILES]
    assert repo.git("diff", "--cached", "--name-only").split() == [
        "benchsite.yaml",
        "suites/sums.yaml",
    ]
    assert run["provenance"]["commit"] is None


def test_in_a_linked_work_tree(repo, tmp_path):
    repo.git("worktree", "add", tmp_path / "linked", "-b", "side")
    linked = Workspace(tmp_path / "linked", repo.server)
    linked.measure("--commit")
    assert len(committed(linked)) == 4
    assert repo.git("rev-list", "--count", "main..side") == "1"
    assert linked.json("diff", "main", "side")["comparisons"][0]["verdict"] == "new"


def test_in_a_subfolder_and_from_below_it(repo):
    inner = Workspace(repo.path / "évals [1]" / "bench", repo.server)
    inner.suite()
    inner.configure()
    below = Workspace(inner.path / "suites", repo.server)
    below.measure("--commit")
    run = below.measure("--commit", wrong={1})
    assert (inner.path / run["path"]).is_dir()
    assert below.json("diff", "HEAD~1", "HEAD")["comparisons"][0]["broken"] == ["q1"]


def test_with_no_identity(repo):
    Path(os.environ["GIT_CONFIG_GLOBAL"]).write_text("[user]\nuseConfigOnly = true\n")
    repo.measure("--commit")
    assert repo.git("log", "-1", "--format=%an %cn") == "benchsite benchsite"
    assert "user" not in repo.git("config", "--local", "--list")


def test_even_if_results_are_ignored(repo):
    repo.write(".gitignore", "*.jsonl\n")
    repo.measure("--commit")
    assert len(committed(repo)) == 4


@pytest.mark.slow
@pytest.mark.parametrize("obstacle", ["hooks/pre-commit", "index.lock"])
def test_a_refused_commit_loses_nothing_and_can_be_made_later(repo, monkeypatch, obstacle):
    monkeypatch.setattr(commit, "_RETRY_WHILE_BUSY_SECONDS", 0.2)
    blocker = repo.write(f".git/{obstacle}", "#!/bin/sh\necho not today >&2\nexit 1\n")
    blocker.chmod(0o755)
    result = repo("run", "--commit", code=2)
    assert "The runs are saved" in result.err
    assert "100.0%" in result.out
    assert repo.git("diff", "--cached", "--name-only") == ""
    blocker.unlink()
    repo("run", "--commit", "--resume")
    assert (len(committed(repo)), len(repo.server.requests)) == (4, 20)


@pytest.mark.parametrize("git_installed", [True, False])
def test_without_git_everything_but_commit_works(plain, monkeypatch, git_installed):
    if not git_installed:
        monkeypatch.setenv("PATH", "")
    assert "git init" in plain("run", "--commit", code=2).err
    assert not plain.server.requests
    first = plain.measure()
    second = plain.measure(wrong={2})
    assert plain.json("diff", first["id"], second["id"])["comparisons"][0]["broken"] == ["q2"]
    assert "not in a git repository" in plain("diff", "HEAD", code=2).err
    plain("build")
    assert "q2" in plain.everything("site/diffs")


@pytest.mark.parametrize(
    ("change", "dirty"),
    [
        (lambda project: project.measure(), False),
        (lambda project: project.write("notes.txt", "x"), False),
        (lambda project: project.suite(21), True),
        (lambda project: project.suite(5, "another"), True),
    ],
)
def test_provenance(repo, change, dirty):
    change(repo)
    provenance = repo.measure()["provenance"]
    assert provenance["commit"] == repo.git("rev-parse", "HEAD")
    assert provenance["tree"] == repo.git("rev-parse", "HEAD^{tree}")
    assert provenance["subject"] == "Start"
    assert provenance["dirty"] == dirty
    assert provenance["origin"] == "live"
    assert provenance["served_models"] == ["m"]


@pytest.mark.slow
def test_files_that_another_git_dropped_from_the_index_are_still_committed(repo, monkeypatch):
    run = Repo.run
    drops = [("reset", "--quiet")]

    def dropping(self, *arguments, **options):
        output = run(self, *arguments, **options)
        if arguments[0] == "add" and drops:
            run(self, *drops.pop())
        return output

    monkeypatch.setattr(Repo, "run", dropping)
    repo.measure("--commit")
    assert (drops, len(committed(repo)), repo.git("status", "--porcelain")) == ([], 4, "")


@pytest.mark.slow
def test_commits_take_turns_so_that_none_finds_git_busy(repo, monkeypatch):
    monkeypatch.setattr(commit, "_RETRY_WHILE_BUSY_SECONDS", 0)
    paths = [repo.write(f"{n}.txt", "x") for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        commit_ids = set(
            pool.map(lambda path: commit.commit_paths(Repo(repo.path), [path], "One"), paths)
        )
    assert commit_ids == set(repo.git("rev-list", "HEAD~8..").split())
    assert repo.git("status", "--porcelain") == ""

"""Ordinary things that happen to a repository, none of which may hide a drop or block a team."""

import json
import shutil
import sys

import pytest

from benchsite.suites import builtin_files, discover
from tests.support.judging import store_as_early_release
from tests.support.needs import need
from tests.support.server import DONE, STOP, adding, delta, stream
from tests.support.workspace import Workspace, gate_failures, sums

pytestmark = pytest.mark.slow

GOOD = "Be brief."
BAD = "Be worse."
BRANCH = {"branch": "benchmarks"}


def halving(request):
    """Answer half of the items wrongly under the bad prompt, or as the model or address "tiny"."""
    is_bad = request.system == BAD or "tiny" in request.path or request.body["model"] == "tiny"
    return adding(range(10) if is_bad else ())(request)


def start(repo, **settings):
    """Measure the project on main at 100%, and switch to a new branch."""
    repo.server.script = halving
    repo.configure(**settings)
    repo.commit("Configure")
    repo("run", "--commit")
    repo.git("checkout", "-b", "feature")
    return repo


def change_prompt(workspace, system, *, measure=True):
    """Commit a new system prompt, and measure it unless that is turned off."""
    workspace.suite(system=system)
    workspace.commit(f"Say: {system}")
    if measure:
        workspace("run", "--stale", "--commit")


def change_docs(workspace):
    workspace.write("README.md", workspace.git("rev-parse", "HEAD"))
    workspace.commit("Edit the docs")


def squash(repo, *, main_moves):
    """Squash the checked-out branch onto main, and start another branch from there."""
    branch = repo.git("branch", "--show-current")
    repo.git("checkout", "main")
    if main_moves:
        repo.write("other.txt", branch)
        repo.commit("Something else")
    repo.git("merge", "--squash", branch)
    repo.commit(f"Squash {branch}")
    repo.git("branch", "-D", branch)
    repo.git("checkout", "-b", f"after-{branch}")


def edit_run(path, change):
    """Let `change` modify the parsed run.json in a bundle's folder."""
    run = json.loads((path / "run.json").read_text())
    change(run)
    (path / "run.json").write_text(json.dumps(run))


def reasons(workspace, *sides):
    return " ".join(workspace.json("diff", *sides)["gate"]["reasons"])


# Addresses


def at_deployment(repo, name):
    return {"m": {"base_url": f"{repo.server.url}/deployments/{name}"}}


@pytest.mark.parametrize("results", [{}, BRANCH])
def test_another_deployment_is_stale_and_then_regresses(repo, results):
    start(repo, models=at_deployment(repo, "big"), results=results)
    repo.configure(at_deployment(repo, "tiny"), results=results)
    repo.commit()
    assert gate_failures(repo) == ["stale"]
    assert "the model's address changed" in repo("status", "--check", code=1).out
    assert repo.json("run", "--stale", "--commit")["runs"][0]["calls"] == {"made": 20, "reused": 0}
    assert gate_failures(repo) == ["regressed"]
    assert "address.model" in repo("diff").out
    assert "Measured only once" in repo("diff", "--drift", "--gate").out
    assert "deployments" not in repo("show", "latest", "--json").out


def test_another_port_on_this_machine_stays_green(repo):
    start(repo)
    repo.configure({"m": {"base_url": "http://localhost:1/v1/"}})
    repo.commit()
    assert gate_failures(repo) == []
    repo("status", "--check")


def test_a_run_without_an_address_stays_current_with_a_warning(repo):
    repo.configure(at_deployment(repo, "big"))
    repo("run")
    edit_run(repo.bundles()[0], lambda run: run["settings"].pop("addresses"))
    repo.commit()
    repo.configure(at_deployment(repo, "tiny"))
    repo("status", "--check")
    assert "too old to record one" in repo("diff", "HEAD", "--gate").out


def test_an_early_runs_answers_do_not_serve_a_model_that_has_moved(repo):
    repo.server.script = halving
    repo.configure(at_deployment(repo, "big"))
    repo("run")
    store_as_early_release(repo.bundles()[0])
    assert repo.json("run", "--reuse")["runs"][0]["calls"]["made"] == 0
    repo.configure(at_deployment(repo, "tiny"))
    assert repo.json("run", "--stale")["runs"][0]["score"] == 0.5


def test_a_judge_at_another_address_makes_results_stale(repo):
    def configure(path):
        repo.configure({"m": {}, "j": {"role": "judge", "base_url": repo.server.url + path}})

    check = {"type": "judge", "model": "j", "rubric": "Is it right?"}
    repo.write("suites/sums.yaml", {"items": [{"id": "a", "prompt": "1?", "checks": [check]}]})
    repo.server.script = lambda _request: "SCORE: 10"
    configure("/big")
    repo("run", code=None)
    configure("/tiny")
    assert "a judge's address changed" in repo("status", "--check", code=1).out


def test_a_run_is_not_resumed_at_another_address(repo):
    repo.configure(at_deployment(repo, "big"))
    repo.measure(errors=range(5), code=3)
    repo.configure(at_deployment(repo, "tiny"))
    assert "the address changed" in repo("run", "--resume", code=2).err


# Where the project is


def move_project(repo, folder):
    """Move every tracked file into a folder, and return that as a workspace."""
    moved = Workspace(repo.path / folder, repo.server)
    for name in repo.git("ls-tree", "--name-only", "HEAD").split():
        repo.git("mv", name, folder)
    return moved


def test_a_folder_with_no_project_names_the_projects(repo):
    start(repo)
    move_project(repo, "evals")
    repo.commit()
    for command in ("diff --gate", "diff main --gate", "diff --drift --gate", "status --check"):
        assert "The repository has one in: evals." in repo(*command.split(), code=2).err


@pytest.mark.parametrize("results", [{}, BRANCH])
def test_a_project_that_moved_finds_its_base_where_it_was(repo, results):
    start(repo, results=results)
    moved = move_project(repo, "evals")
    repo.commit()
    if results:
        assert gate_failures(moved) == ["dropped"]
        assert "dir: ../results" in moved("diff").out
        moved.configure(results=results | {"dir": "../results"})
    assert gate_failures(moved) == []
    change_prompt(moved, BAD)
    assert gate_failures(moved) == gate_failures(moved, "main", "feature") == ["regressed"]


def test_a_project_with_no_settings_file_is_found_by_its_results(repo):
    repo.server.script = halving
    repo.git("rm", "benchsite.yaml")
    flags = ("--model", "m", "--base-url", repo.server.url)
    repo("run", *flags)
    repo.commit()
    moved = move_project(repo, "evals")
    moved.suite(system=BAD)
    moved("run", *flags)
    assert gate_failures(moved, "HEAD") == ["regressed"]


def test_a_project_moves_into_a_folder_that_had_unrelated_results_and_suites(repo):
    repo.git("mv", "benchsite.yaml", "ci.yaml")
    repo.commit()
    evals = move_project(repo, "evals")
    repo.write("bench/results/paper.csv", "")
    repo.write("bench/suites/README.md", "")
    repo.commit()
    repo.server.script = halving
    evals("--config", "ci.yaml", "run", "--commit")
    repo.git("mv", "evals/ci.yaml", "bench")
    repo.git("rm", "-r", "evals")
    repo.write("bench/suites/sums.yaml", sums(20, system=BAD))
    repo("--config", "bench/ci.yaml", "run")
    assert repo.json("--config", "bench/ci.yaml", "diff", "HEAD")["verdict"] == "regressed"


def test_confirm_asks_a_base_that_was_in_another_folder(repo):
    start(repo)
    moved = move_project(repo, "evals")
    repo.server.script = lambda request: adding({0} if request.system == BAD else ())(request)
    change_prompt(moved, BAD)
    assert moved.json("confirm")["comparisons"][0]["confirmed"] == ["q0"]


@pytest.mark.parametrize(
    ("before", "after"),
    [(BRANCH, {}), ({}, BRANCH), (BRANCH, BRANCH | {"dir": "runs"}), ({}, {"dir": "runs"})],
)
def test_the_base_is_read_by_its_own_settings_for_results(repo, before, after):
    start(repo, results=before)
    repo.configure(results=after)
    change_prompt(repo, BAD)
    assert gate_failures(repo) == ["regressed"]


def test_a_base_with_invalid_settings_still_has_its_results(repo):
    start(repo, results=BRANCH)
    repo.git("checkout", "main")
    repo.configure(results=BRANCH, gates={"min_drop": 1})
    repo.commit()
    repo.configure()
    change_prompt(repo, BAD)
    assert gate_failures(repo, "HEAD~2") == ["regressed"]
    assert "cannot be read (benchsite.yaml" in repo("diff", "HEAD~2").out.replace(".../", "")


def test_the_base_follows_its_own_renames(repo):
    start(repo)
    repo.configure({"second": {"model": "m", "was": "m"}})
    repo.commit()
    repo.configure({"third": {"model": "tiny", "was": "second"}})
    repo("run", "--stale")
    assert gate_failures(repo, "HEAD") == ["regressed"]


# Which base


@pytest.mark.parametrize("cause", ["origin/HEAD is this branch", "it was merged locally"])
def test_a_default_base_that_is_the_checked_out_commit_is_refused(repo, remote, cause):
    start(repo)
    change_prompt(repo, BAD)
    if cause == "it was merged locally":
        repo.git("push", "origin", "feature:main")
    else:
        repo.git("push", "origin", "feature")
        repo.git("remote", "set-head", "origin", "feature")
    assert "Name a base" in repo("diff", "--gate", code=2).err
    repo("run")
    assert gate_failures(repo) == []
    repo.commit()
    repo.git("push", "origin", "feature", "feature:main")
    repo.suite(system=GOOD)
    assert gate_failures(repo) == ["stale"]


@pytest.mark.parametrize("results", [{}, BRANCH])
def test_a_head_that_is_a_revision_can_be_stale(repo, results):
    start(repo, results=results)
    change_docs(repo)
    assert gate_failures(repo, "main", "HEAD") == gate_failures(repo) == []
    change_prompt(repo, BAD, measure=False)
    assert gate_failures(repo, "main", "HEAD") == ["stale"]
    repo.git("checkout", "main")
    assert "system changed" in reasons(repo, "main", "feature")


def test_a_head_whose_files_cannot_be_read_has_earned_nothing(repo):
    start(repo)
    repo.write("suites/sums.yaml", "items: [")
    repo.commit()
    repo.git("checkout", "main")
    assert "cannot tell whether the results match" in reasons(repo, "main", "feature")


def test_undoing_a_squashed_fix_regresses_although_nobody_stored_it(repo):
    repo.suite(system=BAD)
    start(repo, results=BRANCH)
    change_prompt(repo, GOOD)
    squash(repo, main_moves=True)
    change_docs(repo)
    assert gate_failures(repo) == []
    change_prompt(repo, BAD)
    (comparison,) = repo.json("diff", "--gate", code=1)["comparisons"]
    assert (comparison["base_score"], comparison["head_score"]) == (1, 0.5)


def test_a_waiver_does_not_cover_the_undoing_of_a_later_fix(repo):
    start(repo, results=BRANCH)
    change_prompt(repo, BAD)
    repo("accept", "--reason", "It is cheaper")
    repo.commit()
    squash(repo, main_moves=False)
    change_prompt(repo, "Be careful.")
    squash(repo, main_moves=False)
    change_prompt(repo, BAD)
    assert gate_failures(repo) == ["regressed"]


def test_a_stale_base_is_not_blamed_on_a_change_of_docs(repo):
    start(repo)
    change_prompt(repo, "Be kind.", measure=False)
    change_docs(repo)
    assert "the base was already stale (system changed)" in reasons(repo, "HEAD~1")
    assert "already" not in reasons(repo, "main")
    repo("run", "--stale")
    assert "The base was already stale" in repo("diff", "HEAD~1", "--gate").out


@pytest.mark.parametrize("base_has_results", [True, False])
def test_a_change_to_an_unmeasured_base_fails_until_that_is_measured(repo, base_has_results):
    repo.server.script = halving
    if base_has_results:
        change_prompt(repo, BAD)
        change_prompt(repo, GOOD, measure=False)
    repo.git("checkout", "-b", "feature")
    change_prompt(repo, BAD)
    assert gate_failures(repo) == ["unmeasured_base"]
    repo.git("checkout", "main")
    repo("run", "--stale", "--commit")
    repo.git("checkout", "feature")
    repo.git("merge", "main")
    repo("run", "--stale")
    assert gate_failures(repo) == ["regressed"]


def test_the_first_benchmarks_of_a_repository_pass(plain):
    plain.git("init")
    plain.git("commit", "--allow-empty", "-m", "Start")
    plain.git("checkout", "-b", "feature")
    plain.commit()
    plain.measure("--commit", wrong=range(10))
    assert "it compared nothing" in plain("diff", "--gate").out


# Models that go


@pytest.mark.parametrize("sides", [(), ("main", "feature")])
def test_making_a_model_a_judge_fails_as_removing_it_does(repo, sides):
    start(repo, models=["m", "n"])
    repo.configure({"m": {"role": "judge", "model": "tiny"}, "n": {}})
    repo.commit()
    assert gate_failures(repo, *sides) == ["dropped"]


def test_a_swapped_model_is_offered_was_first_and_shown_beside_the_retired_one(repo):
    start(repo)
    repo.configure(["tiny"])
    repo("run", "--stale")
    advice = reasons(repo)
    assert advice.index("`was:`") < advice.index("`retired:`")

    repo.configure(["tiny"], retired="m")
    (replacement,) = repo.json("diff", "--gate")["replacements"]
    assert (replacement["base"]["model"], replacement["model"]) == ("m", "tiny")
    assert replacement["verdict"] == "regressed"
    assert (
        "| sums on m | 100.0% | sums on tiny | 50.0% | −50.0 |" in repo("comment", "--dry-run").out
    )


def test_a_suite_that_was_run_with_flags_goes_stale_with_its_model(repo):
    repo.git("rm", "-r", "suites")
    repo.commit()
    repo.server.script = lambda _request: stream(delta("I do not know.") + STOP + DONE)
    repo("run", "needle", "--set", "lengths=200", "--commit")
    repo.configure({"m": {"model": "tiny"}})
    assert "the model's settings changed" in reasons(repo, "HEAD")


@pytest.mark.parametrize("file", ["benchsite.yaml", "suites/sums.yaml"])
@pytest.mark.parametrize("min_drop", [1, 5])
def test_a_min_drop_in_points_is_refused(repo, file, min_drop):
    repo.write(file, f"{repo.read(file)}gates: {{min_drop: {min_drop}}}\n")
    error = repo("diff", "HEAD", "--gate", code=2).err
    assert error.startswith(f"{file}:")
    assert "is a fraction" in error


# Programs that nothing watches


def test_a_program_with_no_watch_earns_a_pass_only_for_a_change_of_docs(repo):
    model = {"command": [sys.executable, "app.py"]}
    repo.suite(2)
    repo.write("app.py", "print(1)")
    repo.write("benchsite.yaml", {"models": {"app": model}})
    repo.commit()
    repo("run", "--commit")
    (result,) = repo.json("status", "--check")["results"]
    assert result["state"] == "unknown"
    assert "cannot tell" in repo("status").out
    assert "List the files of app under `watch:`" in repo("run", "--stale").err

    repo.git("checkout", "-b", "feature")
    change_docs(repo)
    assert gate_failures(repo) == []
    repo.write("app.py", "print(2)")
    assert "cannot tell whether its program has changed (app.py did)" in reasons(repo)
    repo.write("benchsite.yaml", {"models": {"app": model | {"watch": []}}})
    assert repo.json("status")["results"][0]["state"] == "current"
    assert gate_failures(repo) == []


def write_app(repo, path, offset, comment=""):
    """Write a program that can add if `offset` is 1."""
    code = f"import json, sys\nprint(int(json.load(sys.stdin)['id'][1:]) + {offset}) # {comment}"
    repo.write(path, code)


def start_app(repo, path, results=None, **settings):
    """Measure the program at `path` on main, and switch to a new branch."""
    repo.suite(6)
    model = {"command": [sys.executable, "-S", path], **settings}
    repo.write("benchsite.yaml", {"models": {"app": model}, "results": results or {}})
    repo.commit()
    repo("run", "--commit")
    repo.git("checkout", "-b", "feature")


@pytest.mark.parametrize("first", [("run", "--commit"), ("accept", "--reason", "A comment")])
def test_a_run_or_a_waiver_does_not_cover_a_later_change_to_an_unwatched_program(repo, first):
    write_app(repo, "suites/app.py", 1)
    start_app(repo, "suites/app.py")
    write_app(repo, "suites/app.py", 1, "A comment")
    repo.commit()
    repo(*first)
    repo.commit()
    assert gate_failures(repo) == gate_failures(repo, "main", "feature") == []
    write_app(repo, "suites/app.py", 2)
    assert gate_failures(repo) == ["stale"]


def test_a_change_to_a_script_that_a_harness_names_needs_a_new_run(repo):
    report = '{"results": [{"id": "a", "score": 1}]}'
    repo.write("score.py", f"import sys; open(sys.argv[1], 'w').write('{report}')")
    harness = {
        "command": [sys.executable, "score.py", "{out}/scores.json"],
        "result": "{out}/scores.json",
        "read": {"items": "results", "item_id": "id", "item_score": "score"},
    }
    repo.write("suites/sums.yaml", {"harness": harness})
    start(repo)
    repo.write("other.py", "")
    repo.commit()
    assert gate_failures(repo) == []
    repo.write("score.py", "")
    assert "(score.py did)" in reasons(repo)


# Inputs that no commit holds as they are


def in_an_ignored_build(repo, offset, comment=""):
    repo.write(".gitignore", "/app/")
    write_app(repo, "source.py", offset, comment)
    write_app(repo, "app/main.py", offset, comment)


def behind_a_link(repo, offset, comment=""):
    write_app(repo, "versions/1.py", 1)
    write_app(repo, "versions/1A comment.py", 1, "A comment")
    write_app(repo, "versions/2.py", 2)
    link = repo.path / "app/main.py"
    link.parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(f"../versions/{offset}{comment}.py")


def in_a_submodule(repo, offset, comment=""):
    submodule = Workspace(repo.path / "app", repo.server)
    submodule.git("init")
    write_app(submodule, "main.py", offset, comment)
    submodule.commit()


@pytest.mark.parametrize("write", [in_an_ignored_build, behind_a_link, in_a_submodule])
def test_a_watched_file_that_git_does_not_hold_as_such(repo, write):
    write(repo, 1)
    start_app(repo, "app/main.py", BRANCH, watch="app")
    for offset, comment, expected in ((1, "A comment", []), (2, "", ["regressed"])):
        write(repo, offset, comment)
        assert "already" not in reasons(repo, "main")
        repo("run", "--stale", "--commit")
        repo.commit()
        assert gate_failures(repo) == expected
    repo("init", "--github")
    assert ("submodules: recursive" in repo.everything(".github")) == (write is in_a_submodule)


# Damage


@pytest.mark.parametrize("with_settings", [False, True])
def test_todays_fingerprints_in_an_old_run_do_not_pass(repo, with_settings):
    start(repo)
    (old_bundle,) = repo.bundles()
    repo.suite(system=BAD)
    new_run = repo.json("run")["runs"][0]
    shutil.rmtree(repo.path / new_run["path"])

    def paste(run):
        run["fingerprints"] = new_run["fingerprints"]
        if with_settings:
            run["settings"]["setup"]["system"] = BAD

    edit_run(old_bundle, paste)
    assert f"{old_bundle.name}/run.json: " in repo("diff", "--gate", code=2).err


def damage_on_main(repo, bundle, file="run.json"):
    repo.git("checkout", "main")
    (bundle / file).write_text("{")
    repo.commit("Damage")
    repo.git("checkout", "-B", "feature")


def test_deleting_a_damaged_run_that_was_superseded_passes(repo):
    repo.measure("--commit")
    start(repo)
    old_bundle, _newest = repo.bundles()
    damage_on_main(repo, old_bundle)
    repo.git("rm", "-r", old_bundle)
    repo.commit()
    assert gate_failures(repo) == []
    change_prompt(repo, BAD)
    assert gate_failures(repo) == ["regressed"]
    repo("accept", "--reason", "It is cheaper")
    assert gate_failures(repo) == []


@pytest.mark.parametrize("file", ["run.json", "items.jsonl"])
def test_a_damaged_newest_run_of_the_base_can_be_restored_or_accepted(repo, file):
    repo.measure("--commit", wrong=range(10))
    start(repo)
    _old, newest = repo.bundles()
    damage_on_main(repo, newest, file)
    repo.git("checkout", "HEAD~1", "--", newest)
    assert gate_failures(repo) == []
    repo.git("rm", "-rf", newest)
    repo.commit()
    assert gate_failures(repo) == ["damaged_base"]
    repo("accept", "--reason", "It is lost")
    assert gate_failures(repo) == []


def test_results_and_data_in_git_lfs_work_and_a_clone_without_them_names_lfs(
    repo, remote, monkeypatch
):
    need(shutil.which("git-lfs"), "git-lfs is not installed")
    repo.git("lfs", "install")
    repo.git("lfs", "track", "*.jsonl")
    rows = [json.dumps({"id": f"q{n}", "n": n, "sum": n + 1}) for n in range(20)]
    repo.write("suites/rows.jsonl", "\n".join(rows))
    suite = {
        "dataset": "rows.jsonl",
        "prompt": "What is {{ n }} + 1?",
        "checks": [{"type": "number", "value": "{{ sum }}"}],
    }
    repo.write("suites/sums.yaml", suite)
    start(repo)
    repo.write("suites/sums.yaml", suite | {"system": BAD})
    repo("run", "--stale")
    repo.commit()
    assert repo.git("show", "main:suites/rows.jsonl").startswith("version ")
    diff = repo.json("diff", "main", "feature", "--gate", code=1)
    assert (diff["verdict"], diff["notes"]) == ("regressed", [])
    repo("init", "--github")
    assert "lfs: true" in repo.read(".github/workflows/benchsite-review.yml")

    repo.git("push", "origin", "main", "feature")
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    clone = repo.clone(remote, "clone", "--branch=feature")
    for command, code in (("diff --gate", 2), ("status", 2), ("verify", 1)):
        result = clone(*command.split(), code=code)
        assert "Git LFS" in result.out + result.err
        assert "delete" not in result.out + result.err


# Reverts


@pytest.mark.parametrize("main_moves", [False, True])
def test_a_squashed_revert_is_in_history_and_costs_nothing(repo, main_moves):
    start(repo, results=BRANCH, reuse_days=0)
    change_prompt(repo, BAD)
    squash(repo, main_moves=False)
    repo.server.requests.clear()
    change_prompt(repo, GOOD)
    assert repo.json("diff", "--gate")["verdict"] == "improved"
    squash(repo, main_moves=main_moves)
    repo.git("checkout", "main")
    repo("run", "--stale", "--commit")
    assert repo.server.requests == []

    repo("build")
    revert = repo.git("rev-parse", "HEAD")[:12]
    assert "rose from 50.0% to 100.0%" in repo.read(f"site/diffs/{revert}.md")
    assert "Squash after-feature" in repo.read("site/history.md")
    assert repo.read("site/feed.xml").count("<entry>") == 2


def test_history_ends_where_a_merged_change_and_its_revert_did(repo):
    start(repo, results=BRANCH)
    change_prompt(repo, BAD)
    change_prompt(repo, GOOD)
    assert gate_failures(repo) == []
    repo.git("checkout", "main")
    repo.git("merge", "--no-ff", "feature")
    repo("build")
    merge = repo.git("rev-parse", "HEAD")[:12]
    assert "rose from 50.0% to 100.0%" in repo.read(f"site/diffs/{merge}-2.md")


def test_results_that_the_base_itself_no_longer_tests_can_be_deleted(repo):
    start(repo, models=["m", "n"])
    repo.configure(["m"])
    repo.commit()
    repo.git("rm", "-r", "results/sums/n")
    assert gate_failures(repo, "HEAD") == []
    assert gate_failures(repo, "main") == ["dropped"]


def test_results_that_the_base_itself_no_longer_tests_never_fail(repo):
    repo.suite(name="gone")
    change_prompt(repo, BAD, measure=False)
    repo.server.script = halving
    repo.configure(["m", "n"], results=BRANCH)
    repo.commit()
    repo("run", "--commit")
    change_prompt(repo, GOOD)
    repo.git("rm", "suites/gone.yaml")
    repo.configure(["m"], results=BRANCH)
    base = repo.commit()

    repo.configure({"m": {"model": "other"}}, results=BRANCH)
    change_prompt(repo, BAD)
    failures = repo.json("diff", base, "HEAD")["gate"]["failures"]
    assert [(failure["suite"], failure["model"]) for failure in failures] == [("sums", "m")]


def return_to_old_results(repo, old_place, place_between):
    """Go back to a place that has a bad, old run of n. By then, no file mentions that model."""
    start(repo, models={"m": {}, "n": {"model": "tiny"}}, results=old_place)
    repo.configure(["m", "n"], results=place_between)
    repo.commit()
    repo("run", "--commit")
    repo.configure(["m"], results=place_between)
    base = repo.commit()
    repo.configure(["m"], results=old_place)
    repo.commit()
    return base


@pytest.mark.parametrize("places", [(BRANCH, {}), ({}, BRANCH), ({"dir": "runs"}, {})])
def test_old_results_that_neither_side_tests_do_not_fail_when_they_come_into_view(repo, places):
    base = return_to_old_results(repo, *places)
    assert gate_failures(repo, base) == []
    assert gate_failures(repo, base, "HEAD") == []


@pytest.mark.parametrize("places", [(BRANCH, {}), ({}, BRANCH)])
def test_a_new_run_that_neither_side_tests_is_still_compared_after_results_move(repo, places):
    base = return_to_old_results(repo, *places)
    old_place, _place_between = places
    repo.configure({"m": {}, "n": {"model": "tiny"}}, results=old_place)
    repo.commit()
    repo("run", "--commit")
    repo.configure(["m"], results=old_place)
    repo.commit()
    assert gate_failures(repo, base) == ["regressed"]


# Where benchsite is installed


def install_elsewhere(monkeypatch, folder):
    """Have benchsite find its built-in suites in another folder, as on another machine."""
    shutil.copytree(builtin_files.BUILTIN_FOLDER, folder)
    for module in (builtin_files, discover):
        monkeypatch.setattr(module, "BUILTIN_FOLDER", folder)


def test_a_suite_that_extends_a_built_in_one_is_current_on_another_machine(
    repo, monkeypatch, tmp_path
):
    repo.write("suites/sums.yaml", {"extends": "tools"})
    repo.server.script = lambda request: "No."
    repo.commit()
    repo("run", "--commit")
    repo.git("checkout", "-b", "feature")
    change_docs(repo)

    install_elsewhere(monkeypatch, tmp_path / "elsewhere")
    assert gate_failures(repo) == []


def test_a_run_that_hashed_the_install_path_stays_current_and_rescoring_makes_it_portable(
    repo, monkeypatch, tmp_path
):
    repo.write("suites/sums.yaml", {"extends": "tools"})
    repo.server.script = lambda request: "No."
    repo.commit()
    with monkeypatch.context() as as_first_release:
        as_first_release.setattr("benchsite.suites.builder.with_portable_names", dict)
        old_run = repo.json("run", "--commit")["runs"][0]
    repo("status", "--check")

    new_run = repo.json("rescore", "latest")["runs"][0]
    assert new_run["fingerprints"]["items"] != old_run["fingerprints"]["items"]
    install_elsewhere(monkeypatch, tmp_path / "elsewhere")
    repo("status", "--check")

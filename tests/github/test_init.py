"""`init --github` writes complete workflows for its project, and `--update` renews them."""

import sys
from pathlib import PureWindowsPath

import pytest
import yaml

from benchsite.github import source
from benchsite.github.workflows import (
    WorkflowChoices,
    WorkflowOptions,
    render_template,
    render_workflows,
)
from tests.support.actions import jobs_of
from tests.support.team import SOURCE, lint

pytestmark = pytest.mark.slow

FOLDER = ".github/workflows"
REVIEW = f"{FOLDER}/benchsite-review.yml"


def init(workspace, *options):
    """Run `init --github`, and return what became of each workflow, by its short name."""
    actions = {}
    for path, action in workspace.json("init", "--github", *options)["files"].items():
        if path.startswith(FOLDER):
            actions[path.removeprefix(f"{FOLDER}/benchsite-").removesuffix(".yml")] = action
    return actions


def steps_that_call_models(workspace):
    steps = []
    for workflow in ("review", "publish", "drift"):
        for step in jobs_of(workspace, workflow)[0]["steps"]:
            if step.get("run", "").startswith(("exec benchsite run", "exec benchsite confirm")):
                steps.append(step)
    assert len(steps) == 4
    return steps


def test_every_key_that_a_model_a_judge_or_a_harness_needs_is_passed(repo):
    models = {
        "m": {"api_key_env": "MODEL_KEY"},
        "judge": {"api_key_env": "JUDGE_KEY", "role": "judge"},
        "old": {"api_key_env": "OLD_KEY"},
        "old-judge": {"api_key_env": "OLD_JUDGE_KEY"},
    }
    repo.configure(models, retired=["old", "old-judge"])
    config = yaml.safe_load(repo.read("benchsite.yaml"))
    config["models"]["app"] = {"command": "app", "env": "APP_KEY"}
    repo.write("benchsite.yaml", config)
    repo.suite(checks=[{"type": "judge", "model": "old-judge", "rubric": "Is it right?"}])
    harness = {"command": "tool", "result": "log.eval", "requires": {"env": "HARNESS_KEY"}}
    repo.write("suites/harness.yaml", {"harness": harness})
    init(repo, "--nightly", "--source", SOURCE)
    for step in steps_that_call_models(repo):
        keys = {name for name, value in step["env"].items() if "secrets." in value}
        assert keys == {"MODEL_KEY", "JUDGE_KEY", "OLD_JUDGE_KEY", "APP_KEY", "HARNESS_KEY"}
    assert 'pip install "benchsite[inspect]"' in repo.read(REVIEW)


def test_the_sandbox_and_extras_are_installed_where_a_suite_needs_them(repo):
    init(repo, "--nightly", "--source", SOURCE)
    assert "bubblewrap" not in repo.everything(FOLDER)
    assert "[mcp]" not in repo.everything(FOLDER)

    repo.configure(mcp_servers={"time": {"command": [sys.executable, "-m", "mcp_server_time"]}})
    repo.suite(checks=[{"type": "code", "test": "assert True"}])
    assert init(repo, "--update")["comment"] == "kept"
    for workflow in ("review", "publish", "drift"):
        scripts = "\n".join(step.get("run", "") for step in jobs_of(repo, workflow)[0]["steps"])
        assert scripts.index("install --yes bubblewrap") < scripts.index("exec benchsite run")
        assert scripts.index('install "$SOURCE"') < scripts.index('install "benchsite[mcp]"')
    lint(repo.path)


def test_the_projects_own_setup_script_runs_before_its_suites(team):
    team.repo.write(".github/benchsite-setup.sh", "echo Installed the application")
    team.set_up("--no-pages")
    team.repo.git("push")
    assert team.publish("store").log.startswith("Installed the application")


def test_a_merge_queue_gets_a_verdict_and_no_comment(team, github):
    team.set_up(results={"branch": "benchmarks"})
    team.repo.git("push")
    team.publish()
    team.propose("Be worse.")
    assert "merge_group" in yaml.safe_load(team.repo.read(REVIEW))[True]  # YAML reads `on` so.
    assert team.queue().failed == ["Fail if the results got worse"]
    assert github.ours == []

    # The entry before it in the queue made that change, so this one changes nothing.
    team.repo.commit("Something else")
    assert team.queue(base="HEAD~1").failed == []


def test_a_fork_gets_the_source_without_any_variable(repo):
    init(repo, "--source", SOURCE)
    (install,) = [
        step for step in jobs_of(repo, "review")[0]["steps"] if step.get("id") == "install"
    ]
    assert install["env"]["SOURCE"] == f"${{{{ vars.BENCHSITE_SOURCE || '{SOURCE}' }}}}"


def test_an_unknown_source_is_asked_for_and_a_known_one_is_renewed(repo, monkeypatch):
    monkeypatch.setattr(source, "_source_of_this_installation", lambda: None)
    assert "a fork does not get it" in " ".join(repo.json("init", "--github")["next"])
    init(repo, "--update", "--source", f"{SOURCE}@{'a' * 40}")
    monkeypatch.setattr(source, "_source_of_this_installation", lambda: f"{SOURCE}@{'b' * 40}")
    init(repo, "--update")
    assert "b" * 40 in repo.read(REVIEW)
    init(repo, "--update", "--source", f"{SOURCE}@stable")
    assert set(init(repo, "--update").values()) == {"kept"}


def test_the_source_of_a_clone_is_its_origin_if_that_has_the_commit(repo, remote):
    repo.git("remote", "set-url", "origin", "git@example.invalid:team/benchsite.git")
    commit = repo.git("rev-parse", "HEAD")
    expected = f"git+https://example.invalid/team/benchsite.git@{commit}"
    assert source.source_of_clone(repo.path) == expected
    assert source.source_of_clone(repo.path / "suites") is None
    repo.commit("Not pushed")
    assert source.source_of_clone(repo.path) is None


@pytest.mark.parametrize(
    ("options", "expected"),
    [([], {"review", "comment", "store", "drift"}), (["--local"], {"review", "comment", "drift"})],
)
def test_without_pages_nothing_is_deployed(repo, options, expected):
    assert set(init(repo, "--no-pages", "--nightly", *options)) == expected
    assert "deploy-pages" not in repo.everything(FOLDER)
    assert set(init(repo, "--update").values()) == {"kept"}


def test_update_keeps_the_choices_and_leaves_edited_workflows_alone(repo):
    init(repo, "--nightly", "--source", SOURCE)
    edited = repo.read(REVIEW).replace("ubuntu-latest", "self-hosted")
    repo.write(REVIEW, edited)
    drift = f"{FOLDER}/benchsite-drift.yml"
    repo.write(drift, repo.read(drift).replace("\n", "\r\n").encode())
    repo.configure({"m": {"api_key_env": "NEW_KEY"}})
    assert "To renew them, add `--update`." in " ".join(repo.json("init", "--github")["next"])

    report = repo.json("init", "--github", "--update")
    assert report["edited"] == [REVIEW]
    assert f"{REVIEW} was edited by hand, so it is left alone" in report["next"][0]
    assert repo.read(REVIEW) == edited
    assert "secrets.NEW_KEY" in repo.read(drift)
    assert SOURCE in repo.read(drift)

    actions = init(repo, "--update", "--no-pages", "--no-nightly")
    assert (actions["publish"], actions["drift"], actions["store"]) == (
        "removed",
        "removed",
        "created",
    )


def test_a_deleted_workflow_comes_back_and_an_edited_one_gets_no_twin(repo):
    init(repo, "--nightly")
    publish = repo.path / FOLDER / "benchsite-publish.yml"
    publish.unlink()
    (repo.path / FOLDER / "benchsite-drift.yml").unlink()
    actions = init(repo, "--update")
    assert (actions["publish"], actions["drift"]) == ("created", "created")
    publish.write_text(publish.read_text() + "# Mine\n")
    assert "store" not in init(repo, "--update", "--no-pages")


@pytest.mark.parametrize("local", [False, True])
def test_update_renews_what_the_first_release_wrote(repo, local):
    repo.configure({"m": {"api_key_env": "KEY"}})
    values = {"measure": not local, "branch": False, "source": SOURCE, "trunk": "main"}
    values |= {"folder": ".", "suffix": "", "variables": ["KEY"]}
    for name in ("review", "comment", "publish", "drift"):
        text = render_template("templates/0.1.0", name, values)
        if name == "drift":
            text = text.replace("KEY }}\n", "KEY }}\n          MORE: ${{ secrets.MORE }}\n")
        repo.write(f"{FOLDER}/benchsite-{name}.yml", text.encode())
    assert init(repo, "--update") == {
        "review": "updated",
        "comment": "updated",
        "publish": "updated",
        "drift": "kept",
    }
    assert ("benchsite run" in repo.read(REVIEW)) is not local


def test_update_needs_a_project(empty):
    assert "no project here" in empty("init", "--github", "--update", code=2).err
    assert "Add --github" in empty("init", "--update", code=2).err
    assert list(empty.path.iterdir()) == []


def test_a_folder_on_windows_is_written_with_forward_slashes():
    folder = PureWindowsPath(r"apps\evals")
    options = WorkflowOptions(
        choices=WorkflowChoices(nightly=True),
        has_results_branch=True,
        main_branch="main",
        folder=folder,
        kept_folders=[folder / ".benchsite" / "journals"],
    )
    workflows = render_workflows(options)
    assert 'working-directory: "apps/evals"' in workflows["review"]
    assert "apps/evals/.benchsite/journals" in workflows["review"]
    assert "\\" not in "".join(workflows.values())

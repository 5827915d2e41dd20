"""Whole pull requests, through the workflows that `init --github` writes."""

import json
from dataclasses import replace

import pytest
import yaml

from benchsite.github.workflows import WorkflowChoices, render_workflows
from benchsite.project.project import Project
from benchsite.project.workflow_files import WorkflowFiles
from tests.support.actions import jobs_of
from tests.support.manual import blocks
from tests.support.needs import ROOT
from tests.support.server import adding
from tests.support.sites import broken_links
from tests.support.team import COMMENT_STEP, FRESHNESS_STEP, GATE_STEP, NO_CONFIRM, SOURCE, lint

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("base_moves", [False, True])
def test_ci_measures_a_pull_request_from_regression_to_squash(team, github, server, base_moves):
    team.set_up(results={"branch": "benchmarks"})
    team.repo.git("push")
    team.publish()
    assert len(server.requests) == 20

    team.propose("Be worse.")
    for number in range(120):
        github.add(f"Remark {number}")
    first = team.review()
    assert first.failed == [GATE_STEP], first.log
    (comment,) = github.ours
    assert comment.split("\n")[1].startswith("🔴 Regressed")
    assert all(
        words in comment for words in ("+ Be worse.", "<details>", "10 broken", github.heads[7][:7])
    )
    (run,) = [
        run
        for run in first.workspace.json("list", "--runs")["runs"]
        if run["provenance"]["pull_request"]
    ]
    assert (run["provenance"]["head"], run["provenance"]["subject"]) == (
        github.heads[7],
        "Say: Be worse.",
    )
    team.publish()
    assert "m 100.0%" in team.page("index.html")
    assert "50.0%" not in team.page("index.html")

    for number in range(30):
        github.add(comment if number else "Quoted below")
    team.propose("Be kind.")
    assert team.review(repository_variables=NO_CONFIRM).failed == []
    (edited,) = github.ours
    assert len(github.comments) == 151
    assert "No clear change" in edited
    assert "Be worse" not in edited
    assert "from a newer run" in team.review(job_id=first.id, repository_variables=NO_CONFIRM).log
    assert github.ours == [edited]

    if base_moves:
        with team.on_main():
            team.repo.write("other.txt", ".")
            team.repo.commit("Something else")
    team.squash()
    team.publish()
    assert len(server.requests) == 60
    squashed = team.repo.git("rev-parse", "main")[:12]
    with team.on_main():
        team.repo.suite(system="Be worse.")
        team.repo.commit("Later")
    team.publish()
    assert "went from 100.0% to 95.0%" in team.page(f"diffs/{squashed}.html")
    assert "1 m 95.0%" in team.page(f"history/{squashed}.html")
    assert broken_links(team.runner.pages) == []
    assert team.repo.git("ls-tree", "--name-only", "origin/main", "results") == ""


@pytest.mark.parametrize("results", [{}, {"branch": "benchmarks"}])
def test_ci_confirms_a_small_break_and_names_it(team, github, server, results):
    team.set_up(results=results)
    team.repo.git("push")
    team.publish()
    team.propose("Be kind.")
    assert team.review().failed == [GATE_STEP]
    assert "1 item broke. It passed 9 of 9 times before, and 0 of 9 now." in github.ours[0]
    assert "sums on m: `q0`" in github.ours[0]
    assert len(server.requests) == 20 + 20 + 16
    if results:
        assert team.review().failed == [GATE_STEP]
        assert len(server.requests) == 20 + 20 + 16


@pytest.mark.parametrize("results", [{}, {"branch": "benchmarks"}])
def test_people_measure_and_ci_needs_no_secret(team, github, server, monkeypatch, results):
    team.set_up("--local", results=results)
    assert "secrets." not in team.repo.everything(".github")
    with monkeypatch.context() as patch:
        patch.setenv("MODEL_KEY", "the-models-key")
        team.repo("run", "--push")
        team.repo.git("push")
        team.propose("Be kind.")
        assert team.review().failed == [GATE_STEP, FRESHNESS_STEP]
        assert "the results are stale (system changed)" in github.ours[0]
        team.propose("Be worse.", measure=True)
    assert team.review().failed == [GATE_STEP]
    team.repo("accept", "--reason", "It is cheaper")
    team.repo.commit("Accept the drop")
    team.repo.git("push", "origin", "feature")
    assert team.review().failed == []
    assert "It is cheaper" in github.ours[0]
    team.squash()
    team.publish()
    assert "Change the prompt 1 regressed Accepted: It is cheaper" in team.page("history.html")
    assert len(server.requests) == 40


def test_without_a_results_branch_ci_pushes_to_the_main_one(team, github):
    team.set_up()
    team.repo.git("push")
    team.publish()
    team.propose("Be worse.")
    assert team.review().failed == [GATE_STEP]
    assert len(team.repo.git("ls-tree", "-r", "--name-only", "origin/main", "results").split()) == 4


def test_a_shallow_checkout_names_the_fix(team, github):
    team.set_up("--local")
    team.repo.git("push")
    team.propose("Be kind.")
    job = team.review(depth=1)
    assert (job.steps[COMMENT_STEP], job.steps[GATE_STEP], github.ours) == (2, 2, [])
    assert "fetch-depth: 0" in job.log
    assert team.review(depth=2).steps[COMMENT_STEP] == 0


def test_a_forks_comment_is_posted_by_a_second_job_that_trusts_nothing(
    team, github, server, monkeypatch
):
    team.set_up(results={"branch": "benchmarks"})
    team.repo.git("push")
    team.publish()
    team.propose("Be worse.")
    review = team.review(fork=True)
    assert (len(server.requests), github.ours, review.failed[0]) == (20, [], GATE_STEP)
    assert "the token is read-only" in (review.temp / "summary.md").read_text()
    run = {
        "event": "pull_request",
        "id": review.id,
        "head_sha": github.heads[7],
        "head_repository": {"full_name": "x/y"},
    }

    def forward():
        return team.runner.play(jobs_of(team.repo, "comment")[0], {"workflow_run": run})

    assert forward().failed == []
    (comment,) = github.ours
    assert "the results are stale" in comment
    assert "the fork's own job" in comment

    file = team.runner.artifacts[str(review.id), "benchsite-comment"]
    honest = json.loads(file.read_text())
    github.heads[8] = "f" * 40
    for forged, code in [
        ({"pull": 8}, 0),
        ({"pull": 8, "head": "f" * 40}, 2),
        ({"sections": [{"Section": ["s", [{"Prose": ["<b>", "<b>"]}]]}]}, 2),
        ({"sections": [{"Section": ["s", ["<b>"]]}]}, 2),
        ({"sections": [{"Section": ["s", [{"Heading": [10**9, "x"]}]]}]}, 2),
    ]:
        file.write_text(json.dumps(honest | forged))
        assert (forward().steps[COMMENT_STEP], github.ours) == (code, [comment])


def test_the_nightly_check_catches_a_provider_changing_its_model(team, server):
    team.set_up("--nightly", results={"branch": "benchmarks"})
    team.repo.git("push")
    team.publish()
    assert team.publish("drift").failed == []
    server.script = adding(range(8))
    job = team.publish("drift")
    assert job.failed == [GATE_STEP]
    assert "fell from 100.0% to 60.0%" in (job.temp / "summary.md").read_text()
    assert "measured again" in team.page("history.html")
    assert "1 regressed" in team.page("history.html")


def test_the_composite_action(team, github, monkeypatch):
    team.set_up(results={"branch": "benchmarks"})
    team.repo.git("push")
    team.publish()
    team.propose("Be worse.")
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {name: about["default"] for name, about in action["inputs"].items()} | {
        "run": "true",
        "push": "true",
    }
    steps = [{"uses": "actions/checkout@", "with": {"fetch-depth": 0}}, *action["runs"]["steps"]]
    monkeypatch.setenv("MODEL_KEY", "the-models-key")
    job = team.review(job={"steps": steps}, inputs=inputs)
    assert job.failed == ["Fail if the results got worse or are out of date"], job.log
    assert "Pushed to origin/benchmarks" in job.log
    assert "Regressed" in github.ours[0]

    team.propose("Be kind.")
    assert team.review(job={"steps": steps}, inputs=inputs | {"confirm": "false"}).failed == []
    assert len(team.review(job={"steps": steps}, inputs=inputs).failed) == 1
    assert "1 item broke" in github.ours[0]


@pytest.mark.parametrize(
    "options",
    [
        "--nightly --api-key-env KEY",
        "--local",
        "--no-pages --nightly",
        f"app --local --nightly --source {SOURCE}",
    ],
)
def test_the_generated_workflows_pass_actionlint_and_zizmor(empty, options):
    empty.git("init")
    empty("init", "--github", *options.split())
    lint(empty.path)


def test_this_repositorys_workflows_pass_actionlint_and_zizmor():
    lint(ROOT, ROOT / "action.yml")


def test_this_repositorys_workflows_match_the_templates():
    files = WorkflowFiles(Project.open(ROOT / "benchsite.yaml"))
    options = files.options(WorkflowChoices(runs_in_ci=False, source="."))
    for name, text in render_workflows(replace(options, main_branch="main")).items():
        path = ROOT / ".github" / "workflows" / f"benchsite-{name}.yml"
        assert path.read_text(encoding="utf-8") == text


def test_init_keeps_what_is_there_and_refuses_a_source_that_is_not_a_plain_url(empty):
    empty("init", "--github")
    assert "branch: benchmarks" in empty.read("benchsite.yaml")
    assert set(empty.json("init", "--github")["files"].values()) == {"kept"}
    for source in ("https://x.invalid/a' }} $(b)", "https://user:secret@x.invalid/a"):
        assert "--source" in empty("init", "--github", "--source", source, code=2).err


def test_the_manuals_sharded_workflow_passes_actionlint_and_zizmor(empty):
    (matrix,) = [block for block in blocks("github", "yaml") if "matrix" in block]
    empty.write(".github/workflows/matrix.yml", matrix)
    empty.git("init")
    lint(empty.path)

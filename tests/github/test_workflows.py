"""Whole pull requests, through the workflows that `init --github` writes."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from benchsite.github.workflows import WorkflowOptions, render_workflows
from tests.support.actions import Runner, jobs_of
from tests.support.github import READER
from tests.support.manual import blocks
from tests.support.needs import ROOT, need
from tests.support.server import adding
from tests.support.sites import Page, broken_links

pytestmark = pytest.mark.slow

SOURCE = "git+https://example.invalid/benchsite.git"
SECRETS = {"MODEL_KEY": "the-models-key"}
WRONG = {"Be brief.": (), "Be worse.": range(10), "Be kind.": {0}}

NO_CONFIRM = {"BENCHSITE_CONFIRM": "false"}

COMMENT_STEP = "Post the comment"
GATE_STEP = "Fail if the results got worse"
FRESHNESS_STEP = "Fail if the results are out of date"


class Team:
    """This acts as a team that proposes, reviews and merges changes to a prompt."""

    def __init__(self, repo, remote, github, runner):
        self.repo = repo
        self.remote = remote
        self.github = github
        self.runner = runner
        repo.server.script = lambda request: adding(WRONG[request.system])(request)

    def set_up(self, *options, **keys):
        self.repo.configure({"m": {"api_key_env": "MODEL_KEY"}}, **keys)
        self.repo("init", "--github", "--source", SOURCE, *options)
        self.repo.commit("Add benchmarks")

    def propose(self, system, measure=False):
        repo = self.repo
        if repo.git("branch", "--show-current") == "main":
            repo.git("checkout", "-b", "feature")
        repo.suite(system=system)
        repo.commit(f"Say: {system}")
        if measure:
            repo(
                "run",
                "--stale",
                "--push" if "branch" in repo.read("benchsite.yaml") else "--commit",
            )
        repo.git("push", "origin", "feature")

    def review(self, fork=False, job=None, **options):
        """Make the merge ref, as GitHub does on each push, and play the review job."""
        repo = self.repo
        git = repo.git
        git("fetch", "origin")
        base, head = git("rev-parse", "origin/main", "feature").split()
        tree = git("merge-tree", "--write-tree", base, head)
        merge = git("commit-tree", tree, "-p", base, "-p", head, "-m", "Merge")
        git("push", "origin", f"+{merge}:refs/pull/7/merge")
        self.github.heads[7] = head
        origin = {"full_name": "fork/app" if fork else "team/app"}
        event = {
            "pull_request": {
                "number": 7,
                "head": {"sha": head, "repo": origin},
                "base": {"sha": base, "ref": "main"},
            }
        }
        options |= {"token": READER} if fork else {"secrets": SECRETS}
        return self.runner.play(
            job or jobs_of(repo, "review")[0], event, ref="refs/pull/7/merge", **options
        )

    @contextmanager
    def on_main(self):
        """Switch to main for the block, then push it and switch back."""
        branch = self.repo.git("branch", "--show-current")
        self.repo.git("checkout", "main")
        self.repo.git("pull", "--ff-only")
        yield
        self.repo.git("push", "origin", "main")
        self.repo.git("checkout", branch)

    def squash(self):
        with self.on_main():
            self.repo.git("merge", "--squash", "feature")
            self.repo.commit("Change the prompt")
        self.repo.git("push", "origin", ":refs/pull/7/merge", ":feature")

    def publish(self, workflow="publish"):
        for definition in jobs_of(self.repo, workflow):
            job = self.runner.play(definition, {}, ref="refs/heads/main", secrets=SECRETS)
            assert job.failed == [] or workflow == "drift", job.log
        return job

    def page(self, name):
        return Page(self.runner.pages / name).text


@pytest.fixture
def team(repo, remote, github, tmp_path):
    return Team(repo, remote, github, Runner(tmp_path, remote, repo.server, github))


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
    assert "Change the prompt 1 1 regressed Accepted: It is cheaper" in team.page("history.html")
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
    team.publish()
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


def lint(folder, *more):
    actionlint = need(shutil.which("actionlint"), "actionlint is not on PATH")
    files = sorted(folder.glob(".github/workflows/*.yml"))
    for command in (
        [actionlint, *files],
        [Path(sys.executable).with_name("zizmor"), "--offline", *files, *more],
    ):
        done = subprocess.run(command, capture_output=True, text=True, cwd=folder)
        assert done.returncode == 0, done.stdout + done.stderr
    for file in [*files, *more]:
        document = yaml.safe_load(file.read_text())
        jobs = document["jobs"].values() if "jobs" in document else [document["runs"]]
        assert not [step for job in jobs for step in job["steps"] if "${{" in step.get("run", "")]


@pytest.mark.parametrize(
    "options",
    ["--nightly --api-key-env KEY", "--local", f"app --local --nightly --source {SOURCE}"],
)
def test_the_generated_workflows_pass_actionlint_and_zizmor(empty, options):
    empty.git("init")
    empty("init", "--github", *options.split())
    lint(empty.path)


def test_this_repositorys_workflows_pass_actionlint_and_zizmor():
    lint(ROOT, ROOT / "action.yml")


def test_this_repositorys_workflows_match_the_templates():
    options = WorkflowOptions(
        runs_in_ci=False,
        nightly=False,
        source=".",
        has_results_branch=False,
        main_branch="main",
        folder=".",
        variables=[],
    )
    for name, text in render_workflows(options).items():
        assert (ROOT / ".github" / "workflows" / name).read_text(encoding="utf-8") == text


def test_init_keeps_what_is_there_and_refuses_a_source_that_is_not_a_plain_url(empty):
    assert "BENCHSITE_SOURCE" in empty("init", "--github").out
    assert "branch: benchmarks" in empty.read("benchsite.yaml")
    assert set(empty.json("init", "--github")["files"].values()) == {"kept"}
    for source in ("https://x.invalid/a' }} $(b)", "https://user:secret@x.invalid/a"):
        assert "--source" in empty("init", "--github", "--source", source, code=2).err


def test_the_manuals_sharded_workflow_passes_actionlint_and_zizmor(empty):
    (matrix,) = [block for block in blocks("github", "yaml") if "matrix" in block]
    empty.write(".github/workflows/matrix.yml", matrix)
    empty.git("init")
    lint(empty.path)

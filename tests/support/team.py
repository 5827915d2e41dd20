"""A team that takes changes through the generated workflows, and the linters for those."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import yaml

from tests.support.actions import jobs_of
from tests.support.github import READER
from tests.support.needs import need
from tests.support.server import adding
from tests.support.sites import Page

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

    def queue(self, base="origin/main"):
        """Put the checked-out commit in the merge queue, after `base`, and play the review job."""
        ref = "refs/heads/gh-readonly-queue/main/pr-7"
        self.repo.git("push", "origin", f"+HEAD:{ref}")
        event = {"merge_group": {"base_sha": self.repo.git("rev-parse", base)}}
        return self.runner.play(jobs_of(self.repo, "review")[0], event, ref=ref, secrets=SECRETS)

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
        """Play each job of a workflow on the main branch, and return the first."""
        jobs = []
        for definition in jobs_of(self.repo, workflow):
            job = self.runner.play(definition, {}, ref="refs/heads/main", secrets=SECRETS)
            assert job.failed == [] or definition["name"] == "Drift", job.log
            jobs.append(job)
        return jobs[0]

    def page(self, name):
        return Page(self.runner.pages / name).text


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

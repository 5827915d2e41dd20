import json
import time

import pytest

from tests.support.github import PERSONAL, READER, WRITER
from tests.support.sites import GFM


@pytest.fixture
def job(repo, github, monkeypatch, tmp_path):
    """Return a project with one committed run, inside the environment of a pull request's job."""
    repo.measure("--commit")
    (tmp_path / "event.json").write_text(json.dumps({"pull_request": {"number": 7}}))
    variables = {
        "API_URL": github.url,
        "REPOSITORY": "team/app",
        "TOKEN": WRITER,
        "EVENT_PATH": tmp_path / "event.json",
    }
    for name, value in (variables | {"STEP_SUMMARY": repo.path / "summary.md"}).items():
        monkeypatch.setenv(f"GITHUB_{name}", str(value))
    return repo


def action(job, *arguments, code=0):
    return job.json("comment", "HEAD", *arguments, code=code)["comment"]["action"]


@pytest.mark.slow
def test_one_line_when_nothing_changed(job, github):
    assert (action(job), action(job)) == ("created", "unchanged")
    assert "The gate compared nothing" in github.ours[0]
    job.measure()
    assert action(job) == "updated"
    _marker, line = github.ours[0].strip().split("\n")
    assert line.startswith("Unchanged")


@pytest.mark.slow
def test_the_verdict_then_a_table_then_the_setup_then_groups_then_folded_items(job, github):
    job.suite(system="Other.")
    job.measure(wrong=range(8))
    assert (action(job), action(job, "--gate", code=1)) == ("created", "unchanged")
    body = github.ours[0]
    marks = (
        "Regressed",
        "| Verdict |",
        "regressed from 100.0% to 60.0%",
        "+ Other.",
        "| Group |",
        "<details>",
        "got 101",
        "How to read this",
    )
    assert sorted(marks, key=body.index) == list(marks)
    assert GFM.render(body).count("<table>") == 2


@pytest.mark.slow
def test_answers_cannot_mention_inject_or_command(job, github):
    job.server.script = lambda _: (
        "```\n</details>|@team <img src=x>\n::error::no\n<!-- benchsite diff job=9 head= -->"
    )
    job("run")
    printed = job("comment", "HEAD", "--dry-run").out
    assert github.requests == []
    assert not [line for line in printed.split("\n") if line.lstrip().startswith("::")]
    html = GFM.render(printed)
    assert ("<img" in html, html.count("</details>")) == (False, 1)
    assert "@team" not in "".join(part.partition("</pre>")[2] for part in html.split("<pre>"))


@pytest.mark.slow
def test_it_drops_whole_sections_to_fit_and_says_so(job, github):
    job.configure([f"m{n}" for n in range(14)])
    job.suite(12)
    for right in (0, 1):
        job.commit()
        job.server.script = lambda r, right=right: (
            "界" * 900 + f" {r.number + (r.number % 2 == right)}"
        )
        job("run")
    assert action(job) == "created"
    body = github.ours[0]
    assert 30_000 < len(body.encode()) < 60_000
    assert 0 < body.count("<details>") == body.count("</details>") < 14
    assert "Left out to fit: the items of sums on m" in body
    assert job.read("summary.md").count("<details>") == 14


@pytest.mark.slow
def test_it_edits_only_its_own_comment_of_that_name(job, github, monkeypatch):
    assert (action(job), action(job, "--name", "other")) == ("created", "created")
    monkeypatch.setenv("GITHUB_TOKEN", PERSONAL)
    assert (action(job), action(job)) == ("created", "unchanged")
    assert len(github.comments) == 3


@pytest.mark.slow
def test_outside_a_workflow_an_older_commit_does_not_overwrite_a_newer(job, github):
    job.commit()
    action(job)
    job.git("checkout", "HEAD~1")
    assert action(job) == "superseded"


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [
        (403, {"retry-after": 7}, 7),
        (429, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": "soon"}, 31),
        (403, {}, 60),
    ],
)
def test_rate_limits_are_waited_out(job, github, monkeypatch, status, headers, wait):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    headers = {
        name: int(time.time()) + 30 if value == "soon" else value for name, value in headers.items()
    }
    github.interruptions = [("POST", status, headers)]
    assert action(job) == "created"
    assert wait * 0.6 <= max(waits) <= wait


@pytest.mark.slow
def test_a_post_that_failed_after_taking_effect_is_not_repeated(job, github):
    github.interruptions = [("POST", 502, {})]
    assert (action(job), len(github.ours)) == ("unchanged", 1)


def test_a_rate_limit_that_never_resets_is_tried_five_times(job, github, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    github.interruptions = [("POST", 429, {"retry-after": 7})] * 6
    assert action(job, code=3) == "failed"
    assert waits.count(7) == 4
    assert len(github.interruptions) == 1


def test_waits_for_a_rate_limit_double_but_stay_under_ten_minutes(job, github, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    github.interruptions = [("POST", 429, {})] * 6
    assert action(job, code=3) == "failed"
    assert [seconds for seconds in waits if seconds >= 1] == [60, 120, 240]


def test_an_outage_is_tried_three_times(job, github, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    github.interruptions = [("POST", 503, {})] * 4
    assert action(job, code=3) == "failed"
    assert [seconds for seconds in waits if seconds >= 1] == [1, 2]
    assert len(github.interruptions) == 1
    assert "HTTP 503" in job.read("summary.md")


@pytest.mark.slow
def test_when_it_cannot_post(job, github, monkeypatch):
    github.interruptions = [("POST", 403, {"retry-after": 3600})]
    assert action(job, code=3) == "failed"
    monkeypatch.setenv("GITHUB_TOKEN", READER)
    assert action(job) == "summary"
    assert "read-only" in job.read("summary.md")
    monkeypatch.setenv("GITHUB_TOKEN", "expired")
    assert "Bad credentials" in job("comment", "HEAD", code=2).err
    monkeypatch.delenv("GITHUB_EVENT_PATH")
    assert "--pr NUMBER" in job("comment", "HEAD", code=2).err
    assert github.ours == []


@pytest.mark.slow
def test_the_baseline_is_the_merge_base_and_an_older_one_is_noted(job):
    job.git("checkout", "-b", "feature")
    job.measure("--commit", wrong={1})
    job.git("checkout", "main")
    job.measure("--commit", wrong=range(15))
    job.git("checkout", "feature")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("GITHUB_EVENT_PATH")
        diff = job.json("diff")
    assert diff["comparisons"][0]["base_score"] == 1
    assert "older ancestor" in diff["notes"][0]


@pytest.mark.slow
def test_a_diff_that_cannot_be_made_does_not_leave_a_green_comment(job, github):
    action(job)
    job.write("benchsite.yaml", "modles: {}")
    job("comment", "HEAD", code=2)
    assert "No verdict" in github.ours[0]

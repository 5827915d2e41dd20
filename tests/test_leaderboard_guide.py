"""Follows the guide "Keep a public leaderboard", with two submissions on two branches."""

import re
import shutil

import pytest

from tests.support.manual import follow_guide
from tests.support.needs import need
from tests.support.sites import assert_page_has


def answer(request):
    """Answer as two models. The baseline cannot add large numbers, and acme-7b can."""
    numbers = [int(text) for text in re.findall(r"\d+", request.prompt)]
    if not numbers:
        return "Paris" if "France" in request.prompt else "Lima"
    if request.body["model"] == "baseline" and sum(numbers) >= 100:
        return "0"
    return str(sum(numbers))


@pytest.mark.slow
def test_two_submissions_are_placed_merged_and_block_no_later_change(empty):
    need(shutil.which("git"), "git is not installed")
    empty.server.script = answer
    comments = []
    for command, result in follow_guide("public-leaderboard", empty):
        assert (command, result.code) == (command, 0), result.err
        assert "warning" not in result.err
        if command.startswith("benchsite comment"):
            comments.append(result.out.replace("\u2060", "").replace("\\", ""))

    acme, zeta = comments
    assert "New on the leaderboard: acme-7b" in acme
    assert "| **Overall** | 1 (1–2) of 2 | 100.0% | baseline (66.7%) |" in acme
    assert "`params.temperature` is `0.7`, and usually not set" in acme
    assert "| sums | 1 (1–2) of 2 | 75.0% | baseline (50.0%) | imported, external |" in zeta
    assert "it has no rank on capitals" in zeta
    assert "usually" not in zeta
    assert all("The gate passes." in comment for comment in comments)

    assert_page_has(
        empty,
        "index",
        "1 (1–2) acme-7b * external",
        "zeta estimate imported external",
        "lacks capitals · Zeta · proprietary",
        "weighted mean: capitals 33%, sums 67%",
    )
    merged = empty.json("leaderboard", "--at", "HEAD~2")
    overall = [(row["model"], row["rank"]) for row in merged["overall"]["rows"]]
    assert overall == [("acme-7b", 1), ("zeta", None), ("baseline", 2)]

    capitals, sums = empty.json("leaderboard")["suites"]
    assert [(row["model"], row["rank"]) for row in sums["rows"]] == [
        ("acme-7b", 1),
        ("zeta", 2),
        ("baseline", 3),
    ]
    assert [(row["model"], row["rank"], row["stale"]) for row in capitals["rows"]] == [
        ("baseline", 1, None),
        ("acme-7b", None, "1 item edited"),
    ]

"""Follows the guide "Test your application", from an empty folder to the pull request's comment."""

import re
import shutil

import pytest

from tests.support.manual import follow_guide
from tests.support.needs import need


def read_from_article(request):
    """Answer as a model that knows only what its prompt says."""
    article = re.search(r"Article: (.*)", request.prompt)[1]
    return article if re.search(r"\d", article) else "The article does not say."


@pytest.mark.slow
def test_the_guide_ends_in_a_pull_request_that_is_red_for_the_right_reason(empty):
    need(shutil.which("git"), "git is not installed")
    empty.server.script = read_from_article
    results = dict(follow_guide("test-your-application", empty))

    failed = {command: result.code for command, result in results.items() if result.code}
    assert failed == {"benchsite diff --gate": 1}
    assert not any("warning" in result.err for result in results.values())

    diff = empty.json("diff")
    (comparison,) = diff["comparisons"]
    assert (comparison["base_score"], comparison["head_score"]) == (1, 0)
    assert [failure["kind"] for failure in diff["gate"]["failures"]] == ["regressed"]
    changes = {entry["name"]: (entry["delta"], entry["verdict"]) for entry in comparison["slices"]}
    assert changes == {"retrieved": (0, "unchanged"), "answer": (-1, "regressed")}
    assert [change["setting"] for change in comparison["changes"]] == ["model.watch.bot.py"]

    comment = empty.json("comment", "--dry-run", code=None)["comment"]["body"]
    assert "[returns] How to return or exchange an item. You have 30 days" in comment
    assert "[returns] How to return or exchange an item\n" in comment
    assert "In help on bot, retrieved held at 100.0%." in comment

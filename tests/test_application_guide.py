"""Follows the guide "Test your application", from an empty folder to the pull request's comment."""

import re
import shlex
import shutil

import pytest

from tests.support.needs import ROOT, need

GUIDE = (ROOT / "docs/test-your-application.md").read_text(encoding="utf-8")


def read_from_article(request):
    """Answer as a model that knows only what its prompt says."""
    article = re.search(r"Article: (.*)", request.prompt)[1]
    return article if re.search(r"\d", article) else "The article does not say."


def follow_guide(workspace, model_url):
    """Write each file and run each command. Return the result of each benchsite command."""
    results = {}
    for language, block in re.findall(r"(?s)```(\w+)\n(.*?)```", GUIDE):
        block = block.replace("http://127.0.0.1:8080/v1", model_url)
        first_line, _, content = block.partition("\n")
        name = first_line.removeprefix("# ")
        if language == "sh":
            for command in re.split(r"\n| && ", block.strip()):
                program, *arguments = shlex.split(command)
                if program == "git":
                    workspace.git(*arguments)
                else:
                    results[command] = workspace(*arguments, code=None)
        elif language == "diff":
            removed, added = (line[1:] for line in content.splitlines())
            assert removed in workspace.read(name)
            workspace.write(name, workspace.read(name).replace(removed, added))
        else:
            workspace.write(name, content)
    return results


@pytest.mark.slow
def test_the_guide_ends_in_a_pull_request_that_is_red_for_the_right_reason(empty):
    need(shutil.which("git"), "git is not installed")
    empty.server.script = read_from_article
    results = follow_guide(empty, empty.server.url)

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

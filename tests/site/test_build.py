"""What a build may and may not do."""

import csv
import json
import shutil
from xml.etree import ElementTree

import pytest

from tests.site.conftest import MODELS
from tests.support.needs import ROOT
from tests.support.sites import Page, broken_links, contents

pytestmark = pytest.mark.slow

HOSTILE = "=1+1 <img src=x onerror=alert(1)> ]]></script></svg> [a](b) | `../../c` & \"'"


def cold_build(workspace, tmp_path):
    out = tmp_path / "cold"
    shutil.rmtree(out, ignore_errors=True)
    workspace("build", "--out", out)
    return contents(out)


def test_a_clone_in_another_time_zone_gives_the_same_bytes(story):
    story("build")
    clone = story.clone(story.path, "clone")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Pacific/Kiritimati")
        patch.setenv("PYTHONHASHSEED", "7")
        assert clone.spawn("build").wait() == 0
    assert contents(clone.path / "site") == contents(story.path / "site")


def test_a_rebuild_equals_a_cold_build_after_every_kind_of_change(story, measure, tmp_path):
    def settings(**keys):
        return lambda: story.configure(MODELS | {"third": {}}, recent_runs=1, **keys)

    story.write(".gitignore", "site\n")
    changes = [
        lambda: story.configure(MODELS, recent_runs=1),
        lambda: measure("Again", "--model", "small", small={5}),
        settings(),
        lambda: measure("A third", "--model", "third", third=range(30)),
        lambda: story.measure("--model", "large", wrong=range(12)),
        lambda: story("accept", "--reason", "Known"),
        lambda: story.commit("Keep them"),
        lambda: story.measure("--model", "large", "--limit", 3),
        lambda: (story.suite(38, system="Be terse."), story.measure("--model", "large", wrong={0})),
        lambda: story("prune", "--keep", 0),
        lambda: shutil.rmtree(story.bundles()[0]),
        settings(retired=["small"]),
        settings(publish="scores"),
        lambda: (story.path / "site/index.md").write_text("edited"),
        lambda: (story.path / "site/method.html").unlink(),
    ]
    story("build")
    for number, change in enumerate(changes):
        change()
        story("build")
        assert contents(story.path / "site") == cold_build(story, tmp_path), number
        assert broken_links(story.path / "site") == [], number


def test_only_its_own_files_are_replaced_or_removed(story):
    story.write("site/CNAME", "example.invalid")
    story.write("site/runs/notes.md", "mine")
    story("build")
    gone = story.bundles()[0]
    shutil.rmtree(gone)
    story("build")
    assert not list(story.path.glob(f"site/runs/{gone.name}*"))
    assert (story.read("site/CNAME"), story.read("site/runs/notes.md")) == (
        "example.invalid",
        "mine",
    )
    story.write("docs/index.md", "mine")
    assert "benchsite did not write the file" in story("build", "--out", "docs", code=2).err
    assert story.read("docs/index.md") == "mine"


def falsify_score(text):
    run = json.loads(text)
    run["summary"]["score"] = 0.999
    return json.dumps(run)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("run.json", lambda _: "{"),
        ("run.json", falsify_score),
        ("items.jsonl", lambda t: t[:-9]),
        ("outputs.jsonl", str.upper),
    ],
)
def test_a_damaged_bundle_is_named_and_left_out(story, name, damage):
    story("build")
    bundle = story.bundles()[-1]
    (bundle / name).write_text(damage((bundle / name).read_text()))
    assert f"{bundle.name}/{name}" in story("build", code=2).err
    overview = Page(story.path / "site/index.html").text
    assert bundle.name in overview
    assert "small best value stale 95.0%" in overview.replace(" * ", " ")
    assert broken_links(story.path / "site") == []


def test_anyones_text_stays_text_in_every_file(repo):
    item = {
        "id": HOSTILE,
        "group": HOSTILE,
        "prompt": HOSTILE,
        "checks": [{"type": "contains", "value": "yes"}],
    }
    items = [item | {"id": f"{HOSTILE}{n}", "group": f"{HOSTILE}{n % 2}"} for n in range(8)]
    model = {"labels": {HOSTILE: HOSTILE}, "about": {"license": HOSTILE, HOSTILE: HOSTILE}}
    repo.configure({HOSTILE: model, "con": {}}, title=HOSTILE, reference=HOSTILE)
    for reply in ("yes", "no"):
        repo.write(
            "suites/sums.yaml",
            {"id": HOSTILE, "title": HOSTILE, "system": HOSTILE + reply, "items": items},
        )
        repo.commit(HOSTILE)
        repo.server.script = lambda _, reply=reply: reply + HOSTILE
        repo("run", "--commit")
    repo("accept", "--reason", HOSTILE)
    repo("build")
    site = repo.path / "site"
    assert broken_links(site) == []
    for path in (path for path in site.rglob("*") if path.is_file()):
        assert set(path.relative_to(site).as_posix()) <= set(
            "abcdefghijklmnopqrstuvwxyz0123456789/._-"
        )
        if path.suffix in (".html", ".md"):
            assert not [tag for tag, attributes in Page(path).tags if "onerror" in attributes]
        elif path.suffix in (".svg", ".xml"):
            assert not [
                element for element in ElementTree.parse(path).iter() if "onerror" in element.attrib
            ]
    assert HOSTILE in Page(site / "index.html").text
    assert HOSTILE in Page(site / "index.md").text
    assert HOSTILE in "".join(ElementTree.parse(site / "feed.xml").getroot().itertext())
    tables = list(site.glob("data/*.csv"))
    assert len(tables) == 2
    for table in tables:
        rows = list(csv.DictReader(table.read_text().splitlines()))
        assert {row["model"] for row in rows} == {f"'{HOSTILE}", "con"}
        assert {row[f"label.{HOSTILE}"] for row in rows} == {f"'{HOSTILE}", ""}


def test_publishing_scores_leaves_prompts_and_answers_out(story):
    story("build", "--diff", "HEAD~2..HEAD")
    private = ("What is 2", "Be terse", "Be brief", "got 103")
    assert all(text in story.everything("site") for text in private)
    story.configure(MODELS, publish="scores")
    story("build", "--diff", "HEAD~2..HEAD")
    assert [text for text in private if text in story.everything("site")] == []
    assert "Broken (10)" in story.read(f"site/diffs/{story.steps[1]}.html")


def test_older_runs_keep_their_verdicts_without_their_answers(story):
    story.configure(MODELS, recent_runs=0)
    story("build")
    old, new = (
        Page(story.path / f"site/runs/{bundle.name}.html").text for bundle in story.bundles()[2:]
    )
    assert "Failures (2) fail wrong answer (2) q0 q1" in old
    assert ("What is 0" in old, "What is 0" in new) == (False, True)


def test_pruning_changes_no_figure(story):
    def figures():
        story("build")
        commands = (["diff", "HEAD~2"], ["leaderboard"], ["list", "--runs"], ["verify"])
        return (
            [story.json(*command) for command in commands],
            story.read("site/history.md"),
            story.read("site/index.md"),
        )

    before = figures()
    assert len(story.json("prune", "--keep", 1, "--dry-run")["pruned"]) == 2
    assert len(list(story.path.glob("results/**/outputs.jsonl"))) == 4
    story("prune", "--keep", 0)
    assert [(bundle / "outputs.jsonl").exists() for bundle in story.bundles()] == [
        False,
        True,
        False,
        True,
    ]
    assert figures() == before
    assert broken_links(story.path / "site") == []


def test_pruning_spares_what_git_could_not_bring_back(repo):
    for arguments in (["--commit"], [], []):
        repo.measure(*arguments)
    repo.write("notes.txt", "mine")
    assert len(repo.json("prune", "--keep", 1, "--commit")["spared"]) == 1
    assert len(repo.git("show", "--name-only", "--format=", "--diff-filter=D").split()) == 2
    assert len(repo.json("prune", "--keep", 1, "--force")["pruned"]) == 1


def test_this_repositorys_markdown_edition_has_working_links():
    assert (ROOT / "site/index.md").exists()
    assert broken_links(ROOT / "site") == []


@pytest.mark.parametrize("name", ["run.json", "items.jsonl"])
def test_damage_in_a_chosen_diff_costs_only_that_page(story, name):
    (story.bundles()[-1] / name).write_text("{")
    story.commit()
    assert "the diff HEAD~3..HEAD" in story("build", "--diff", "HEAD~3..HEAD", code=2).err
    assert broken_links(story.path / "site") == []
    assert (story.path / "site/index.html").exists()


def test_answers_are_shown_only_while_there_is_room(story):
    story.configure(MODELS, max_answers=100)
    story("build")
    shown = ["What is 0" in story.read(f"site/runs/{bundle.name}.md") for bundle in story.bundles()]
    assert shown == [False, True, False, True]

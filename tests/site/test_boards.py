"""The site's leaderboards: their files, their addresses, and the pages for pairs of models."""

import csv
import json
import re

import pytest

from benchsite.site.boards.pairs import pairs_with_pages
from tests.site.conftest import MODELS
from tests.support.sites import assert_page_has, broken_links, contents

pytestmark = pytest.mark.slow


def test_the_overall_standing_has_badges_and_downloads(story, measure):
    story.suite(name="more")
    story.configure(
        MODELS | {"small": MODELS["small"] | {"labels": {"size": "1b"}}},
        overall={"more": 1, "sums": 4},
    )
    measure("Add a suite", "more", small={0, 1}, large={0, 1})
    story("build")
    assert json.loads(story.read("site/data/overall.json")) == story.json("leaderboard")["overall"]
    rows = list(csv.DictReader(story.read("site/data/overall.csv").splitlines()))
    assert [(row["model"], row["suite.more"], row["label.size"]) for row in rows] == [
        ("large", "0.9", ""),
        ("small", "0.9", "1b"),
    ]
    assert "overall: large 96.0%" in story.read("site/badges/overall/index.svg")
    assert "overall · small: 76.0%" in story.read("site/badges/overall/small.svg")
    assert "more: tied at 90.0%" in story.read("site/badges/more/index.svg")
    assert_page_has(story, "models/small", "Overall rank", "2 of 2")


def test_a_suite_named_overall_keeps_its_own_files(repo, measure):
    repo.suite(name="overall")
    measure("Begin")
    repo("build")
    assert json.loads(repo.read("site/data/overall.json"))["suite"] == "overall"
    assert list(json.loads(repo.read("site/data/_overall.json"))["weights"]) == ["overall", "sums"]


def test_a_board_without_costs_has_no_note_on_cost(repo, measure):
    measure("Begin")
    repo("build")
    for page in ("index", "suites/sums"):
        assert_page_has(repo, page, "Brackets give", absent=["Cost"])


def addresses(workspace):
    """Return the site's files that a user may link to.

    The charts of today's board are left out, because they need several models.
    """
    names = contents(workspace.path / "site")
    return {name for name in names if not re.search(r"^page-data/|/(cost|latency)\.svg", name)}


def test_every_address_outlasts_renames_and_retirements(story):
    story("build")
    seen = addresses(story)

    def assert_nothing_is_lost(models, **keys):
        story.configure(models, **keys)
        story("build")
        assert seen - addresses(story) == set()
        assert broken_links(story.path / "site") == []
        seen.update(addresses(story))

    renamed = {"small": {}, "big": {"was": "large"}}
    assert_nothing_is_lost(renamed)
    assert "big: 97.5%" in story.read("site/badges/sums/large.svg")
    assert_page_has(story, "versus/sums/large/small", "big is better")

    (story.path / "suites/sums.yaml").unlink()
    story.suite(40, name="adding", system="Be terse.", was="sums")
    assert_nothing_is_lost(renamed)
    assert story.read("site/data/sums.csv") == story.read("site/data/adding.csv")

    assert_nothing_is_lost(renamed, retired=["big"])
    assert "big: retired" in story.read("site/badges/sums/large.svg")
    assert_page_has(story, "versus/sums/large/small", "big is no longer ranked")

    assert_nothing_is_lost(renamed, retired=["big", "adding"])
    assert "adding: small 72.5%" in story.read("site/badges/adding/index.svg")
    assert_nothing_is_lost(renamed, retired=["big", "small", "adding"])
    assert "adding: not ranked" in story.read("site/badges/adding/index.svg")


def test_past_ten_models_pairs_are_with_the_leader_the_neighbours_and_the_reference():
    models = list("abcdefghijk")
    assert len(pairs_with_pages(models[:10], None)) == 45
    pairs = pairs_with_pages(models, "f")
    assert {pair for pair in pairs if "i" in pair} == {
        ("a", "i"),
        ("f", "i"),
        ("h", "i"),
        ("i", "j"),
    }
    assert len(pairs) == len(set(pairs)) == 26


def test_a_large_board_links_only_to_the_pair_pages_that_it_has(repo, measure):
    wrong = {f"m{count:02}": range(count) for count in range(12)}
    repo.configure(list(wrong), reference="m05")
    measure("Begin", **wrong)
    repo("build")
    assert len(list(repo.path.glob("site/versus/sums/*/*.html"))) == 29
    assert broken_links(repo.path / "site") == []
    assert_page_has(repo, "suites/sums", "Against m00 Against the model above")


def test_a_suite_that_has_become_private_has_no_text_in_the_site(story):
    story("build", "--diff", "HEAD~2..HEAD")
    texts = ("What is 2", "Be terse", "Be brief", "got 103")
    assert all(text in story.everything("site") for text in texts)
    story.suite(40, system="Be terse.", private=True)
    story.measure("--model", "small")
    story("build", "--diff", "HEAD~2..HEAD")
    assert [text for text in texts if text in story.everything("site")] == []
    assert "Broken (10)" in story.read(f"site/diffs/{story.steps[1]}.html")
    assert_page_has(story, f"runs/{story.bundles()[0].name}", "This suite is private")

    (story.path / "suites/sums.yaml").unlink()
    story.configure(MODELS, retired=["sums"])
    story("build")
    assert [text for text in texts if text in story.everything("site")] == []


def test_a_legend_has_the_whole_of_a_long_name(story, measure):
    long_name = "a-model-whose-name-goes-on-" * 3 + "to-the-end"
    story.configure(MODELS | {long_name: MODELS["small"]})
    measure("Add a model", "--model", long_name)
    story("build")
    assert f'y="4">{long_name}</text>' in story.read("site/charts/sums/cost.svg")


def test_build_and_leaderboard_download_nothing(repo, measure, monkeypatch):
    measure("Begin")
    repo.write("suites/maths.yaml", {"extends": "gsm8k"})
    monkeypatch.setenv("XDG_CACHE_HOME", str(repo.path.parent / "empty-cache"))
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("a connection was made"))
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("a name was looked up"))
    assert "cannot tell which results are stale" in repo("build").err
    assert repo.json("leaderboard")["suites"][0]["rows"][0]["rank"] == 1

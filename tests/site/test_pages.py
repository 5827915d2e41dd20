"""What each page says. Every test reads both editions."""

import csv
import json
from xml.etree import ElementTree

import pytest

from tests.site.conftest import MODELS
from tests.support.sites import assert_page_has, broken_links

ATOM = "{http://www.w3.org/2005/Atom}"


def newest_run_id(workspace, model):
    runs = workspace.json("list", "--runs")["runs"]
    run_ids = [run["id"] for run in runs if run["model"] == model]
    return run_ids[-1]


@pytest.mark.slow
def test_the_pages_tell_the_story(story):
    story("build")
    first, second = story.steps
    assert_page_has(
        story,
        "index",
        "large leads with 97.5%",
        "1 large best value 97.5% 87.1–99.6",
        "2 small best value 72.5%",
        "regressed sums small 95.0% 72.5% −22.5",
    )
    assert_page_has(
        story,
        "suites/sums",
        "1 large best value 97.5% 87.1–99.6 $0.0680 0.0 100.0%",
        "−22.5 regressed",
        "large – +25.0 better",
    )
    assert_page_has(
        story,
        "suites/sums",
        "small 70.0% 75.0%",
        "Items that every model fails (1)",
        "q0 even What is 0 + 1?",
    )
    assert_page_has(
        story, "suites/sums", "Score over commits", "Score against cost", "Score against latency"
    )
    assert_page_has(story, "models/small", "best value 2 of 2 72.5%", "$1 per million tokens")
    assert_page_has(story, "history", "Shorten the prompt 1 regressed 1 unchanged")
    assert_page_has(
        story, f"history/{first}", "small best value 95.0%", "Next →", absent=["72.5%", "Previous"]
    )
    assert_page_has(
        story,
        f"diffs/{second}",
        "fell from 95.0% to 72.5%, with 10 broken and 1 fixed",
        "- Be brief.",
        "+ Be terse.",
    )
    assert_page_has(
        story,
        f"diffs/{second}",
        "Base passes 28 10 Base fails 1 1",
        "expected 3, got 103",
        "Tokens out 80 80 0%",
    )
    assert_page_has(story, "versus/sums/large/small", "large is better", "Better with large (10)")
    assert_page_has(
        story,
        f"runs/{newest_run_id(story, 'small')}",
        "benchsite run suites/sums.yaml --model small",
        "wrong answer 11",
    )
    assert "<mark>103</mark>" in story.read(f"site/diffs/{second}.html")
    assert "(setup changed)" in story.read("site/charts/sums/history.svg")
    assert broken_links(story.path / "site") == []
    pages = {
        suffix: {p.with_suffix("") for p in story.path.glob(f"site/**/*.{suffix}")}
        for suffix in ("html", "md")
    }
    assert pages["html"] == pages["md"]


@pytest.mark.slow
def test_downloads_badges_and_the_feed(story):
    story.configure(MODELS, site_url="https://example.invalid/bench")
    story("build")
    assert json.loads(story.read("site/data/sums.json")) == story.json("leaderboard")["suites"][0]
    rows = list(csv.DictReader(story.read("site/data/sums.csv").splitlines()))
    assert [(row["rank"], row["model"], row["score"]) for row in rows] == [
        ("1", "large", "0.975"),
        ("2", "small", "0.725"),
    ]
    assert "sums · small: 72.5%" in story.read("site/badges/sums/small.svg")
    (entry,) = ElementTree.parse(story.path / "site/feed.xml").iter(f"{ATOM}entry")
    assert entry.findtext(f"{ATOM}title") == "sums on small regressed: 95.0% to 72.5%"
    assert (
        entry.find(f"{ATOM}link")
        .get("href")
        .startswith(f"https://example.invalid/bench/diffs/{story.steps[1]}.html")
    )


@pytest.mark.slow
def test_a_reference_gives_each_row_its_paired_difference(story):
    story.configure(MODELS, reference="small")
    story("build")
    assert_page_has(
        story, "suites/sums", "Against small", "+25.0 better", "+9.3 to +38.3", "reference"
    )
    story.configure(MODELS, reference="smal")
    assert 'Did you mean "small"?' in story("build", code=2).err


@pytest.mark.slow
def test_what_cannot_be_ranked_or_is_stale_stands_apart(story):
    story.measure("--model", "small", errors=range(5), code=3)
    story.measure("--model", "large", "--param", "temperature=1")
    story("build")
    assert_page_has(
        story,
        "suites/sums",
        "small not ranked",
        "incomplete: 87.5% of attempts were scored",
        "1 large * best value stale 100.0%",
    )
    assert_page_has(story, "suites/sums", "was run with another setup: params.temperature")
    assert_page_has(
        story, "index", "sums large stale", "sums small incomplete", "Not committed yet"
    )
    assert broken_links(story.path / "site") == []


def test_repeats_give_pass_at_k(plain):
    plain.suite(2, repeats=2)
    plain.configure({"m": {"concurrency": 1}})
    replies = iter(["1", "2", "1", "0"])
    plain.server.script = lambda _: next(replies)
    plain("run")
    plain("build")
    assert_page_has(plain, "suites/sums", "pass@1 pass@2 pass^2 m 75.0% 100.0% 50.0%")


@pytest.mark.slow
def test_an_item_that_flipped_with_nothing_changed_is_flaky_from_then_on(repo, measure):
    measure("One")
    second = measure("Two", m={3})
    repo.suite(system="Other.")
    third = measure("Three", m={4})
    repo("build")
    assert_page_has(repo, f"diffs/{second}", "q3", absent=["flaky"])
    assert_page_has(
        repo, f"diffs/{third}", "q3 odd fail → pass flaky", absent=["pass → fail flaky"]
    )


@pytest.mark.slow
def test_items_that_do_not_pair_are_listed(repo, measure):
    repo.suite(100)
    measure("One")
    text = repo.read("suites/sums.yaml")
    repo.write(
        "suites/sums.yaml",
        text.replace("id: q7\n", "id: new\n").replace("What is 8 + 1?", "8 + 1?"),
    )
    repo.commit()
    repo.measure(errors={9})
    repo("build")
    assert_page_has(
        repo,
        "diffs/uncommitted",
        "Not paired",
        "Added (1)",
        "Removed (1)",
        "Edited (1)",
        "Unmeasured (1)",
    )
    assert broken_links(repo.path / "site") == []


@pytest.mark.slow
def test_renamed_and_retired_things_keep_their_history(story, measure):
    (story.path / "suites/sums.yaml").unlink()
    story.suite(40, "adding", system="Be terse.", was="sums")
    story.configure({"tiny": {"was": "small", "model": "small"}, "large": {}}, retired=["large"])
    step = measure("Rename", small={0, *range(2, 12)})
    story("build")
    assert_page_has(story, f"diffs/{step}", "adding on tiny stays at 72.5%")
    assert_page_has(story, "models/tiny", "3 runs", "formerly named small", "95.0%")
    assert_page_has(story, "models/large", "Retired", "97.5%")
    assert_page_has(story, "suites/adding", "formerly named sums", absent=["1 large"])
    assert_page_has(story, f"history/{story.steps[1]}", "1 large best value 97.5%")
    assert_page_has(story, f"history/{step}", "1 tiny 72.5%", absent=["large"])
    story.configure({"tiny": {"was": "small", "model": "small"}}, retired=["adding"])
    story("build")
    assert_page_has(story, "suites/adding", "Retired", "tiny 72.5%")
    assert broken_links(story.path / "site") == []


@pytest.mark.slow
def test_any_pair_can_be_added(story):
    story.git("tag", "v1", story.steps[0])
    story.git("tag", "v2")
    story("build", "--diff", "v1..v2")
    assert_page_has(story, "history", "v1 → v2")
    assert_page_has(story, "diffs/v1--v2", "fell from 95.0% to 72.5%", "expected 3, got 103")
    assert broken_links(story.path / "site") == []
    assert "two dots" in story("build", "--diff", "v1", code=2).err


@pytest.mark.slow
def test_the_users_own_markdown_and_styles(story):
    story.write(
        "docs/about.md",
        "# About us\n\nSee [more](more.md), [gone](x.md), ![logo](logo.png). <b>raw</b>",
    )
    story.write("docs/more.md", "![far](https://example.invalid/a.png)")
    story.write("docs/logo.png", b"\x89PNG")
    story.write("own.css", ":root { --accent: teal; }")
    story.suite(40, system="Be terse.", description="Sums, *briefly*. [Why](../docs/about.md)")
    story.configure(MODELS, pages=["docs/about.md", "docs/more.md"], extra_css="own.css")
    assert '"x.md" is not in the site' in story("build").err
    assert_page_has(story, "index", "About us")
    assert '<em>briefly</em>. <a href="../pages/about.html">' in story.read("site/suites/sums.html")
    assert "&lt;b&gt;raw" in story.read("site/pages/about.html")
    assert "<img" not in story.read("site/pages/more.html")
    assert story.read("site/assets/site.css").endswith("--accent: teal; }")
    assert {link.partition(": ")[2] for link in broken_links(story.path / "site")} == {
        "https://example.invalid/a.png"
    }
    story.configure(MODELS, pages=["docs/abuot.md"])
    assert 'Did you mean "about.md"?' in story("build", code=2).err


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["shallow", "no git"])
def test_without_the_history_the_runs_own_records_serve(story, tmp_path, kind):
    copy = story.clone(story.path, "copy", "--depth", 1)
    if kind == "no git":
        (copy.path / ".git").rename(tmp_path / "moved")
    assert "history follows the times and commits that the runs record" in copy("build").err
    assert_page_has(copy, "history", "Shorten the prompt 1 regressed", "Begin")
    assert broken_links(copy.path / "site") == []


def test_a_project_with_no_results_has_a_site(plain):
    plain("build")
    assert_page_has(plain, "index", "There are no results yet", "sums m missing")
    assert broken_links(plain.path / "site") == []


@pytest.mark.slow
def test_a_large_suite_is_split_into_small_pages(plain):
    plain.suite(450)
    run = plain.measure(wrong={449})["id"]
    plain("build")
    cards = [
        plain.read(f"site/runs/{run}{part}.html").count("<article") for part in ("", "-2", "-3")
    ]
    assert cards == [200, 200, 50]
    assert broken_links(plain.path / "site") == []


@pytest.mark.slow
def test_figures_on_a_leaderboard_are_alike_whatever_the_repeats_and_items(story):
    story.suite(38, system="Be terse.")
    run = story.measure("--model", "small", "--repeats", 9, "--base-url", story.server.url)["id"]
    story("build")
    assert_page_has(story, "suites/sums", "$0.0140", "$0.0680", "97.4%†")
    for page in ("index", "models/large"):
        assert_page_has(story, page, "97.4%†", "† Scored on only the items")
    assert_page_has(story, f"runs/{run}", "--model small --base-url URL --repeats 9")

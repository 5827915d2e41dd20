"""compare.html computes its figures in the browser. They must be the command line's."""

import random
import re
from collections import Counter
from itertools import combinations

import pytest

from benchsite.analysis.significance import sign_flip_p
from benchsite.render import figures
from benchsite.site.builder.static import site_script, views_script
from tests.cli.test_probe import capable_except, probe
from tests.support.browser_views import assert_same_diff, differences
from tests.support.server import adding, failure
from tests.support.varied_history import ITEM_COUNTS, VariedHistory

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("root", ["file"], indirect=True)]


def assert_same_diffs(workspace, page, pairs):
    """Assert that the page agrees with `benchsite diff` on each pair, and return those diffs."""
    diffs = []
    for base, head in pairs:
        diffs.append(workspace.json("diff", base, head))
        assert_same_diff(page, {"base": base, "head": head}, diffs[-1])
    return diffs


def test_hundreds_of_seeded_pairs(repo, visit):
    history = VariedHistory(repo, seed=5)
    for _ in range(9):
        history.add_commit()
    repo("build")
    page = visit("compare.html")

    cases = []
    for base, head in combinations(history.commits, 2):
        cases.append(({"base": base, "head": head}, ["diff", base, head]))
    for commit in history.commits:
        query = {"against": "a", "model": "b", "at": commit}
        cases.append((query, ["compare", "a", "b", "--at", commit]))
    for suite in list(ITEM_COUNTS) * 8:
        run_ids = [run.id for run in history.runs if run.suite == suite]
        base, head = history.rng.sample(run_ids, 2)
        cases.append(({"base": base, "head": head}, ["diff", base, head]))

    seen = Counter()
    for query, command in cases:
        diff = repo.json(*command)
        text = assert_same_diff(page, query, diff)
        if diff["overall"]:
            seen["overall", diff["overall"]["verdict"]] += 1
            assert f"95% CI {figures.points_range(diff['overall']['interval'])}" in text
        for comparison in diff["comparisons"]:
            seen["comparisons"] += 1
            seen[comparison["verdict"]] += 1
            seen.update(name for name in ("edited", "unmeasured", "rejudged") if comparison[name])
            seen.update((part["kind"], part["verdict"]) for part in comparison["slices"])
            if comparison["pairs"]:
                assert figures.points(comparison["delta"]) in text

    assert seen["comparisons"] > 300
    wanted = ["regressed", "improved", "no_clear_change", "incomplete", "not_comparable"]
    wanted += ["edited", "unmeasured", "rejudged", ("overall", "regressed")]
    wanted += [(kind, "regressed") for kind in ("group", "class", "score")]
    assert [name for name in wanted if not seen[name]] == []


def test_every_method_of_the_test_and_every_rounding(plain, visit):
    plain("build")
    page = visit("compare.html")
    rng = random.Random(1)
    sizes = {
        "the sign test": lambda: 1.0,
        "convolution": lambda: rng.randint(1, 6) / 6,
        "too slow a convolution": lambda: rng.randint(1, 997) / 997,
        "enumeration, or the normal approximation": rng.random,
    }
    lists = []
    for size in sizes.values():
        for count in (1, 2, 5, 12, 28, 29, 60, 400, 1500):
            for share_up in (0.1, 0.4, 0.5):
                lists.append(
                    [size() * (1 if rng.random() < share_up else -1) for _ in range(count)]
                )
    in_browser = page.evaluate("(lists) => lists.map(signFlipP)", lists)
    assert list(differences(in_browser, [sign_flip_p(changes) for changes in lists])) == []

    numbers = [count / total for total in (8, 16, 40, 400, 1600, 7001) for count in range(9)]
    numbers += [rng.random() for _ in range(200)] + [0.99999, 0.00001, 0.0005]
    script = "(all) => all.map((x) => [formatPercent(x), formatPoints(-x), formatP(x)])"
    expected = [[figures.percent(x), figures.points(-x), figures.p_value(x)] for x in numbers]
    assert page.evaluate(script, numbers) == expected


@pytest.mark.parametrize("results", [{}, {"branch": "benchmarks"}])
def test_the_runs_of_commits_and_tags_are_chosen_as_by_diff(repo, measure, visit, results):
    def step(subject, *arguments, **wrong):
        measure(subject, *arguments, **wrong)
        return repo.git("rev-parse", "--short=7", "HEAD")

    repo.configure(["a", "b"], results=results)
    first = step("Begin", a={0}, b={1})
    repo.git("tag", "--annotate", "--message", "The first", "v1")
    repo.suite(system="Be worse.")
    worse = step("Make it worse", a=range(9), b=range(1, 9))
    # The change is undone with no new run, so the first runs stand for the tag.
    repo.suite()
    repo.commit("Undo that")
    repo.git("tag", "release/2")
    repo.suite(system="Be kind.")
    only_a = step("Be kind", "--model", "a", a={3})
    repo.configure(["a", "b"], results=results, gates={"alpha": 0.01}, retired=["b"])
    repo.suite(system="Be fair.")
    last = step("Retire b", a={4, 5})
    # With a results branch, the last commit then has two batches of runs.
    repo.measure("--commit", wrong={4})
    repo("build")
    page = visit("compare.html")

    pairs = [*combinations([first, worse, only_a, last], 2), (worse, first), (last, first)]
    pairs += [("v1", worse), ("release/2", only_a), (worse, "release/2"), ("v1", "release/2")]
    run_id = repo.json("diff", first, worse)["comparisons"][0]["head"]["id"]
    pairs += [(run_id, last), (first, run_id), (first, repo.git("rev-parse", "--short=12", last))]
    diffs = dict(zip(pairs, assert_same_diffs(repo, page, pairs), strict=True))
    assert diffs["release/2", only_a]["comparisons"][0]["base_score"] == 0.95
    assert diffs[first, worse]["verdict"] == "regressed"


def test_confirmed_items_rescored_runs_and_probes(repo, visit):
    repo.suite(40)
    repo.commit("Begin")
    repo.measure("--commit")
    before_any_probe = repo.git("rev-parse", "--short=7", "HEAD")
    probe(repo, "--commit")
    first = repo.git("rev-parse", "--short=7", "HEAD")

    repo.suite(40, system="Be terse.")
    repo.commit("Shorten the prompt")
    repo.measure("--commit", wrong={1, 2})
    repo.server.script = lambda request: adding({1} if "terse" in request.system else ())(request)
    repo("confirm", first, "--commit", code=None)
    probe(repo, "--force", "--commit", script=capable_except("embeddings", failure(501)))
    second = repo.git("rev-parse", "--short=7", "HEAD")

    suite = repo.read("suites/sums.yaml").replace(
        "type: number", "type: number\n    tolerance: 0.1"
    )
    repo.write("suites/sums.yaml", suite)
    repo.commit("Loosen the checks")
    repo.measure("--commit", wrong={1})
    repo("rescore", "--diff", second, "--commit", code=None)
    third = repo.git("rev-parse", "--short=7", "HEAD")
    repo("build")

    pairs = [(first, second), (second, third), (before_any_probe, third)]
    confirmed, rescored, _ = assert_same_diffs(repo, visit("compare.html"), pairs)
    probes, sums = confirmed["comparisons"]
    assert (sums["confirmed"], sums["cleared"]) == (["q1"], ["q2"])
    assert probes["verdict"] == "regressed"
    assert rescored["comparisons"][0]["base"]["stand_in"]


def test_no_two_scripts_define_one_name(root):
    """They share one scope, in which the later definition of a function would win in silence."""
    script = site_script() + views_script()
    names = re.findall(r"^(?:async )?(?:function|class|const|let) (\w+)", script, re.M)
    assert len(names) > 100
    assert [name for name, count in Counter(names).items() if count > 1] == []

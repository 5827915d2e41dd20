"""Reads the views that the browser draws, and sets a comparison beside the command line's."""

import math
from operator import itemgetter

# This returns the diff for an address's query, in the form of the command line's JSON.
DIFF_IN_THE_BROWSER = """async (query) => {
  const catalog = await loadData("catalog");
  const parameters = new URLSearchParams(query);
  const choose = parameters.has("model") ? chooseModels : chooseSides;
  const choice = choose(parameters, document.createElement("form"), catalog);
  const diff = await diffOfMatches(choice.matches, catalog);
  const figures = (paired) => ({
    pairs: paired.pairs,
    base_score: paired.pairs ? paired.baseScore : null,
    head_score: paired.pairs ? paired.headScore : null,
    delta: paired.pairs ? paired.delta : null,
    interval: paired.pairs ? paired.interval : null,
    p: paired.pairs ? paired.p : null,
  });
  const drawn = document.createElement("div");
  drawn.append(drawDiff(choice, diff, null));
  return {
    text: drawn.textContent,
    verdict: diff.verdict,
    overall: diff.overall && (({ count, level, ...overall }) => overall)(diff.overall),
    comparisons: diff.comparisons.map((comparison) => ({
      base: comparison.base?.id ?? null,
      head: comparison.head.id,
      verdict: comparison.verdict,
      ...figures(comparison.paired),
      p_adjusted: comparison.adjustedP,
      broken: comparison.paired.broken,
      fixed: comparison.paired.fixed,
      confirmed: itemsFound(comparison, "confirmed").sort(),
      cleared: itemsFound(comparison, "cleared").sort(),
      ...comparison.unpaired,
      changes: comparison.changes.map(({ name }) => name).sort(),
      capabilities: comparison.shifts,
      slices: comparison.slices.filter(({ verdict }) => verdict).map((slice) => ({
        kind: slice.kind,
        name: slice.name,
        ...figures(slice.paired),
        p: slice.paired.oneSidedP,
        verdict: slice.verdict,
      })),
    })),
  };
}"""

SAME_FIELDS = (
    *("verdict", "pairs", "base_score", "head_score", "delta", "interval", "p", "p_adjusted"),
    *("broken", "fixed", "added", "removed", "edited", "unmeasured", "rejudged", "slices"),
)


def wait_until_drawn(page):
    """Wait for the page's view, and return the element that holds it."""
    page.locator("[aria-busy=false]").wait_for()
    return page.locator(".drawn")


def shared_figures(diff):
    """Return the parts of `benchsite diff --json` that the browser computes too."""
    comparisons = []
    for comparison in diff["comparisons"]:
        figures = {name: comparison[name] for name in SAME_FIELDS}
        figures["base"] = comparison["base"] and comparison["base"]["id"]
        figures["head"] = comparison["head"]["id"]
        figures["confirmed"] = sorted(comparison["confirmed"])
        figures["cleared"] = sorted(comparison["cleared"])
        figures["changes"] = sorted(change["setting"] for change in comparison["changes"])
        figures["capabilities"] = comparison["capabilities"]["changes"]
        comparisons.append(figures)
    return {"verdict": diff["verdict"], "overall": diff["overall"], "comparisons": comparisons}


def differences(actual, expected, path=""):
    """Yield each place where two JSON values differ by more than rounding, with both values."""
    if isinstance(actual, dict) and isinstance(expected, dict) and actual.keys() == expected.keys():
        for name in actual:
            yield from differences(actual[name], expected[name], f"{path}.{name}")
    elif isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        for index, entry in enumerate(actual):
            yield from differences(entry, expected[index], f"{path}[{index}]")
    elif isinstance(actual, int | float) and isinstance(expected, float):
        if not math.isclose(actual, expected, rel_tol=1e-9, abs_tol=1e-13):
            yield path, actual, expected
    elif actual != expected:
        yield path, actual, expected


def assert_same_diff(page, query, diff):
    """Assert that compare.html gives this diff for a query, and return the text that it draws."""
    in_browser = page.evaluate(DIFF_IN_THE_BROWSER, query)
    text = in_browser.pop("text")
    expected = shared_figures(diff)
    for comparison in in_browser["comparisons"] + expected["comparisons"]:
        comparison["slices"].sort(key=itemgetter("kind", "name"))
    found = list(differences(in_browser, expected))
    assert not found, (query, found[:3])
    return text

"""Where every page and file is in the site.

A page's *address* is its path from the site's root without a suffix, such as "suites/sums". The
page is written to that path twice, with ".html" and with ".md". Users link to these paths, so they
must not change.
"""

from collections.abc import Container
from functools import lru_cache
from urllib.parse import urlencode

from benchsite.analysis.kinds import kind_of_suite
from benchsite.analysis.pairing import scores_by_item
from benchsite.records.names import RUN_ID, safe_name
from benchsite.records.run import Run, StoredRun
from benchsite.records.run_set import Step
from benchsite.render.links import Links
from benchsite.render.views.items import item_anchor

OVERVIEW = "index"
HISTORY = "history"
COMPARE = "compare"
ITEM = "item"
METHOD = "method"
CAPABILITIES = "capabilities"
FEED = "feed.xml"

_ATTEMPTS_PER_PAGE = 200


def items_per_page(run: Run) -> int:
    """Return how many items go on each page of a run. With repeats, each item takes more room."""
    return max(1, _ATTEMPTS_PER_PAGE // run.settings.repeats)


def paged_address(address: str, page_index: int) -> str:
    """Return the address of one page of a long listing: "history", "history-2" and so on."""
    if page_index == 0:
        return address
    return f"{address}-{page_index + 1}"


def suite_address(suite: str) -> str:
    """Return the address of a suite's page."""
    return f"suites/{safe_name(suite)}"


def suite_anchor(suite: str) -> str:
    """Return the anchor of a suite's leaderboard on the page of a past commit."""
    return f"suite-{safe_name(suite)}"


def model_address(model: str) -> str:
    """Return the address of a model's page."""
    return f"models/{safe_name(model)}"


def run_address(run_id: str) -> str:
    """Return the address of a run's first page."""
    return f"runs/{run_id}"


def past_leaderboards_address(step_id: str) -> str:
    """Return the address of the leaderboards as they stood at one step of the history."""
    return f"history/{step_id}"


def diff_address(step_id: str) -> str:
    """Return the address of the diff for one step of the history."""
    return f"diffs/{step_id}"


def more_answers_address(diff_page: str, suite: str, model: str, page_index: int) -> str:
    """Return the address of a page with some of the answers that a diff has no room for."""
    return f"{diff_page}/{safe_name(suite)}/{safe_name(model)}/answers-{page_index + 1}"


def view_address(page: str, **choices: str | None) -> str:
    """Return the address of a view that the browser draws. Choices that are None are left out."""
    query = urlencode({name: value for name, value in choices.items() if value is not None})
    return f"{page}?{query}" if query else page


def step_reference(step: Step) -> str:
    """Return what stands for a step or a tag in the address of a comparison.

    A step's id will not always do. That of a commit's first batch of runs would mean the whole
    commit, and that of a step without git would mean one run.
    """
    if step.name is None:
        return f"step-{step.id}" if RUN_ID.fullmatch(step.id) else step.id
    if step.is_tag or not step.stands_for_its_files:
        return step.name
    return step.id


@lru_cache(maxsize=32_768)
def item_address(suite: str, item_id: str | None = None) -> str:
    """Return the address of an item's page or, without an id, of the list of a suite's items."""
    return view_address(ITEM, suite=suite, id=item_id)


def versus_address(suite: str, model: str, other_model: str) -> str:
    """Return the address of the page that compares two models on a suite.

    The names are sorted, so that a link still works after one model overtakes the other.
    """
    first, second = sorted([safe_name(model), safe_name(other_model)])
    return f"versus/{safe_name(suite)}/{first}/{second}"


def overall_stem(suite_ids: Container[str]) -> str:
    """Return the *stem* of the overall standing, which names its badges and its downloads.

    A suite's stem is the safe form of its id, which never starts with an underscore.
    """
    return "_overall" if "overall" in suite_ids else "overall"


def badge_file(stem: str, model: str | None = None) -> str:
    """Return the path of a model's badge or, without a model, of the leader's badge."""
    name = "index" if model is None else safe_name(model)
    return f"badges/{stem}/{name}.svg"


def download_file(stem: str, extension: str) -> str:
    """Return the path of a leaderboard as a "csv" or "json" file."""
    return f"data/{stem}.{extension}"


class SiteLinks(Links):
    """Gives the address to link to for a suite, model, run or item, or None if it has no page."""

    def __init__(
        self,
        *,
        run_ids: Container[str],
        suites: Container[str],
        models: Container[str],
        run_ids_with_answers: Container[str],
    ) -> None:
        self._run_ids = run_ids
        self._suites = suites
        self._models = models
        self._run_ids_with_answers = run_ids_with_answers

    def shows_answers(self, run: Run) -> bool:
        """Return whether a run's pages show its prompts and answers."""
        return run.id in self._run_ids_with_answers

    def suite(self, suite: str) -> str | None:
        """Return the address of a suite's page, or of the page that shows its results instead."""
        if suite in self._suites:
            return suite_address(suite)
        if kind_of_suite(suite).has_findings:
            return CAPABILITIES
        return None

    def model(self, model: str) -> str | None:
        return model_address(model) if model in self._models else None

    def run(self, run: Run) -> str | None:
        return run_address(run.id) if run.id in self._run_ids else None

    def item(self, stored: StoredRun, item_id: str) -> str | None:
        """Return the page and the anchor of an item's answers, or None if they are not shown."""
        run = stored.run
        if not self.shows_answers(run):
            return None
        page_index = scores_by_item(stored)[item_id].position // items_per_page(run)
        return f"{paged_address(run_address(run.id), page_index)}#{item_anchor(item_id)}"

    def item_history(self, suite: str, item_id: str) -> str | None:
        return item_address(suite, item_id) if suite in self._suites else None

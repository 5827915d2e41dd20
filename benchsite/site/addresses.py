"""Where everything is in the site."""

from collections.abc import Container

from benchsite.analysis.pairing import scores_by_item
from benchsite.records.capability import PROBE
from benchsite.records.names import safe_name
from benchsite.records.run import Run, StoredRun
from benchsite.render.links import Links
from benchsite.render.views.items import item_anchor

OVERVIEW = "index"
HISTORY = "history"
METHOD = "method"
CAPABILITIES = "capabilities"
FEED = "feed.xml"

_ATTEMPTS_ON_A_PAGE = 200


def items_on_a_page(run: Run) -> int:
    return max(1, _ATTEMPTS_ON_A_PAGE // run.settings.repeats)


def numbered(page: str, index: int) -> str:
    """A page's later parts."""
    return f"{page}-{index + 1}" if index else page


def suite_page(suite: str) -> str:
    return f"suites/{safe_name(suite)}"


def model_page(model: str) -> str:
    return f"models/{safe_name(model)}"


def run_page(run_id: str) -> str:
    return f"runs/{run_id}"


def step_page(step_id: str) -> str:
    return f"history/{step_id}"


def diff_page(step_id: str) -> str:
    return f"diffs/{step_id}"


def versus_page(suite: str, one: str, other: str) -> str:
    """The same whichever of the two is ahead, so that a link to it lasts."""
    first, second = sorted((safe_name(one), safe_name(other)))
    return f"versus/{safe_name(suite)}/{first}/{second}"


def badge_file(suite: str, model: str | None = None) -> str:
    return f"badges/{safe_name(suite)}/{'index' if model is None else safe_name(model)}.svg"


def download_file(suite: str, suffix: str) -> str:
    return f"data/{safe_name(suite)}.{suffix}"


class SiteLinks(Links):
    def __init__(
        self,
        runs: Container[str],
        suites: Container[str],
        models: Container[str],
        full: Container[str],
    ) -> None:
        """`full` are the runs whose pages show answers."""
        self._runs, self._suites, self._models = runs, suites, models
        self.full = full

    def suite(self, suite: str) -> str | None:
        if suite not in self._suites:
            return CAPABILITIES if suite == PROBE else None
        return suite_page(suite)

    def model(self, model: str) -> str | None:
        return model_page(model) if model in self._models else None

    def run(self, run: Run) -> str | None:
        return run_page(run.id) if run.id in self._runs else None

    def item(self, stored: StoredRun, item_id: str) -> str | None:
        run = stored.run
        if run.id not in self.full:
            return None
        page = numbered(
            run_page(run.id), scores_by_item(stored)[item_id].position // items_on_a_page(run)
        )
        return f"{page}#{item_anchor(item_id)}"

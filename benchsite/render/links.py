"""Lets a view link to pages of the site without knowing whether there is a site."""

from benchsite.records.run import Run, StoredRun


class Links:
    """Finds the page about a suite, a model, a run or an item.

    Each method returns the page's path from the site's root, or None if there is no such page.
    This base class has no pages, which suits the terminal and pull-request comments. The site
    overrides it.
    """

    def suite(self, suite: str) -> str | None:
        """Return the page of the suite with this id."""
        return None

    def model(self, model: str) -> str | None:
        """Return the page of the model with this name."""
        return None

    def run(self, run: Run) -> str | None:
        """Return the page of the run."""
        return None

    def item(self, stored: StoredRun, item_id: str) -> str | None:
        """Return the page, with an `#anchor`, that shows the run's answers to one item."""
        return None

    def item_history(self, suite: str, item_id: str) -> str | None:
        """Return the view, which the browser draws, of one item on every model and commit."""
        return None


NO_LINKS = Links()

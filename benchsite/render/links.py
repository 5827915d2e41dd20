"""Where a report's links lead."""

from benchsite.records.run import Run, StoredRun


class Links:
    """Outside a site they lead nowhere. A site overrides these."""

    def suite(self, suite: str) -> str | None:
        return None

    def model(self, model: str) -> str | None:
        return None

    def run(self, run: Run) -> str | None:
        return None

    def item(self, stored: StoredRun, item_id: str) -> str | None:
        return None


NO_LINKS = Links()

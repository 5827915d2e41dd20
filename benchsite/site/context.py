"""What the code of every page is given, besides the results that the page shows."""

from dataclasses import dataclass
from functools import cached_property

from benchsite.records.names import safe_name
from benchsite.render.detail import Detail
from benchsite.render.templating import Templates
from benchsite.site.addresses import SiteLinks, overall_stem
from benchsite.site.prose import ProseRenderer
from benchsite.site.shell import Shell
from benchsite.site.source import SiteSettings
from benchsite.site.timeline import Timeline

_MAX_TEXT_CHARACTERS = 20_000
"""A longer prompt or answer has its middle left out."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """The settings and the helpers that the pages of one build share. Templates never see it."""

    settings: SiteSettings
    templates: Templates
    shell: Shell
    """This wraps a page's content in the site's header and footer, and returns its files."""
    links: SiteLinks
    prose: ProseRenderer
    timeline: Timeline

    def detail(self, answers: int = 0) -> Detail:
        """Return the options with which the shared report views render part of a site's page.

        A diff shows the answers to this many broken items, and to as many fixed ones.
        """
        return Detail(
            max_answers=answers,
            max_chars=_MAX_TEXT_CHARACTERS,
            is_site_page=True,
            links=self.links,
            is_flaky=self.timeline.flakiness.flipped_before,
        )

    @cached_property
    def overall_stem(self) -> str:
        """Return the name of the overall standing in the paths of its badges and downloads."""
        suite_ids = set()
        for suite in self.settings.suites:
            suite_ids.update(self.settings.suite_names(suite))
        return overall_stem(suite_ids)

    def suite_stems(self, suite: str) -> list[str]:
        """Return a suite's name in the paths of its files, followed by its former ones."""
        return [safe_name(name) for name in self.settings.suite_names(suite)]

    def suite_title(self, suite: str) -> str:
        """Return a suite's title, or its id if it has none."""
        return self.settings.suites[suite].title or suite

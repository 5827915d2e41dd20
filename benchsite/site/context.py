"""What the code of every page is given, besides the results that the page shows."""

from dataclasses import dataclass

from benchsite.render.detail import Detail
from benchsite.render.templating import Templates
from benchsite.site.addresses import SiteLinks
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
    model_styles: dict[str, int]
    """Each model has a number that picks its colour and marker, the same in every chart."""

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

    def suite_title(self, suite: str) -> str:
        """Return a suite's title, or its id if it has none."""
        return self.settings.suites[suite].title or suite

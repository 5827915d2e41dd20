"""What the code of every page is given, besides the results that the page shows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from benchsite.analysis.comparison import Comparison
from benchsite.records.names import safe_name
from benchsite.records.run import Run
from benchsite.render.detail import Detail, FlipLayout
from benchsite.render.templating import Templates
from benchsite.site.addresses import SiteLinks, overall_stem
from benchsite.site.prose import ProseRenderer
from benchsite.site.shell import Shell
from benchsite.site.source import SiteSettings
from benchsite.site.timeline import Timeline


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

    def detail(self, flip_layout: Callable[[Comparison], FlipLayout] | None = None) -> Detail:
        """Return the options with which the shared report views render part of a site's page.

        A page that shows a diff's answers has to say where they go, with `flip_layout`.
        """
        return Detail(
            max_answers=0,
            max_chars=None,
            is_site_page=True,
            links=self.links,
            is_flaky=self.timeline.flakiness.flipped_before,
            flip_layout=flip_layout,
        )

    def why_text_is_hidden(self, run: Run) -> str | None:
        """Return why the site may not show a run's prompts and answers, or None if it may."""
        if self.settings.is_private(run):
            return "This suite is private, so its prompts and answers are not published."
        if self.settings.scores_only:
            return "This site publishes scores, without prompts or answers."
        return None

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

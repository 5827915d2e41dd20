"""What every page is given."""

from dataclasses import dataclass

from benchsite.render.detail import Detail
from benchsite.site.addresses import SiteLinks
from benchsite.site.prose import ProseReader
from benchsite.site.shell import Shell
from benchsite.site.source import Settings
from benchsite.site.timeline import Timeline

_LONGEST_TEXT = 20_000


@dataclass(frozen=True, kw_only=True)
class Context:
    settings: Settings
    shell: Shell
    links: SiteLinks
    prose: ProseReader
    timeline: Timeline
    styles: dict[str, int]
    """Each model's look in charts, the same on every page."""

    def detail(self, answers: int = 0) -> Detail:
        flaky = self.timeline.flakiness.flipped_before
        return Detail(
            answers=answers, longest=_LONGEST_TEXT, page=True, links=self.links, flaky=flaky
        )

    def suite_title(self, suite: str) -> str:
        return self.settings.suites[suite].title or suite

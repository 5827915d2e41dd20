"""The state that the stages of one build share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from benchsite.records.run import StoredRun
from benchsite.render.blocks import Block
from benchsite.site.cache import Cache, key_of
from benchsite.site.context import Context
from benchsite.site.source import Source


@dataclass(frozen=True, kw_only=True)
class BuildState:
    """The input of a build, what its pages share, and the cache that it writes files through."""

    source: Source
    context: Context
    cache: Cache
    site_key: str
    """This is a hash of what every page depends on, such as the settings and the templates."""
    salt: str
    """This goes into the hashes of items that the site publishes. It is never published itself."""

    def write_page(self, address: str, title: str, content: Iterable[Block]) -> None:
        """Write a page, unless an earlier build wrote it with the same content.

        This suits a page whose content is quick to work out. It saves only the rendering.
        """
        blocks = list(content)
        key = key_of(self.site_key, address, title, blocks)
        self.cache.write_if_changed(key, partial(self.context.shell.page, address, title, blocks))

    def answers_shown(self, runs: Iterable[StoredRun]) -> list[bool]:
        """Return, for use in a cache key, whether each run's page shows its answers.

        A page links to a run's items only if they are shown, so it changes when this does.
        """
        return [self.context.links.shows_answers(stored.run) for stored in runs]

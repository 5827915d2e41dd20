"""The options that say how much of a result a view shows, and where its links lead."""

from collections.abc import Callable
from dataclasses import dataclass

from benchsite.records.run import StoredRun
from benchsite.render.links import NO_LINKS, Links


@dataclass(frozen=True, kw_only=True)
class Detail:
    """Says how much a view shows. The defaults suit a terminal, and None means no limit.

    In a diff, an item is *broken* if its score fell and *fixed* if its score rose.
    """

    max_answers: int | None = 10
    """A diff shows the answers to this many broken items, and to this many fixed ones."""
    max_item_ids: int | None = None
    """A diff lists the ids of this many more broken items, and of this many more fixed ones."""
    max_chars: int | None = 600
    """A prompt or an answer is shortened to this many characters."""
    max_comparisons: int | None = None
    """This many of a diff's comparisons get a section, besides their row in the overview table."""
    is_site_page: bool = False
    """If True, the view is for a page of the site, which has anchors and room for more tables."""
    plain_words: bool = False
    """If True, the view is for a reader who may be new to benchsite and to statistics."""
    links: Links = NO_LINKS
    """This finds the pages that suites, models, runs and items link to."""
    is_flaky: Callable[[StoredRun, str], bool] | None = None
    """Given a run and an item's id, this returns whether to mark the item as flaky."""

"""The options that say how much of a result a view shows, and where its links lead."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from benchsite.analysis.comparison import Comparison
from benchsite.records.run import StoredRun
from benchsite.render.blocks import Inline
from benchsite.render.links import NO_LINKS, Links


@dataclass(frozen=True, kw_only=True)
class FlipLayout:
    """Says where a comparison shows the answers to the items whose score changed."""

    max_answers: int | None
    """The answers to this many broken items, and to this many fixed ones, are shown in place."""
    targets: Mapping[str, str] = field(default_factory=dict)
    """This gives, by an item's id, the link to its two answers if they are on another page."""
    note: Inline = ""
    """This tells the reader where the other answers are, or why there are none."""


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
    flip_layout: Callable[[Comparison], FlipLayout] | None = None
    """This lets a page give each comparison its own number of answers, instead of `max_answers`."""

    def flip_layout_of(self, comparison: Comparison) -> FlipLayout:
        """Return where a comparison shows its answers."""
        if self.flip_layout is None:
            return FlipLayout(max_answers=self.max_answers)
        return self.flip_layout(comparison)

"""How much a view shows, and where its links lead."""

from collections.abc import Callable
from dataclasses import dataclass

from benchsite.records.run import StoredRun
from benchsite.render.links import NO_LINKS, Links


@dataclass(frozen=True, kw_only=True)
class Detail:
    """A limit of None is no limit."""

    answers: int | None = 10
    """How many broken items, and how many fixed ones, have their answers shown. The rest are named."""
    names: int | None = None
    """How many of the rest are named."""
    longest: int | None = 600
    """Characters of a prompt or an answer."""
    comparisons: int | None = None
    """How many get a section of their own, besides their row in the table."""
    page: bool = False
    """It is a page of a site, with anchors, and room for every table."""
    links: Links = NO_LINKS
    flaky: Callable[[StoredRun, str], bool] | None = None

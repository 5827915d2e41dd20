"""The links between the pages of a long listing."""

from collections.abc import Iterator, Sequence

from benchsite.render.blocks import Block, Fold, Heading, Inline, Link, Navigation, Strong

_NEARBY_PAGES = 4
"""The row of page numbers links to this many pages on either side of the current one."""
_ALL_PAGES_ANCHOR = "all-pages"


def with_pager(
    content: Sequence[Block], addresses: Sequence[str], current_index: int, anchor: str
) -> Iterator[Block]:
    """Yield one page's content between two rows of links, which lead to `anchor` on other pages.

    If a row cannot name every page, the first page has a list of them all, and the others link to
    that. A list on each would grow with the square of their number.
    """
    if len(addresses) == 1:
        yield from content
        return
    targets = [f"{address}#{anchor}" for address in addresses]
    links = _row_of_links(targets, current_index)
    skips_pages = len(addresses) > _NEARBY_PAGES + 2
    if skips_pages:
        links.append(Link("All pages", f"{addresses[0]}#{_ALL_PAGES_ANCHOR}"))

    yield Navigation("Pages of items", links)
    if skips_pages and current_index == 0:
        all_links = [Link(str(index + 1), target) for index, target in enumerate(targets)]
        yield Heading(4, "All pages", _ALL_PAGES_ANCHOR)
        yield Fold(f"{len(targets):,} pages", [Navigation("All pages of items", all_links)])
    yield from content
    # Screen readers need the two rows of links to have different names.
    yield Navigation("Pages of items, again", links)


def _row_of_links(targets: Sequence[str], current_index: int) -> list[Inline]:
    """Return links to the first page, the last and those nearby, with "…" for any that are not."""
    last_index = len(targets) - 1
    first_nearby = max(0, current_index - _NEARBY_PAGES)
    last_nearby = min(last_index, current_index + _NEARBY_PAGES)
    indexes = sorted({0, *range(first_nearby, last_nearby + 1), last_index})

    links: list[Inline] = ["Page"]
    previous_index = -1
    for index in indexes:
        if index > previous_index + 1:
            links.append("…")
        number = str(index + 1)
        links.append(Strong(number) if index == current_index else Link(number, targets[index]))
        previous_index = index
    if current_index < last_index:
        links.append(Link("Next →", targets[current_index + 1]))
    return links

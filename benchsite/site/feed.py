"""Makes the site's Atom feed, which announces regressions and improvements."""

from datetime import UTC, datetime
from typing import NamedTuple

from benchsite.analysis.history import Movement
from benchsite.render import figures
from benchsite.render.templating import Templates
from benchsite.render.writers.paths import relative_url
from benchsite.site.addresses import FEED, OVERVIEW, diff_address
from benchsite.site.cache import Files, key_of
from benchsite.site.context import Context
from benchsite.site.timeline import TimelineEntry

_MAX_ENTRIES = 50
_EPOCH = datetime.fromtimestamp(0, UTC)


class FeedEntry(NamedTuple):
    """One regression or improvement, as feed.xml receives it."""

    run_id: str
    title: str
    updated: str
    verdict: str
    url: str
    summary: str


class Feed(NamedTuple):
    """The variables of the template feed.xml, which describes them."""

    site_id: str
    site_title: str
    home_url: str
    feed_url: str
    updated: str
    entries: list[FeedEntry]


def make_feed(context: Context) -> Feed:
    """Return the feed's content, with the newest change first.

    Without `site_url`, its links are relative. A feed reader resolves those against the address
    of the feed.
    """
    settings = context.settings
    base_url = settings.url.rstrip("/") + "/" if settings.url else ""
    entries = []
    for timeline_entry in reversed(context.timeline.entries):
        entries += _entries_of_step(timeline_entry, base_url)
        if len(entries) >= _MAX_ENTRIES:
            break
    updated = max((entry.step.time for entry in context.timeline.entries), default=_EPOCH)
    return Feed(
        site_id=key_of(settings.url or settings.title),
        site_title=settings.title,
        home_url=f"{base_url}{OVERVIEW}.html",
        feed_url=base_url + FEED,
        updated=_atom_time(updated),
        entries=entries[:_MAX_ENTRIES],
    )


def feed_file(feed: Feed, templates: Templates) -> Files:
    """Yield the name and the text of the feed's file."""
    yield FEED, templates.render_file("feed.xml", **feed._asdict())


def _entries_of_step(entry: TimelineEntry, base_url: str) -> list[FeedEntry]:
    """Return an entry for each regression and each improvement in one commit's diff."""
    entries = []
    overall_drop = entry.summary.overall_drop
    if overall_drop is not None:
        overall_entry = FeedEntry(
            run_id=f"{_unique_id(entry, entry.step.added[0].run.id)}-overall",
            title="The suites and models together regressed",
            updated=_atom_time(entry.step.time),
            verdict="regressed",
            url=base_url + relative_url(diff_address(entry.step.id), "", ".html"),
            summary=_summary(f"{figures.points(overall_drop)} points", entry),
        )
        entries.append(overall_entry)
    for movement in entry.summary.movements:
        if movement.verdict in ("regressed", "improved"):
            entries.append(_feed_entry(entry, movement, base_url))
    return entries


def _unique_id(entry: TimelineEntry, run_id: str) -> str:
    """Return a run's id, with the step's too if a revert has brought that run back."""
    if any(stored.run.id == run_id for stored in entry.step.restored):
        return f"{run_id}-{entry.step.id}"
    return run_id


def _summary(change: str, entry: TimelineEntry) -> str:
    """Return the text of an entry: the change, its commit, and why it was accepted if it was."""
    summary = f"{change} in the commit: {entry.step.title}"
    for reason in entry.summary.waiver_reasons:
        summary += f" Accepted: {reason}"
    return summary


def _feed_entry(entry: TimelineEntry, movement: Movement, base_url: str) -> FeedEntry:
    """Return the feed's entry for one suite and model in one commit's diff."""
    title = f"{movement.suite} on {movement.model} {movement.verdict}"
    if movement.delta is None:
        change = "A capability changed"
    else:
        before = figures.percent(movement.base_score)
        after = figures.percent(movement.head_score)
        what_happened = movement.finding or f"{before} to {after}"
        title += f": {what_happened}"
        change = f"{figures.points(movement.delta)} points"
    return FeedEntry(
        run_id=_unique_id(entry, movement.run),
        title=title,
        updated=_atom_time(entry.step.time),
        verdict=movement.verdict,
        url=base_url + relative_url(entry.diff_target(movement), "", ".html"),
        summary=_summary(change, entry),
    )


def _atom_time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"

"""An Atom feed of regressions and improvements."""

from datetime import UTC, datetime
from itertools import islice

from benchsite.analysis.history import Movement
from benchsite.render import figures as f
from benchsite.render.text import escape
from benchsite.render.writers.paths import relative
from benchsite.site.addresses import FEED, OVERVIEW
from benchsite.site.cache import Files, key_of
from benchsite.site.context import Context
from benchsite.site.timeline import Entry

_MOST = 50


def feed_file(context: Context) -> Files:
    """Without `site_url` its links are relative, which a reader resolves against the feed's own address."""
    settings, entries = context.settings, context.timeline.entries
    base = f"{settings.url.rstrip('/')}/" if settings.url else ""
    news = (
        pair
        for pair in context.timeline.newest_first()
        if pair[1].verdict in ("regressed", "improved")
    )
    updated = max((entry.step.time for entry in entries), default=datetime.fromtimestamp(0, UTC))
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>',
        '<feed xmlns="http://www.w3.org/2005/Atom">',
        f"<id>urn:benchsite:site:{key_of(settings.url or settings.title)}</id>",
        f"<title>{escape(settings.title)}: regressions and improvements</title>",
        f"<updated>{_time(updated)}</updated><author><name>{escape(settings.title)}</name></author>",
        f'<link href="{escape(base)}{OVERVIEW}.html"/><link rel="self" href="{escape(base)}{FEED}"/>',
        *(_entry(entry, movement, base) for entry, movement in islice(news, _MOST)),
        "</feed>\n",
    ]
    yield FEED, "\n".join(lines)


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _entry(entry: Entry, moved: Movement, base: str) -> str:
    scores = f"{f.percent(moved.base_score)} to {f.percent(moved.head_score)}"
    title = f"{moved.suite} on {moved.model} {moved.verdict}" + f": {scores}" * (
        moved.delta is not None
    )
    size = "A capability changed" if moved.delta is None else f"{f.points(moved.delta)} points"
    summary = " ".join(
        [f"{size} at: {entry.title}", *(f"Accepted: {r}" for r in entry.digest.accepted)]
    )
    return (
        f"<entry><id>urn:benchsite:run:{moved.run}</id><title>{escape(title)}</title>"
        f'<updated>{_time(entry.step.time)}</updated><category term="{moved.verdict}"/>'
        f'<link href="{escape(base + relative(entry.link(moved), "", ".html"))}"/>'
        f"<summary>{escape(summary)}</summary></entry>"
    )

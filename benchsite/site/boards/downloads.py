"""Writes a leaderboard as CSV and JSON files, at addresses that do not change."""

import json
from collections.abc import Sequence

from benchsite.render.blocks import Inline, Link, Navigation
from benchsite.render.data import JsonObject
from benchsite.render.exports import write_csv
from benchsite.site.addresses import badge_file, download_file
from benchsite.site.boards.records import BoardRecords
from benchsite.site.cache import Files


def download_files(stems: Sequence[str], board: BoardRecords, data: JsonObject) -> Files:
    """Yield a leaderboard's CSV file and its JSON file, under each of the names in `stems`."""
    header = list(board.records[0]) if board.records else ["rank", "model", "score"]
    csv_text = write_csv(header, [list(record.values()) for record in board.records])
    # With "<" escaped, the file holds no markup even if something treats it as HTML.
    json_text = json.dumps(data, indent=2).replace("<", "\\u003c") + "\n"
    for stem in stems:
        yield download_file(stem, "csv"), csv_text
        yield download_file(stem, "json"), json_text


def download_links(stem: str) -> Navigation:
    """Return the links to a leaderboard's files, and to its leader's badge."""
    links: list[Inline] = [
        "The whole board:",
        Link(f"{stem}.csv", f"/{download_file(stem, 'csv')}"),
        Link(f"{stem}.json", f"/{download_file(stem, 'json')}"),
        Link("Badge", f"/{badge_file(stem)}"),
    ]
    return Navigation("Downloads", links)

"""Writes a leaderboard as CSV and JSON files for readers to download."""

import json

from benchsite.analysis.leaderboard import Board, Row
from benchsite.render.data import board_data
from benchsite.render.exports import write_csv
from benchsite.site.addresses import download_file
from benchsite.site.cache import Files


def download_files(board: Board) -> Files:
    """Yield the name and the text of a leaderboard's CSV file, and of its JSON file."""
    records = [_csv_record(row) for row in board.rows]
    header = list(records[0])
    rows = [list(record.values()) for record in records]
    yield download_file(board.suite, "csv"), write_csv(header, rows)

    text = json.dumps(board_data(board), indent=2)
    # With "<" escaped, the file holds no markup even if something treats it as HTML.
    yield download_file(board.suite, "json"), text.replace("<", "\\u003c") + "\n"


def _csv_record(row: Row) -> dict[str, object]:
    """Return one row of a leaderboard, by the names of the CSV file's columns."""
    run = row.stored.run
    summary = run.summary
    best_rank, worst_rank = row.rank_range or (None, None)
    interval_low, interval_high = row.interval or (None, None)
    return {
        "rank": row.rank,
        "rank_best": best_rank,
        "rank_worst": worst_rank,
        "model": row.model,
        "score": row.score,
        "interval_low": interval_low,
        "interval_high": interval_high,
        "coverage": summary.coverage,
        "latency_p50_ms": summary.latency_ms.p50,
        "latency_p95_ms": summary.latency_ms.p95,
        "ttft_p50_ms": summary.ttft_ms.p50,
        "tokens_per_second": summary.tokens_per_second,
        "cost": summary.cost,
        "cost_of_1000_attempts": summary.cost_per_thousand_attempts,
        "finished": run.provenance.finished.isoformat(timespec="seconds"),
        "commit": run.provenance.commit,
        "run": run.id,
        "unranked": row.unranked,
    }

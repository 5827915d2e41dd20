"""A leaderboard as CSV and as JSON."""

import json

from benchsite.analysis.leaderboard import Board, Row
from benchsite.render.data import board_data
from benchsite.render.exports import write_csv
from benchsite.site.addresses import download_file
from benchsite.site.cache import Files


def download_files(board: Board) -> Files:
    rows = [_fields(row) for row in board.rows]
    yield (
        download_file(board.suite, "csv"),
        write_csv(list(rows[0]), (list(row.values()) for row in rows)),
    )
    yield (
        download_file(board.suite, "json"),
        json.dumps(board_data(board), indent=2).replace("<", "\\u003c") + "\n",
    )


def _fields(row: Row) -> dict[str, object]:
    run = row.stored.run
    summary, (best, worst), (low, high) = (
        run.summary,
        row.rank_range or (None, None),
        row.interval or (None, None),
    )
    return {
        "rank": row.rank,
        "rank_best": best,
        "rank_worst": worst,
        "model": row.model,
        "score": row.score,
        "interval_low": low,
        "interval_high": high,
        "coverage": summary.coverage,
        "latency_p50_ms": summary.latency_ms.p50,
        "latency_p95_ms": summary.latency_ms.p95,
        "ttft_p50_ms": summary.ttft_ms.p50,
        "tokens_per_second": summary.tokens_per_second,
        "cost": summary.cost,
        "cost_of_1000_attempts": summary.cost_of_a_thousand,
        "finished": run.provenance.finished.isoformat(timespec="seconds"),
        "commit": run.provenance.commit,
        "run": run.id,
        "unranked": row.unranked,
    }

"""Result objects as JSON. These fields are a promise to scripts: add to them, and never take away."""

from collections.abc import Sequence
from typing import Any

from benchsite.analysis.breakdown import pass_rates
from benchsite.analysis.capabilities import Cell, Matrix
from benchsite.analysis.changes import Change
from benchsite.analysis.comparison import Comparison
from benchsite.analysis.diff import Diff, base_age
from benchsite.analysis.failures import failure_review
from benchsite.analysis.freshness import Freshness
from benchsite.analysis.gate import below_pass_rate
from benchsite.analysis.intervals import score_interval
from benchsite.analysis.leaderboard import Board, why_unranked
from benchsite.analysis.pairing import Paired, pair_groups, scores_by_item
from benchsite.records.codec import to_data
from benchsite.records.outcome import Output
from benchsite.records.result import Attempt, ItemResult
from benchsite.records.run import StoredRun
from benchsite.render.views.failures import task_rows

Data = dict[str, Any]


def run_data(stored: StoredRun) -> Data:
    run = stored.run
    summary, rates = to_data(run.summary), pass_rates(stored)
    summary["item_count"] = summary.pop(
        "items"
    )  # `show` gives the items themselves under that name
    return {
        "id": run.id,
        "suite": run.suite,
        "model": run.model,
        "path": stored.path,
        "score": summary.pop("score"),
        "interval": score_interval(run.summary),
        "complete": run.complete,
        "partial": run.partial,
        **summary,
        "metric_definitions": {name: to_data(metric) for name, metric in run.metrics.items()},
        "totals_only": run.totals_only,
        "pass_at_k": {str(k): found[0] for k, found in rates.items()},
        "pass_hat_k": {str(k): found[1] for k, found in rates.items()},
        "below_pass_rate": below_pass_rate(stored),
        **(
            {"capabilities": {name: to_data(f) for name, f in run.findings.items()}}
            if run.findings
            else {}
        ),
        **(
            {"review": to_data(review) | {"tasks": [*task_rows(stored)]}}
            if (review := failure_review(stored))
            else {}
        ),
        "unranked": why_unranked(run),
        "warnings": run.warnings,
        "fingerprints": to_data(run.fingerprints),
        "provenance": to_data(run.provenance),
    }


def show_data(stored: StoredRun, results: Sequence[ItemResult]) -> Data:
    inputs, outputs = stored.inputs(), stored.outputs()
    items = []
    for result in results:
        item, found = inputs.get(result.id), outputs.get(result.id)
        attempts = [
            _attempt_data(attempt, found[at] if found else None)
            for at, attempt in enumerate(result.attempts)
        ]
        asked = {
            "messages": item.messages if item else None,
            "checks": item.checks if item else None,
        }
        items.append(to_data(result) | {"score": result.score, **asked, "attempts": attempts})
    return run_data(stored) | {"settings": to_data(stored.run.settings), "items": items}


def _attempt_data(attempt: Attempt, output: Output | None) -> Data:
    data: Data = to_data(attempt)
    return data | {
        "output": output.outcome.answer if output else None,
        "checks": [to_data(verdict) for verdict in output.verdicts] if output else None,
        "outcome": to_data(output.outcome) if output else None,
    }


def board_data(board: Board) -> Data:
    rows = [
        run_data(row.stored)
        | {
            "rank": row.rank,
            "rank_range": row.rank_range,
            "ranked_score": row.score if row.rank else None,
            "unranked": row.unranked,
            "setup_differs": row.setup_differs,
        }
        for row in board.rows
    ]
    return {
        "suite": board.suite,
        "item_count": board.items,
        "shared_items": len(board.shared),
        "rows": rows,
    }


def _paired_data(paired: Paired) -> Data:
    names = ("base_score", "head_score", "delta", "interval", "p")
    return {"pairs": paired.pairs} | {
        name: getattr(paired, name) if paired.pairs else None for name in names
    }


def _change_data(change: Change) -> Data:
    return {"setting": change.setting, "base": change.base, "head": change.head}


def comparison_data(comparison: Comparison) -> Data:
    base, head = comparison.base, comparison.head
    groups = pair_groups(scores_by_item(base), scores_by_item(head)) if base else {}
    return {
        "suite": comparison.suite,
        "model": comparison.model,
        "verdict": comparison.verdict,
        **_paired_data(comparison.paired),
        "p_adjusted": comparison.p_adjusted,
        "sensitivity": comparison.sensitivity,
        "fixed": comparison.paired.fixed,
        "broken": comparison.paired.broken,
        **vars(comparison.unpaired),
        "changes": [_change_data(change) for change in comparison.changes],
        "groups": [{"group": name, **_paired_data(paired)} for name, paired in groups.items()],
        "capabilities": {
            "gained": [shift.capability for shift in comparison.shifts if shift.gained],
            "lost": [shift.capability for shift in comparison.shifts if shift.lost],
            "changes": [
                {"capability": s.capability, "base": s.base, "head": s.head.status}
                for s in comparison.shifts
            ],
        },
        "runs_with_head_fingerprints": len(comparison.alike) or None,
        "base_age_seconds": base_age(comparison),
        "base": run_data(base) if base else None,
        "head": run_data(head),
    }


def diff_data(diff: Diff) -> Data:
    gate = diff.gate
    return {
        "base": diff.base,
        "head": diff.head,
        "verdict": diff.verdict,
        "comparisons": [comparison_data(comparison) for comparison in diff.comparisons],
        "anchored": [comparison_data(c) | {"anchor": c.gates.anchor} for c in diff.anchored],
        "gate": {
            "passed": gate.passed,
            "compared": gate.compared,
            "warnings": gate.warnings,
            "reasons": [failure.message for failure in gate.failures],
            "failures": [to_data(failure) for failure in gate.failures],
            "accepted": [
                to_data(failure) | {"reason": waiver.reason} for failure, waiver in gate.accepted
            ],
            "loosened": [
                {"suite": suite, **_change_data(change)} for suite, change in diff.all_loosened
            ],
        },
        "notes": diff.notes,
    }


def matrix_data(found: Matrix) -> Data:
    def cell_data(cell: Cell) -> Data:
        return {
            **to_data(cell.finding),
            "declared": cell.declared,
            "stale": bool(cell.stale),
            "run": cell.source.run.id,
        }

    rows = [
        {"model": model, "capabilities": {n: cell_data(c) for n, c in row.items()}}
        for model, row in found.items()
    ]
    return {"models": rows}


def freshness_data(entry: Freshness) -> Data:
    suite, model = entry.expected.key
    return {
        "suite": suite,
        "model": model,
        "state": entry.state,
        "reasons": entry.reasons,
        "configured": entry.expected.configured,
        "run": entry.run.run.id if entry.run else None,
    }

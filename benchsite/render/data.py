"""Converts results to the dictionaries that `--json`, the site's downloads and the API give out.

Scripts depend on these keys. You may add a key, but never remove or rename one.

A *run* is one suite measured on one model. A *comparison* sets a run (the *head*) against an
earlier one (the *base*), and a *diff* holds one comparison for each suite and model.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from benchsite.analysis.breakdown import pass_rates
from benchsite.analysis.capabilities import Cell, Matrix
from benchsite.analysis.capability_shifts import Shift
from benchsite.analysis.changes import Change
from benchsite.analysis.comparison import Comparison
from benchsite.analysis.comparison_result import Slice
from benchsite.analysis.diff import Diff, base_age
from benchsite.analysis.freshness import Freshness
from benchsite.analysis.gate_rules import below_pass_rate
from benchsite.analysis.intervals import score_interval, totals_interval
from benchsite.analysis.overall import Overall
from benchsite.analysis.pairing import Paired
from benchsite.analysis.placements import Placement, Position
from benchsite.analysis.unranked import why_unranked
from benchsite.records.codec import to_data
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Output
from benchsite.records.reply_warnings import all_warnings
from benchsite.records.result import Attempt, ItemResult
from benchsite.records.run import StoredRun
from benchsite.records.summary import Summary
from benchsite.records.trial import Trial
from benchsite.render.views.kinds import view_for

JsonObject = dict[str, Any]


def run_data(stored: StoredRun) -> JsonObject:
    """Return a run's totals and origin, without its items."""
    run = stored.run
    summary = to_data(run.summary)
    score = summary.pop("score")
    # The count is renamed because `show_data` puts the items themselves under "items".
    summary["item_count"] = summary.pop("items")
    summary["scores"] = _named_scores_data(run.summary)
    summary["macro_f1"] = run.summary.macro_f1
    del summary["score_variance"]

    pass_at_k = {}
    pass_hat_k = {}
    for k, (any_passes, all_pass) in pass_rates(stored).items():
        pass_at_k[str(k)] = any_passes
        pass_hat_k[str(k)] = all_pass

    return {
        "id": run.id,
        "suite": run.suite,
        "model": run.model,
        "path": stored.path,
        "score": score,
        "interval": score_interval(stored),
        "complete": run.complete,
        "partial": run.partial,
        **summary,
        "calls": to_data(run.calls) if run.calls else None,
        "spent": run.spent,
        "check_revisions": run.check_revisions,
        "metric_definitions": {name: to_data(metric) for name, metric in run.metrics.items()},
        "stand_in": run.stand_in,
        "private": run.private,
        "totals_only": run.totals_only,
        "pass_at_k": pass_at_k,
        "pass_hat_k": pass_hat_k,
        "below_pass_rate": below_pass_rate(stored),
        **view_for(run).json_fields(stored),
        "unranked": why_unranked(run),
        "warnings": all_warnings(run),
        "fingerprints": to_data(run.fingerprints),
        "provenance": to_data(run.provenance),
    }


def _named_scores_data(summary: Summary) -> JsonObject:
    """Return each of a run's named scores, with its interval and its number of items."""
    scores = {}
    for name, totals in summary.scores.items():
        interval = totals_interval(totals, has_repeats=summary.has_repeats)
        scores[name] = {"score": totals.score, "interval": interval, "items": totals.items}
    return scores


def show_data(stored: StoredRun, results: Sequence[ItemResult]) -> JsonObject:
    """Return a run in full: its totals, its settings, and the given items with their answers."""
    items = stored.inputs()
    outputs = stored.outputs()
    data = run_data(stored)
    data["settings"] = to_data(stored.run.settings)
    data["items"] = [
        item_result_data(result, items.get(result.id), outputs.get(result.id)) for result in results
    ]
    return data


def item_result_data(
    result: ItemResult, item: Item | None, outputs: list[Output] | None
) -> JsonObject:
    """Return one item with its attempts. `item` and `outputs` are None if the run was pruned."""
    attempts = []
    for index, attempt in enumerate(result.attempts):
        output = outputs[index] if outputs else None
        attempts.append(_attempt_data(attempt, output))
    return {
        **to_data(result),
        "score": result.score,
        "messages": item.messages if item else None,
        "vars": item.vars if item else None,
        "checks": item.checks if item else None,
        "attempts": attempts,
    }


def _attempt_data(attempt: Attempt, output: Output | None) -> JsonObject:
    """Return one attempt's figures, with its answer and check results unless they were pruned."""
    if output is None:
        return {
            **to_data(attempt),
            "output": None,
            "context": None,
            "checks": None,
            "outcome": None,
        }
    return {
        **to_data(attempt),
        "output": output.outcome.answer,
        "context": context_data(output.outcome),
        "checks": [to_data(verdict) for verdict in output.verdicts],
        "outcome": to_data(output.outcome),
    }


def context_data(outcome: Outcome) -> list[JsonObject] | None:
    """Return the passages that were retrieved for an answer, or None if the reply did not say."""
    if outcome.context is None:
        return None
    return [to_data(passage) for passage in outcome.context]


def diff_data(diff: Diff) -> JsonObject:
    """Return a diff, with all its comparisons and the result of its gate."""
    # An anchor is a fixed revision, such as a release, that the head is also compared with.
    anchored = []
    for comparison in diff.anchored:
        anchored.append({**comparison_data(comparison), "anchor": comparison.gates.anchor})
    return {
        "base": diff.base,
        "head": diff.head,
        "verdict": diff.verdict,
        "comparisons": [comparison_data(comparison) for comparison in diff.comparisons],
        "overall": _overall_data(diff.overall) if diff.overall else None,
        "anchored": anchored,
        "replacements": [comparison_data(comparison) for comparison in diff.replacements],
        "new_models": [_placement_data(placement) for placement in diff.placements],
        "gate": _gate_data(diff),
        "notes": diff.notes,
    }


def _placement_data(placement: Placement) -> JsonObject:
    """Return where a new model would stand, and the settings in which it is unusual."""
    return {
        "model": placement.model,
        "places": [_position_data(position) for position in placement.positions],
        "unusual_settings": [asdict(setting) for setting in placement.unusual_settings],
    }


def _position_data(position: Position) -> JsonObject:
    """Return a new model's place on one leaderboard. The overall standing has no "suite"."""
    return {
        "suite": position.suite,
        "score": position.row.score,
        "rank": position.row.rank,
        "rank_range": position.row.rank_range,
        "ranked_models": position.ranked_count,
        "above": position.above.model if position.above else None,
        "below": position.below.model if position.below else None,
        "unranked": position.unranked,
    }


def _overall_data(overall: Overall) -> JsonObject:
    """Return the change over all of a diff's comparisons."""
    return {
        "delta": overall.delta,
        "interval": overall.interval,
        "p": overall.p,
        "verdict": overall.verdict,
    }


def _gate_data(diff: Diff) -> JsonObject:
    """Return whether the diff passes its gate, with the failures, waivers and relaxed rules."""
    gate = diff.gate
    accepted = [{**to_data(failure), "reason": waiver.reason} for failure, waiver in gate.accepted]
    loosened = [{"suite": suite, **_change_data(change)} for suite, change in diff.all_loosened]
    return {
        "passed": gate.passed,
        "compared": gate.compared,
        "warnings": gate.warnings,
        "reasons": [failure.message for failure in gate.failures],
        "failures": [to_data(failure) for failure in gate.failures],
        "accepted": accepted,
        "loosened": loosened,
    }


def comparison_data(comparison: Comparison) -> JsonObject:
    """Return the verdict on two runs, with its statistics and the items that changed."""
    return {
        "suite": comparison.suite,
        "model": comparison.model,
        "verdict": comparison.verdict,
        **_paired_data(comparison.paired),
        "p_adjusted": comparison.p_adjusted,
        "sensitivity": comparison.sensitivity,
        "fixed": comparison.paired.fixed,
        "broken": comparison.paired.broken,
        "confirmed": comparison.items_found("confirmed"),
        "cleared": comparison.items_found("cleared"),
        "unconfirmed": comparison.items_found("unconfirmed"),
        "unexplained": comparison.unexplained,
        "trials": [_trial_data(trial) for trial in comparison.trials.values()],
        "added": comparison.unpaired.added,
        "added_failing": comparison.added_failing,
        "removed": comparison.unpaired.removed,
        "edited": comparison.unpaired.edited,
        "unmeasured": comparison.unpaired.unmeasured,
        "rejudged": comparison.unpaired.rejudged,
        "revised_checks": comparison.revised_checks,
        "changes": [_change_data(change) for change in comparison.changes],
        "groups": _groups_data(comparison),
        "slices": [_slice_data(part) for part in comparison.slices],
        "capabilities": _shifts_data(comparison.shifts),
        # This is None, not 0, if nobody counted the runs that measured the same as the head.
        "runs_with_head_fingerprints": len(comparison.same_fingerprint_runs) or None,
        "base_age_seconds": base_age(comparison),
        "base": run_data(comparison.base) if comparison.base else None,
        "head": run_data(comparison.head),
    }


def _paired_data(paired: Paired) -> JsonObject:
    """Return the statistics of the items that both runs scored. With no such item they are None."""
    has_pairs = paired.pairs > 0
    return {
        "pairs": paired.pairs,
        "base_score": paired.base_score if has_pairs else None,
        "head_score": paired.head_score if has_pairs else None,
        "delta": paired.delta if has_pairs else None,
        "interval": paired.interval if has_pairs else None,
        "p": paired.p if has_pairs else None,
    }


def _groups_data(comparison: Comparison) -> list[JsonObject]:
    """Return the statistics of each group of items."""
    return [{"group": name, **_paired_data(paired)} for name, paired in comparison.groups.items()]


def _slice_data(part: Slice) -> JsonObject:
    """Return the statistics and the verdict of a group, a class or a named score."""
    return {
        "kind": part.kind,
        "name": part.name,
        **_paired_data(part.paired),
        "p": part.paired.one_sided_p,
        "verdict": part.verdict,
    }


def _trial_data(trial: Trial) -> JsonObject:
    """Return what asking an item again showed, with the scores of the fresh attempts."""
    return {
        "item": trial.item,
        "result": trial.result,
        "reason": trial.why_unconfirmed if trial.result == "unconfirmed" else None,
        "rounds": trial.rounds,
        "pass_at": trial.pass_at,
        "base_scores": trial.base.scores,
        "head_scores": trial.head.scores,
    }


def _change_data(change: Change) -> JsonObject:
    """Return a setting that differs between the base and the head, with both its values."""
    return {"setting": change.setting, "base": change.base, "head": change.head}


def _shifts_data(shifts: Sequence[Shift]) -> JsonObject:
    """Return the capabilities, such as tool calls, whose status changed between two probes."""
    changes = []
    for shift in shifts:
        change = {"capability": shift.capability, "base": shift.base, "head": shift.head.status}
        changes.append(change)
    return {
        "gained": [shift.capability for shift in shifts if shift.gained],
        "lost": [shift.capability for shift in shifts if shift.lost],
        "changes": changes,
    }


def matrix_data(matrix: Matrix) -> JsonObject:
    """Return what is known about each capability of each model."""
    models = []
    for model, cells in matrix.items():
        capabilities = {name: _capability_data(cell) for name, cell in cells.items()}
        models.append({"model": model, "capabilities": capabilities})
    return {"models": models}


def _capability_data(cell: Cell) -> JsonObject:
    """Return the finding on one capability of one model, and the run that it came from."""
    return {
        **to_data(cell.finding),
        "declared": cell.declared,
        "stale": bool(cell.stale),
        "run": cell.source.run.id,
    }


def freshness_data(entry: Freshness) -> JsonObject:
    """Return whether the stored results of one suite and model still match the project's files."""
    suite, model = entry.expected.key
    return {
        "suite": suite,
        "model": model,
        "state": entry.state,
        "reasons": entry.reasons,
        "configured": entry.expected.configured,
        "external": entry.expected.external,
        "run": entry.stored.run.id if entry.stored else None,
    }

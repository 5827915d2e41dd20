"""Converts an item's history to the dictionary that `benchsite item --json` prints.

Scripts depend on these keys. You may add a key, but never remove or rename one.
"""

from benchsite.analysis.item_history import ModelHistory, Stretch
from benchsite.analysis.item_report import ItemReport
from benchsite.analysis.item_timeline import Arrival
from benchsite.render.data import JsonObject, item_result_data


def item_report_data(report: ItemReport) -> JsonObject:
    """Return an item's marks, prompt and checks, and each model's answer and past results."""
    history = report.history
    source = report.source_of_prompt
    item = source.item if source else None
    return {
        "suite": history.suite,
        "id": history.item_id,
        "group": report.answers[history.newest.model].result.group,
        "flaky": bool(history.flaky_models),
        "edited": history.was_edited,
        "removed": history.was_removed,
        "failed_by_all": bool(history.unanimous_failures),
        "common_wrong_answer": report.common_wrong_answer,
        "messages": item.messages if item else None,
        "vars": item.vars if item else None,
        "checks": item.checks if item else None,
        "models": [_model_data(report, model) for model in history.models],
    }


def _model_data(report: ItemReport, model: ModelHistory) -> JsonObject:
    """Return one model's latest result with its answers, and its results over commits."""
    answer = report.answers[model.model]
    last_pass = model.last_pass
    began_to_fail = None
    if model.pass_then_failure is not None:
        _last_pass, failure = model.pass_then_failure
        began_to_fail = _arrival_data(model.arrivals[failure.first])
    return {
        "model": model.model,
        "status": answer.result.status,
        "score": answer.result.score,
        "flaky": model.is_flaky,
        "retired": model.is_retired,
        "answered_old_version": report.history.answered_old_version(model),
        "began_to_fail": began_to_fail,
        "trial": model.trial_result,
        "last_passed": _arrival_data(model.arrivals[last_pass.last]) if last_pass else None,
        "latest": _arrival_data(model.latest_arrival),
        "attempts": item_result_data(answer.result, answer.item, answer.outputs)["attempts"],
        "history": [_stretch_data(model, stretch) for stretch in model.stretches],
    }


def _stretch_data(model: ModelHistory, stretch: Stretch) -> JsonObject:
    """Return a result that the model had in some consecutive runs, with the first and the last."""
    state = stretch.state
    return {
        "status": state.status,
        "score": state.score,
        "reason": state.reason,
        "passes": state.passes,
        "attempts": state.attempts,
        "edited": stretch.follows_edit,
        "runs": stretch.runs,
        "first": _arrival_data(model.arrivals[stretch.first]),
        "last": _arrival_data(model.arrivals[stretch.last]),
    }


def _arrival_data(arrival: Arrival) -> JsonObject:
    """Return a run's id, and the commit that brought it in, as the site's History names it."""
    step = arrival.step
    return {
        "run": arrival.stored.run.id,
        "commit": step.commit,
        "name": step.name,
        "subject": step.subject,
        "measured_commit": step.measured_commit,
        "measured_subject": step.measured_change,
        "finished": arrival.stored.run.provenance.finished.isoformat(),
    }

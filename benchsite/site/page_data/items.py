"""Makes the data of items' pages: for each suite a list of its items, and files of their histories.

One file holds the histories of many items, so that a large suite does not need a file for each.
"""

from collections.abc import Sequence

from benchsite.analysis.item_history import (
    ItemHistory,
    ModelHistory,
    item_history,
)
from benchsite.analysis.item_report import common_wrong_answer
from benchsite.analysis.item_timeline import Arrival, ItemState
from benchsite.analysis.pairing import scores_by_item
from benchsite.records.confirmation import FindTrials
from benchsite.records.names import safe_name
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.records.run import StoredRun
from benchsite.render import figures
from benchsite.render.text import one_line
from benchsite.render.views.item_history import (
    Mark,
    item_command,
    item_marks,
    model_remarks,
    state_badge,
    turning_point,
)
from benchsite.site.addresses import suite_address
from benchsite.site.cache import Files
from benchsite.site.context import Context
from benchsite.site.page_data.answers import answer_file_name
from benchsite.site.page_data.files import DataFile, JsonObject, data_file

_ITEMS_PER_FILE = 100

_Answers = dict[tuple[str, str], tuple[ItemResult, list[Output]]]
"""These are results with their outputs, by a model's name and an item's id."""


def suites_file(context: Context) -> DataFile:
    """Return the file that lists the suites which have items."""
    suites = []
    for suite in context.timeline.items.suites():
        entry = {
            "name": suite,
            "names": context.settings.suite_names(suite),
            "title": one_line(context.suite_title(suite)),
            "page": f"{suite_address(suite)}.html",
            "file": _suite_file_name(suite),
        }
        suites.append(entry)
    return data_file("suites", suites)


def _suite_file_name(suite: str) -> str:
    return f"items/{safe_name(suite)}/list"


def item_files(suite: str, find_trials: FindTrials, context: Context) -> Files:
    """Yield the files of one suite's items. The timeline must be complete."""
    timeline = context.timeline
    histories = []
    for item_id in timeline.items.item_ids(suite):
        history = item_history(
            suite,
            item_id,
            timeline=timeline.items,
            flakiness=timeline.flakiness,
            find_trials=find_trials,
            retired=context.settings.retired,
        )
        assert history is not None
        histories.append(history)
    answers = _answers_to_unanimous_failures(histories, context)
    marks = [item_marks(history, _common_answer(history, answers)) for history in histories]

    encoder = _HistoryEncoder(context)
    file_names: list[str] = []
    for start in range(0, len(histories), _ITEMS_PER_FILE):
        end = start + _ITEMS_PER_FILE
        name = f"items/{safe_name(suite)}/{len(file_names)}"
        file_names.append(name)
        items = []
        for history, own_marks in zip(histories[start:end], marks[start:end], strict=True):
            items.append(encoder.item_data(history, own_marks))
        yield data_file(name, items)

    keys = timeline.items.keys_of(suite)
    models = []
    for key in keys:
        _suite, model = key
        arrivals = [_arrival_data(arrival) for arrival in timeline.items.arrivals[key]]
        models.append({"name": model, "arrivals": arrivals})
    # One model's newest run is enough to tell whether the suite's text is hidden.
    first_models_arrivals = timeline.items.arrivals[keys[0]]
    newest_run = first_models_arrivals[-1].stored.run
    suite_data = {
        "ids": [history.item_id for history in histories],
        "files": file_names,
        "itemsPerFile": _ITEMS_PER_FILE,
        "marked": _marked_items(histories, marks),
        "models": models,
        "results": encoder.results,
        "whyHidden": context.why_text_is_hidden(newest_run),
    }
    yield data_file(_suite_file_name(suite), suite_data)


def _answers_to_unanimous_failures(histories: Sequence[ItemHistory], context: Context) -> _Answers:
    """Read the latest answers to the items that every model fails, if the site shows those."""
    ids_by_run: dict[StoredRun, set[str]] = {}
    for history in histories:
        for model in history.unanimous_failures:
            ids_by_run.setdefault(model.latest_arrival.stored, set()).add(history.item_id)

    answers = {}
    for stored, item_ids in ids_by_run.items():
        outputs = stored.outputs(item_ids) if context.links.shows_answers(stored.run) else {}
        for result in stored.items(item_ids):
            if result.id in item_ids:
                answers[stored.run.model, result.id] = (result, outputs.get(result.id, []))
    return answers


def _common_answer(history: ItemHistory, answers: _Answers) -> str | None:
    failures = [answers[model.model, history.item_id] for model in history.unanimous_failures]
    return common_wrong_answer(failures)


def _marked_items(
    histories: Sequence[ItemHistory], marks: Sequence[Sequence[Mark]]
) -> list[JsonObject]:
    """Return the positions of the items that a reader may be looking for, under headings."""
    positions_by_label: dict[str, list[int]] = {}
    for position, history in enumerate(histories):
        labels = [mark.label for mark in marks[position]]
        if any(_began_to_fail(model) for model in history.models):
            labels.append("Began to fail on some model")
        for label in labels:
            positions_by_label.setdefault(label, []).append(position)
    return [
        {"label": label, "items": positions}
        for label, positions in sorted(positions_by_label.items())
    ]


def _began_to_fail(model: ModelHistory) -> bool:
    """Return whether a model used to pass the item, and fails it now for more than noise."""
    return model.pass_then_failure is not None and model.trial_result != "cleared"


def _arrival_data(arrival: Arrival) -> JsonObject:
    """Return a run, and the commit that brought it in."""
    step = arrival.step
    return {
        "run": arrival.stored.run.id,
        "step": step.id,
        "name": step.name,
        "description": one_line(step.description),
        "day": figures.day(arrival.stored.run.provenance.finished),
    }


class _HistoryEncoder:
    """This turns the histories of one suite's items into data, and lists their distinct results."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.results: list[JsonObject] = []
        self._position_by_result: dict[object, int] = {}

    def item_data(self, history: ItemHistory, marks: Sequence[Mark]) -> JsonObject:
        """Return an item's marks, and how each model has done on it."""
        marks_data = []
        for label, tone, sentence in marks:
            marks_data.append({"label": label, "tone": tone, "sentence": one_line(sentence)})
        return {
            "command": item_command(history.suite, history.item_id),
            "marks": marks_data,
            "models": [self._model_data(history, model) for model in history.models],
        }

    def _model_data(self, history: ItemHistory, model: ModelHistory) -> JsonObject:
        stretches = []
        for stretch in model.stretches:
            result = self._result_position(stretch.state)
            stretches.append([result, stretch.first, stretch.runs, int(stretch.follows_edit)])
        words, _stretch = turning_point(model)
        failure_data = None
        if model.pass_then_failure is not None:
            last_pass, failure = model.pass_then_failure
            failure_data = [last_pass.last, failure.first]
        unscored_data = None
        unscored = model.unscored_since_latest
        if unscored is not None:
            unscored_data = [self._result_position(unscored.state), unscored.last]
        return {
            "name": model.model,
            "result": self._result_position(model.latest.state),
            "latest": model.latest.last,
            "unscored": unscored_data,
            "answerFile": self._answer_file(model.latest_arrival.stored, history.item_id),
            "isOutdated": history.answered_old_version(model),
            "remarks": model_remarks(history, model),
            "since": words,
            "failure": failure_data,
            "stretches": stretches,
        }

    def _answer_file(self, stored: StoredRun, item_id: str) -> str | None:
        """Return the name of the file with a run's answers to an item, if the site has them."""
        if not self._context.links.shows_answers(stored.run):
            return None
        return answer_file_name(stored.run, scores_by_item(stored)[item_id].position)

    def _result_position(self, state: ItemState) -> int:
        identity = state.result
        if identity not in self._position_by_result:
            self._position_by_result[identity] = len(self.results)
            badge = state_badge(state)
            reason = figures.humanize(state.reason or "")
            self.results.append({"label": badge.text, "tone": badge.tone, "reason": reason})
        return self._position_by_result[identity]

"""Adds an item's prompt and its latest answers to its history."""

from dataclasses import dataclass

from benchsite.analysis.item_history import ItemHistory, common_wrong_answer
from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.records.run import StoredRun


@dataclass(frozen=True, kw_only=True)
class LatestAnswer:
    """This is what one model last made of the item."""

    stored: StoredRun
    result: ItemResult
    item: Item | None
    outputs: list[Output]
    """There are none, and `item` is None, if the run was pruned or is private."""


@dataclass(frozen=True, kw_only=True)
class ItemReport:
    """This is all that `benchsite item` says about an item."""

    history: ItemHistory
    answers: dict[str, LatestAnswer]
    """These are by model."""

    @property
    def source_of_prompt(self) -> LatestAnswer | None:
        """Return a latest answer whose run has the item's present prompt, if any has."""
        history = self.history
        for model in [history.newest, *history.models]:
            answer = self.answers[model.model]
            if answer.item is not None and not history.answered_old_version(model):
                return answer
        return None

    @property
    def common_wrong_answer(self) -> str | None:
        """Return the wrong answer that every model gives, if they all give the same one."""
        answers = [self.answers[model.model] for model in self.history.unanimous_failures]
        return common_wrong_answer([(answer.result, answer.outputs) for answer in answers])


def item_report(history: ItemHistory) -> ItemReport:
    """Read each model's latest answer to an item."""
    item_id = history.item_id
    answers = {}
    for model in history.models:
        stored = model.latest_arrival.stored
        result_by_id = {result.id: result for result in stored.items([item_id])}
        answers[model.model] = LatestAnswer(
            stored=stored,
            result=result_by_id[item_id],
            item=stored.inputs([item_id]).get(item_id),
            outputs=stored.outputs([item_id]).get(item_id, []),
        )
    return ItemReport(history=history, answers=answers)

"""Tells whether a stored answer is to the question that a suite's item asks today.

Only such an answer can be judged by the item's current checks. The suite's *setup*, such as its
system prompt and its template, is not part of the question: it is what a diff puts to the test.
"""

from collections.abc import Sequence
from dataclasses import replace

from benchsite.records.item import Item, Message
from benchsite.records.redact import redact_item
from benchsite.records.run import Setup, StoredRun
from benchsite.runner.answer import attempts_with_outputs
from benchsite.runner.reuse.rules import was_redacted
from benchsite.suites.suite import Case, Suite, item_fingerprint
from benchsite.tasks import MODES


def cases_answered_by(stored: StoredRun, suite: Suite) -> list[Case]:
    """Return the cases to which a run holds whole answers, each with the item as it was sent."""
    stored_items = stored.inputs()
    redacted_ids = _items_with_redacted_answers(stored)
    has_same_setup = _prompt_setup(stored.run.settings.setup) == _prompt_setup(suite.setup)
    cases = []
    for case in suite.cases:
        stored_item = stored_items.get(case.item.id)
        if stored_item is None or stored_item.id in redacted_ids:
            continue
        current_item = redact_item(case.item)
        asks_the_same = _asks_the_same(current_item, stored_item, has_same_setup=has_same_setup)
        if not asks_the_same and not _has_same_content(case, stored_item):
            continue
        as_sent = replace(
            current_item,
            messages=stored_item.messages,
            tools=stored_item.tools,
            options=stored_item.options,
        )
        visible_check_details = MODES[as_sent.mode].visible_check_details
        if visible_check_details(as_sent) == visible_check_details(stored_item):
            cases.append(replace(case, item=as_sent))
    return cases


def _items_with_redacted_answers(stored: StoredRun) -> set[str]:
    """Return the ids of the items of which some answer is not stored as the checks saw it."""
    item_ids = set()
    for attempt, output in attempts_with_outputs(stored):
        if was_redacted(attempt, output):
            item_ids.add(output.id)
    return item_ids


def _prompt_setup(setup: Setup) -> object:
    """Return the parts of a setup that end up in every item's messages and tools."""
    return setup.system, setup.template, setup.tools


def _has_same_content(case: Case, stored_item: Item) -> bool:
    """Return whether the item differs from the stored one in nothing of its own but its checks."""
    item = case.item
    with_old_checks = item_fingerprint(case.content, item.mode, item.params, stored_item.checks)
    return with_old_checks == stored_item.fingerprint


def _asks_the_same(item: Item, stored_item: Item, *, has_same_setup: bool) -> bool:
    """Return whether two items put the same question, as after a data set's answer is corrected.

    If the setup has changed, a different system prompt or different tools are put down to that.
    """
    settings = (item.mode, item.params, item.options)
    if settings != (stored_item.mode, stored_item.params, stored_item.options):
        return False
    if has_same_setup:
        return item.messages == stored_item.messages and item.tools == stored_item.tools
    return _without_system(item.messages) == _without_system(stored_item.messages)


def _without_system(messages: Sequence[Message]) -> list[Message]:
    return [message for message in messages if message["role"] != "system"]

"""The links from a leaderboard to the views that the browser draws."""

import shlex
from collections.abc import Sequence

from benchsite.records.run_set import Step
from benchsite.render.blocks import Code, Inline, Navigation, ScriptLink
from benchsite.render.views.item_history import item_command
from benchsite.site.addresses import COMPARE, item_address, step_reference, view_address


def board_links(
    name: str, models: Sequence[str], suite: str | None = None, step: Step | None = None
) -> Navigation:
    """Return the links below a leaderboard. The comparison starts with the first two `models`.

    The overall standing has no `suite`, and today's leaderboards have no `step`.
    """
    commit = step_reference(step) if step else None
    links: list[Inline] = []
    distinct_models = list(dict.fromkeys(models))
    if len(distinct_models) > 1:
        leader, runner_up = distinct_models[:2]
        target = view_address(COMPARE, model=runner_up, against=leader, suite=suite, at=commit)
        command = ["benchsite", "compare", leader, runner_up]
        if suite is not None:
            command += ["--suite", suite]
        otherwise = "" if step else ("To compare any two models: ", Code(shlex.join(command)))
        links.append(ScriptLink("Compare any two models", target, otherwise))
    target = view_address(COMPARE, head=commit)
    links.append(ScriptLink("Compare any two commits", target))
    if suite is not None and step is None:
        otherwise = ("To follow an item: ", Code(item_command(suite, "ID")))
        links.append(ScriptLink("Follow an item", item_address(suite), otherwise))
    return Navigation(f"More on {name}", links)

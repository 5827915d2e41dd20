"""The links from a leaderboard to the views that the browser draws."""

import shlex
from collections.abc import Sequence

from benchsite.render.blocks import Code, Inline, Navigation, ScriptLink
from benchsite.site.addresses import COMPARE, item_address, view_address


def board_links(
    name: str, models: Sequence[str], suite: str | None = None, step_id: str | None = None
) -> Navigation:
    """Return the links below a leaderboard. The comparison starts with the first two `models`.

    The overall standing has no `suite`, and today's leaderboards have no `step_id`.
    """
    links: list[Inline] = []
    distinct_models = list(dict.fromkeys(models))
    if len(distinct_models) > 1:
        leader, runner_up = distinct_models[:2]
        target = view_address(COMPARE, model=runner_up, against=leader, suite=suite, at=step_id)
        command = ["benchsite", "compare", leader, runner_up]
        if suite is not None:
            command += ["--suite", suite]
        otherwise = "" if step_id else ("To compare any two models: ", Code(shlex.join(command)))
        links.append(ScriptLink("Compare any two models", target, otherwise))
    target = view_address(COMPARE, head=step_id)
    links.append(ScriptLink("Compare any two commits", target))
    if suite is not None and step_id is None:
        links.append(ScriptLink("Follow an item", item_address(suite)))
    return Navigation(f"More on {name}", links)

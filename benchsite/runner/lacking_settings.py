"""Finds, before anything is paid for, a setting that the protocol of a model or a judge lacks."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from benchsite.config.connection import DEFAULT_API
from benchsite.models.advice import advice_for_param
from benchsite.models.providers import PROVIDERS
from benchsite.models.providers.base import Untranslatable
from benchsite.runner.plan import ModelUnderTest, Plan
from benchsite.tasks import MODES


def lacking_setting_problem(plan: Plan) -> str | None:
    """Return an error that names such a setting and says what to do, or None if there is none."""
    problem = _problem_of_model(plan.model, _params_of_chat_requests(plan))
    for judge in plan.judges.values():
        if judge.settings.role != "embedder":
            problem = problem or _problem_of_model(judge, [judge.settings.params])
    return problem


def _params_of_chat_requests(plan: Plan) -> Iterator[Mapping[str, Any]]:
    """Yield the settings and the tools of each item that is put to the model as a conversation."""
    for case in plan.cases:
        item = case.item
        mode = MODES[item.mode]
        if mode.sends_requests and mode.route == "chat":
            tools = {"tools": item.tools} if item.tools else {}
            yield plan.params | item.params | tools


def _problem_of_model(
    model: ModelUnderTest, params_of_requests: Iterable[Mapping[str, Any]]
) -> str | None:
    """Return the error for the first setting that one of the model's protocols lacks, or None."""
    apis = sorted({connection.api for connection in model.settings.connections} - {DEFAULT_API})
    if not apis:
        return None
    try:
        for params in params_of_requests:
            for api in apis:
                PROVIDERS[api].check_params(params)
    except Untranslatable as problem:
        advice = advice_for_param(problem.fault.setting)
        return f'model "{model.name}": {problem}, so nothing was sent. {advice}'
    return None

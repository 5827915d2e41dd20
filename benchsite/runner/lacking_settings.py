"""Finds, before anything is paid for, a setting that the protocol of a model or a judge lacks."""

from benchsite.models.advice import advice_for_param
from benchsite.models.base import ChatRequest
from benchsite.models.providers import NATIVE_PROVIDERS
from benchsite.models.providers.base import EndpointProvider, Untranslatable
from benchsite.records.item import Item
from benchsite.records.outcome import Fault, FaultKind
from benchsite.runner.plan import ModelUnderTest, Plan
from benchsite.tasks import MODES


def lacking_setting_problem(plan: Plan) -> str | None:
    """Return an error that names such settings and says what to do, or None if there are none."""
    for provider in _translating_providers(plan.model):
        for case in plan.cases:
            item = case.item
            mode = MODES[item.mode]
            if not mode.sends_requests or mode.route != "chat":
                continue
            request = ChatRequest(item.messages, plan.params | item.params, item.tools)
            faults = _refused_settings(provider, request)
            if faults:
                advice = [_advice_for_item(fault, item, plan) for fault in faults]
                return _describe(plan.model, faults, advice)

    for judge in plan.judges.values():
        if judge.settings.role == "embedder":
            continue
        for provider in _translating_providers(judge):
            faults = _refused_settings(provider, ChatRequest([], judge.settings.params))
            if faults:
                return _describe(judge, faults, ["Change this judge's `params`."])
    return None


def _translating_providers(model: ModelUnderTest) -> list[EndpointProvider]:
    """Return a provider for each of the model's servers that does not speak chat completions."""
    providers: list[EndpointProvider] = []
    for settings in model.settings.as_endpoints:
        if settings.api in NATIVE_PROVIDERS:
            providers.append(NATIVE_PROVIDERS[settings.api](model.name, settings))
    return providers


def _refused_settings(provider: EndpointProvider, request: ChatRequest) -> list[Fault]:
    """Return a fault for each setting that keeps the request from being built."""
    try:
        provider.build_chat(request)
    except Untranslatable as problem:
        fault = problem.fault
    else:
        return []
    if fault.kind is not FaultKind.BAD_SETTING:
        return []  # Content that the protocol cannot carry only has its item skipped.
    if fault.setting not in request.params:
        return [fault]
    other_params = {name: value for name, value in request.params.items() if name != fault.setting}
    other_request = ChatRequest(request.messages, other_params, request.tools)
    return [fault, *_refused_settings(provider, other_request)]


def _advice_for_item(fault: Fault, item: Item, plan: Plan) -> str:
    """Return where to change a setting. An item's own wins over the model's and over --param."""
    name = fault.setting
    if name in plan.params and name not in item.params:
        return advice_for_param(name)
    if name in plan.model.settings.extra_body and name not in item.params:
        return f"Remove `{name}` from the model's `extra_body`."
    return f'Change or remove `{name}` in the item "{item.id}" of {plan.suite.id}.'


def _describe(model: ModelUnderTest, faults: list[Fault], advice: list[str]) -> str:
    problems = "; ".join(fault.message for fault in faults)
    return f'model "{model.name}": {problems}. Nothing was sent. {" ".join(advice)}'

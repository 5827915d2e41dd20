"""Replaces the text in a run's settings with placeholders, for a run that may not show it.

A placeholder holds a hash of the value, so two runs can still be seen to differ in it. Every
function here leaves a placeholder as it is, so settings can safely be hidden a second time.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Message
from benchsite.records.run import ModelIdentity, Settings, Setup

HASH_CHARACTERS = 12

# Placeholders are stored in private runs and compared with new ones, so their form cannot change.
_PLACEHOLDER = re.compile(rf"\(not published; fingerprint [0-9a-f]{{{HASH_CHARACTERS}}}\)")

_FIXTURE_PREFIX = "fixtures."
_NAMED_CHOICES = ("reasoning_effort", "service_tier", "verbosity")
"""The value of each of these settings is one of a few words that the provider defines."""

MayShow = Callable[[str, Any], bool]
"""This takes a setting's name and value, and says whether the value may be published."""


def placeholder(value: object) -> str:
    """Return what to show in place of a hidden value."""
    if is_placeholder(value):
        return str(value)
    return f"(not published; fingerprint {fingerprint(value)[:HASH_CHARACTERS]})"


def is_placeholder(value: object) -> bool:
    """Return whether a value stands for a hidden one."""
    return isinstance(value, str) and _PLACEHOLDER.fullmatch(value) is not None


def hidden_name(kind: str, name: str) -> str:
    """Return a name such as "class-0123456789ab", which is the same wherever `name` occurs."""
    if re.fullmatch(rf"{kind}-[0-9a-f]{{{HASH_CHARACTERS}}}", name):
        return name
    return f"{kind}-{fingerprint(name)[:HASH_CHARACTERS]}"


def private_settings(settings: Settings) -> Settings:
    """Return settings as a private run has them, in which even the shortest text is hidden."""
    settings = hide_settings(settings, _holds_no_text)
    setup = settings.setup

    tools = []
    for tool in setup.tools:
        function = tool["function"]
        tools.append({"function": function | {"name": hidden_name("tool", function["name"])}})

    options = {}
    for name, value in setup.options.items():
        if name.startswith(_FIXTURE_PREFIX):
            file_name = hidden_name("file", name.removeprefix(_FIXTURE_PREFIX))
            options[_FIXTURE_PREFIX + file_name] = value
        else:
            options[name] = value
    return replace(settings, setup=replace(setup, tools=tools, options=options))


def _holds_no_text(name: str, value: Any) -> bool:
    return value is None or isinstance(value, int | float) or name in _NAMED_CHOICES


def hide_settings(settings: Settings, may_show: MayShow) -> Settings:
    """Return settings without their prompts, and without the values that `may_show` refuses."""
    return replace(
        settings,
        setup=_hide_setup(settings.setup, may_show),
        model=_hide_model(settings.model, may_show),
        overrides=_hide_values(settings.overrides, may_show),
        set=_hide_values(settings.set, may_show),
    )


def _hide_setup(setup: Setup, may_show: MayShow) -> Setup:
    """Return a setup with placeholders for its prompts. Tools keep only their names."""
    return replace(
        setup,
        system=placeholder(setup.system) if setup.system else setup.system,
        template=_hide_template(setup.template),
        tools=[_hide_tool(tool) for tool in setup.tools],
        params=_hide_values(setup.params, may_show),
        options=_hide_values(setup.options, may_show),
        held=_hide_values(setup.held, may_show),
    )


def _hide_template(template: list[Message]) -> list[Message]:
    """Return a template of one message, which stands for all the messages of `template`."""
    if not template:
        return template
    if len(template) == 1 and is_placeholder(template[0].get("content")):
        return template
    return [{"role": "user", "content": placeholder(template)}]


def _hide_tool(tool: dict[str, Any]) -> dict[str, Any]:
    """Return a tool's name, with a description that stands for its whole definition."""
    function = tool["function"]
    if is_placeholder(function.get("description")):
        return tool
    return {"function": {"name": function["name"], "description": placeholder(tool)}}


def _hide_model(model: ModelIdentity, may_show: MayShow) -> ModelIdentity:
    """Return a model's settings with placeholders for its command and its request's body."""
    http = dict(model.http)
    if "body" in http:
        http["body"] = placeholder(http["body"])
    command = model.command
    if command and not is_placeholder(command[0]):
        command = [placeholder(command)]
    return replace(
        model,
        command=command,
        http=http,
        params=_hide_values(model.params, may_show),
        extra_body=_hide_values(model.extra_body, may_show),
    )


def _hide_values(values: Mapping[str, Any], may_show: MayShow) -> dict[str, Any]:
    public_values = {}
    for name, value in values.items():
        public_values[name] = value if may_show(name, value) else placeholder(value)
    return public_values

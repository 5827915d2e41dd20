"""Removes prompts and answers from runs, for a site with `publish: scores`.

The text is removed before any page or template sees a run, so none of them can publish it by
mistake.
"""

from dataclasses import replace
from typing import Any

from benchsite.records.fingerprint import fingerprint
from benchsite.records.run import ModelIdentity, Setup
from benchsite.store.bundle import ITEMS_FILE, RUN_FILE, Bundle

_MAX_SETTING_CHARACTERS = 24
"""A longer value is hidden, because it may be a prompt."""
_FINGERPRINT_CHARACTERS = 8
_HIDDEN_WARNINGS = "This run has warnings that are not published. `benchsite show` prints them."


def without_prompts_and_answers(bundle: Bundle) -> Bundle:
    """Return a copy of a stored run that has its scores, but no prompts, answers or long values."""
    settings = bundle.run.settings
    public_settings = replace(
        settings,
        setup=_public_setup(settings.setup),
        model=_public_model(settings.model),
        overrides=_hide_long_values(settings.overrides),
        set=_hide_long_values(settings.set),
    )

    def read_public_file(name: str) -> bytes | None:
        if name in (RUN_FILE, ITEMS_FILE):
            return bundle.read(name)
        return None

    # A warning may quote a program, such as a verifier, or a server.
    warnings = [_HIDDEN_WARNINGS] if bundle.run.warnings else []
    public_run = replace(bundle.run, settings=public_settings, warnings=warnings)
    return replace(bundle, run=public_run, read_file=read_public_file)


def _public_setup(setup: Setup) -> Setup:
    """Return a run's setup with placeholders for its prompts. Tools keep only their names."""
    system = setup.system
    if system:
        system = _placeholder(system)
    template = []
    if setup.template:
        template.append({"role": "user", "content": _placeholder(setup.template)})
    tools = []
    for tool in setup.tools:
        name = tool["function"]["name"]
        tools.append({"function": {"name": name, "description": _placeholder(tool)}})
    return replace(
        setup,
        system=system,
        template=template,
        tools=tools,
        params=_hide_long_values(setup.params),
        options=_hide_long_values(setup.options),
        held=_hide_long_values(setup.held),
    )


def _public_model(model: ModelIdentity) -> ModelIdentity:
    """Return a model's settings with placeholders for its command, its body and long values."""
    http = dict(model.http)
    if "body" in http:
        http["body"] = _placeholder(http["body"])
    return replace(
        model,
        command=[_placeholder(model.command)] if model.command else [],
        http=http,
        params=_hide_long_values(model.params),
        extra_body=_hide_long_values(model.extra_body),
    )


def _hide_long_values(settings: dict[str, Any]) -> dict[str, Any]:
    public_settings = {}
    for name, value in settings.items():
        is_long = len(str(value)) > _MAX_SETTING_CHARACTERS
        public_settings[name] = _placeholder(value) if is_long else value
    return public_settings


def _placeholder(value: object) -> str:
    """Return what to show for a hidden value. Its hash still lets a diff show that it changed."""
    return f"(not published; fingerprint {fingerprint(value)[:_FINGERPRINT_CHARACTERS]})"

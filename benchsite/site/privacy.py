"""`publish: scores`. Text is taken out of runs before any page sees them, so no page can let it slip."""

from dataclasses import replace
from typing import Any

from benchsite.records.fingerprint import fingerprint
from benchsite.store.bundle import INPUTS, OUTPUTS, Bundle

_LONGEST_SETTING = 24
"""A longer text in a setting may be a prompt."""


def _withheld(text: object) -> str:
    """It still shows that the text changed."""
    return f"(not published; fingerprint {fingerprint(text)[:8]})"


def _settings(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _withheld(value) if len(str(value)) > _LONGEST_SETTING else value
        for name, value in values.items()
    }


def scores_only(bundle: Bundle) -> Bundle:
    settings = bundle.run.settings
    setup = replace(
        settings.setup,
        system=settings.setup.system and _withheld(settings.setup.system),
        template=[{"role": "user", "content": _withheld(settings.setup.template)}]
        * bool(settings.setup.template),
        params=_settings(settings.setup.params),
        tools=[
            {"function": {"name": t["function"]["name"], "description": _withheld(t)}}
            for t in settings.setup.tools
        ],
        options=_settings(settings.setup.options),
        held=_settings(settings.setup.held),
    )
    model = replace(
        settings.model,
        command=[_withheld(settings.model.command)] * bool(settings.model.command),
        params=_settings(settings.model.params),
        extra_body=_settings(settings.model.extra_body),
    )
    run = replace(
        bundle.run,
        settings=replace(
            settings,
            setup=setup,
            model=model,
            overrides=_settings(settings.overrides),
            set=_settings(settings.set),
        ),
    )
    return replace(
        bundle, run=run, read=lambda name: None if name in (INPUTS, OUTPUTS) else bundle.read(name)
    )

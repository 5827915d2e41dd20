"""What differs between the settings of two runs."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Message, message_text
from benchsite.records.run import Gates, ModelIdentity, Run, Setup


@dataclass(frozen=True)
class Change:
    """A value of None means that it was not set."""

    setting: str
    base: Any
    head: Any

    @property
    def loosens(self) -> bool:
        return self.setting.startswith(("gates.", "must_pass."))


def _template_text(template: list[Message]) -> str | None:
    if (
        len(template) == 1
        and template[0].keys() == {"role", "content"}
        and template[0]["role"] == "user"
    ):
        return message_text(template[0])
    return "\n".join(f"{message['role']}: {message_text(message)}" for message in template) or None


def _under(prefix: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{prefix}.{name}": value for name, value in values.items()}


def setup_values(setup: Setup) -> dict[str, Any]:
    return {
        "system": setup.system,
        "prompt": _template_text(setup.template),
        **_under("params", setup.params),
        **_under("tools", {tool["function"]["name"]: tool["function"] for tool in setup.tools}),
        **setup.options,
        **_under("held", setup.held),
        **_under("watch", {path: digest[:12] for path, digest in setup.watch.items()}),
    }


def model_values(model: ModelIdentity) -> dict[str, Any]:
    return {
        "model": model.id,
        "model.kind": model.kind,
        "model.command": shlex.join(model.command) or None,
        **_under("model.params", model.params),
        **_under("extra_body", model.extra_body),
        "inputs": ", ".join(model.inputs) or None,
        "outputs": ", ".join(model.outputs) or None,
        **_under("labels", model.labels),
        **_under("model.watch", {path: digest[:12] for path, digest in model.watch.items()}),
    }


def differences(base: Mapping[str, Any], head: Mapping[str, Any]) -> list[Change]:
    """A model's own `params` are left out where the settings in force already show that change."""
    changed = [
        name
        for name in {**base, **head}
        if (old := base.get(name)) != (new := head.get(name))
        and fingerprint(old) != fingerprint(new)
    ]
    return [
        Change(name, base.get(name), head.get(name))
        for name in changed
        if not (name.startswith("model.params.") and name.removeprefix("model.") in changed)
    ]


def run_changes(base: Run, head: Run) -> list[Change]:
    """The settings, and then what the server said of itself, where it said so both times."""
    old, new = (
        setup_values(run.settings.setup)
        | model_values(run.settings.model)
        | {"repeats": run.settings.repeats}
        for run in (base, head)
    )
    for name, before, after in (
        ("served_model", base.provenance.served_models, head.provenance.served_models),
        ("system_fingerprint", base.provenance.backends, head.provenance.backends),
    ):
        if before and after:
            old[name], new[name] = ", ".join(before), ", ".join(after)
    return differences(old, new)


def loosened(base: Gates, head: Gates) -> Iterator[Change]:
    """The gates that now let through something that they would have stopped."""
    if head.alpha < base.alpha:
        yield Change("gates.alpha", base.alpha, head.alpha)
    if head.min_drop > base.min_drop:
        yield Change("gates.min_drop", base.min_drop, head.min_drop)
    if head.min_coverage < base.min_coverage:
        yield Change("gates.min_coverage", base.min_coverage, head.min_coverage)
    if (head.min_score or 0) < (base.min_score or 0):
        yield Change("gates.min_score", base.min_score, head.min_score)
    for name in ("max_latency_rise", "max_throughput_drop", "max_cost_rise"):
        if getattr(head, name) > getattr(base, name):
            yield Change(f"gates.{name}", getattr(base, name), getattr(head, name))
    if not set(base.fail_on) <= set(head.fail_on):
        yield Change("gates.fail_on", ", ".join(base.fail_on), ", ".join(head.fail_on) or None)
    if base.anchor not in (None, head.anchor):
        yield Change("gates.anchor", base.anchor, head.anchor)

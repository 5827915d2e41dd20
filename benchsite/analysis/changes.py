"""Lists the settings that differ between an earlier run (the base) and a later one (the head).

Settings are first flattened to dotted names, such as `params.temperature`. *Gates* are the
thresholds that decide whether a change passes, such as `min_score`.
"""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from benchsite.hosts import DEFAULT_API
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Message, message_text
from benchsite.records.run import Gates, ModelIdentity, Run, Settings, Setup

_DIGEST_CHARS_SHOWN = 12
_UPPER_LIMITS = ("max_broken", "max_latency_rise", "max_throughput_drop", "max_cost_rise")
_TESTS_THAT_CAN_BE_TURNED_OFF = ("overall", "slices")


@dataclass(frozen=True)
class Change:
    """One setting's value in the base and in the head. None means that it was not set."""

    setting: str
    base: Any
    head: Any

    @property
    def loosens(self) -> bool:
        """Return whether the change makes the gate easier to pass.

        Changes to gates and to `must_pass` are only ever reported in that direction.
        """
        return self.setting.startswith(("gates.", "must_pass."))


def setup_values(setup: Setup) -> dict[str, Any]:
    """Return the settings of a suite's prompt, tools and sampling, by dotted name."""
    tools = {tool["function"]["name"]: tool["function"] for tool in setup.tools}
    return {
        "system": setup.system,
        "prompt": _template_text(setup.template),
        **with_prefix("params", setup.params),
        **with_prefix("tools", tools),
        **setup.options,
        **with_prefix("held", setup.held),
        **with_prefix("watch", _short_digests(setup.watch)),
    }


def model_values(model: ModelIdentity) -> dict[str, Any]:
    """Return the model's settings that can affect its answers, by dotted name."""
    return {
        "model": model.id,
        "model.kind": model.kind,
        "model.api": _protocol_of(model),
        "model.anthropic_version": model.api_version,
        "model.command": shlex.join(model.command) or None,
        **with_prefix("http", model.http),
        **with_prefix("model.params", model.params),
        **with_prefix("extra_body", model.extra_body),
        "inputs": ", ".join(model.inputs) or None,
        "outputs": ", ".join(model.outputs) or None,
        **with_prefix("labels", model.labels),
        **with_prefix("model.watch", _short_digests(model.watch)),
    }


def _protocol_of(model: ModelIdentity) -> str | None:
    """Return the protocol in which the model was asked, or None for a kind that has none."""
    if model.api:
        return model.api
    return DEFAULT_API if model.kind in ("endpoint", "pool") else None


def settings_values(settings: Settings) -> dict[str, Any]:
    """Return the suite's settings and the model's together, by dotted name."""
    return setup_values(settings.setup) | model_values(settings.model)


def run_values(run: Run) -> dict[str, Any]:
    """Return all of a run's settings that a diff compares, by dotted name."""
    return settings_values(run.settings) | {"repeats": run.settings.repeats}


def reported_values(run: Run) -> dict[str, str]:
    """Return what a run's server said about itself, and the hashes of the run's addresses.

    A run may lack any of these. One that only one of two runs has is not known to have changed.
    """
    values = {
        "served_model": ", ".join(run.provenance.served_models),
        "system_fingerprint": ", ".join(run.provenance.backends),
        **with_prefix("address", asdict(run.settings.addresses)),
    }
    return {name: value for name, value in values.items() if value}


def with_prefix(prefix: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values under dotted names, so that `seed` becomes `params.seed`."""
    return {f"{prefix}.{name}": value for name, value in values.items()}


def _short_digests(digests_by_path: Mapping[str, str]) -> dict[str, str]:
    return {path: digest[:_DIGEST_CHARS_SHOWN] for path, digest in digests_by_path.items()}


def _template_text(template: list[Message]) -> str | None:
    """Return a prompt template as text, or None if it has no messages.

    Each message is labelled with its role, unless the template is one plain user message.
    """
    if len(template) == 1:
        message = template[0]
        if message.keys() == {"role", "content"} and message["role"] == "user":
            return message_text(message)
    lines = [f"{message['role']}: {message_text(message)}" for message in template]
    return "\n".join(lines) or None


def changed_settings(base: Mapping[str, Any], head: Mapping[str, Any]) -> list[Change]:
    """Return a change for each dotted name whose value differs between the two mappings."""
    changed_names = []
    for name in {**base, **head}:
        base_value = base.get(name)
        head_value = head.get(name)
        # Values that are unequal in Python can still have the same JSON, as a tuple and a list do.
        if base_value != head_value and fingerprint(base_value) != fingerprint(head_value):
            changed_names.append(name)

    changes = []
    for name in changed_names:
        # A model's `params` feed into the run's `params`. One change should not be listed twice.
        if name.startswith("model.params.") and name.removeprefix("model.") in changed_names:
            continue
        changes.append(Change(name, base.get(name), head.get(name)))
    return changes


def run_changes(base: Run, head: Run) -> list[Change]:
    """Return the changes in two runs' settings, and in what the server reported about itself."""
    base_values = run_values(base)
    head_values = run_values(head)
    head_reports = reported_values(head)
    for name, base_report in reported_values(base).items():
        if name in head_reports:
            base_values[name] = base_report
            head_values[name] = head_reports[name]
    return changed_settings(base_values, head_values)


def loosened_gates(base: Gates, head: Gates) -> list[Change]:
    """Return a change for each gate that is easier to pass in the head than in the base."""
    changes = []
    # With a lower alpha, fewer drops are significant.
    if head.alpha < base.alpha:
        changes.append(Change("gates.alpha", base.alpha, head.alpha))
    if head.min_drop > base.min_drop:
        changes.append(Change("gates.min_drop", base.min_drop, head.min_drop))
    if head.min_coverage < base.min_coverage:
        changes.append(Change("gates.min_coverage", base.min_coverage, head.min_coverage))
    if (head.min_score or 0) < (base.min_score or 0):
        changes.append(Change("gates.min_score", base.min_score, head.min_score))
    for name, base_floor in base.min_scores.items():
        if head.min_scores.get(name, 0) < base_floor:
            changes.append(
                Change(f"gates.min_scores.{name}", base_floor, head.min_scores.get(name))
            )
    for name in _TESTS_THAT_CAN_BE_TURNED_OFF:
        if getattr(base, name) and not getattr(head, name):
            changes.append(Change(f"gates.{name}", True, False))
    # Having no margin allows any drop, as a margin of 1 would.
    if (head.margin or 1) > (base.margin or 1):
        changes.append(Change("gates.margin", base.margin, head.margin))
    for name in _UPPER_LIMITS:
        base_limit = getattr(base, name)
        head_limit = getattr(head, name)
        if head_limit > base_limit:
            changes.append(Change(f"gates.{name}", base_limit, head_limit))
    if not set(base.fail_on).issubset(head.fail_on):
        base_names = ", ".join(base.fail_on)
        head_names = ", ".join(head.fail_on) or None
        changes.append(Change("gates.fail_on", base_names, head_names))
    # Moving the anchor (the revision that runs are also compared with) forgives earlier drops.
    if base.anchor is not None and head.anchor != base.anchor:
        changes.append(Change("gates.anchor", base.anchor, head.anchor))
    return changes

"""The kind of run for coordination suites, which also run on reference arms.

A reference arm is a built-in, rule-based coordinator, such as "full-wave", that takes the place of
a model. Only the choice of models differs from a standard run, so the run is stored as "standard".
"""

from typing import get_args

from benchsite.config.models import AnyModel, ArmSettings, ReferenceArm
from benchsite.runner.kinds.standard import StandardKind
from benchsite.suites.formats.coordination import CoordinationSpec


class CoordinationKind(StandardKind):
    """This kind runs on the reference arms as well as on the configured models."""

    spec: CoordinationSpec

    def arm_names(self) -> list[str]:
        return list(self.spec.default_arms)

    def resolve_model(self, name: str, configured: AnyModel | None) -> AnyModel | None:
        """Return the configured settings, or else those of the reference arm with this name."""
        # A model that is configured with `arm: null` is only a name, with nothing to run.
        is_only_a_name = isinstance(configured, ArmSettings) and configured.arm is None
        if configured and not is_only_a_name:
            return configured
        if name in get_args(ReferenceArm):
            return ArmSettings.model_validate({"arm": name})
        return None

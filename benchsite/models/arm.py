"""A model that solves coordination cases by fixed rules, with no language model.

A coordination case gives a *fixture*: the records of several agents' work. The answer is a
*projection*: a summary of the state of that work. A *reference arm* is one built-in way of making
the projection, and serves as a baseline for real models.
"""

import json
from collections.abc import Sequence

from benchsite.config.models import ArmSettings
from benchsite.coordination.arms import build_projection
from benchsite.coordination.fixture import Fixture
from benchsite.models.base import ChatRequest, RouteRequest
from benchsite.records.outcome import Fault, FaultKind, Outcome, Turn

_UNSUPPORTED = Outcome(
    fault=Fault(FaultKind.UNSUPPORTED, "only a reference arm answers, and only coordination cases")
)


class Arm:
    """A reference arm. It implements the `Model` protocol, and answers in JSON as a model would."""

    secrets: Sequence[str] = ()

    def __init__(self, settings: ArmSettings) -> None:
        self._arm = settings.arm

    def chat(self, request: ChatRequest) -> Outcome:
        """Return the projection of the request's fixture. Any other request is unsupported."""
        if self._arm is None or "fixture" not in request.data:
            return _UNSUPPORTED
        fixture = Fixture.model_validate(request.data["fixture"])
        projection = build_projection(self._arm, fixture)
        text = json.dumps(projection.model_dump(), indent=2, ensure_ascii=False)
        return Outcome(turns=[Turn(text=text)])

    def post(self, request: RouteRequest) -> Outcome:
        """Return an `unsupported` fault, since an arm has no routes."""
        return _UNSUPPORTED

    def advice(self, fault: Fault) -> str:
        """Return no advice, since an arm has no fault that stops a run."""
        return ""

    def close(self) -> None:
        """Do nothing, since an arm holds nothing open."""

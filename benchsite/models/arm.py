"""A built-in arm. It answers a coordination case as any other model would, in JSON."""

import json
from collections.abc import Sequence

from benchsite.config.models import ArmSettings
from benchsite.coordination.arms import project
from benchsite.coordination.fixture import Fixture
from benchsite.models.base import ChatRequest, RouteRequest
from benchsite.records.outcome import Fault, FaultKind, Outcome, Turn

_CANNOT = Outcome(
    fault=Fault(FaultKind.UNSUPPORTED, "only a reference arm answers, and only coordination cases")
)


class Arm:
    secrets: Sequence[str] = ()

    def __init__(self, settings: ArmSettings) -> None:
        self._arm = settings.arm

    def chat(self, request: ChatRequest) -> Outcome:
        if self._arm is None or "fixture" not in request.data:
            return _CANNOT
        projection = project(self._arm, Fixture.model_validate(request.data["fixture"]))
        return Outcome(
            turns=[Turn(text=json.dumps(projection.model_dump(), indent=2, ensure_ascii=False))]
        )

    def post(self, request: RouteRequest) -> Outcome:
        return _CANNOT

    def advice(self, fault: Fault) -> str:
        return ""

    def close(self) -> None:
        pass

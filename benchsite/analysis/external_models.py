"""Keeps external models from failing the gate. An *external* model is one that others run.

Nobody in the project can measure such a model again, so nobody could put a failure right. Its new
runs are still compared with its earlier ones, and whatever would have failed becomes a warning.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from benchsite.analysis.comparison import Comparison, Match
from benchsite.analysis.examination import examine
from benchsite.analysis.gate import Gate, apply_gate
from benchsite.analysis.overall import Overall
from benchsite.records.confirmation import FindTrials
from benchsite.records.waiver import Failure


@dataclass(frozen=True)
class Examined:
    """These are a diff's comparisons, by whether their models are the project's own."""

    own: list[Comparison]
    external: list[Comparison]
    overall: Overall | None
    """This is the change over the comparisons of the project's own models."""

    @property
    def comparisons(self) -> list[Comparison]:
        """Return all the comparisons."""
        return [*self.own, *self.external]


def examine_apart(matches: Sequence[Match], find_trials: FindTrials) -> Examined:
    """Test external models apart, so that they have no effect on the other models' verdicts."""
    own, overall = examine([match for match in matches if not match.is_external], find_trials)
    external, _overall = examine([match for match in matches if match.is_external], find_trials)
    return Examined(own, external, overall)


def as_warning(failure: Failure) -> str:
    """Return the warning that takes the place of an external model's failure."""
    return f"{failure.message} The model is external, so this does not fail the gate."


def with_external_warnings(gate: Gate, comparisons: Sequence[Comparison]) -> Gate:
    """Return the gate, with a warning for each rule that these external models' new runs break."""
    external_gate = apply_gate(comparisons)
    warnings = [*gate.warnings, *map(as_warning, external_gate.failures), *external_gate.warnings]
    return replace(gate, warnings=warnings, compared=gate.compared + external_gate.compared)

"""Keeps external models from failing the gate. An *external* model is one that others run.

Nobody in the project can measure such a model again, so nobody could put a failure right. Its new
runs are still compared with its earlier ones, and whatever would have failed becomes a warning.
"""

from collections.abc import Sequence
from dataclasses import replace

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.gate import Gate, apply_gate
from benchsite.project.diff_sides import DiffSides
from benchsite.project.project import Project
from benchsite.records.waiver import Failure


def is_external(project: Project, sides: DiffSides, model_name: str) -> bool:
    """Return whether a model is external in the head, or was in the base if the head lacks it."""
    head_config = sides.head_at_commit.config if sides.head_at_commit.commit else project.config
    for config in (head_config, project.config, sides.base_at_commit.config):
        if model_name in config.models:
            return config.models[model_name].external
    return False


def as_warning(failure: Failure) -> str:
    """Return the warning that takes the place of an external model's failure."""
    return f"{failure.message} The model is external, so this does not fail the gate."


def with_external_warnings(gate: Gate, comparisons: Sequence[Comparison]) -> Gate:
    """Return the gate, with a warning for each rule that these external models' new runs break."""
    external_gate = apply_gate(comparisons)
    warnings = [*gate.warnings, *map(as_warning, external_gate.failures), *external_gate.warnings]
    return replace(gate, warnings=warnings, compared=gate.compared + external_gate.compared)

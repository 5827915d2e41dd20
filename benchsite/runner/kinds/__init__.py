"""The kinds of run. Everything that differs between kinds is a method or attribute of `RunKind`.

The planner, the session and the commands call `run_kind(suite)` and never test which kind they
have. To add a kind, write a subclass of `RunKind` and list it in `_KIND_CLASSES`. A suite asks for
a kind through its `kind_spec`.
"""

from functools import cache
from pkgutil import resolve_name

from benchsite.records.run import Run
from benchsite.runner.kinds.base import RunKind
from benchsite.suites.suite import Suite

# The classes are given by name, so that a kind's modules are imported only when it is used.
_KIND_CLASSES = {
    "standard": "standard:StandardKind",
    "coordination": "coordination:CoordinationKind",
    "probe": "probe:ProbeKind",
    "arms": "arms:ArmsKind",
    "harness": "harness:HarnessKind",
}


def run_kind(suite: Suite) -> RunKind:
    """Return the object that knows how to run this suite."""
    kind_class = _kind_class(suite.kind_spec.kind)
    return kind_class(suite.kind_spec)


def stored_run_kind(run: Run) -> type[RunKind]:
    """Return the class of a stored run's kind. It needs no suite, which may no longer exist."""
    return _kind_class(run.kind)


@cache
def _kind_class(name: str) -> type[RunKind]:
    kind_class: type[RunKind] = resolve_name(f"{__package__}.{_KIND_CLASSES[name]}")
    return kind_class

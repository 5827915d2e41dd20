"""Builds the suite that `benchsite probe` runs.

A probe tests whether an endpoint supports one capability, such as tool calls or streaming. The
suite has one item for each capability, and the result of each item is a `Finding`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from benchsite.checks.supported import Supported
from benchsite.records.capability import CAPABILITIES, PROBE_SUITE_ID, Finding
from benchsite.records.codec import to_data
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Item
from benchsite.records.run import Setup
from benchsite.suites.suite import Case, KindSpec, Suite, SuiteMetadata
from benchsite.tasks.probes import PROBE_VERSION

NOT_PROBED = Finding(status="unknown", confidence="low", evidence="not asked")


@dataclass(frozen=True)
class ProbeSpec(KindSpec):
    """This holds what was known about the model before the probe."""

    kind: ClassVar[str] = "probe"

    earlier_findings: Mapping[str, Finding]
    """This has a finding for every capability, which may be `NOT_PROBED`."""


def probe_suite(to_probe: Collection[str], earlier_findings: Mapping[str, Finding]) -> Suite:
    """Return a suite that tests the capabilities in `to_probe`.

    Every other capability keeps its earlier finding, including its date, so that the newest probe
    run always describes the whole model.
    """
    findings = {name: earlier_findings.get(name, NOT_PROBED) for name in CAPABILITIES}
    cases = []
    for capability, earlier in findings.items():
        if capability in to_probe:
            cases.append(_make_case(capability, {"last_known": earlier.latest_known_status}))
        else:
            # An item that already has a finding sends no request.
            cases.append(_make_case(capability, {"finding": to_data(earlier)}))
    return Suite(
        metadata=SuiteMetadata(id=PROBE_SUITE_ID, path=Path(__file__), builtin=PROBE_SUITE_ID),
        cases=cases,
        setup=Setup(),
        kind_spec=ProbeSpec(findings),
    )


def _make_case(capability: str, options: dict[str, Any]) -> Case:
    """Return the case for one capability, which passes if the capability is supported."""
    item = Item(
        id=capability,
        fingerprint=fingerprint([capability, PROBE_VERSION]),
        mode="probe",
        options=options,
        checks=[{"type": "supported"}],
    )
    return Case(item, [Supported(type="supported")])

"""The probes as a suite."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchsite.checks.media import Supported
from benchsite.records.capability import CAPABILITIES, PROBE, Finding
from benchsite.records.codec import from_data, to_data
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.run import Run, Setup
from benchsite.suites.suite import Case, Suite, SuiteMetadata
from benchsite.tasks.probes import VERSION

NOT_ASKED = Finding(status="unknown", confidence="low", evidence="not asked")


def probe_suite(asked: Collection[str], earlier: Mapping[str, Finding]) -> Suite:
    """What is not `asked` keeps its `earlier` finding, date and all."""

    def case(name: str) -> Case:
        before = earlier.get(name, NOT_ASKED)
        options = {"last_known": before.known} if name in asked else {"finding": to_data(before)}
        checks = [{"type": "supported"}]
        item = Item(
            id=name,
            fingerprint=fingerprint([name, VERSION]),
            mode="probe",
            options=options,
            checks=checks,
        )
        return Case(item, [Supported(type="supported")])

    metadata = SuiteMetadata(id=PROBE, path=Path(__file__), builtin=PROBE)
    return Suite(
        metadata=metadata,
        cases=[*map(case, CAPABILITIES)],
        setup=Setup(),
        conclude=partial(_conclude, earlier),
    )


def _conclude(earlier: Mapping[str, Finding], run: Run, outputs: Iterable[Output]) -> Run:
    data = {output.id: output.outcome.data for output in outputs}
    findings = {name: from_data(Finding, own["finding"]) for name, own in data.items()}
    before = {name: earlier.get(name, NOT_ASKED) for name in findings}
    if any(own.get("no_chat") for own in data.values()) and "supported" in (
        findings["chat"].status,
        before["chat"].known,
    ):
        # A model that could chat, and is now not there, has been unloaded or is offline: that is no loss.
        findings = {
            name: replace(
                finding, status="unknown", confidence="low", last_known=before[name].known
            )
            if finding.status == "unsupported" and finding != before[name]
            else finding
            for name, finding in findings.items()
        }
    if not any(finding.status in ("supported", "ignored") for finding in findings.values()):
        # A server that refuses everything has been given the wrong address or model, rather than lacking it all.
        findings = {
            name: replace(finding, status="misconfigured", confidence="medium")
            if finding.status == "unsupported"
            else finding
            for name, finding in findings.items()
        }
    return replace(run, kind="probe", findings=findings, unranked="it is a probe")

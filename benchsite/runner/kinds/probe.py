"""The kind of run that tests which capabilities an endpoint supports.

Each item tests one capability, such as tool calls, and gives a finding such as "supported". Some
findings only make sense beside the others, so they are corrected together at the end of the run.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from benchsite.records.capability import Finding
from benchsite.records.codec import from_data
from benchsite.records.outcome import Output
from benchsite.records.run import Run
from benchsite.runner.kinds.standard import StandardKind
from benchsite.suites.probing import ProbeSpec


class ProbeKind(StandardKind):
    """This kind stores a finding for each capability, and its runs are never ranked."""

    spec: ProbeSpec

    stored_as = "probe"
    resumable = False  # A probe is too small to be worth resuming.
    rescorable = False

    def conclude(self, run: Run, outputs: Iterable[Output]) -> Run:
        """Return the run with the findings that its items produced."""
        findings = {}
        chat_was_missing = False
        for output in outputs:
            findings[output.id] = from_data(Finding, output.outcome.data["finding"])
            if output.outcome.data.get("no_chat"):
                chat_was_missing = True

        earlier_findings = self.spec.earlier_findings
        could_chat = "supported" in (
            findings["chat"].status,
            earlier_findings["chat"].latest_known_status,
        )
        if chat_was_missing and could_chat:
            # The model has been unloaded or is offline. It has not lost its capabilities.
            findings = _mark_new_refusals_unknown(findings, earlier_findings)

        if not any(finding.status in ("supported", "ignored") for finding in findings.values()):
            # A server that refuses everything was probably given the wrong address or model name.
            findings = _mark_refusals_misconfigured(findings)

        run = super().conclude(run, outputs)
        return replace(run, findings=findings, unranked="it is a probe")


def _mark_new_refusals_unknown(
    findings: Mapping[str, Finding], earlier_findings: Mapping[str, Finding]
) -> dict[str, Finding]:
    """Return the findings with "unknown" in place of each "unsupported" that this run found."""
    corrected = dict(findings)
    for capability, finding in findings.items():
        earlier = earlier_findings[capability]
        if finding.status == "unsupported" and finding != earlier:
            corrected[capability] = replace(
                finding, status="unknown", confidence="low", last_known=earlier.latest_known_status
            )
    return corrected


def _mark_refusals_misconfigured(findings: Mapping[str, Finding]) -> dict[str, Finding]:
    """Return the findings with "misconfigured" in place of each "unsupported"."""
    corrected = dict(findings)
    for capability, finding in findings.items():
        if finding.status == "unsupported":
            corrected[capability] = replace(finding, status="misconfigured", confidence="medium")
    return corrected

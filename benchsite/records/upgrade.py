"""Fills in the fields of a run that version 0.1.0 did not store."""

from dataclasses import replace

from benchsite.records.run import Run, RunKind

# Version 0.1.0 recorded inflated latencies only as this warning. The sentence has to stay exactly
# as that version wrote it, whatever the warning says today.
_OLD_BOTTLENECK_WARNING = (
    "benchsite itself was the bottleneck, so latencies are inflated. "
    "Lower --concurrency to measure them."
)


def upgrade_run(run: Run) -> Run:
    """Return the run with `kind` and `latency_inflated` set, even if its file lacks them.

    Both follow from other fields of an old run. A run that already has them is returned unchanged.
    """
    if _OLD_BOTTLENECK_WARNING in run.warnings:
        run = replace(run, latency_inflated=True)
    if run.kind == "standard":
        kind = _infer_kind(run)
        if kind != "standard":
            run = replace(run, kind=kind)
    return run


def _infer_kind(run: Run) -> RunKind:
    """Return the kind of a run from the fields that only one kind has."""
    if run.findings:
        return "probe"
    if run.settings.setup.held:
        return "arms"
    # `benchsite import` also reads another tool's report, but it marks its runs as imported.
    if run.provenance.imported and run.provenance.origin != "imported":
        return "harness"
    return "standard"

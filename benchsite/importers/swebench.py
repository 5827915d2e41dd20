"""Importing a SWE-bench run report, which lists the ids of the instances by how they ended."""

from collections.abc import Iterator

from benchsite.importers.base import ImportedAttempt, ImportedRun, Importer, ReportFile

# As in the official score, an instance that could not be evaluated is a failure rather than an
# error, because that is what happens to a patch that does not apply.
_REASON_BY_ID_LIST = {"error_ids": "evaluation_error", "empty_patch_ids": "empty_patch"}


def _is_report(file: ReportFile) -> bool:
    return file.has_keys("resolved_ids", "submitted_ids")


def _read_report(file: ReportFile) -> Iterator[ImportedRun]:
    """Yield one run, with an item for each instance that was submitted."""
    report = file.json
    resolved_ids = set(report["resolved_ids"])
    reason_by_id = {}
    for list_name, reason in _REASON_BY_ID_LIST.items():
        for instance_id in report.get(list_name, []):
            reason_by_id[instance_id] = reason

    rows = []
    for instance_id in sorted(report["submitted_ids"]):
        repository = instance_id.rpartition("-")[0]  # An id is like django__django-11099.
        attempt = ImportedAttempt(
            id=instance_id,
            score=1.0 if instance_id in resolved_ids else 0.0,
            reason=reason_by_id.get(instance_id, "unresolved"),
            group=repository or None,
        )
        rows.append(attempt)

    headline = None
    if rows:
        headline = report["resolved_instances"] / report["submitted_instances"]
    warnings = []
    total = report.get("total_instances", 0)
    if total > len(rows):
        warnings.append(f"The score is over the {len(rows)} instances submitted, of {total}.")

    model = file.path.stem.rpartition(".")[0]  # A report is named MODEL.RUN_ID.json.
    yield ImportedRun(
        suite="swe-bench",
        model=model or file.path.stem,
        rows=rows,
        headline=headline,
        warnings=warnings,
    )


SWEBENCH = Importer(detect=_is_report, read=_read_report)

"""Joins the runs that are parts of one suite, such as the 57 subjects of MMLU, into one run."""

from dataclasses import replace
from typing import Any

from benchsite.importers.base import ImportedAttempt, ImportedGroup, ImportedRun


def join_groups(runs: list[ImportedRun]) -> list[ImportedRun]:
    """Return a report's runs, with the parts of each group replaced by one run of the whole."""
    separate_runs = []
    groups: dict[str, ImportedGroup] = {}
    parts_by_group: dict[str, list[ImportedRun]] = {}
    for run in runs:
        if run.part_of is None:
            separate_runs.append(run)
        else:
            groups[run.part_of.name] = run.part_of
            parts_by_group.setdefault(run.part_of.name, []).append(run)
    joined_runs = [_join(groups[name], parts) for name, parts in parts_by_group.items()]
    return joined_runs + separate_runs


def rows_as_group(run: ImportedRun, group: str) -> list[ImportedAttempt]:
    """Return a run's attempts as one group of a larger run, with ids such as `GROUP/ID`."""
    return [replace(row, id=f"{group}/{row.id}", group=group) for row in run.rows]


def _join(group: ImportedGroup, parts: list[ImportedRun]) -> ImportedRun:
    """Return one run in which each part is a group of items."""
    rows = []
    size = 0
    warnings = []
    for part in parts:
        rows.extend(rows_as_group(part, str(part.suite)))
        size += part.size or len(part.rows)
        warnings.extend(part.warnings)

    distinct_templates = dict.fromkeys(part.template for part in parts if part.template)
    return replace(
        parts[0],
        suite=group.name,
        rows=rows,
        headline=group.headline,
        metrics=group.metrics,
        size=size,
        template="\n\n".join(distinct_templates),
        params=_joined_params(parts),
        part_of=None,
        warnings=warnings,
    )


def _joined_params(parts: list[ImportedRun]) -> dict[str, Any]:
    """Return the parts' settings. One on which they differ is named `PART.NAME` for each part."""
    params = {}
    for part in parts:
        for name, value in part.params.items():
            is_shared = all(other.params.get(name) == value for other in parts)
            key = name if is_shared else f"{part.suite}.{name}"
            params[key] = value
    return params

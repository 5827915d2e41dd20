"""Finding the groups of tasks in the output of lm-evaluation-harness.

A group, such as `mmlu`, has tasks or other groups as its members. Some groups have a score of their
own. The others only list benchmarks that are run together, and whose scores must stay apart.
"""

from statistics import fmean
from typing import Any

from benchsite.importers.base import ImportedGroup
from benchsite.importers.lm_eval_metrics import choose_score_key, numeric_totals, read_other_figures


def groups_by_task(report: dict[str, Any]) -> dict[str, ImportedGroup]:
    """Return the largest group with a score that each task is in, for the tasks that have one."""
    members_by_group = report.get("group_subtasks") or {}
    contents_by_group = {name: _contents_of(name, members_by_group) for name in members_by_group}
    # A group contains more than any group inside it does, so it comes before those.
    names = sorted(contents_by_group, key=lambda name: -len(contents_by_group[name]))

    groups: dict[str, ImportedGroup] = {}
    for name in names:
        tasks = contents_by_group[name] & report["configs"].keys()
        if len(tasks) < 2 or any(task in groups for task in tasks):
            continue
        group = _read_group(report, name, tasks)
        if group:
            groups |= dict.fromkeys(tasks, group)
    return groups


def _contents_of(group: str, members_by_group: dict[str, list[str]]) -> set[str]:
    """Return the names of the tasks and groups that are in a group, at any depth."""
    contents = set()
    unvisited = list(members_by_group[group])
    while unvisited:
        member = unvisited.pop()
        if member not in contents:
            contents.add(member)
            unvisited.extend(members_by_group.get(member, []))
    return contents


def _read_group(report: dict[str, Any], name: str, tasks: set[str]) -> ImportedGroup | None:
    """Return a group, or None unless it has a total and one metric scores all of its tasks."""
    score_keys = {choose_score_key(report, task) for task in tasks}
    if len(score_keys) != 1 or name not in report["results"]:
        return None
    score_key = score_keys.pop()
    totals = numeric_totals(report, name)
    if score_key is None or not totals:
        return None
    # The group may sum up only other metrics of its tasks, such as `acc_norm` but not `acc`.
    headline = totals[score_key] if score_key in totals else _mean_of(report, tasks, score_key)
    others = read_other_figures(report, name, score_key, samples=[])
    return ImportedGroup(name=name, headline=headline, metrics=others.totals)


def _mean_of(report: dict[str, Any], tasks: set[str], key: str) -> float:
    """Return the mean of one total of some tasks, each weighted by its number of samples."""
    totals = []
    weights = []
    for task in tasks:
        totals.append(report["results"][task][key])
        sample_counts = report.get("n-samples", {}).get(task, {})
        weights.append(sample_counts.get("effective", 1))
    return fmean(totals, weights)

"""Finds where a repository's tags are in the history of its results.

A *step* is a first-parent commit with the runs that it added.
"""

from dataclasses import replace

from benchsite.records.run_set import History, Step
from benchsite.store.history import commit_step
from benchsite.store.results import Results

MAX_TAGS = 100
"""Only this many of the newest tags are found, because reading one can take a checkout."""


def tags_by_step(results: Results, history: History) -> dict[str, list[Step]]:
    """Return, by a step's id, the tags whose runs are those up to that step, oldest first.

    A tag is left out if it is not on the first-parent line, or comes before every run.
    """
    repo = results.repo
    if repo is None or history.note is not None:
        return {}
    names_by_commit: dict[str, list[str]] = {}
    for name, commit_id in repo.tagged_commits().items():
        names_by_commit.setdefault(commit_id, []).append(name)
    head_commit = repo.resolve("HEAD")
    if not names_by_commit or head_commit is None:
        return {}

    last_step_by_commit = {step.commit: step for step in history.steps}
    latest_step = None
    found = []
    for commit in reversed(repo.commits(head_commit, "--first-parent")):
        latest_step = last_step_by_commit.get(commit.id, latest_step)
        if latest_step is None:
            continue
        for name in names_by_commit.get(commit.id, []):
            tag = replace(commit_step(commit, added=[]), name=name, is_tag=True)
            found.append((latest_step.id, tag))

    tags: dict[str, list[Step]] = {}
    for step_id, tag in found[-MAX_TAGS:]:
        tags.setdefault(step_id, []).append(tag)
    return tags

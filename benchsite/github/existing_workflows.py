"""Reads the workflows that a project already has, so that `init --update` can renew them."""

import re
from collections.abc import Mapping
from itertools import product

from benchsite.github.workflows import (
    WorkflowChoices,
    WorkflowOptions,
    has_valid_stamp,
    name_suffix,
    render_template,
)

_SOURCE = re.compile(r"vars\.BENCHSITE_SOURCE \|\| '([^']+)'")
_SECRET = re.compile(r"\$\{\{ secrets\.(\w+) \}\}")
_STEP_THAT_RUNS_SUITES = re.compile(r"^ *run: .*benchsite run\b", re.MULTILINE)

# Version 0.1.0 wrote no checksum. Its templates are kept, unchanged, to recognise what it wrote.
_FIRST_TEMPLATES = "templates/0.1.0"
_FIRST_WORKFLOWS = ("review", "comment", "publish", "drift")


def earlier_choices(text_by_workflow: Mapping[str, str], *, update: bool) -> WorkflowChoices:
    """Return the choices that these workflows, keyed by names such as "review", were made with."""
    if not text_by_workflow:
        return WorkflowChoices()
    # An edited workflow is never renewed, so it may record choices that have changed since.
    texts = sorted(text_by_workflow.values(), key=has_valid_stamp, reverse=True)
    source = _source_in("\n".join(texts))
    for text in texts:
        for runs_in_ci, nightly, pages in product([True, False], repeat=3):
            choices = WorkflowChoices(
                runs_in_ci=runs_in_ci, nightly=nightly, pages=pages, source=source
            )
            if choices.flags_line in text:
                return choices

    # Version 0.1.0 recorded no choices. There, doing without a site meant deleting its workflow.
    other_than_drift = [text for name, text in text_by_workflow.items() if name != "drift"]
    return WorkflowChoices(
        runs_in_ci=any(_STEP_THAT_RUNS_SUITES.search(text) for text in other_than_drift),
        nightly="drift" in text_by_workflow,
        pages="publish" in text_by_workflow or not update,
        source=source,
    )


def _source_in(text: str) -> str | None:
    """Return where a workflow installs benchsite from, if it says."""
    source = _SOURCE.search(text)
    return source[1] if source else None


def is_unedited(workflow: str, text: str, options: WorkflowOptions) -> bool:
    """Return whether a workflow is just as some release of benchsite wrote it."""
    return has_valid_stamp(text) or _is_from_first_release(workflow, text, options)


def _is_from_first_release(workflow: str, text: str, options: WorkflowOptions) -> bool:
    """Return whether version 0.1.0 could have written this text for the project."""
    variables = _SECRET.findall(text)
    # A secret that nothing here asks for may have been added by hand.
    if workflow not in _FIRST_WORKFLOWS or not set(variables) <= set(options.needs.variables):
        return False
    for runs_in_ci, has_results_branch in product([True, False], repeat=2):
        values = {
            "measure": runs_in_ci,
            "branch": has_results_branch,
            "source": _source_in(text),
            "trunk": options.main_branch,
            "folder": options.folder.as_posix(),
            "suffix": name_suffix(options.folder),
            "variables": variables,
        }
        if render_template(_FIRST_TEMPLATES, workflow, values) == text:
            return True
    return False

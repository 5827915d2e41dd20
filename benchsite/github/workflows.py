"""Generates the GitHub Actions workflows that `benchsite init --github` writes.

They come from the Jinja templates beside this module:

- "review" comments on a pull request, and fails it if its results got worse.
- "comment" posts that comment for a pull request from a fork.
- "publish" stores the main branch's results and deploys the site.
- "drift" reruns everything each night, to notice a provider changing a model.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata

from jinja2 import Environment, PackageLoader, StrictUndefined

from benchsite.errors import UserError
from benchsite.records.names import safe_name

# The source is pasted into a workflow, so it may only be "." or a git URL of harmless characters.
_SAFE_SOURCE = re.compile(r"git\+(https|ssh|file)://[\w.~:/@%+#=-]+|\.")
_HTTPS_SOURCE_WITH_CREDENTIALS = re.compile(r"git\+https://[^/]*@")
# This matches the "//user:password@" of a URL.
_URL_CREDENTIALS = re.compile(r"//[^/]*@")


@dataclass(frozen=True, kw_only=True)
class WorkflowOptions:
    """These are the facts about a project that decide what its workflows contain."""

    runs_in_ci: bool
    """If this is True, CI runs the benchmarks. Otherwise people do, and CI needs no secrets."""
    nightly: bool
    """If this is True, the "drift" workflow is generated too."""
    source: str | None
    """pip installs benchsite from this, unless the repository variable BENCHSITE_SOURCE is set."""
    has_results_branch: bool
    """This is True if results are stored on a branch of their own."""
    main_branch: str
    """This is the name of the main branch."""
    folder: str
    """This is the project's folder, relative to the top of the repository."""
    variables: Sequence[str]
    """These environment variables hold API keys. Each is set from the secret of the same name."""


def render_workflows(options: WorkflowOptions) -> dict[str, str]:
    """Return the text of each workflow, keyed by its file name."""
    # GitHub Actions uses Jinja's usual braces for its own expressions.
    environment = Environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        loader=PackageLoader("benchsite.github"),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
    )
    names = ["review", "comment", "publish"]
    if options.nightly:
        names.append("drift")
    # The suffix keeps apart the workflows of several projects in one repository.
    suffix = "" if options.folder == "." else f"-{safe_name(options.folder)}"

    workflow_files = {}
    for name in names:
        template = environment.get_template(f"{name}.yml")
        text = template.render(vars(options), suffix=suffix)
        workflow_files[f"benchsite-{name}{suffix}.yml"] = text
    return workflow_files


def pip_source(requested: str | None) -> str | None:
    """Return what a workflow should pass to `pip install`, or None if that is not known.

    `requested` is the value of `--source`. Raise UserError if it is not safe to put in a workflow.
    """
    if requested is None:
        return _source_of_this_installation()
    source = requested
    if not source.startswith(("git+", ".")):
        source = f"git+{source}"
    if not _SAFE_SOURCE.fullmatch(source) or _HTTPS_SOURCE_WITH_CREDENTIALS.match(source):
        raise UserError(
            "--source must be benchsite's git URL, without a user name or password, "
            "as in git+https://HOST/PATH@COMMIT."
        )
    return source


def _source_of_this_installation() -> str | None:
    """Return the HTTPS git URL and commit that pip installed this benchsite from, if it did."""
    try:
        direct_url_file = metadata.distribution("benchsite").read_text("direct_url.json")
        origin = json.loads(direct_url_file or "{}")
        url = _URL_CREDENTIALS.sub("//", origin["url"])
        commit_id = origin["vcs_info"]["commit_id"]
    except (metadata.PackageNotFoundError, KeyError, ValueError):
        return None
    source = f"git+{url}@{commit_id}"
    if source.startswith("git+https://") and _SAFE_SOURCE.fullmatch(source):
        return source
    return None

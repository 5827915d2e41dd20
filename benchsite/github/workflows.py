"""Generates the GitHub Actions workflows that `benchsite init --github` writes.

They come from the Jinja templates beside this module:

- "review" comments on a pull request, and fails it if its results got worse.
- "comment" posts that comment for a pull request from a fork.
- "publish" stores the main branch's results and deploys the site.
- "store" takes the place of "publish" in a repository without a site.
- "drift" reruns everything each night, to notice a provider changing a model.

Each begins with a *stamp*: a checksum of the rest, which shows whether anyone has edited it.
Its next line records the choices that all of the project's workflows were made with.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from benchsite.files.watch import content_hash
from benchsite.records.names import safe_name

WORKFLOW_NAMES = ("review", "comment", "publish", "store", "drift")

_STAMP = "# `benchsite init --github --update` renews this file unless it is edited. Checksum: {}\n"
_FLAGS_LINE = "# It was made with: {}\n"
_CHECKSUM_CHARS = 12


@dataclass(frozen=True, kw_only=True)
class WorkflowChoices:
    """These are what the user chose, with the flags of `init --github`."""

    runs_in_ci: bool = True
    """If this is True, CI runs the benchmarks. Otherwise people do, and CI needs no secrets."""
    nightly: bool = False
    """If this is True, the "drift" workflow is generated too."""
    pages: bool = True
    """If this is True, the site is deployed to GitHub Pages."""
    source: str | None = None
    """pip installs benchsite from this, unless the repository variable BENCHSITE_SOURCE is set."""

    @property
    def flags_line(self) -> str:
        """Return the comment that records these choices, apart from the source."""
        flags = [
            "--ci" if self.runs_in_ci else "--local",
            "--nightly" if self.nightly else "--no-nightly",
            "--pages" if self.pages else "--no-pages",
        ]
        return _FLAGS_LINE.format(" ".join(flags))


@dataclass(frozen=True, kw_only=True)
class ProjectNeeds:
    """These are what a job needs in order to read a project's files and to run its suites."""

    variables: Sequence[str] = ()
    """These environment variables hold API keys. Each is set from the secret of the same name."""
    extras: Sequence[str] = ()
    """These are the optional parts of benchsite to install, such as "mcp"."""
    reading_extras: Sequence[str] = ()
    """Even a job that runs nothing needs these of the `extras`, in order to read the suites."""
    sandbox: bool = False
    submodules: bool = False
    """This is True if some of the suites' or the models' files are in a submodule."""
    lfs: bool = False
    """This is True if Git LFS holds some of the suites' files, or the results."""


@dataclass(frozen=True, kw_only=True)
class WorkflowOptions:
    """These are the facts about a project that decide what its workflows contain."""

    choices: WorkflowChoices
    needs: ProjectNeeds = field(default_factory=ProjectNeeds)
    has_results_branch: bool
    """This is True if results are stored on a branch of their own."""
    main_branch: str
    """This is the name of the main branch."""
    folder: PurePath
    """This is the project's folder, relative to the top of the repository."""
    kept_folders: Sequence[PurePath]
    """These folders hold the answers that are not pushed yet. They are relative to the top too."""

    @property
    def stores_on_main(self) -> bool:
        """Return whether a job has results to push after a change reaches the main branch."""
        return self.choices.runs_in_ci or self.has_results_branch

    @property
    def setup_script(self) -> str:
        """Return the path of the user's script that installs what their own programs need."""
        return f".github/benchsite-setup{name_suffix(self.folder)}.sh"


def name_suffix(folder: PurePath) -> str:
    """Return the text that keeps apart the workflows of several projects in one repository."""
    return f"-{safe_name(folder.as_posix())}" if folder.parts else ""


def file_name(workflow: str, folder: PurePath) -> str:
    """Return the name of the file of a workflow, such as "review", for a project's folder."""
    return f"benchsite-{workflow}{name_suffix(folder)}.yml"


def render_workflows(options: WorkflowOptions) -> dict[str, str]:
    """Return the text of each workflow that the project should have, keyed by its name."""
    choices = options.choices
    names = ["review", "comment"]
    if choices.pages:
        names.append("publish")
    elif options.stores_on_main:
        names.append("store")
    if choices.nightly:
        names.append("drift")

    values = {
        **vars(choices),
        "needs": options.needs,
        "has_results_branch": options.has_results_branch,
        "stores_on_main": options.stores_on_main,
        "main_branch": options.main_branch,
        "setup_script": options.setup_script,
        "suffix": name_suffix(options.folder),
        # The jobs run on Linux, wherever the workflows are generated.
        "folder": options.folder.as_posix(),
        "kept_folders": [path.as_posix() for path in options.kept_folders],
    }
    text_by_workflow = {}
    for name in names:
        text = choices.flags_line + render_template("templates", name, values)
        text_by_workflow[name] = _with_stamp(text)
    return text_by_workflow


def render_template(folder: str, workflow: str, values: dict[str, Any]) -> str:
    """Return the text of one workflow, from the templates in a folder of this package."""
    # GitHub Actions uses Jinja's usual braces for its own expressions.
    environment = Environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        loader=PackageLoader("benchsite.github", folder),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
    )
    return environment.get_template(f"{workflow}.yml").render(values)


def _with_stamp(text: str) -> str:
    """Return a workflow with its stamp before it."""
    checksum = content_hash(text.encode())[:_CHECKSUM_CHARS]
    return _STAMP.format(checksum) + text


def has_stamp(text: str) -> bool:
    """Return whether a workflow has a stamp, valid or not."""
    start_of_stamp, _, _ = _STAMP.partition("{}")
    return start_of_stamp in text


def has_valid_stamp(text: str) -> bool:
    """Return whether a workflow begins with a stamp, and has not been edited since."""
    _stamp, _, rest = text.partition("\n")
    return text == _with_stamp(rest)

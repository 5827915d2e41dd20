"""Says what the user still has to do after `benchsite init --github` has written workflows."""

from benchsite.github.workflows import WorkflowOptions
from benchsite.project.project import Project
from benchsite.project.status import advice_on_unwatched_models
from benchsite.project.workflow_files import WorkflowChanges


def advice_on_workflows(
    project: Project, options: WorkflowOptions, changes: WorkflowChanges, *, update: bool
) -> list[str]:
    """Return a sentence or two for each thing to do, in order."""
    choices = options.choices
    steps = _advice_on_kept_files(changes)
    if not update:
        steps += _advice_on_settings(project, options)

    advice_on_watch = advice_on_unwatched_models(project)
    if advice_on_watch:
        steps.append(advice_on_watch)
    ci_calls_models = choices.nightly or choices.runs_in_ci
    if ci_calls_models and options.needs.variables:
        secrets = ", ".join(options.needs.variables)
        steps.append(f"Add these as the repository's Actions secrets: {secrets}.")
    if choices.source is None:
        steps.append(
            "Say where CI should install benchsite from, with `benchsite init --github --update "
            "--source git+URL`. The Actions variable `BENCHSITE_SOURCE` can say so too, but a "
            "pull request from a fork does not get it."
        )
    elif update:
        steps.append(
            f"CI installs benchsite from {choices.source}. The workflows need this version of "
            "benchsite or a later one, so pass `--source` if that is older."
        )

    if choices.runs_in_ci or update:
        steps.append("Commit these files, and push.")
    else:
        steps.append("Commit these files, run `benchsite run --commit`, and push.")
    return steps


def _advice_on_kept_files(changes: WorkflowChanges) -> list[str]:
    """Return a sentence for each workflow that differs from what would be written today."""
    steps = []
    for path in changes.edited:
        steps.append(
            f"{path.as_posix()} was edited by hand, so it is left alone. "
            "To renew it, delete it, run this command again, and repeat your edits."
        )
    for path in changes.unrecognised:
        steps.append(
            f"{path.as_posix()} is left alone. It has no checksum, and was either edited by hand "
            "or written for other settings. To renew it, delete it, and run this command again."
        )
    if changes.outdated:
        steps.append("Some workflows are out of date. To renew them, add `--update`.")
    return steps


def _advice_on_settings(project: Project, options: WorkflowOptions) -> list[str]:
    """Return what to check in a new project's settings, and in the repository's."""
    steps = []
    if options.choices.runs_in_ci:
        steps.append(
            "Check the model in benchsite.yaml. GitHub's runners must be able to reach it. "
            f"If your own programs need anything installed, do that in {options.setup_script}."
        )
        if not options.has_results_branch:
            steps.append(
                "Consider setting `results.branch`. Without it, CI pushes results to the main "
                "branch, and pays to measure each change a second time after it is merged."
            )
    else:
        steps.append("Check the model in benchsite.yaml.")

    if options.choices.pages:
        steps.append(
            "In the repository's Settings, under Pages, set the source to GitHub Actions. "
            "To do without a site, run `benchsite init --github --update --no-pages`."
        )
        if project.config.publish == "all":
            steps.append(
                "A Pages site is usually public. "
                "Set `publish: scores` to keep prompts and answers out of it."
            )
    return steps

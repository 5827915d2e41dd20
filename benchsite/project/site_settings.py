"""Reads the parts of benchsite.yaml and of the suite files that shape the site."""

from collections.abc import Collection, Sequence
from pathlib import Path

from benchsite.errors import Problems, UserError, suggest
from benchsite.files.text import display_path, read_text
from benchsite.project.privacy import is_private
from benchsite.project.project import Project
from benchsite.records.run import Run
from benchsite.records.selection import newest_run_of_each_suite
from benchsite.render.templating.sources import UserTemplate
from benchsite.site.prose import user_page_address
from benchsite.site.source import SiteSettings, SuiteInfo, UserPage
from benchsite.site.template_folder import read_template_folder
from benchsite.store.bundle import Bundle


def read_site_settings(project: Project, bundles: Sequence[Bundle]) -> SiteSettings:
    """Return the site's settings. Raise UserError with all of their mistakes together."""
    config = project.config
    problems = Problems()
    models = set(config.models)
    models.update(bundle.run.model for bundle in bundles)
    _check_reference(config.reference, project.file.document.where(["reference"]), models, problems)

    suites = {}
    for suite, newest in sorted(newest_run_of_each_suite(bundles).items()):
        suites[suite] = _suite_info(project, newest.run, models, problems)
    page_files = _read_listed_files(project, "pages", config.pages, problems)
    css_files = _read_listed_files(project, "extra_css", config.extra_css, problems)
    user_pages = [UserPage(path, text) for path, text in page_files]
    _check_page_addresses(user_pages, project.file.document.where(["pages"]), problems)
    problems.raise_any()

    return SiteSettings(
        title=config.title,
        description=config.description,
        url=config.site_url,
        retired=config.retired,
        recent_runs=config.recent_runs,
        probe_days=config.probe_days,
        max_answers=config.max_answers,
        scores_only=config.publish == "scores",
        suites=suites,
        former_model_names={name: model.was for name, model in config.models.items() if model.was},
        user_pages=user_pages,
        extra_css="\n".join(text for _, text in css_files),
    )


def read_user_templates(project: Project, site_folder: Path) -> dict[str, UserTemplate]:
    """Return the files in the project's `templates:` folder, or none if that key is not set."""
    if project.config.templates is None:
        return {}
    # These hold prompts and answers, which `publish: scores` promises to keep out of the site.
    protected_folders = {
        "the whole project": project.root,
        "the stored results": project.results.folder,
        "the built site": site_folder,
    }
    return read_template_folder(
        project.root / project.config.templates,
        project.file.document.where(["templates"]),
        protected_folders,
    )


def _suite_info(
    project: Project, newest_run: Run, models: Collection[str], problems: Problems
) -> SuiteInfo:
    """Return what the site shows about a suite. One whose file is gone gets the defaults."""
    suite_file = project.find_suite_file(newest_run.suite, newest_run.settings.source)
    if suite_file is None:
        return SuiteInfo(is_private=is_private(project, newest_run))

    metadata = suite_file.metadata
    _check_reference(metadata.reference, f"{display_path(metadata.path)}:1", models, problems)
    return SuiteInfo(
        title=metadata.title,
        description=metadata.description,
        file=newest_run.settings.source or "",
        is_private=metadata.private,
        former_names=metadata.was,
    )


def _check_reference(
    reference: str | None, location: str, models: Collection[str], problems: Problems
) -> None:
    """Add a problem if `reference:` is set to something that is not one of the models."""
    if reference is not None and reference not in models:
        problems.add(
            f'{location}: the reference "{reference}" is not a model of this project. '
            f"{suggest(reference, models)}"
        )


def _read_listed_files(
    project: Project, key: str, names: Sequence[str], problems: Problems
) -> list[tuple[str, str]]:
    """Return the path and the text of each readable file that benchsite.yaml lists under `key`."""
    files = []
    for index, name in enumerate(names):
        try:
            text = read_text(project.root / name)
        except UserError as error:
            problems.add(f"{project.file.document.where((key, index))}: {error}")
        else:
            files.append((Path(name).as_posix(), text))
    return files


def _check_page_addresses(pages: Sequence[UserPage], location: str, problems: Problems) -> None:
    """Add a problem for each page that would be written over an earlier one."""
    path_by_address: dict[str, str] = {}
    for page in pages:
        address = user_page_address(page)
        if address in path_by_address:
            problems.add(
                f"{location}: {path_by_address[address]} and {page.path} would have the same "
                "address in the site. Rename one of them."
            )
        else:
            path_by_address[address] = page.path

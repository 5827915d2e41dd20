"""Gathers what the site shows, and builds it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchsite.errors import Problems, UserError, suggest
from benchsite.files.text import display_path, read_bytes, read_text
from benchsite.project.at_commit import ProjectAtCommit
from benchsite.project.comparisons import gates_for, open_side, split_range
from benchsite.project.current_runs import present_runs
from benchsite.project.probing import model_fingerprints
from benchsite.project.project import Project
from benchsite.project.status import check_freshness
from benchsite.records.run_set import RunSet
from benchsite.site.build import Builder
from benchsite.site.cache import Cache, key_of
from benchsite.site.folder import SiteFolder
from benchsite.site.privacy import scores_only
from benchsite.site.prose import own_page_address
from benchsite.site.source import OwnPage, Settings, Source, SuiteInfo
from benchsite.store.bundle import Bundle, DamagedBundle
from benchsite.store.history import read_history
from benchsite.store.results import Unreadable, private_folder
from benchsite.store.waivers import read_waivers

_NEARLY_TOO_LARGE = 800_000_000


@dataclass(frozen=True)
class Published:
    pages: int
    left_out: list[str]
    """The problems of the bundles that could not be read."""
    warnings: list[str]


def publish(project: Project, out: Path, diffs: Sequence[str] = ()) -> Published:
    """`diffs` are further pairs to show, each written A..B."""
    results = project.results
    listing = results.stored()
    listing = replace(listing, bundles=present_runs(project, listing.bundles))
    settings = _settings(project, listing.bundles)
    problems, extra = Problems(), []
    for written in dict.fromkeys(diffs):
        try:
            extra.append(_sides(project, written))
        except Unreadable as error:
            problems.add(f"the diff {written}: {error}")
    folder = SiteFolder(out)
    cache = Cache(_cache_file(project, out), folder)
    stamps = {bundle.path: key_of(results.stamp(bundle)) for bundle in listing.bundles}
    bundles = []
    for bundle in listing.bundles:
        with problems.gathering():
            if stamps[bundle.path] not in cache.old.sound:
                bundle.check_files()
            cache.new.sound.add(stamps[bundle.path])
            bundles.append(bundle)
    while True:
        warnings = Problems()
        published = [scores_only(bundle) for bundle in bundles] if settings.scores_only else bundles
        source = Source(
            settings=settings,
            bundles=published,
            stamp=lambda bundle: stamps[bundle.path],
            history=read_history(results, published),
            waivers=read_waivers(results),
            freshness=[],
            model_fingerprints=model_fingerprints(project),
            read_file=lambda path: _file_inside(project, path),
            retired_at=partial(_retired_at, project),
            extra_diffs=extra,
            left_out=listing.problems + problems.found,
        )
        with warnings.gathering():  # a data set that is not here hides staleness, and nothing else
            source = replace(
                source, freshness=check_freshness(project, RunSet(label="", runs=bundles))
            )
        builder = Builder(source, cache)
        try:
            builder.build()
            break
        except DamagedBundle as error:  # some damage shows only when a bundle is read in full
            if not any(bundle.path == error.bundle for bundle in bundles):
                raise
            problems.found += error.problems
            bundles = [bundle for bundle in bundles if bundle.path != error.bundle]
            cache.start_again()
    folder.finish()
    cache.save()
    notes = [f"cannot tell what is stale: {problem}" for problem in warnings.found[:1]]
    if cache.size > _NEARLY_TOO_LARGE:
        notes.append(
            f"the site is {cache.size / 1e6:,.0f} MB, and GitHub Pages takes 1 GB. Lower `max_answers`."
        )
    notes += filter(None, [source.history.note, *builder.context.prose.warnings])
    return Published(sum(name.endswith(".html") for name in folder.files), source.left_out, notes)


def _retired_at(project: Project, commit: str | None) -> frozenset[str]:
    now = frozenset(project.config.retired)
    return (
        now.intersection(ProjectAtCommit(project, commit).config.retired) if now and commit else now
    )


def _cache_file(project: Project, out: Path) -> Path | None:
    with suppress(OSError):  # a project that cannot be written to is built without one
        return private_folder(project.results.state) / f"site-{key_of(str(out.resolve()))}.json"
    return None


def _sides(project: Project, written: str) -> tuple[RunSet, RunSet]:
    if ".." not in written:
        raise UserError(
            f'--diff "{written}": write two sides with two dots between them, as in v1.0..v1.1.'
        )
    base, head = (open_side(project, side) for side in split_range(written))
    if project.config.publish == "all":
        return base, head
    base, head = (
        replace(s, runs=[scores_only(b) for b in s.runs if isinstance(b, Bundle)])
        for s in (base, head)
    )
    return base, head


def _file_inside(project: Project, name: str) -> bytes | None:
    path = (project.root / name).resolve()
    return read_bytes(path) if path.is_relative_to(project.root) and path.is_file() else None


def _settings(project: Project, bundles: Sequence[Bundle]) -> Settings:
    config, where = project.config, project.file.document.where
    models = {*config.models, *(bundle.run.model for bundle in bundles)}
    problems = Problems()

    def check_reference(model: str | None, place: str) -> None:
        if model is not None and model not in models:
            problems.add(
                f'{place}: the reference "{model}" is no model here. {suggest(model, models)}'
            )

    def read(key: str, names: Sequence[str]) -> list[tuple[str, str]]:
        found = []
        for at, name in enumerate(names):
            try:
                found.append((Path(name).as_posix(), read_text(project.root / name)))
            except UserError as error:
                problems.add(f"{where((key, at))}: {error}")
        return found

    check_reference(config.reference, where(["reference"]))
    suites = {}
    for suite, run in sorted({bundle.run.suite: bundle.run for bundle in bundles}.items()):
        suites[suite] = SuiteInfo(reference=config.reference, alpha=gates_for(project, run).alpha)
        if file := project.suite_file(suite, run.settings.source):
            metadata = file.metadata
            check_reference(metadata.reference, f"{display_path(metadata.path)}:1")
            suites[suite] = replace(
                suites[suite],
                title=metadata.title,
                description=metadata.description,
                reference=metadata.reference or config.reference,
                source=run.settings.source or "",
                was=metadata.was,
            )
    pages, styles = read("pages", config.pages), read("extra_css", config.extra_css)
    own_pages = [OwnPage(path, text) for path, text in pages]
    taken: dict[str, OwnPage] = {}
    for page in own_pages:
        if (other := taken.setdefault(own_page_address(page), page)) is not page:
            problems.add(
                f"{where(['pages'])}: {other.path} and {page.path} would be one page. Rename one."
            )
    problems.raise_any()
    return Settings(
        title=config.title,
        description=config.description,
        url=config.site_url,
        retired=config.retired,
        recent_runs=config.recent_runs,
        probe_days=config.probe_days,
        max_answers=config.max_answers,
        scores_only=config.publish == "scores",
        suites=suites,
        earlier_names={name: model.was for name, model in config.models.items() if model.was},
        own_pages=own_pages,
        extra_css="\n".join(text for _, text in styles),
    )

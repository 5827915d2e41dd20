"""Builds the site: history first, step by step, and then the pages of the present."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial
from importlib.resources import files

from benchsite.analysis.capabilities import Matrix, matrix
from benchsite.analysis.comparison import VERDICTS
from benchsite.analysis.diff import diff_as_recorded
from benchsite.analysis.history import movement, sides_through
from benchsite.analysis.leaderboard import Board, board, on_show
from benchsite.analysis.pairing import scores_by_item
from benchsite.records.run import Run, StoredRun
from benchsite.records.run_set import RunSet, Step
from benchsite.render.blocks import Block, Heading, Muted, Paragraph
from benchsite.render.templating import BUILT_IN_TEMPLATES
from benchsite.render.views.capabilities import matrix_view
from benchsite.render.writers.svg import chart_styles
from benchsite.site.addresses import CAPABILITIES, METHOD, SiteLinks, suite_page
from benchsite.site.badges import badge_files
from benchsite.site.cache import Cache, Digest, Files, code_key, key_of
from benchsite.site.context import Context
from benchsite.site.downloads import download_files
from benchsite.site.feed import feed_file
from benchsite.site.pages.diff import (
    chosen_diff_link,
    chosen_diff_page,
    step_diff_page,
    versus_diff_page,
)
from benchsite.site.pages.history import Neighbours, boards_page, history_page, history_parts
from benchsite.site.pages.model import model_pages
from benchsite.site.pages.overview import overview_page
from benchsite.site.pages.run import run_pages
from benchsite.site.pages.suite import suite_pages
from benchsite.site.prose import ProseReader, own_page_address, own_page_title
from benchsite.site.shell import Shell
from benchsite.site.source import Source
from benchsite.site.timeline import Entry, Timeline
from benchsite.store.bundle import OUTPUTS, DamagedBundle
from benchsite.store.verify import check_totals

_ON_CAPABILITIES = (
    "What each model, on its server, was seen to do. Each cell leads to its evidence."
)


def _asset(name: str) -> str:
    return (files("benchsite.site") / "assets" / name).read_text(encoding="utf-8")


class Builder:
    """Each group of files is made under a key of all that it depends on, and is skipped if that is as before."""

    def __init__(self, source: Source, cache: Cache) -> None:
        self._source = source
        self._cache = cache
        settings, runs = source.settings, [bundle.run for bundle in source.bundles]
        self._side = RunSet(label="now", runs=source.bundles)
        self._stamps = {bundle.run.id: source.stamp(bundle) for bundle in source.bundles}
        self._matrix = self._matrix_of(
            self._side, frozenset(settings.retired), source.model_fingerprints
        )
        self._probed = bool(self._matrix) or any(run.findings for run in runs)
        menu = [("Capabilities", CAPABILITIES)] * self._probed
        menu += [(own_page_title(page), own_page_address(page)) for page in settings.own_pages]
        self._shared_key = key_of(code_key(), settings, source.waivers, menu)
        self._step_keys: dict[str, str] = {}
        self._board = lru_cache(maxsize=len(settings.suites) + 1)(board)
        models = dict.fromkeys(run.model for run in runs)
        self.context = Context(
            settings=settings,
            shell=Shell(settings.title, menu, BUILT_IN_TEMPLATES),
            links=SiteLinks(
                self._stamps,
                {run.suite for run in runs if not run.findings},
                models,
                self._with_answers(),
            ),
            prose=ProseReader(settings.own_pages, source.read_file),
            timeline=Timeline(),
            styles={model: at for at, model in enumerate(models)},
        )

    def build(self) -> None:
        self._history()
        self._present()
        self._fixed_pages()

    def _matrix_of(
        self, side: RunSet, retired: frozenset[str], fingerprints: Mapping[str, str] | None = None
    ) -> Matrix:
        """Ages count from the side's newest run."""
        if not side.runs:
            return {}
        now = max(stored.run.provenance.finished for stored in side.runs)
        found = matrix(side, now, self._source.settings.probe_days, fingerprints)
        return {model: row for model, row in found.items() if model not in retired}

    def _with_answers(self) -> set[str]:
        """Those on the leaderboards and then the newest few, while there is room."""
        settings, bundles = self._source.settings, self._source.bundles
        shown = {
            stored for runs in on_show(self._side, settings.is_retired).values() for stored in runs
        }
        newest_first = list(reversed(bundles))
        chosen, room = set(), settings.max_answers
        for bundle in dict.fromkeys(
            [*(b for b in newest_first if b in shown), *newest_first[: settings.recent_runs]]
        ):
            if (size := sum(bundle.run.summary.counts.values())) <= room and bundle.read(OUTPUTS):
                chosen.add(bundle.run.id)
                room -= size
        return chosen

    def _full(self, runs: Iterable[StoredRun]) -> list[bool]:
        return [stored.run.id in self.context.links.full for stored in runs]

    def _history(self) -> None:
        """A step's key covers all the steps before it."""
        steps: list[Step | None] = [None, *self._source.history.steps, None]
        key = self._shared_key
        for at, (step, before, after) in enumerate(sides_through(self._source.history)):
            key = key_of(
                key,
                step.id,
                step.subject,
                step.time.timestamp(),
                [self._stamps[s.run.id] for s in step.added],
            )
            self._step(key, step, before, after, (steps[at], steps[at + 2]))
            self._step_keys |= {stored.run.id: key for stored in step.added}

    def _step(
        self, key: str, step: Step, before: RunSet, after: RunSet, neighbours: Neighbours
    ) -> None:
        context, timeline = self.context, self.context.timeline
        diff = cache(partial(diff_as_recorded, before, after, self._source.waivers))
        if digest := self._cache.old.digests.get(key):
            for stored, flips in zip(step.added, digest.flips, strict=True):
                timeline.flakiness.add(stored, flips)
        else:
            for stored in step.added:
                check_totals(stored, [mark.score for mark in scores_by_item(stored).values()])
            digest = Digest(
                movements=sorted(
                    map(movement, diff().comparisons),
                    key=lambda moved: VERDICTS.index(moved.verdict),
                ),
                flips=[timeline.flakiness.add(stored) for stored in step.added],
                accepted=list(dict.fromkeys(waiver.reason for _, waiver in diff().gate.accepted)),
            )
        self._cache.new.digests[key] = digest
        timeline.add(entry := Entry(step, digest))

        retired = self._source.retired_at(step.commit)

        def pages() -> Files:
            yield from step_diff_page(entry, neighbours, diff(), context)
            then = on_show(after, lambda key: not retired.isdisjoint(key)).values()
            boards = [self._board(tuple(runs), runs[-1].run.settings.gates.alpha) for runs in then]
            yield from boards_page(
                entry, neighbours, boards, self._matrix_of(after, retired), context
            )

        # A diff links to the items of both sides, where their pages have answers.
        keys = {stored.run.key for stored in step.added}
        full = self._full(stored for stored in after.runs if stored.run.key in keys)
        self._cache.make(
            f"{key}>{neighbours[1] and neighbours[1].id}{full}{sorted(retired)}", pages
        )
        for stored, with_answers in zip(step.added, self._full(step.added), strict=True):
            self._cache.make(
                f"{key}/{stored.run.id}{with_answers}", partial(run_pages, stored, context)
            )

    def _present(self) -> None:
        source, context, settings = self._source, self.context, self._source.settings
        by_suite: dict[str, list[Run]] = {}
        by_model: dict[str, list[Run]] = {}
        for run in (bundle.run for bundle in source.bundles):
            by_suite.setdefault(run.suite, []).append(run)
            by_model.setdefault(run.model, []).append(run)
        current = on_show(self._side, settings.is_retired)
        # A retired suite, or one with only retired models, still has a page with its last results.
        shown = on_show(self._side, lambda key: key[0] in current) | current
        boards = {
            suite: self._board(tuple(shown[suite]), settings.suites[suite].alpha)
            for suite in sorted(shown)
        }
        standing = [found for suite, found in boards.items() if suite in current]
        for suite, found in boards.items():
            self._suite(found, by_suite[suite])
        for model, runs in by_model.items():
            rows = [
                (b.suite, len(b.ranked), r.rank, r.rank_range, r.score, r.interval, len(b.shared))
                for b in standing
                for r in b.rows
                if r.model == model
            ]
            cells = self._matrix.get(model, {})
            key = self._key_of_runs(runs, "model", rows, [cell.stale for cell in cells.values()])
            self._cache.make(key, partial(model_pages, model, runs, standing, cells, context))
        if self._probed:
            blocks = [
                Heading(1, "Capabilities"),
                Paragraph(Muted(_ON_CAPABILITIES)),
                *matrix_view(self._matrix, context.detail()),
            ]
            self._cache.write(context.shell.page(CAPABILITIES, "Capabilities", blocks))
        others = []
        for base, head in source.extra_diffs:
            try:
                diff = diff_as_recorded(base, head, source.waivers)
                self._cache.write(chosen_diff_page(diff, context))
                others.append(chosen_diff_link(diff))
            except DamagedBundle as error:
                source.left_out.append(f"the diff {base.label}..{head.label}: {error}")
        parts = history_parts(context)
        for at, part in enumerate(parts):
            runs = [stored.run for entry in part for stored in entry.step.added]
            key = self._key_of_runs(runs, "history", at, len(parts), source.history.note, others)
            self._cache.make(
                key, partial(history_page, at, parts, source.history.note, others, context)
            )
        self._cache.write(overview_page(source, standing, context))
        self._cache.write(feed_file(context))

    def _key_of_runs(self, runs: Sequence[Run], *more: object) -> str:
        """For a page that shows some runs, and the history that led to them."""
        return key_of(self._shared_key, [self._step_keys[run.id] for run in runs], *more)

    def _suite(self, found: Board, runs: Sequence[Run]) -> None:
        context, info = self.context, self._source.settings.suites[found.suite]
        here = suite_page(found.suite)
        description = (
            context.prose.read(info.description, info.source, here) if info.description else None
        )

        def pages() -> Files:
            yield from suite_pages(found, runs, description, context)
            yield from badge_files(found, BUILT_IN_TEMPLATES)
            yield from download_files(found)

        styles = [context.styles[run.model] for run in runs]
        full = self._full(row.stored for row in found.rows)
        self._cache.make(self._key_of_runs(runs, "suite", description, styles, full), pages)
        rows = {row.model: row.stored for row in found.ranked}
        shared = key_of(sorted(found.shared))
        for (higher, lower), duel in found.duels.items():
            pair = rows[higher], rows[lower]
            more = (
                "versus",
                higher,
                lower,
                duel.p_adjusted,
                len(found.duels),
                shared,
                self._full(pair),
            )
            key = self._key_of_runs([stored.run for stored in pair], *more)
            self._cache.make(key, partial(versus_diff_page, found, higher, lower, context))

    def _fixed_pages(self) -> None:
        context, settings = self.context, self._source.settings

        def fixed() -> Files:
            yield from context.shell.page(
                METHOD, "Method", [context.prose.read(_asset("method.md"), "", METHOD)]
            )
            yield (
                "assets/site.css",
                "\n".join((_asset("site.css"), chart_styles(), settings.extra_css)),
            )
            yield from ((f"assets/{name}", _asset(name)) for name in ("site.js", "icon.svg"))
            yield ".nojekyll", ""  # or GitHub Pages would make HTML of the Markdown twins too

        self._cache.make(self._shared_key, fixed)
        for page in settings.own_pages:
            here, title = own_page_address(page), own_page_title(page)
            heading: list[Block] = (
                [] if page.markdown.lstrip().startswith("# ") else [Heading(1, title)]
            )
            self._cache.write(
                context.shell.page(
                    here, title, [*heading, context.prose.read(page.markdown, page.path, here)]
                )
            )
        self._cache.write(context.prose.images.items())

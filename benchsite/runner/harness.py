"""Runs an outside harness, and stores what it wrote."""

import glob
import os
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from benchsite.config.reading import Reading
from benchsite.errors import UserError
from benchsite.importers import known_format, read_results, read_with
from benchsite.importers.base import File, Imported
from benchsite.importers.bundling import store_imported
from benchsite.importers.json_paths import pointed
from benchsite.processes.commands import fill, variables_in
from benchsite.processes.launcher import Launcher, Limits
from benchsite.records.metrics import Metric
from benchsite.records.redact import Redactor
from benchsite.records.run import Provenance, Run
from benchsite.runner.plan import Plan
from benchsite.store.bundle import Bundle
from benchsite.store.results import Results
from benchsite.suites.harness import Harness


class HarnessFailed(Exception):
    """It gave no result, which says nothing about the model."""


def check_ready(plan: Plan, harness: Harness) -> None:
    """Raises UserError."""
    if isinstance(harness.reading, str):
        known_format(harness.reading, harness.where)
    used = variables_in([*harness.words, *harness.spec.env.values()])
    asked = [*plan.settings.selection, *["repeats"] * ("repeats" in plan.settings.given)]
    if refused := [option for option in asked if option not in used or option == "seed"]:
        raise UserError(
            f"{plan.suite.id}: this harness cannot take --{refused[0]}. Leave that out, or name other suites."
        )
    if lacking := list(harness.lacks()):
        raise UserError(*(f"{plan.suite.id}: {what}" for what in lacking))


def values_for(plan: Plan, harness: Harness, out: str = "{out}") -> dict[str, str]:
    settings = plan.settings
    repeats = settings.repeats if "repeats" in settings.given else None
    params = plan.subject.settings.extra_body | plan.params
    more = {"limit": settings.selection.get("limit"), "repeats": repeats, "out": out}
    return harness.values(plan.subject.name, plan.subject.settings, params, **more)


def run_harness(
    plan: Plan, harness: Harness, launcher: Launcher, results: Results, provenance: Provenance
) -> Bundle:
    spec = harness.spec
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as out:
        values = values_for(plan, harness, out)
        hosts = filter(None, [urlsplit(values["base_url"]).hostname])
        redactor = Redactor([values["api_key"], *Redactor.secrets_in(os.environ)], hosts)
        pattern = fill(spec.result, {name: glob.escape(value) for name, value in values.items()})
        before = _matches(pattern, harness.folder)
        try:
            command, environment = harness.command(values), harness.environment(values)
            done = launcher.run(
                command,
                Limits(seconds=spec.timeout),
                folder=harness.folder,
                environment=environment,
            )
        except OSError as error:
            raise HarnessFailed(f"it could not start: {error}. Check its `command:`.") from None
        said = redactor.text(done.last_words(8)) or "(nothing)"
        if done.limit:
            raise HarnessFailed(
                f"it was still running after {spec.timeout:g} s. Raise its `timeout:`."
            )
        if done.code not in spec.exit_codes:
            raise HarnessFailed(f"it exited with status {done.code}. It last said:\n{said}")
        fresh = {
            path: stamp
            for path, stamp in _matches(pattern, harness.folder).items()
            if before.get(path) != stamp
        }
        if not fresh:
            left = " (an earlier run's file does not count)" * bool(before)
            raise HarnessFailed(
                f'it wrote nothing at "{spec.result}"{left}. Check `result:`. It last said:\n{said}'
            )
        try:
            name, imported = _read(max(fresh, key=fresh.__getitem__), harness)
            provenance = replace(provenance, finished=datetime.now(UTC), imported=name)
            parts = plan.key, plan.settings, provenance, redactor
            return store_imported(
                results,
                imported,
                *parts,
                lambda run: _conclude(replace(run, kind="harness"), harness),
            )[0]
        except UserError as error:
            raise HarnessFailed(f"its result cannot be used: {error}") from None


def _matches(pattern: str, folder: Path) -> Mapping[Path, tuple[int, int, int]]:
    found = (folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    stats = {path: path.stat() for path in found if path.is_file()}
    return {path: (stat.st_mtime_ns, stat.st_size, stat.st_ino) for path, stat in stats.items()}


def _read(path: Path, harness: Harness) -> tuple[str, Imported]:
    """Several tasks in one file become the groups of one run."""
    if isinstance(harness.reading, Reading):
        name, reports = (
            "json",
            read_with(
                pointed(harness.reading, harness.options), File(path), "what `read:` describes"
            ),
        )
    else:
        name, reports = read_results(path, harness.reading)
    if (
        len(reports := [report for report in reports if report.rows or report.headline is not None])
        == 1
    ):
        return name, reports[0]
    if not reports or not all(report.rows for report in reports):
        raise UserError(
            "it has no score, or only the totals of several tasks. Run one task at a time."
        )
    labels = [str(r.suite if len({r.suite for r in reports}) > 1 else r.model) for r in reports]
    rows = [
        replace(row, id=f"{label}/{row.id}", group=label)
        for label, report in zip(labels, reports, strict=True)
        for row in report.rows
    ]
    size = sum(report.size or len({row.id for row in report.rows}) for report in reports)
    return name, Imported(
        rows=rows, size=size, warnings=[said for report in reports for said in report.warnings]
    )


def _conclude(run: Run, harness: Harness) -> Run:
    named = harness.reading.metrics if isinstance(harness.reading, Reading) else {}
    metrics = {
        name: Metric(own.unit, own.better)
        for name, own in named.items()
        if name in run.summary.metrics
    }
    run = replace(run, metrics=metrics)
    return (
        replace(run, partial=True, provenance=replace(run.provenance, origin="canned"))
        if harness.is_mock
        else run
    )

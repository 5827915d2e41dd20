import math
import re
import shlex
import sys
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchsite.cli.options import (
    data_option,
    form,
    json_option,
    open_project,
    sandbox_option,
    set_option,
)
from benchsite.cli.output import Form, report, say
from benchsite.cli.storing import commit_option, committer_for, finish, push_option
from benchsite.errors import Exit, UserError, describe_os_error

if TYPE_CHECKING:
    from benchsite.project.project import Project
    from benchsite.runner.readiness import Estimate
    from benchsite.runner.session import Ending
    from benchsite.store.committer import ResultCommitter

_POSITIVE = click.IntRange(min=1)


@click.command()
@click.argument("suites", nargs=-1, metavar="[SUITE]...")
@click.option(
    "--model", "models", multiple=True, metavar="NAME", help="Only this model. Repeatable."
)
@click.option(
    "--base-url", metavar="URL", help="The endpoint. With it, a model need not be configured."
)
@click.option("--api-key-env", metavar="VARIABLE", help="The variable that holds the key.")
@click.option(
    "--param",
    "params",
    multiple=True,
    metavar="KEY=VALUE",
    help="A sampling setting; null leaves it out.",
)
@data_option
@set_option
@click.option("--repeats", type=_POSITIVE, metavar="N", help="Attempts at each item.")
@click.option(
    "--profile",
    metavar="NAME",
    help="Warm-up, repeats and a pass rate: local, ci, or one of your own.",
)
@click.option("--concurrency", type=int, metavar="N", help="Requests at once.")
@click.option("--retries", type=int, metavar="N", help="Further tries after a passing fault.")
@click.option("--timeout", type=float, metavar="SECONDS", help="The deadline for one request.")
@click.option("--stream/--no-stream", default=None, help="Whether to stream replies.")
@click.option("--item", multiple=True, metavar="ID", help="Only this item. Repeatable.")
@click.option("--group", multiple=True, metavar="NAME", help="Only this group. Repeatable.")
@click.option("--limit", type=_POSITIVE, metavar="N", help="Only the first N items.")
@click.option(
    "--sample", type=_POSITIVE, metavar="N", help="Only N items, the same ones each time."
)
@click.option("--seed", type=int, default=0, metavar="N", help="Draw another --sample.")
@click.option("--shard", metavar="I/N", help="Only the Ith of N parts, from 1. `merge` joins them.")
@click.option("--max-cost", type=float, metavar="USD", help="Stop, resumably, at this.")
@click.option(
    "--events",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Stream JSON Lines.",
)
@click.option("--stale", is_flag=True, help="Only what is stale, incomplete or missing.")
@click.option(
    "--resume", is_flag=True, help="Ask only for what an earlier call left missing or errored."
)
@click.option("--dry-run", is_flag=True, help="Validate and count the requests; send none.")
@sandbox_option
@commit_option
@push_option
@json_option
def run(
    *, resume: bool, dry_run: bool, commit: bool, push: bool, as_json: bool, **asked: Any
) -> int:
    """Run suites on models, and store the results.

    A SUITE is a file, a folder, or an id in suites/, or a built-in suite. The default is every suite on every model.
    """
    from benchsite.cli.progress import showing_progress
    from benchsite.models.resources import RunResources
    from benchsite.project.running import Request, plan_runs
    from benchsite.runner.plan import ItemFilter
    from benchsite.runner.readiness import estimate
    from benchsite.runner.session import Session

    if asked["max_cost"] is not None and not 0 < asked["max_cost"] < math.inf:
        raise UserError("--max-cost: give an amount above 0, as in 2.50.")
    project = open_project(asked["data"], asked["settings"])
    overridable = ("base_url", "api_key_env", "concurrency", "retries", "timeout", "stream")
    request = Request(
        suites=asked["suites"],
        models=asked["models"],
        model_settings={name: asked[name] for name in overridable if asked[name] is not None},
        params=_parse_params(asked["params"]),
        repeats=asked["repeats"],
        profile=asked["profile"],
        selection=ItemFilter(
            **{name: asked[name] for name in ("item", "group", "sample", "seed", "limit")},
            shard=_parse_shard(asked["shard"]),
        ),
        stale=asked["stale"],
        resume=resume,
    )
    committer = committer_for(project, commit=commit, push=push)
    plans = plan_runs(project, request)
    for warning in dict.fromkeys(warning for plan in plans for warning in plan.suite.warnings):
        say(f"warning: {warning}")
    if not plans:
        say("Nothing to run: all results match the files.")
    with closing(RunResources(project.file, confined=not asked["no_sandbox"])) as resources:
        with redirect_stdout(sys.stderr):  # here and below, what a user's check prints is no result
            session = Session(
                plans,
                project.results,
                resources,
                resume=resume,
                max_cost=asked["max_cost"],
                dry_run=dry_run,
            )
        if dry_run:
            return _report_estimates(
                [estimate(*left, project.root) for left in session.outstanding()], form(as_json)
            )
        try:
            with (
                showing_progress(asked["events"], append=resume) as subscriber,
                redirect_stdout(sys.stderr),
            ):
                endings = session.run(subscriber)
        except KeyboardInterrupt:
            say(
                "Interrupted. Every finished attempt is kept: repeat the command with --resume to go on."
            )
            return Exit.INTERRUPTED
        except OSError as error:
            raise UserError(
                f"{describe_os_error(error)} Every attempt that was written is kept: then add --resume."
            ) from None
    return _report_endings(project, committer, endings, form(as_json))


def _parse_shard(written: str | None) -> tuple[int, int] | None:
    if written is None:
        return None
    if (match := re.fullmatch(r"(\d{1,6})/(\d{1,6})", written.strip())) and 1 <= int(
        match[1]
    ) <= int(match[2]):
        return int(match[1]), int(match[2])
    raise UserError(f'--shard "{written}": write I/N with I from 1 to N, as in 1/4.')


def _parse_params(pairs: tuple[str, ...]) -> dict[str, Any]:
    from benchsite.config.fields import check_params
    from benchsite.files.document import parse_document
    from benchsite.files.values import Plain, resolve

    params = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not name.strip() or not equals or not text:
            raise UserError(
                f'--param "{pair}": write KEY=VALUE, as in temperature=0.7, or KEY=null to leave it out.'
            )
        structured = text.startswith(("[", "{", '"'))
        params[name.strip()] = resolve(
            parse_document(text, f"--param {name}").data if structured else Plain(text)
        )
    try:
        return check_params(params)
    except ValueError as error:
        raise UserError(f"--param {error}") from None


def _report_estimates(estimates: "list[Estimate]", output: Form) -> int:
    from benchsite.render.blocks import Column, Paragraph, Table
    from benchsite.render.figures import count
    from benchsite.render.text import inert, visible

    rows = [
        {
            "suite": e.plan.suite.id,
            "model": e.plan.subject.name,
            "items": len(e.plan.cases),
            "repeats": e.plan.settings.repeats,
            "requests": e.requests,
        }
        for e in estimates
    ]
    total = sum(estimate.requests for estimate in estimates)
    columns = [
        Column("Suite"),
        Column("Model"),
        *(Column(title, True) for title in ("Items", "Repeats", "Requests")),
    ]
    table = Table(columns, [[str(value) for value in row.values()] for row in rows])
    talks = any(case.item.mode == "agent" for estimate in estimates for case in estimate.plan.cases)
    last = Paragraph(
        f"{count(total, 'request')} in all{', and one for each further turn' * talks}. None was sent."
    )
    planned = [
        row | {"commands": e.commands} if e.commands else row
        for row, e in zip(rows, estimates, strict=True)
    ]
    data = {"runs": [], "planned": planned, "requests": total}
    report(output, lambda: [table, last] if rows else [last], lambda: data)
    for estimate in (
        estimates if output != "json" else ()
    ):  # unwrapped, so that a line can be copied
        for line in [f"\n# {estimate.plan.name}", *map(shlex.join, estimate.commands)] * bool(
            estimate.commands
        ):
            click.echo(inert(visible(line)))
    if lacking := [problem for e in estimates for problem in e.problems]:
        raise UserError(*lacking)
    return Exit.OK


def _report_endings(
    project: "Project", committer: "ResultCommitter | None", endings: "list[Ending]", output: Form
) -> int:
    from benchsite.runner.events import RunFinished, RunStopped

    bundles = [ending.bundle for ending in endings if isinstance(ending, RunFinished)]
    stops = [ending for ending in endings if isinstance(ending, RunStopped)]
    stopped = [
        {"suite": s.plan.key[0], "model": s.plan.key[1], "reason": s.reason, "message": s.message}
        for s in stops
    ]
    code = finish(project, committer, bundles, output, stopped=stopped)
    if stops:
        say(
            f"Not finished: {', '.join(stop.plan.name for stop in stops)}. Mend the cause, then add --resume."
        )
    if errors := sum(bundle.run.summary.counts["error"] for bundle in bundles):
        again = "Add --resume to ask only those again." * any(
            not bundle.run.provenance.imported for bundle in bundles
        )
        say(f"Attempts that errored, and were not scored: {errors}. {again}".rstrip())
    # Bad settings come before an outage, since waiting will not mend them.
    return min((stop.exit for stop in stops), default=code)

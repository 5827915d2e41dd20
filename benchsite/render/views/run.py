"""One run in full."""

import json
import shlex
from collections.abc import Iterator, Sequence

from benchsite.analysis.changes import model_values, setup_values
from benchsite.analysis.intervals import score_interval
from benchsite.analysis.leaderboard import why_unranked
from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.result import Attempt, ItemResult
from benchsite.records.run import BUILTIN, Run, StoredRun
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Card,
    Code,
    Columns,
    Facts,
    Fold,
    Heading,
    Inline,
    Link,
    Muted,
    Paragraph,
    Quote,
    Strong,
    joined,
)
from benchsite.render.detail import Detail
from benchsite.render.text import shorten
from benchsite.render.views.capabilities import findings_view
from benchsite.render.views.conversation import is_conversation, media_facts, turn_blocks
from benchsite.render.views.failures import review_view
from benchsite.render.views.items import (
    check_results,
    explanation,
    item_anchor,
    item_title,
    prompt_quotes,
    status_badge,
    tally,
)
from benchsite.render.views.metrics import metrics_table
from benchsite.render.views.runs import breakdown_tables, commit_label, commonest_reasons


def run_view(stored: StoredRun, results: Sequence[ItemResult], detail: Detail) -> Iterator[Block]:
    """`results` are those of its items that are to be shown."""
    yield from run_summary(stored, detail)
    yield Heading(2, "Settings")
    yield from run_settings(stored.run)
    yield Heading(2, "Items")
    ids = [result.id for result in results]
    inputs, outputs = stored.inputs(ids), stored.outputs(ids)
    if not results:
        yield Paragraph(
            "It has only totals." if stored.run.totals_only else "No item fits the filter."
        )
    elif not outputs:
        yield Paragraph("This run's prompts and answers were pruned.")
    for result in results:
        yield item_card(
            stored.run, result, inputs.get(result.id), outputs.get(result.id, []), detail
        )


def command(run: Run) -> str:
    """The command that measures the same again, on the run's commit."""
    settings = run.settings
    if run.provenance.imported and not settings.source:
        return shlex.join(
            ["benchsite", "import", "PATH", "--suite", run.suite, "--model", run.model]
        )
    if run.findings:
        return shlex.join(["benchsite", "probe", "--force", "--model", run.model])
    target = (settings.source or run.suite).removeprefix(BUILTIN)
    words = [
        "benchsite",
        "run",
        f"./{target}" if target.startswith("-") else target,
        "--model",
        run.model,
    ]
    for name, value in settings.overrides.items():
        words += ["--param", f"{name}={json.dumps(value, ensure_ascii=False)}"]
    for option, value in settings.selection.items():
        words += [
            word
            for one in (value if isinstance(value, list) else [value])
            for word in (f"--{option}", str(one))
        ]
    flags = {
        "repeats": ["--repeats", str(settings.repeats)],
        "--data": ["--data", "PATH"],
        "base_url": ["--base-url", "URL"],
        "api_key_env": ["--api-key-env", "VARIABLE"],
        "concurrency": ["--concurrency", str(settings.concurrency)],
        "timeout": ["--timeout", str(settings.timeout)],
        "stream": ["--stream" if settings.stream else "--no-stream"],
    }
    words += [word for name, value in settings.set.items() for word in ("--set", f"{name}={value}")]
    words += ["--profile", settings.profile] if settings.profile else []
    words += [word for name in settings.given for word in flags.get(name, ())]
    return shlex.join(words)


def run_title(run: Run, detail: Detail) -> Heading:
    links = detail.links
    return Heading(
        1,
        (Link(run.suite, links.suite(run.suite)), " on ", Link(run.model, links.model(run.model))),
    )


def run_summary(stored: StoredRun, detail: Detail) -> Iterator[Block]:
    run = stored.run
    summary, provenance, latency = run.summary, run.provenance, run.summary.latency_ms
    yield run_title(run, detail)
    if run.findings:
        yield Facts(
            [("Run", Code(run.id)), ("Commit", (commit_label(run), f" {provenance.subject or ''}"))]
        )
        yield from findings_view(run, detail)
        return
    if why := why_unranked(run):
        yield Paragraph((Badge("Not ranked", "warn"), f" {why[0].upper()}{why[1:]}."), "warn")
    if provenance.origin != "live":
        yield Paragraph(
            f"These answers were {provenance.origin}, not asked of a model in this run.", "plain"
        )
    yield from (Paragraph(warning, "warn") for warning in run.warnings)
    attempts = ", ".join(f"{times:,} {status}" for status, times in summary.counts.items() if times)
    figures = (
        ("Score", f.percent(summary.score), f"95% CI {f.percent_range(score_interval(summary))}"),
        ("Coverage", f.percent(summary.coverage), attempts),
        (
            "Latency, p50",
            f.duration(latency.p50),
            f"p95 {f.duration(latency.p95)}, p99 {f.duration(latency.p99)}",
        ),
        (
            "First token, p50",
            f.duration(summary.ttft_ms.p50),
            f"p95 {f.duration(summary.ttft_ms.p95)}",
        ),
        ("Tokens a second", f.rate(summary.tokens_per_second), "of output"),
        ("Tokens out", f.number(summary.output_tokens), f"{f.number(summary.input_tokens)} in"),
        ("Cost", f.money(summary.cost), "for the run"),
    )
    known = [
        (label, (Strong(value), " ", Muted(aside)))
        for label, value, aside in figures
        if value != f.UNKNOWN
    ]
    if known:
        yield Facts(known, prominent=True)
    facts: list[tuple[str, Inline]] = [
        ("Failures", commonest_reasons(run, len(summary.reasons)) or "none"),
        ("Run", (Code(run.id), f", finished {f.minute(provenance.finished)}")),
        ("Commit", (commit_label(run), f" {provenance.subject or ''}")),
    ]
    if provenance.rescored_from:
        facts.append(("Answers of", Code(provenance.rescored_from)))
    if summary.members:
        facts.append(
            (
                "Answered by",
                ", ".join(f"{name} {times:,}" for name, times in summary.members.items()),
            )
        )
    yield Facts(facts)
    yield from breakdown_tables(stored)
    yield from metrics_table([run], ["Value"])
    yield from review_view(stored)


def run_settings(run: Run) -> Iterator[Block]:
    values = setup_values(run.settings.setup) | model_values(run.settings.model)
    for name, label in (("system", "System"), ("prompt", "Template")):
        if text := values.pop(name):
            yield Quote(label, text)
    values = {
        name: value
        for name, value in values.items()
        if not name.startswith(("model.kind", "model.params"))
    }
    values |= {
        "served_model": ", ".join(run.provenance.served_models) or None,
        "repeats": run.settings.repeats,
        "concurrency": run.settings.concurrency,
        "stream": run.settings.stream,
        "benchsite": run.provenance.benchsite,
    }
    prints = run.fingerprints
    named = (("items", prints.items), ("setup", prints.setup), ("model", prints.model))
    yield Facts(
        [
            *(
                (name, shorten(f.setting(value), 200))
                for name, value in values.items()
                if value is not None
            ),
            ("fingerprints", joined([(f"{name} ", Code(digest[:12])) for name, digest in named])),
            ("command", Code(command(run))),
        ]
    )


def item_card(
    run: Run, result: ItemResult, item: Item | None, outputs: Sequence[Output], detail: Detail
) -> Card:
    blocks = list(prompt_quotes(item, run.settings.setup.system, detail.longest))
    blocks += media_facts(item.options if item else {}, "Attached")
    for attempt, output in zip(result.attempts, outputs, strict=False):
        blocks += _attempt(
            item, attempt, output, f" {output.repeat + 1}" * (len(outputs) > 1), detail
        )
    if not outputs and (reasons := [f.words(a.reason) for a in result.attempts if a.reason]):
        blocks.append(Paragraph(", ".join(dict.fromkeys(reasons))))
    facets = {
        "status": " ".join(sorted({attempt.status for attempt in result.attempts})),
        "group": result.group or "",
    }
    named = Muted(f"  {item.title}") if item and item.title else ""
    return Card(
        (tally(result), " ", item_title(result), named),
        blocks,
        item_anchor(result.id) if detail.page else None,
        facets,
    )


def _attempt(
    item: Item | None, attempt: Attempt, output: Output, number: str, detail: Detail
) -> Iterator[Block]:
    outcome = output.outcome
    why: list[Inline] = [(status_badge(attempt.status), " ", explanation(attempt, output))]
    checks = Bullets(
        why * bool(outcome.fault or not output.verdicts) + check_results(item, output.verdicts)
    )
    turns = [*turn_blocks(outcome, number, detail), *media_facts(outcome.data, f"Answer{number}")]
    yield from (
        [Columns([turns, [checks]])]
        if detail.page and is_conversation(outcome)
        else [*turns, checks]
    )
    if detail.page and outcome.exchanges:
        lines = [
            line
            for exchange in outcome.exchanges
            for line in (
                " ".join(
                    filter(
                        None, ("POST", exchange.member, exchange.route, f.setting(exchange.request))
                    )
                ),
                f"{exchange.status or 'No response'} {f.setting(exchange.response)}",
            )
        ]
        timing = f", {f.duration(attempt.latency_ms)}" if attempt.latency_ms is not None else ""
        yield Fold(
            f"Exchange{number}{timing}",
            [Quote("Without the messages and the answer", "\n".join(lines))],
        )

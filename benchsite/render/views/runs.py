"""Runs at a glance, and one run in full."""

import shlex
from collections.abc import Iterator, Sequence

from benchsite.analysis.changes import model_values, setup_values
from benchsite.analysis.intervals import score_interval
from benchsite.analysis.leaderboard import why_unranked
from benchsite.records.item import Item
from benchsite.records.names import safe_name
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.records.run import Run, StoredRun
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Card,
    Code,
    Column,
    Facts,
    Heading,
    Inline,
    Link,
    Muted,
    Paragraph,
    Quote,
    Strong,
    Table,
    joined,
)
from benchsite.render.links import NO_LINKS, Links
from benchsite.render.views.items import (
    check_results,
    explanation,
    item_title,
    prompt_quotes,
    shorten,
    status_badge,
    tally,
)


def commonest_reasons(run: Run, most: int = 3) -> str:
    return ", ".join(f"{f.words(reason)} {times:,}" for reason, times in list(run.summary.reasons.items())[:most])


def commit_label(run: Run) -> Inline:
    provenance = run.provenance
    if provenance.commit is None:
        return f.UNKNOWN
    return (Code(provenance.commit[:7]), Muted(" + changes")) if provenance.dirty else Code(provenance.commit[:7])


def closing_view(runs: Sequence[StoredRun]) -> Iterator[Block]:
    """A table for each suite."""
    columns = [
        Column("Model"),
        *(Column(title, True) for title in ("Score", "95% CI", "Coverage", "p50", "p95", "Cost")),
        Column("Failures"),
    ]
    for suite in dict.fromkeys(stored.run.suite for stored in runs):
        of_suite = [stored.run for stored in runs if stored.run.suite == suite]
        rows: list[list[Inline]] = [
            [
                run.model,
                Strong(f.percent(run.summary.score)),
                f.percent_range(score_interval(run.summary)),
                f.percent(run.summary.coverage),
                f.duration(run.summary.latency_ms.p50),
                f.duration(run.summary.latency_ms.p95),
                f.money(run.summary.cost),
                commonest_reasons(run),
            ]
            for run in of_suite
        ]
        yield Heading(2, (suite, Muted(f"  {f.count(of_suite[0].summary.items, 'item')}")))
        yield Table(columns, rows).without_empty_columns(f.UNKNOWN)
        notes = [
            (run.model, ": ", Badge("not ranked", "warn"), f", {why}") for run in of_suite if (why := why_unranked(run))
        ]
        if notes:
            yield Bullets(notes)


def list_view(runs: Sequence[StoredRun]) -> Iterator[Block]:
    columns = [Column("Run"), Column("Suite"), Column("Model"), Column("Score", True), Column("Commit"), Column("Note")]
    rows: list[list[Inline]] = [
        [run.id, run.suite, run.model, f.percent(run.summary.score), commit_label(run), why_unranked(run) or ""]
        for run in (stored.run for stored in runs)
    ]
    yield Table(columns, rows).without_empty_columns("") if rows else Paragraph("There are no runs yet.")


def command(run: Run) -> str:
    """The command that measures the same again, on the run's commit."""
    settings = run.settings
    target = settings.source or run.suite
    words = ["benchsite", "run", f"./{target}" if target.startswith("-") else target, "--model", run.model]
    for name, value in settings.overrides.items():
        words += ["--param", f"{name}={f.setting(value)}"]
    for option, value in settings.selection.items():
        words += [word for one in (value if isinstance(value, list) else [value]) for word in (f"--{option}", str(one))]
    if settings.repeats > 1:
        words += ["--repeats", str(settings.repeats)]
    return shlex.join(words)


def run_summary(run: Run, links: Links = NO_LINKS) -> Iterator[Block]:
    summary, provenance = run.summary, run.provenance
    yield Heading(1, (Link(run.suite, links.suite(run.suite)), " on ", run.model))
    if why := why_unranked(run):
        yield Paragraph((Badge("Not ranked", "warn"), f" {why.capitalize()}."), "warn")
    if provenance.origin != "live":
        yield Paragraph(f"These answers were {provenance.origin}, not asked of a model in this run.", "plain")
    yield from (Paragraph(warning, "warn") for warning in run.warnings)
    latency = summary.latency_ms
    facts: list[tuple[str, Inline]] = [
        ("Score", (Strong(f.percent(summary.score)), f" (95% CI {f.percent_range(score_interval(summary))})")),
        ("Attempts", ", ".join(f"{times:,} {status}" for status, times in summary.counts.items() if times)),
        ("Coverage", f.percent(summary.coverage)),
        ("Failures", commonest_reasons(run, 20) or "none"),
        ("Latency", f"p50 {f.duration(latency.p50)}, p95 {f.duration(latency.p95)}, p99 {f.duration(latency.p99)}"),
        ("First token", f"p50 {f.duration(summary.ttft_ms.p50)}"),
        ("Tokens", f"{f.number(summary.input_tokens)} in, {f.number(summary.output_tokens)} out"),
        ("Tokens a second", f.number(summary.tokens_per_second, 1)),
        ("Cost", f.money(summary.cost)),
        ("Run", Code(run.id)),
        ("Finished", f.minute(provenance.finished)),
        ("Commit", (commit_label(run), f" {provenance.subject or ''}")),
    ]
    yield Facts(facts)


def run_settings(run: Run) -> Iterator[Block]:
    values = setup_values(run.settings.setup) | model_values(run.settings.model)
    yield Heading(2, "Settings")
    for name, label in (("system", "System"), ("prompt", "Template")):
        if text := values.pop(name):
            yield Quote(label, text)
    values = {name: value for name, value in values.items() if not name.startswith(("model.kind", "model.params"))}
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
            *((name, f.setting(value)) for name, value in values.items() if value is not None),
            ("fingerprints", joined([(f"{name} ", Code(digest[:12])) for name, digest in named])),
            ("command", Code(command(run))),
        ]
    )


def item_anchor(item_id: str) -> str:
    return f"item-{safe_name(item_id)}"


def item_card(
    run: Run,
    result: ItemResult,
    item: Item | None,
    outputs: Sequence[Output],
    longest: int | None,
    anchor: bool = False,
) -> Card:
    blocks = list(prompt_quotes(item, run.settings.setup.system, longest))
    for attempt, output in zip(result.attempts, outputs, strict=False):
        outcome = output.outcome
        number = f" {output.repeat + 1}" if len(outputs) > 1 else ""
        if reasoning := "\n".join(turn.reasoning for turn in outcome.turns if turn.reasoning):
            blocks.append(Quote(f"Reasoning{number}", shorten(reasoning, longest)))
        if outcome.turns:
            blocks.append(
                Quote(
                    f"Answer{number}", shorten(outcome.answer, longest), "cut off at the token cap" * outcome.truncated
                )
            )
        why = (status_badge(attempt.status), " ", explanation(attempt, output))
        blocks.append(Bullets(check_results(item, output.verdicts) or [why]))
    if not outputs and (reasons := [f.words(a.reason) for a in result.attempts if a.reason]):
        blocks.append(Paragraph(", ".join(dict.fromkeys(reasons))))
    return Card((tally(result), " ", item_title(result)), blocks, item_anchor(result.id) if anchor else None)


def run_view(
    stored: StoredRun, results: Sequence[ItemResult], *, longest: int | None, links: Links = NO_LINKS
) -> Iterator[Block]:
    """`results` are those of its items that are to be shown."""
    run = stored.run
    yield from run_summary(run, links)
    yield from run_settings(run)
    yield Heading(2, "Items")
    ids = [result.id for result in results]
    inputs, outputs = stored.inputs(ids), stored.outputs(ids)
    if not results:
        yield Paragraph("No item fits the filter.")
    elif not outputs:
        yield Paragraph("This run's prompts and answers were pruned.")
    for result in results:
        yield item_card(run, result, inputs.get(result.id), outputs.get(result.id, []), longest, links is not NO_LINKS)

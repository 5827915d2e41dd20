"""Summarises a run that has a score: its headline figures, its origin, and their breakdowns.

*Coverage* is the share of attempts that were scored, rather than lost to an error such as an
outage. A run is *not ranked* if it cannot fairly go on a leaderboard, as when its coverage is low.
"""

from collections.abc import Iterator, Sequence

from benchsite.analysis.intervals import score_interval
from benchsite.analysis.unranked import why_unranked
from benchsite.records.names import short_commit
from benchsite.records.reply_warnings import all_warnings
from benchsite.records.run import Run, StoredRun
from benchsite.render import figures
from benchsite.render.blocks import Badge, Block, Code, Facts, Inline, Muted, Paragraph, Strong
from benchsite.render.views.breakdowns import breakdown_tables
from benchsite.render.views.metrics import metrics_table


def scores_view(stored: StoredRun) -> Iterator[Block]:
    """Yield the run's warnings, headline figures, origin, breakdowns and metrics."""
    run = stored.run
    yield from _notices(run)
    tiles = _headline_figures(stored)
    if tiles:
        yield Facts(tiles, prominent=True)
    yield Facts(_run_facts(run))
    yield from breakdown_tables(stored)
    yield from metrics_table([run], ["Value"])


def _notices(run: Run) -> Iterator[Paragraph]:
    """Yield what a reader should know before trusting the run's figures."""
    reason = why_unranked(run)
    if reason:
        sentence = f"{reason[0].upper()}{reason[1:]}."
        yield Paragraph((Badge("Not ranked", "warn"), f" {sentence}"), "warn")
    origin = run.provenance.origin
    if origin != "live":
        yield Paragraph(f"These answers were {origin}. No model was called in this run.", "plain")
    for warning in all_warnings(run):
        yield Paragraph(warning, "warn")


def _headline_figures(stored: StoredRun) -> list[tuple[str, Inline]]:
    """Return a label and a value, with a remark after it, for each figure that is known."""
    summary = stored.run.summary
    interval = figures.percent_range(score_interval(stored))
    attempts = [f"{count:,} {status}" for status, count in summary.counts.items() if count]
    latency = summary.latency_ms
    slow_latencies = f"p95 {figures.duration(latency.p95)}, p99 {figures.duration(latency.p99)}"
    slow_first_token = f"p95 {figures.duration(summary.ttft_ms.p95)}"
    input_tokens = f"{figures.number(summary.input_tokens)} in"
    if summary.cached_input_tokens:
        input_tokens += f", {figures.number(summary.cached_input_tokens)} of them cached"
    if summary.cache_write_tokens:
        input_tokens += f", {figures.number(summary.cache_write_tokens)} written to the cache"
    candidates = [
        ("Score", figures.percent(summary.score), f"95% CI {interval}"),
        ("Macro F1", figures.percent(summary.macro_f1), f"{len(summary.classes):,} classes"),
        ("Coverage", figures.percent(summary.coverage), ", ".join(attempts)),
        ("Latency, p50", figures.duration(latency.p50), slow_latencies),
        ("First token, p50", figures.duration(summary.ttft_ms.p50), slow_first_token),
        ("Tokens per second", figures.rate(summary.tokens_per_second), "output tokens"),
        ("Tokens out", figures.number(summary.output_tokens), input_tokens),
        ("Cost", figures.money(summary.cost), "whole run"),
    ]
    tiles: list[tuple[str, Inline]] = []
    for label, value, remark in candidates:
        if value != figures.UNKNOWN:
            tiles.append((label, (Strong(value), " ", Muted(f"({remark})"))))
    return tiles


def _run_facts(run: Run) -> list[tuple[str, Inline]]:
    """Return labelled facts on why attempts failed, and on when and how the run was made."""
    provenance = run.provenance
    facts: list[tuple[str, Inline]] = [
        ("Failures", failure_reasons(run) or "none"),
        ("Run", (Code(run.id), f", finished {figures.date_and_time(provenance.finished)}")),
        ("Commit", commit_with_subject(run)),
    ]
    calls = describe_calls(run)
    if calls:
        facts.append(("Calls", calls))
    if provenance.rescored_from:
        facts.append(("Rescored from", Code(provenance.rescored_from)))
    # A pool spreads its attempts over several endpoints, which are its members.
    members = run.summary.members
    if members:
        counts = [f"{member} {attempts:,}" for member, attempts in members.items()]
        facts.append(("Answered by", ", ".join(counts)))
    return facts


def column_explanations(runs: Sequence[Run]) -> list[str]:
    """Return sentences that explain the less obvious columns of a table of these runs."""
    sentences = ["Coverage is the share of attempts that were scored."]
    if any(run.summary.latency_ms.p50 is not None for run in runs):
        sentences.append("p50 and p95 are percentiles of latency.")
    return sentences


def failure_reasons(run: Run, limit: int | None = None) -> str:
    """Return why attempts did not pass, commonest first, such as "wrong answer 12, timeout 1"."""
    reasons = list(run.summary.reasons.items())[:limit]
    return ", ".join(f"{figures.humanize(reason)} {count:,}" for reason, count in reasons)


def describe_calls(run: Run) -> str | None:
    """Return a run's calls and what it paid, as in "5 calls made, 197 reused; $0.0020 spent"."""
    if run.calls is None:
        return None
    text = f"{figures.count(run.calls.made, 'call')} made"
    if run.calls.reused:
        text += f", {run.calls.reused:,} reused"
    if run.spent is not None:
        text += f"; {figures.money(run.spent)} spent"
    return text


def commit_label(run: Run) -> Inline:
    """Return the short id of the run's commit, marked if there were uncommitted changes."""
    provenance = run.provenance
    if provenance.commit is None:
        return figures.UNKNOWN
    # A pull request's job runs on a temporary merge commit. Its author knows only the head.
    commit = provenance.head or provenance.commit
    label = Code(short_commit(commit))
    if provenance.dirty:
        return label, Muted(" + changes")
    return label


def commit_with_subject(run: Run) -> Inline:
    """Return the short id of the run's commit, followed by the first line of its message."""
    return commit_label(run), f" {run.provenance.subject or ''}"

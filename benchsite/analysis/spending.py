"""Whether a run got slower or dearer. These figures carry no test, so by default they only warn."""

from collections.abc import Iterator

from benchsite.analysis.pairing import TINY
from benchsite.records.run import Gates, Run, Spending

_JITTER_MS = 20.0
"""An answer that takes no more than this longer may only have met a busy machine."""


def times_unalike(base: Run, head: Run) -> str | None:
    if base.settings.concurrency != head.settings.concurrency:
        return f"concurrency went from {base.settings.concurrency} to {head.settings.concurrency}"
    return (
        "benchsite itself was the bottleneck in one of the runs"
        if base.latency_inflated or head.latency_inflated
        else None
    )


def exceeded_limits(base: Run, head: Run, gates: Gates) -> Iterator[tuple[Spending, str]]:
    """Each limit that was passed, with its figures."""
    if not times_unalike(base, head):
        old, new = base.summary.latency_ms.p95, head.summary.latency_ms.p95
        if (
            old
            and new
            and new - old > _JITTER_MS
            and (rise := new / old - 1) >= gates.max_latency_rise - TINY
        ):
            yield "latency", f"p95 latency rose {rise:.0%}, from {old:,.0f} ms to {new:,.0f} ms"
        old, new = base.summary.tokens_per_second, head.summary.tokens_per_second
        drop = 1 - new / old if old and new else 0
        if (
            drop >= gates.max_throughput_drop - TINY
            and drop * (head.summary.latency_ms.p50 or 0) > _JITTER_MS
        ):
            yield (
                "throughput",
                f"throughput fell {drop:.0%}, from {old:,.1f} to {new:,.1f} tokens a second",
            )
    old, new = base.summary.cost_of_a_thousand, head.summary.cost_of_a_thousand
    if (
        old is not None
        and new is not None
        and new > old * (1 + TINY)
        and new >= old * (1 + gates.max_cost_rise - TINY)
    ):
        share = f" {new / old - 1:.0%}," if old else ""
        yield "cost", f"cost rose{share} from ${old:,.4f} to ${new:,.4f} for 1,000 attempts"


def unjudged(base: Run, head: Run, gates: Gates) -> Iterator[str]:
    """Why a limit that should fail the gate could not be applied."""
    figures = {
        "latency": [run.summary.latency_ms.p95 for run in (base, head)],
        "throughput": [run.summary.tokens_per_second for run in (base, head)],
        "cost": [run.summary.cost for run in (base, head)],
    }
    for kind in gates.fail_on:
        if None in figures[kind]:
            yield f"{kind} was not gated, since it is unknown for one of the runs"
        elif kind != "cost" and (why := times_unalike(base, head)):
            yield f"{kind} was not gated, since {why}"

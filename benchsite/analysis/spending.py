"""Checks whether a run (the head) is slower or more expensive than an earlier one (the base).

The limits are in the project's `gates`. These figures get no statistical test, so exceeding a
limit is only a warning unless `gates.fail_on` lists it.
"""

from collections.abc import Iterator

from benchsite.analysis.evidence import MIN_NEW_TIMED_ANSWERS, with_comparable_timings
from benchsite.analysis.pairing import FLOAT_TOLERANCE
from benchsite.records.run import Gates, Run, Spending, StoredRun

# A slowdown of up to this much for each answer is ignored, since a busy machine could cause it.
_TIMING_NOISE_MS = 20.0


def why_timings_not_comparable(base: Run, head: Run) -> str | None:
    """Return why the runs' latency and throughput cannot be compared, or None if they can."""
    if base.settings.concurrency != head.settings.concurrency:
        return f"concurrency went from {base.settings.concurrency} to {head.settings.concurrency}"
    if base.latency_inflated or head.latency_inflated:
        return "benchsite itself was the bottleneck in one of the runs"
    return None


def exceeded_limits(
    base: StoredRun, head: StoredRun, gates: Gates
) -> Iterator[tuple[Spending, str]]:
    """Yield the name of each limit that the head exceeds, with a phrase that gives the figures."""
    problems: dict[Spending, str | None] = {}
    timed_runs = with_comparable_timings(base, head)
    if timed_runs and why_timings_not_comparable(*timed_runs) is None:
        problems["latency"] = _latency_problem(*timed_runs, gates.max_latency_rise)
        problems["throughput"] = _throughput_problem(*timed_runs, gates.max_throughput_drop)
    problems["cost"] = _cost_problem(base.run, head.run, gates.max_cost_rise)
    for limit, problem in problems.items():
        if problem is not None:
            yield limit, problem


def _latency_problem(base: Run, head: Run, max_rise: float) -> str | None:
    """Return a description of the rise in p95 latency if it reaches the limit, or else None."""
    base_ms = base.summary.latency_ms.p95
    head_ms = head.summary.latency_ms.p95
    if not base_ms or not head_ms:
        return None
    rise = head_ms / base_ms - 1
    if head_ms - base_ms > _TIMING_NOISE_MS and rise >= max_rise - FLOAT_TOLERANCE:
        return f"p95 latency rose {rise:.0%}, from {base_ms:,.0f} ms to {head_ms:,.0f} ms"
    return None


def _throughput_problem(base: Run, head: Run, max_drop: float) -> str | None:
    """Return a description of the drop in tokens a second if it reaches the limit, or else None."""
    base_rate = base.summary.tokens_per_second
    head_rate = head.summary.tokens_per_second
    if not base_rate or not head_rate:
        return None
    drop = 1 - head_rate / base_rate
    # This is how much of a typical answer's time is due to the lower throughput.
    added_ms = drop * (head.summary.latency_ms.p50 or 0)
    if added_ms > _TIMING_NOISE_MS and drop >= max_drop - FLOAT_TOLERANCE:
        rates = f"from {base_rate:,.1f} to {head_rate:,.1f} tokens a second"
        return f"throughput fell {drop:.0%}, {rates}"
    return None


def _cost_problem(base: Run, head: Run, max_rise: float) -> str | None:
    """Return a description of the rise in cost if it reaches the limit, or else None."""
    base_cost = base.summary.cost_per_thousand_attempts
    head_cost = head.summary.cost_per_thousand_attempts
    if base_cost is None or head_cost is None:
        return None
    # An equal cost must pass even if the limit is 0, or if both runs were free.
    has_risen = head_cost > base_cost * (1 + FLOAT_TOLERANCE)
    reaches_limit = head_cost >= base_cost * (1 + max_rise - FLOAT_TOLERANCE)
    if not (has_risen and reaches_limit):
        return None

    costs = f"from ${base_cost:,.4f} to ${head_cost:,.4f} for 1,000 attempts"
    if base_cost == 0:
        return f"cost rose {costs}"
    return f"cost rose {head_cost / base_cost - 1:.0%}, {costs}"


def unchecked_limits(base: StoredRun, head: StoredRun, gates: Gates) -> Iterator[str]:
    """Yield an explanation for each limit in `gates.fail_on` that cannot be checked."""
    if not gates.fail_on:
        return
    old = base.run.summary
    new = head.run.summary
    figures = {
        "latency": (old.latency_ms.p95, new.latency_ms.p95),
        "throughput": (old.tokens_per_second, new.tokens_per_second),
        "cost": (old.cost, new.cost),
    }
    timing_problem = why_timings_not_comparable(base.run, head.run)
    if timing_problem is None and with_comparable_timings(base, head) is None:
        timing_problem = (
            f"answers were reused, and fewer than {MIN_NEW_TIMED_ANSWERS} new ones can be compared"
        )
    for limit in gates.fail_on:
        if None in figures[limit]:
            yield f"{limit} was not gated, since it is unknown for one of the runs"
        elif limit != "cost" and timing_problem is not None:
            yield f"{limit} was not gated, since {timing_problem}"

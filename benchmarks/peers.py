"""benchsite beside lm-evaluation-harness and Inspect, interleaved, on one mock.

python -m benchmarks.peers
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, build_opener

from benchmarks.measure import as_installed, machine, measure
from benchmarks.tools import endpoint, program, run

_TOOLS = ("benchsite", "lm-eval", "inspect")
_ITEMS, _DELAY, _MANY = 2000, 0.2, 128
Figures = dict[str, float]


def medians(
    rounds: int, tools: Sequence[str], once: Callable[[str], Figures]
) -> dict[str, Figures]:
    """The tools take turns, so that a busy spell falls on all alike."""
    taken = [{tool: once(tool) for tool in tools} for _ in range(rounds)]
    return {
        tool: {name: median(t[tool][name] for t in taken) for name in taken[0][tool]}
        for tool in tools
    }


def row(work: str, figures: dict[str, Figures], name: str, unit: str, ratio: str = "") -> None:
    values = {tool: own[name] for tool, own in figures.items()}
    cells = [
        f"{values[tool]:,.{2 if unit == 's' else 0}f} {unit}" if tool in values else ""
        for tool in _TOOLS
    ]
    if not ratio and (peers := [value for tool, value in values.items() if tool != "benchsite"]):
        ratio = f"{values['benchsite'] / min(peers):.3f} of the better peer"
    print(f"| {work} | {' | '.join(cells)} | {ratio} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    rounds, tools = options.rounds, _TOOLS[:1] if options.alone else _TOOLS
    as_installed()
    print(
        f"Medians of {rounds}. {machine()}.\n\n| Work | {' | '.join(_TOOLS)} | Ratio |\n|---|---:|---:|---:|---|"
    )

    with endpoint() as address:
        small = medians(rounds, tools, lambda tool: vars(run(tool, address, _ITEMS, 32)[0]))
        row("2,000 items, 32 at once: CPU", small, "cpu", "s")
        row("The same: peak memory", small, "megabytes", "MB")
        large = medians(
            rounds, tools[:2], lambda tool: vars(run(tool, address, 10 * _ITEMS, 32)[0])
        )
        row("20,000 items: CPU", large, "cpu", "s")
        print(
            f"| The same, over its CPU for 2,000 | | | | {large['benchsite']['cpu'] / small['benchsite']['cpu']:.1f} |"
        )

    with endpoint(padding=50_000) as address:
        long = medians(rounds, tools[:1], lambda tool: vars(run(tool, address, _ITEMS, 32)[0]))
    growth = long["benchsite"]["megabytes"] / small["benchsite"]["megabytes"]
    row(
        "2,000 answers of 50 KB: peak memory",
        long,
        "megabytes",
        "MB",
        f"{growth:.2f} of that with short ones",
    )

    with endpoint(_DELAY) as address:

        def delayed(tool: str) -> Figures:
            cost, summary = run(tool, address, _ITEMS, _MANY)
            truth = float(build_opener(ProxyHandler({})).open(f"{address}/held").read())
            p50 = summary["latency_ms"]["p50"] or 0
            return {"wall": cost.wall, "p50": p50, "error": p50 / truth - 1}

        slow = medians(rounds, tools, delayed)
    ideal = -(-_ITEMS // _MANY) * _DELAY
    over = f"{slow['benchsite']['wall'] / ideal:.2f} of the ideal {ideal:.1f} s"
    row("2,000 items, 200 ms delay, 128 at once: wall time", slow, "wall", "s", over)
    timed = {tool: figures for tool, figures in slow.items() if figures["p50"]}
    row(
        "The same: reported p50",
        timed,
        "p50",
        "ms",
        f"{slow['benchsite']['error']:+.1%} on the mock's own",
    )

    helps = medians(
        3 * rounds, tools, lambda tool: vars(measure([*program(tool), "--help"], Path()))
    )
    row("`--help`: CPU", helps, "cpu", "s")


if __name__ == "__main__":
    main()

"""Measures benchsite beside its peers, lm-evaluation-harness and Inspect, on one mock server.

    python -m benchmarks.peers
    python -m benchmarks.peers --only plain tls --peers lm-eval
    python -m benchmarks.peers --alone --baseline ../older-checkout

It prints a Markdown table. Each row names the transport that benchsite uses in it: its own lean
one for plain HTTP, or httpx for TLS. The tools take turns, so that a busy spell on the machine
slows them all alike.
"""

import argparse
import math
import shutil
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measure import Cost, compile_benchsite, describe_machine, print_cells
from benchmarks.mock_process import running_mock
from benchmarks.tools import PEERS, Tool, benchsite_tool, peer_tool, run_help, run_task

_ITEMS = 2_000
_MANY_ITEMS = 20_000
_CONCURRENCY = 32
_LONG_ANSWER_BYTES = 50_000
_DELAY_SECONDS = 0.2
_CONCURRENCY_WITH_DELAY = 128
# `--help` is so quick that it needs more rounds for a steady median.
_HELP_ROUNDS_FACTOR = 3

Figures = dict[str, float]
"""Each figure's name maps to its value."""
Results = dict[str, Figures]
"""Each tool's name maps to its figures."""


class Comparison:
    """Measures some tools, and prints the rows of the table as they are ready."""

    def __init__(self, tools: Sequence[Tool], rounds: int) -> None:
        self._tools = tools
        self._rounds = rounds
        # This is benchsite's CPU time for 2,000 items, by whether TLS was used.
        self._small_run_cpu: dict[bool, float] = {}

    def print_heading(self) -> None:
        print(f"Medians of {self._rounds}. {describe_machine()}.\n")
        print_cells(["Work", "Transport", *self._tool_names, "Ratio"])
        print("|---|---|" + "---:|" * len(self._tools) + "---|")

    def small_run(self, *, tls: bool) -> None:
        """Print the CPU time and the memory for 2,000 items."""
        results = self._task_medians(self._tools, tls=tls, items=_ITEMS)
        self._small_run_cpu[tls] = results["benchsite"]["cpu"]
        work = f"{_ITEMS:,} items, {_CONCURRENCY} at once: CPU"
        self._print_row(work, _transport(tls), results, "cpu", "s")
        self._print_row("The same: peak memory", _transport(tls), results, "memory", "MB")

    def large_run(self, *, tls: bool) -> None:
        """Print the CPU time for 20,000 items. Inspect is left out, since it takes minutes."""
        tools = [tool for tool in self._tools if tool.name != "inspect"]
        results = self._task_medians(tools, tls=tls, items=_MANY_ITEMS)
        note = ""
        if tls in self._small_run_cpu:
            growth = results["benchsite"]["cpu"] / self._small_run_cpu[tls]
            note = f"{growth:.1f} times its CPU for {_ITEMS:,}"
        self._print_row(f"{_MANY_ITEMS:,} items: CPU", _transport(tls), results, "cpu", "s", note)

    def long_answers(self) -> None:
        """Print benchsite's memory with long answers, which should be about as with short ones."""
        tools = [tool for tool in self._tools if not tool.is_peer]
        short = self._task_medians(tools, tls=False, items=_ITEMS)
        long = self._task_medians(tools, tls=False, items=_ITEMS, padding=_LONG_ANSWER_BYTES)
        growth = long["benchsite"]["memory"] / short["benchsite"]["memory"]
        work = f"{_ITEMS:,} answers of {_LONG_ANSWER_BYTES // 1000} KB: peak memory"
        note = f"{growth:.2f} of that with short ones"
        self._print_row(work, _transport(False), long, "memory", "MB", note)

    def slow_server(self, *, tls: bool) -> None:
        """Print the wall time and the reported latency, when the server delays each reply."""
        with running_mock(tls=tls, delay_seconds=_DELAY_SECONDS) as mock:

            def measure_once(tool: Tool) -> Figures:
                run = run_task(tool, mock, items=_ITEMS, concurrency=_CONCURRENCY_WITH_DELAY)
                true_p50 = mock.median_delay_ms()
                figures = _cost_figures(run.cost)
                if run.reported_p50_ms:
                    figures["p50"] = run.reported_p50_ms
                    figures["p50 error"] = run.reported_p50_ms / true_p50 - 1
                return figures

            results = _interleaved_medians(self._tools, self._rounds, measure_once)

        ideal_seconds = math.ceil(_ITEMS / _CONCURRENCY_WITH_DELAY) * _DELAY_SECONDS
        work = (
            f"{_ITEMS:,} items, {_DELAY_SECONDS * 1000:.0f} ms delay, "
            f"{_CONCURRENCY_WITH_DELAY} at once: wall time"
        )
        share_of_ideal = results["benchsite"]["wall"] / ideal_seconds
        note = f"{share_of_ideal:.2f} of the ideal {ideal_seconds:.1f} s"
        self._print_row(work, _transport(tls), results, "wall", "s", note)
        note = f"{results['benchsite']['p50 error']:+.1%} on the mock's own figure"
        self._print_row("The same: reported p50", _transport(tls), results, "p50", "ms", note)

    def help(self) -> None:
        """Print the CPU time of `--help`, which is the cost of starting."""
        rounds = _HELP_ROUNDS_FACTOR * self._rounds
        results = _interleaved_medians(
            self._tools, rounds, lambda tool: _cost_figures(run_help(tool))
        )
        self._print_row("`--help`: CPU", "none", results, "cpu", "s")

    @property
    def _tool_names(self) -> list[str]:
        return [tool.name for tool in self._tools]

    def _task_medians(
        self, tools: Sequence[Tool], *, tls: bool, items: int, padding: int = 0
    ) -> Results:
        """Return what the task costs each tool, with a server that answers at once."""
        with running_mock(tls=tls, padding_bytes=padding) as mock:

            def measure_once(tool: Tool) -> Figures:
                run = run_task(tool, mock, items=items, concurrency=_CONCURRENCY)
                return _cost_figures(run.cost)

            return _interleaved_medians(tools, self._rounds, measure_once)

    def _print_row(
        self, work: str, transport: str, results: Results, figure: str, unit: str, note: str = ""
    ) -> None:
        """Print one figure for each tool that has it, and benchsite's ratios to the others."""
        values = {name: figures[figure] for name, figures in results.items() if figure in figures}
        decimals = 2 if unit == "s" else 0
        cells = [work, transport]
        for name in self._tool_names:
            cells.append(f"{values[name]:,.{decimals}f} {unit}" if name in values else "")

        remarks = [note] if note else []
        for name, value in values.items():
            if name != "benchsite":
                remarks.append(f"{values['benchsite'] / value:.3f} of {name}")
        print_cells([*cells, "; ".join(remarks)])


# Each name that --only accepts maps to the method that measures and prints its rows.
ROWS: dict[str, Callable[[Comparison], None]] = {
    "plain": partial(Comparison.small_run, tls=False),
    "plain-large": partial(Comparison.large_run, tls=False),
    "plain-delay": partial(Comparison.slow_server, tls=False),
    "long-answers": Comparison.long_answers,
    "tls": partial(Comparison.small_run, tls=True),
    "tls-large": partial(Comparison.large_run, tls=True),
    "tls-delay": partial(Comparison.slow_server, tls=True),
    "help": Comparison.help,
}


def _interleaved_medians(
    tools: Sequence[Tool], rounds: int, measure_once: Callable[[Tool], Figures]
) -> Results:
    """Measure each tool once in every round, and return the median of each of its figures."""
    samples: dict[str, dict[str, list[float]]] = {tool.name: {} for tool in tools}
    for _ in range(rounds):
        for tool in tools:
            for figure, value in measure_once(tool).items():
                samples[tool.name].setdefault(figure, []).append(value)
    results = {}
    for name, values_by_figure in samples.items():
        results[name] = {figure: median(values) for figure, values in values_by_figure.items()}
    return results


def _cost_figures(cost: Cost) -> Figures:
    return {"cpu": cost.cpu_seconds, "wall": cost.wall_seconds, "memory": cost.peak_megabytes}


def _transport(tls: bool) -> str:
    """Return the label for the protocol and for the transport that this checkout uses with it."""
    return "TLS, httpx" if tls else "plain HTTP, lean"


def _baseline_tool(checkout: Path, scratch: Path) -> Tool:
    """Return another checkout of benchsite as a tool. A copy is compiled, to leave it untouched."""
    if not (checkout / "benchsite" / "__main__.py").exists():
        raise SystemExit(f"--baseline: {checkout} is not a checkout of benchsite.")
    shutil.copytree(
        checkout / "benchsite", scratch / "benchsite", ignore=shutil.ignore_patterns("__pycache__")
    )
    compile_benchsite(scratch)
    return benchsite_tool("baseline", scratch)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=3, help="how many runs each median is of")
    parser.add_argument(
        "--only", nargs="+", choices=ROWS, default=list(ROWS), help="measure only these rows"
    )
    parser.add_argument(
        "--peers", nargs="+", choices=PEERS, default=list(PEERS), help="run only these peers"
    )
    parser.add_argument("--alone", action="store_true", help="run no peers")
    parser.add_argument("--baseline", type=Path, help="also run this other checkout of benchsite")
    return parser.parse_args()


def main() -> None:
    options = _parse_options()
    compile_benchsite()
    with tempfile.TemporaryDirectory() as scratch:
        tools = [benchsite_tool()]
        if options.baseline:
            tools.append(_baseline_tool(options.baseline, Path(scratch)))
        if not options.alone:
            tools.extend(peer_tool(name) for name in options.peers)

        comparison = Comparison(tools, options.rounds)
        comparison.print_heading()
        for name, measure_rows in ROWS.items():
            if name in options.only:
                measure_rows(comparison)


if __name__ == "__main__":
    main()

"""Measures `benchsite diff` on two large runs in a long history, beside just parsing those runs.

    python -m benchmarks.large_diff

Parsing the two runs' JSON is the least that any diff must do, so the ratio shows the overhead.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import (
    BENCHSITE,
    add_history,
    compile_benchsite,
    describe_machine,
    json_parsing_command,
    measure,
)

_DIFF = [*BENCHSITE, "diff", "HEAD~1", "HEAD"]
_ITEMS_IN_EARLIER_RUNS = 100
# The project has ten pairs of a suite and a model, so the eleventh run is the first with a base.
_RUNS_IN_SMALL_PROJECT = 11
_ITEMS_IN_SMALL_PROJECT = 10


def median_cpu_seconds(large_project: Path, small_project: Path, rounds: int) -> dict[str, float]:
    """Return the CPU time of the diff and of what it is compared with, measured in turns."""
    commands = {
        "large diff": (_DIFF, large_project),
        "small diff": (_DIFF, small_project),
        "parse bundles": (json_parsing_command("results/large/*/*/*.jsonl"), large_project),
        "parse items": (json_parsing_command("results/large/*/*/items.jsonl"), large_project),
        "parse nothing": (json_parsing_command("results/large/*/*/nothing"), large_project),
    }
    samples: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, (command, folder) in commands.items():
            samples[name].append(measure(command, folder).cpu_seconds)
    return {name: median(seconds) for name, seconds in samples.items()}


def print_table(cpu: dict[str, float], options: argparse.Namespace) -> None:
    """Print the figures as Markdown. Each ratio leaves start-up out of both of its sides."""
    print(f"CPU, medians of {options.rounds}. {describe_machine()}.\n")
    print("| Work | CPU | The diff, less start-up, over this |")
    print("|---|---:|---:|")
    work = f"`diff` of two {options.items:,}-item runs, among {options.runs:,}"
    print(f"| {work} | {cpu['large diff']:.2f} s | |")
    work = f"Start-up: `diff` of two {_ITEMS_IN_SMALL_PROJECT}-item runs"
    print(f"| {work} | {cpu['small diff']:.2f} s | |")

    diff_seconds = cpu["large diff"] - cpu["small diff"]
    labels = {"parse bundles": "the two bundles", "parse items": "only their `items.jsonl`"}
    for name, label in labels.items():
        parse_seconds = cpu[name] - cpu["parse nothing"]
        ratio = diff_seconds / parse_seconds
        print(f"| `json.loads` on {label} | {parse_seconds:.2f} s | {ratio:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=1000, help="how many runs come before the two")
    parser.add_argument("--items", type=int, default=15_000, help="how many items the two have")
    parser.add_argument("--rounds", type=int, default=7, help="how many runs each median is of")
    parser.add_argument("--keep", type=Path, help="make the repository here, or reuse the one here")
    options = parser.parse_args()
    compile_benchsite()

    with tempfile.TemporaryDirectory() as temporary:
        large_project = options.keep or Path(temporary) / "large"
        if not large_project.exists():
            add_history(large_project, runs=options.runs, items=_ITEMS_IN_EARLIER_RUNS)
            add_history(large_project, first=options.runs, runs=2, items=options.items, large=True)
        small_project = Path(temporary) / "small"
        add_history(small_project, runs=_RUNS_IN_SMALL_PROJECT, items=_ITEMS_IN_SMALL_PROJECT)
        cpu = median_cpu_seconds(large_project, small_project, options.rounds)
    print_table(cpu, options)


if __name__ == "__main__":
    main()

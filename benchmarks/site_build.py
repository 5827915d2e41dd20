"""Measures `benchsite build` as the history grows, beside just parsing the same results.

    python -m benchmarks.site_build

A *cold build* starts with no site and no cache. A *rebuild* follows it, after one more run.
With `--baseline DIR`, another checkout of benchsite builds the same history too, for its size.
"""

import argparse
import shutil
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.browser import view_seconds
from benchmarks.measure import (
    BENCHSITE,
    add_history,
    compile_benchsite,
    describe_machine,
    json_parsing_command,
    measure,
)

_BUILD = [*BENCHSITE, "build"]
_PARSE = json_parsing_command("results/*/*/*/items.jsonl")
# The history goes round two suites and five models.
_RUNS_IN_ONE_ROUND = 10
FOLDERS_MADE_BY_BUILD = ("site", ".benchsite")


def measure_history(
    runs: int, items: int, runs_per_commit: int, rounds: int, baseline: Path | None
) -> dict[str, str]:
    """Return one column of the table: each row's label, and its figure for a history of `runs`."""
    parses = []
    cold_builds = []
    rebuilds = []
    with tempfile.TemporaryDirectory() as temporary:
        project = Path(temporary) / "project"
        add_history(project, runs=runs, items=items, runs_per_commit=runs_per_commit)
        for runs_so_far in range(runs, runs + rounds):
            for name in FOLDERS_MADE_BY_BUILD:
                shutil.rmtree(project / name, ignore_errors=True)
            parses.append(measure(_PARSE, project))
            cold_builds.append(measure(_BUILD, project))
            add_history(project, first=runs_so_far, runs=1, items=items)
            rebuilds.append(measure(_BUILD, project))
        site_bytes = folder_size(project / "site")
        baseline_rows = _rows_of_baseline(project, baseline, site_bytes) if baseline else {}
        first_full_commit = (_RUNS_IN_ONE_ROUND - 1) // runs_per_commit
        comparison_seconds, item_seconds = view_seconds(project, first_full_commit, rounds)

    parse_seconds = median(cost.cpu_seconds for cost in parses)
    cold_seconds = median(cost.cpu_seconds for cost in cold_builds)
    rebuild_seconds = median(cost.cpu_seconds for cost in rebuilds)
    peak_megabytes = max(cost.peak_megabytes for cost in cold_builds + rebuilds)
    return {
        "Parsing every items.jsonl": f"{parse_seconds:.2f} s",
        "A cold build": f"{cold_seconds:.2f} s",
        "Cold build / parsing": f"{cold_seconds / parse_seconds:.1f}",
        "Cold build for each run": f"{cold_seconds / runs * 1000:.1f} ms",
        "A rebuild after one new run": f"{rebuild_seconds:.2f} s",
        "Rebuild / cold build": f"{rebuild_seconds / cold_seconds:.3f}",
        "Peak memory": f"{peak_megabytes:.0f} MB",
        "The site": f"{site_bytes / 1e6:.0f} MB",
        **baseline_rows,
        "A comparison appears in Chromium": f"{comparison_seconds:.2f} s",
        "An item's page appears": f"{item_seconds:.2f} s",
    }


def _rows_of_baseline(project: Path, baseline: Path, site_bytes: int) -> dict[str, str]:
    """Build the site with another checkout, and return the rows that compare the two sizes."""
    measure([*_BUILD, "--out", "baseline"], project, {"PYTHONPATH": str(baseline.resolve())})
    baseline_bytes = folder_size(project / "baseline")
    return {
        "The baseline's site": f"{baseline_bytes / 1e6:.0f} MB",
        "The site / the baseline's": f"{site_bytes / baseline_bytes:.2f}",
    }


def folder_size(folder: Path) -> int:
    """Return the number of bytes in all the files under a folder."""
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--runs", type=int, nargs="+", default=[100, 300, 1000], help="the lengths of history"
    )
    parser.add_argument("--items", type=int, default=500, help="how many items a run has")
    parser.add_argument("--runs-in-a-commit", type=int, default=1, help="1 makes the most pages")
    parser.add_argument("--rounds", type=int, default=5, help="how many builds each median is of")
    parser.add_argument("--baseline", type=Path, help="another checkout of benchsite")
    options = parser.parse_args()
    compile_benchsite()

    columns = []
    for runs in options.runs:
        column = measure_history(
            runs, options.items, options.runs_in_a_commit, options.rounds, options.baseline
        )
        columns.append(column)

    print(
        f"Runs of {options.items} items. Whole-process CPU, medians of {options.rounds}. "
        f"{describe_machine()}.\n"
    )
    print("| Runs |", " | ".join(f"{runs:,}" for runs in options.runs), "|")
    print("|---|" + "---:|" * len(columns))
    for label in columns[0]:
        print(f"| {label} |", " | ".join(column[label] for column in columns), "|")


if __name__ == "__main__":
    main()

"""Measures a cold `benchsite build` as the number of models grows.

    python -m benchmarks.board_build

Each model is submitted in a commit of its own, so the site also has a past board for each.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import (
    BENCHSITE,
    REPOSITORY,
    compile_benchsite,
    describe_machine,
    measure,
    print_cells,
    print_table_heading,
)
from benchmarks.site_build import FOLDERS_MADE_BY_BUILD, folder_size


def make_board(project: Path, models: int, suites: int, items: int) -> None:
    """Make the project in a process of its own, so that this one stays small."""
    command = [sys.executable, "-m", "benchmarks.public_board", str(project)]
    command += [f"--models={models}", f"--suites={suites}", f"--items={items}"]
    measure(command, REPOSITORY)


def cold_build_seconds(project: Path) -> float:
    """Return the CPU time of a build that starts with no site and no cache."""
    for name in FOLDERS_MADE_BY_BUILD:
        shutil.rmtree(project / name, ignore_errors=True)
    return measure([*BENCHSITE, "build"], project).cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--models", type=int, nargs="+", default=[10, 25, 100])
    parser.add_argument("--suites", type=int, default=2)
    parser.add_argument("--items", type=int, default=200, help="how many items a suite has")
    parser.add_argument("--rounds", type=int, default=3, help="how many builds each median is of")
    options = parser.parse_args()
    compile_benchsite()

    with tempfile.TemporaryDirectory() as temporary:
        projects = {models: Path(temporary) / str(models) for models in options.models}
        for models, project in projects.items():
            make_board(project, models, options.suites, options.items)
        # The sizes take turns, so that a change in the machine's load affects them all alike.
        times: dict[int, list[float]] = {models: [] for models in projects}
        for _ in range(options.rounds):
            for models, project in projects.items():
                times[models].append(cold_build_seconds(project))
        megabytes = [folder_size(project / "site") / 1e6 for project in projects.values()]

    seconds = [median(samples) for samples in times.values()]
    print(
        f"{options.suites} suites of {options.items} items. Whole-process CPU, medians of "
        f"{options.rounds}. {describe_machine()}.\n"
    )
    print_table_heading(["Models", *map(str, options.models)])
    print_cells(["A cold build", *(f"{value:.1f} s" for value in seconds)])
    print_cells(["Divided by the first", *(f"{value / seconds[0]:.1f}" for value in seconds)])
    print_cells(["The site", *(f"{value:.0f} MB" for value in megabytes)])


if __name__ == "__main__":
    main()

"""Measures the time that `benchsite run --reuse` spends looking for answers in a long history.

    python -m benchmarks.lookup

Every stored run is recent, and has the same suite, model and address, so the lookup cannot pass
over any of them. The mock server answers at once, so reusing an answer saves almost no time, and
the differences in the table are the cost of looking. Each run starts as it would in a fresh clone:
git's objects are packed, and benchsite has no working files.
"""

import argparse
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import yaml

from benchmarks.git import commit_everything, git
from benchmarks.history import add_copies
from benchmarks.measure import (
    BENCHSITE,
    compile_benchsite,
    describe_machine,
    measure,
    print_cells,
    print_table_heading,
)
from benchmarks.mock_process import Mock, running_mock
from benchmarks.tools import benchsite_tool, newest_summaries, write_items, write_task

_ITEMS = 200
_EDITED_ITEMS = 5
_RUN = [*BENCHSITE, "run", "sums.yaml"]
# Each place where runs can be stored maps to the value of `results` in benchsite.yaml.
_LAYOUTS = {"work tree": {}, "results branch": {"branch": "benchmarks"}}


@dataclass(frozen=True)
class Case:
    """This is a history in which the lookup has to search every run."""

    label: str
    reworded_items: int
    """In each run after the oldest, this many items have a request that no other run has."""
    edited_items: int
    """This many items are edited after the history is made, so their answers are in no run."""


_CASES = (
    Case(
        f"{_EDITED_ITEMS} answers are in no run",
        reworded_items=_EDITED_ITEMS,
        edited_items=_EDITED_ITEMS,
    ),
    Case("All answers are only in the oldest run", reworded_items=_ITEMS, edited_items=0),
)


@dataclass(frozen=True)
class Times:
    """These are the median wall times of `benchsite run`, in seconds."""

    reuse: float
    no_reuse: float
    reuse_with_one_run: float


def measure_case(case: Case, layout: str, runs: int, rounds: int) -> Times:
    """Make a long history and a history of one run, and time the commands in turns."""
    with running_mock(tls=False) as mock, tempfile.TemporaryDirectory() as temporary:
        short_project = Path(temporary) / "short"
        _create_project_with_one_run(short_project, mock, layout)
        long_project = Path(temporary) / "long"
        shutil.copytree(short_project, long_project)
        add_copies(long_project, runs - 1, case.reworded_items)
        measure([*BENCHSITE, "store"], long_project)
        for project in (short_project, long_project):
            write_items(project, _ITEMS, edited=case.edited_items)
            commit_everything(project, "Edit the items")
            git(project, "gc", "--quiet")

        reuse = []
        no_reuse = []
        reuse_with_one_run = []
        for _ in range(rounds):
            reuse.append(_time_run(long_project, "--reuse", mock, case.edited_items))
            no_reuse.append(_time_run(long_project, "--no-reuse", mock, _ITEMS))
            reuse_with_one_run.append(_time_run(short_project, "--reuse", mock, case.edited_items))
    return Times(median(reuse), median(no_reuse), median(reuse_with_one_run))


def _create_project_with_one_run(project: Path, mock: Mock, layout: str) -> None:
    """Make a git repository with the task in it, and commit one real run."""
    project.mkdir()
    write_task(project, _ITEMS)
    config = {"models": {"mock": {"base_url": mock.base_url}}, "results": _LAYOUTS[layout]}
    (project / "benchsite.yaml").write_text(yaml.safe_dump(config))
    git(project, "init", "--quiet", "--initial-branch=main")
    commit_everything(project, "Add the task")
    measure([*_RUN, "--commit"], project)


def _time_run(project: Path, flag: str, mock: Mock, expected_calls: int) -> float:
    """Return the wall time of one run. Exit if it makes the wrong calls, or an item fails."""
    # Delete the previous run, which would otherwise have every answer, and any working files.
    git(project, "clean", "--quiet", "--force", "-d", "-x")
    mock.traffic()  # This sets the mock's counts back to zero.
    cost = measure([*_RUN, flag], project)

    calls = mock.traffic().requests
    if calls != expected_calls:
        raise SystemExit(f"`run {flag}` made {calls} calls instead of {expected_calls}")
    (summary,) = newest_summaries(benchsite_tool(), project)
    passed = summary["counts"]["pass"]
    if passed != _ITEMS:
        raise SystemExit(f"`run {flag}` passed only {passed} of {_ITEMS} items")
    return cost.wall_seconds


def _print_row(label: str, times: Times) -> None:
    cells = [
        label,
        f"{times.reuse:.2f} s",
        f"{times.no_reuse:.2f} s",
        f"{times.reuse_with_one_run:.2f} s",
        f"{times.reuse - times.no_reuse:+.2f} s",
        f"{times.reuse - times.reuse_with_one_run:+.2f} s",
    ]
    print_cells(cells)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=1000, help="how many runs the history has")
    parser.add_argument("--rounds", type=int, default=5, help="how many runs each median is of")
    options = parser.parse_args()
    compile_benchsite()

    print(
        f"{options.runs:,} stored runs of {_ITEMS} items. "
        f"Wall time, medians of {options.rounds}. {describe_machine()}.\n"
    )
    labels = [
        "History",
        "`--reuse`",
        "`--no-reuse`",
        "`--reuse` with one stored run",
        "Added to `--no-reuse`",
        "Added to one stored run",
    ]
    print_table_heading(labels)
    for layout in _LAYOUTS:
        for case in _CASES:
            times = measure_case(case, layout, options.runs, options.rounds)
            _print_row(f"{case.label} ({layout})", times)


if __name__ == "__main__":
    main()

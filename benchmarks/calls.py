"""Measures how benchsite, promptfoo and Inspect schedule their calls to a model, and avoid them.

    bwrap --unshare-net --dev-bind / / python -m benchmarks.calls
    python -m benchmarks.calls --only rate-limit --peers inspect
    python -m benchmarks.calls --alone

It prints three Markdown tables: several models side by side, a server with a rate limit, and a
small edit to a suite that has already been run. `benchmarks.jobs` has each tool's settings.

promptfoo contacts its maker even when its telemetry is off. The first command prevents that, by
running the benchmark and its mock servers with no network but loopback.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.git import commit_everything, git
from benchmarks.jobs import Job, run_job
from benchmarks.measure import (
    TimeLimitReached,
    compile_benchsite,
    describe_machine,
    print_cells,
    print_table_heading,
)
from benchmarks.mock_process import running_mock
from benchmarks.tools import (
    Tool,
    benchsite_tool,
    newest_summaries,
    peer_tool,
    write_items,
    write_task,
)

_PEERS = ("promptfoo", "inspect")
_TABLES = ("side-by-side", "rate-limit", "edit")

# These are for the models that run side by side. One model needs ten batches of a second each.
_MODELS = 4
_ITEMS_PER_MODEL = 40
_CONCURRENCY_PER_MODEL = 4
_SLOW_DELAY_SECONDS = 1.0

# These are for the rate limit and the edit.
_ITEMS = 200
_CONCURRENCY = 32
_REQUESTS_PER_SECOND = 10
_DELAY_SECONDS = 0.2
_EDITED_ITEMS = 3
_ADDED_ITEMS = 2


def warm_up(tool: Tool) -> None:
    """Run one item, so that no timed run pays for reading the tool's code from the disk."""
    with running_mock(tls=False) as mock, _new_project(1) as (project, home):
        run_job(tool, Job([mock], concurrency=1), project, home)


def print_side_by_side(tools: Sequence[Tool]) -> None:
    """Print how much longer several models take than one, when each has a server of its own."""
    print(
        f"\n## Models side by side\n\nEach model gets {_ITEMS_PER_MODEL} items, "
        f"{_CONCURRENCY_PER_MODEL} at once, and each answer takes {_SLOW_DELAY_SECONDS:g} s. "
        "Wall times include start-up.\n"
    )
    print_table_heading(
        ["Tool", "1 model", f"{_MODELS} models", "Ratio", "Peak in flight at one server"]
    )
    for tool in tools:
        one_seconds, one_peak = _run_models(tool, 1)
        several_seconds, several_peak = _run_models(tool, _MODELS)
        cells = [
            tool.name,
            f"{one_seconds:.1f} s",
            f"{several_seconds:.1f} s",
            f"{several_seconds / one_seconds:.2f}",
            str(max(one_peak, several_peak)),
        ]
        print_cells(cells)


def _run_models(tool: Tool, models: int) -> tuple[float, int]:
    """Return the wall time for this many models, and the peak in flight at any one server."""
    with ExitStack() as stack:
        mocks = []
        for _ in range(models):
            mock = running_mock(tls=False, delay_seconds=_SLOW_DELAY_SECONDS)
            mocks.append(stack.enter_context(mock))
        project, home = stack.enter_context(_new_project(_ITEMS_PER_MODEL))

        cost = run_job(tool, Job(mocks, _CONCURRENCY_PER_MODEL), project, home)
        _require_passes(tool, project, models * _ITEMS_PER_MODEL)
        peak_in_flight = max(mock.traffic().peak_in_flight for mock in mocks)
    return cost.wall_seconds, peak_in_flight


def print_rate_limit(tools: Sequence[Tool], time_limit_seconds: float) -> None:
    """Print how each tool copes with a server that refuses requests and gives no hint."""
    ideal_seconds = _ITEMS / _REQUESTS_PER_SECOND
    print(
        f"\n## A rate limit\n\n{_ITEMS} items, up to {_CONCURRENCY} at once. The server accepts "
        f"{_REQUESTS_PER_SECOND} requests in any second, and answers them in "
        f"{_DELAY_SECONDS * 1000:.0f} ms. The rest get a bare 429. "
        f"The ideal time is {ideal_seconds:g} s.\n"
    )
    print_table_heading(
        ["Tool", "Attempts lost", "Wall time", "Multiple of the ideal", "Requests per answer"]
    )
    for tool in tools:
        print_cells([tool.name, *_rate_limit_cells(tool, ideal_seconds, time_limit_seconds)])


def _rate_limit_cells(tool: Tool, ideal_seconds: float, time_limit_seconds: float) -> list[str]:
    """Run one tool against a new rate-limited server, and return the figures for its row."""
    limited_mock = running_mock(
        tls=False, delay_seconds=_DELAY_SECONDS, requests_per_second=_REQUESTS_PER_SECOND
    )
    with limited_mock as mock, _new_project(_ITEMS) as (project, home):
        job = Job([mock], _CONCURRENCY, rate_limited=True)
        try:
            cost = run_job(tool, job, project, home, time_limit_seconds)
        except TimeLimitReached:
            traffic = mock.traffic()
            cells = [
                "unknown",
                f"stopped at {time_limit_seconds:g} s, with {traffic.answers} answers",
                f"over {time_limit_seconds / ideal_seconds:.2f}",
            ]
        else:
            traffic = mock.traffic()
            cells = [
                str(_ITEMS - _count_passes(tool, project)),
                f"{cost.wall_seconds:.1f} s",
                f"{cost.wall_seconds / ideal_seconds:.2f}",
            ]
    if traffic.answers:
        cells.append(f"{traffic.requests / traffic.answers:.2f}")
    else:
        cells.append("no answers")
    return cells


def print_edit(tools: Sequence[Tool]) -> None:
    """Print how many calls each tool makes to bring its results up to date after a small edit."""
    print(
        f"\n## Calls after an edit\n\n{_ITEMS} items are run, and the project is committed. Then "
        f"{_EDITED_ITEMS} items are edited and {_ADDED_ITEMS} are added. Every result was checked "
        f"to have {_ITEMS + _ADDED_ITEMS} right answers.\n"
    )
    print_table_heading(
        ["Tool", "In a fresh clone", "On the same disk", "In a fresh clone, with the cache in git"]
    )
    for tool in tools:
        with _committed_run(tool, cache_in_project=False) as (job, project, home):
            in_clone = _edit_and_run_in_clone(tool, job, project)
            on_same_disk = _edit_and_run(tool, job, project, home)
        cells = [tool.name, str(in_clone), str(on_same_disk)]
        if tool.is_peer:
            with _committed_run(tool, cache_in_project=True) as (job, project, _home):
                with_cache_in_git = _edit_and_run_in_clone(tool, job, project)
            cells.append(str(with_cache_in_git))
        else:
            cells.append("has no separate cache")
        print_cells(cells)


@contextmanager
def _committed_run(tool: Tool, *, cache_in_project: bool) -> Iterator[tuple[Job, Path, Path]]:
    """Run the task in a new repository, and commit it. Yield the job, the project and the home."""
    with running_mock(tls=False) as mock, _new_project(_ITEMS) as (project, home):
        job = Job([mock], _CONCURRENCY, keep_answers=True, cache_in_project=cache_in_project)
        git(project, "init", "--quiet")
        commit_everything(project, "Add the task")
        run_job(tool, job, project, home)
        _require_passes(tool, project, _ITEMS)
        commit_everything(project, "Add the settings and the results")
        yield job, project, home


def _edit_and_run_in_clone(tool: Tool, job: Job, project: Path) -> int:
    """Return the calls that the edit needs in a new clone, for a user whose home is empty."""
    clone = project.with_name("clone")
    git(project, "clone", "--quiet", ".", str(clone))
    empty_home = project.with_name("empty-home")
    return _edit_and_run(tool, job, clone, empty_home)


def _edit_and_run(tool: Tool, job: Job, project: Path, home: Path) -> int:
    """Edit the items, run the job again, and return the number of calls that it made."""
    (mock,) = job.mocks
    mock.traffic()  # This sets the mock's counts back to zero.
    write_items(project, _ITEMS + _ADDED_ITEMS, edited=_EDITED_ITEMS)
    run_job(tool, job, project, home)
    _require_passes(tool, project, _ITEMS + _ADDED_ITEMS)
    return mock.traffic().requests


@contextmanager
def _new_project(items: int) -> Iterator[tuple[Path, Path]]:
    """Yield a temporary folder with the task in it, and a path beside it for a home folder."""
    with tempfile.TemporaryDirectory() as temporary:
        project = Path(temporary) / "project"
        project.mkdir()
        write_task(project, items)
        yield project, Path(temporary) / "home"


def _count_passes(tool: Tool, project: Path) -> int:
    """Return the number of attempts that passed in the tool's newest results, over all models."""
    return sum(summary["counts"]["pass"] for summary in newest_summaries(tool, project))


def _require_passes(tool: Tool, project: Path, expected: int) -> None:
    """Exit unless the tool's newest results have this many attempts that passed."""
    passed = _count_passes(tool, project)
    if passed != expected:
        raise SystemExit(f"{tool.name} passed {passed} attempts instead of {expected}")


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--only", nargs="+", choices=_TABLES, default=_TABLES, help="measure only these tables"
    )
    parser.add_argument(
        "--peers", nargs="+", choices=_PEERS, default=_PEERS, help="run only these peers"
    )
    parser.add_argument("--alone", action="store_true", help="run no peers")
    parser.add_argument(
        "--time-limit", type=float, default=100, help="seconds a tool gets with the rate limit"
    )
    return parser.parse_args()


def main() -> None:
    options = _parse_options()
    compile_benchsite()
    tools = [benchsite_tool()]
    if not options.alone:
        tools.extend(peer_tool(name) for name in options.peers)

    for tool in tools:
        warm_up(tool)

    print(f"Each figure is from one run. {describe_machine()}.")
    if "side-by-side" in options.only:
        print_side_by_side(tools)
    if "rate-limit" in options.only:
        print_rate_limit(tools, options.time_limit)
    if "edit" in options.only:
        print_edit(tools)


if __name__ == "__main__":
    main()

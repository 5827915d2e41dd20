"""Measures a run through a trivial function, beside the same run through a command.

    python -m benchmarks.function_model

Both are the same few lines of Python. Each time is that of the whole `benchsite run`.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.large_table import write_csv
from benchmarks.measure import (
    BENCHSITE,
    compile_benchsite,
    describe_machine,
    measure,
    print_cells,
    print_table_heading,
)

_SUITE = """
dataset: sums.csv
prompt: "{{ question }}"
checks: [{type: equals, value: "{{ answer }}"}]
"""
_APPLICATION = """
import json
import sys


def add_one(prompt):
    return str(int(prompt.split()[3]) + 1)


def answer(request):
    return add_one(request.prompt)


if __name__ == "__main__":
    print(add_one(json.load(sys.stdin)["messages"][-1]["content"]))
"""


def write_project(folder: Path, item_count: int, python: str) -> None:
    """Make a project with one suite, and with the same application as two kinds of model."""
    (folder / "suites").mkdir()
    (folder / "suites/sums.yaml").write_text(_SUITE)
    write_csv(folder / "suites/sums.csv", item_count)
    (folder / "app.py").write_text(_APPLICATION)
    models = {
        "function": {"function": "app.py:answer", "python": python},
        "command": {"command": [python, "app.py"], "watch": ["app.py"]},
    }
    (folder / "benchsite.yaml").write_text(json.dumps({"models": models}))


def time_run(folder: Path, model: str) -> float:
    """Return the seconds that a run takes. Raise RuntimeError unless every item passes."""
    seconds = measure([*BENCHSITE, "run", "--model", model], folder).wall_seconds
    (run_file,) = folder.glob("results/*/*/*/run.json")
    if json.loads(run_file.read_text())["summary"]["score"] != 1:
        raise RuntimeError(f"the {model} did not pass every item")
    shutil.rmtree(folder / "results")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--items", type=int, default=2000, help="the size of the suite")
    parser.add_argument("--rounds", type=int, default=3, help="how many runs each median is of")
    parser.add_argument("--python", default=sys.executable, help="the application's interpreter")
    options = parser.parse_args()
    compile_benchsite()

    times_by_model: dict[str, list[float]] = {"function": [], "command": []}
    with tempfile.TemporaryDirectory() as temporary:
        write_project(Path(temporary), options.items, options.python)
        for _ in range(options.rounds):
            for model, times in times_by_model.items():
                times.append(time_run(Path(temporary), model))

    function_seconds = median(times_by_model["function"])
    command_seconds = median(times_by_model["command"])
    print(f"Wall time, medians of {options.rounds}. {describe_machine()}.\n")
    print_table_heading(["Items", "`function`", "`command`", "Ratio"])
    ratio = f"{function_seconds / command_seconds:.3f}"
    print_cells(
        [f"{options.items:,}", f"{function_seconds:.2f} s", f"{command_seconds:.1f} s", ratio]
    )


if __name__ == "__main__":
    main()

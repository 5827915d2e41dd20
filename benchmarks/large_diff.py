"""What a diff of two large runs costs in a long history, against merely parsing those two.

python -m benchmarks.large_diff
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import BENCHSITE, as_installed, machine, measure

_ROOT = Path(__file__).parents[1]
_ADD = """
import sys
from pathlib import Path
from benchmarks import history
from benchsite.project.project import Project
from benchsite.project.running import Request, plan_runs

folder, items, runs = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
history.write_suites(folder, ["large"], items)
(plan,) = plan_runs(Project.open(folder / "benchsite.yaml"), Request(suites=["large"], models=["c"]))
for number in (runs, runs + 1):
    history.add_run(folder, plan, number)
    history.commit(folder, "Add a large run")
"""
_PARSE = """
import glob, json, sys
for path in glob.glob("results/large/*/*/" + sys.argv[1]):
    with open(path, encoding="utf-8") as file:
        lines = [json.loads(line) for line in file]
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--items", type=int, default=15_000)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument(
        "--keep", type=Path, help="make the repository here, or use the one that is"
    )
    options = parser.parse_args()
    as_installed()
    with tempfile.TemporaryDirectory() as temporary:
        folder, runs = options.keep or Path(temporary) / "project", str(options.runs)
        if not folder.exists():
            measure(
                [sys.executable, "-m", "benchmarks.history", str(folder), "0", runs, "100", "1"],
                _ROOT,
            )
            measure([sys.executable, "-c", _ADD, str(folder), str(options.items), runs], _ROOT)
        small = Path(temporary) / "small"
        measure(
            [sys.executable, "-m", "benchmarks.history", str(small), "0", "11", "10", "1"], _ROOT
        )
        commands = {
            "diff": ([*BENCHSITE, "diff", "HEAD~1", "HEAD"], folder),
            "start-up": ([*BENCHSITE, "diff", "HEAD~1", "HEAD"], small),
            "bundles": ([sys.executable, "-c", _PARSE, "*.jsonl"], folder),
            "items": ([sys.executable, "-c", _PARSE, "items.jsonl"], folder),
            "python": ([sys.executable, "-c", _PARSE, "nothing"], folder),
        }
        taken = [
            {name: measure(*command).cpu for name, command in commands.items()}
            for _ in range(options.rounds)
        ]
    cpu = {name: median(one[name] for one in taken) for name in commands}
    print(f"CPU, medians of {options.rounds}. {machine()}.\n")
    print("| Work | CPU | The diff, less start-up, over this |\n|---|---:|---:|")
    print(
        f"| `diff` of two {options.items:,}-item runs, among {options.runs:,} | {cpu['diff']:.2f} s | |"
    )
    print(f"| Start-up: `diff` of two 10-item runs | {cpu['start-up']:.2f} s | |")
    for name, what in (("bundles", "the two bundles"), ("items", "only their `items.jsonl`")):
        parsing = cpu[name] - cpu["python"]
        print(
            f"| `json.loads` on {what} | {parsing:.2f} s | {(cpu['diff'] - cpu['start-up']) / parsing:.1f} |"
        )


if __name__ == "__main__":
    main()

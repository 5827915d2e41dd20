"""What `benchsite build` costs as history grows, against merely parsing the same results.

python -m benchmarks.site_build
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import BENCHSITE, as_installed, machine, measure

_PARSE = """
import glob, json
for path in glob.glob("results/*/*/*/items.jsonl"):
    with open(path, encoding="utf-8") as file:
        items = [json.loads(line) for line in file]
"""


def figures(runs: int, items: int, in_a_commit: int, rounds: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / "project"

        def grow(first: int, last: int) -> None:
            numbers = map(str, (first, last, items, in_a_commit))
            measure(
                [sys.executable, "-m", "benchmarks.history", str(folder), *numbers],
                Path(__file__).parents[1],
            )

        grow(0, runs)
        parses, colds, agains = [], [], []
        for added in range(runs, runs + rounds):
            for made in ("site", ".benchsite"):
                shutil.rmtree(folder / made, ignore_errors=True)
            parses.append(measure([sys.executable, "-c", _PARSE], folder))
            colds.append(measure([*BENCHSITE, "build"], folder))
            grow(added, added + 1)
            agains.append(measure([*BENCHSITE, "build"], folder))
        size = sum(path.stat().st_size for path in (folder / "site").rglob("*") if path.is_file())
    parse, cold, again = (median(cost.cpu for cost in costs) for costs in (parses, colds, agains))
    return {
        "Parsing every items.jsonl": f"{parse:.2f} s",
        "A cold build": f"{cold:.2f} s",
        "Cold build / parsing": f"{cold / parse:.1f}",
        "Cold build for each run": f"{cold / runs * 1000:.1f} ms",
        "A rebuild after one new run": f"{again:.2f} s",
        "Rebuild / cold build": f"{again / cold:.3f}",
        "Peak memory": f"{max(cost.megabytes for cost in colds + agains):.0f} MB",
        "The site": f"{size / 1e6:.0f} MB",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, nargs="+", default=[100, 300, 1000])
    parser.add_argument("--items", type=int, default=500)
    parser.add_argument("--runs-in-a-commit", type=int, default=1, help="1 makes the most pages")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    as_installed()
    columns = [
        figures(runs, options.items, options.runs_in_a_commit, options.rounds)
        for runs in options.runs
    ]
    print(
        f"Runs of {options.items} items. Whole-process CPU, medians of {options.rounds}. {machine()}.\n"
    )
    print("| Runs |", " | ".join(f"{runs:,}" for runs in options.runs), "|")
    print("|---|" + "---:|" * len(columns))
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")


if __name__ == "__main__":
    main()

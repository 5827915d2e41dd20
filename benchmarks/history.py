"""Makes a repository with a long, seeded history of made-up runs: two suites on five models.

python -m benchmarks.history FOLDER FIRST LAST ITEMS RUNS_IN_A_COMMIT
"""

import random
import subprocess
import sys
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from benchsite.project.project import Project
from benchsite.project.running import Request, plan_runs
from benchsite.records.outcome import Exchange, Outcome, Output, Turn, Usage, Verdict
from benchsite.records.result import Attempt, ItemResult
from benchsite.records.run import Provenance, Run
from benchsite.records.summary import summarise
from benchsite.runner.plan import Plan
from benchsite.store.bundle import write_bundle

_SUITES = ("sums", "more-sums")
_SKILLS = {"a": 0.45, "b": 0.6, "c": 0.65, "d": 0.8, "e": 0.9}
_NOISE = 0.04
_START = datetime(2024, 1, 1, tzinfo=UTC)
_WORKING = "To find the total, take the first number and count on by the second. " * 3


def git(folder: Path, *arguments: str) -> None:
    identity = [
        "-c",
        "user.name=benchmark",
        "-c",
        "user.email=benchmark@localhost",
        "-c",
        "gc.auto=0",
    ]
    subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL
    )


def commit(folder: Path, message: str) -> None:
    git(folder, "add", "benchsite.yaml", "suites", "results")
    git(folder, "commit", "--quiet", "--message", message)


def write_suites(folder: Path, names: Sequence[str], items: int) -> None:
    rows = "".join(f"item-{n:05},group-{n % 8},What is {n} + 1?,{n + 1}\n" for n in range(items))
    (folder / "suites" / f"{items}.csv").write_text(f"id,group,question,answer\n{rows}")
    checks = [{"type": "number", "value": "{{ answer }}"}]
    suite = {"dataset": f"{items}.csv", "prompt": "{{ question }}", "checks": checks}
    for name in names:
        (folder / "suites" / f"{name}.yaml").write_text(yaml.safe_dump(suite))


def start(folder: Path, items: int) -> None:
    (folder / "suites").mkdir(parents=True)
    write_suites(folder, _SUITES, items)
    models = {name: {"base_url": "http://127.0.0.1:9/v1"} for name in _SKILLS}
    (folder / "benchsite.yaml").write_text(yaml.safe_dump({"models": models}))
    git(folder, "init", "--quiet")


def add_run(folder: Path, plan: Plan, number: int) -> None:
    chance, results, outputs = random.Random(number), [], []
    for at, case in enumerate(plan.cases):
        item = case.item
        passed = (at * 0.618034 % 1 < _SKILLS[plan.subject.name]) != (chance.random() < _NOISE)
        verdict = (
            Verdict("pass")
            if passed
            else Verdict("fail", f"expected {at + 1}, got 0", "wrong_answer")
        )
        latency = round(chance.uniform(200, 900), 2)
        attempt = Attempt(
            "pass" if passed else "fail",
            float(passed),
            verdict.reason,
            latency,
            90.5,
            20,
            50,
            cost=1e-5,
        )
        results.append(
            ItemResult(
                id=item.id, group=item.group, fingerprint=item.fingerprint, attempts=[attempt]
            )
        )
        outcome = Outcome(
            turns=[Turn(text=f"{_WORKING}Answer: {(at + 1) * passed}", finish_reason="stop")],
            usage=Usage(input_tokens=20, output_tokens=50),
            exchanges=[
                Exchange(
                    route="/chat/completions", request={"model": plan.subject.name}, status=200
                )
            ],
        )
        outputs.append(Output(item.id, 0, outcome, [verdict]))
    time = _START + timedelta(hours=number)
    run = Run(
        id=f"{time:%Y%m%d-%H%M%S}-000-{number:08x}",
        suite=plan.suite.id,
        model=plan.subject.name,
        complete=True,
        summary=summarise(results),
        settings=plan.settings,
        fingerprints=plan.fingerprints,
        provenance=Provenance(started=time, finished=time, benchsite="benchmark"),
    )
    home = folder / "results" / run.suite / run.model / run.id
    write_bundle(
        home,
        folder / ".benchsite" / run.id,
        run,
        results,
        (case.item for case in plan.cases),
        outputs,
    )


def grow(folder: Path, first: int, last: int, items: int, in_a_commit: int) -> None:
    if not first:
        start(folder, items)
    plans = plan_runs(Project.open(folder / "benchsite.yaml"), Request())
    for number in range(first, last):
        add_run(folder, plans[number % len(plans)], number)
        if (number + 1) % in_a_commit == 0 or number + 1 == last:
            commit(folder, f"Add runs up to {number + 1}")


if __name__ == "__main__":
    grow(Path(sys.argv[1]), *map(int, sys.argv[2:]))

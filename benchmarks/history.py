"""Makes a git repository with a long history of made-up runs, for the other benchmarks to read.

    python -m benchmarks.history FOLDER --runs 100 --items 500

The project has two suites of sums and five models. Runs are numbered from 0, and a run's number
seeds its results, so the same command always makes the same history. No model is called.

`add_copies` makes another kind of history, by copying a run that benchsite really made.
"""

import argparse
import random
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from benchmarks.git import git
from benchsite.project.planning import RunRequest
from benchsite.project.project import Project
from benchsite.project.running import plan_runs
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Item
from benchsite.records.names import new_run_id
from benchsite.records.outcome import Exchange, Outcome, Output, Turn, Usage, Verdict
from benchsite.records.result import Attempt, ItemResult, items_fingerprint
from benchsite.records.run import Provenance, Run
from benchsite.records.summary import summarise
from benchsite.runner.plan import Plan
from benchsite.store.bundle import write_bundle

_SUITES = ("sums", "more-sums")
_GROUP_COUNT = 8
# Each model gets this share of the items right.
_SKILL_BY_MODEL = {"a": 0.45, "b": 0.6, "c": 0.65, "d": 0.8, "e": 0.9}
# Each result is flipped with this probability, so that two runs differ a little.
_NOISE = 0.04
# The fractional parts of multiples of this number spread evenly between 0 and 1.
_GOLDEN_RATIO_FRACTION = 0.618034
FIRST_RUN_TIME = datetime(2024, 1, 1, tzinfo=UTC)
# This gives each answer a realistic length.
_EXPLANATION = "To find the total, take the first number and count on by the second. " * 3


def add_runs(folder: Path, numbers: range, items: int, runs_per_commit: int) -> None:
    """Add and commit runs, going round the suites and models. Run 0 creates the project."""
    if numbers.start == 0:
        _create_project(folder, items)
    plans = plan_runs(Project.open(folder / "benchsite.yaml"), RunRequest())
    for number in numbers:
        plan = plans[number % len(plans)]
        write_run(folder, plan, number, _SKILL_BY_MODEL[plan.model.name])
        run_count = number + 1
        if run_count % runs_per_commit == 0 or run_count == numbers.stop:
            _commit(folder, f"Add runs up to {run_count}")


def add_large_runs(folder: Path, numbers: range, items: int) -> None:
    """Add a suite called "large" to the project, and commit runs of it on one model, one by one."""
    write_suites(folder, ["large"], items)
    request = RunRequest(suites=["large"], models=["c"])
    (plan,) = plan_runs(Project.open(folder / "benchsite.yaml"), request)
    for number in numbers:
        write_run(folder, plan, number, _SKILL_BY_MODEL[plan.model.name])
        _commit(folder, "Add a large run")


def add_copies(folder: Path, copies: int, reworded_items: int) -> None:
    """Write newer copies of the project's only run to the work tree, without committing them.

    In each copy, the first `reworded_items` items have a prompt that no other run has.
    """
    (original,) = Project.open(folder / "benchsite.yaml").results.stored().bundles_or_raise()
    results = original.items()
    items_by_id = original.inputs()
    items = [items_by_id[result.id] for result in results]
    outputs = []
    for outputs_of_item in original.outputs().values():
        outputs.extend(outputs_of_item)

    model_folder = (folder / original.path).parent
    run_id = original.run.id
    for number in range(copies):
        new_items = list(items)
        new_results = list(results)
        for index in range(reworded_items):
            new_items[index], new_results[index] = _reword(items[index], results[index], number)

        now = datetime.now(UTC)
        run_id = new_run_id(now, [run_id])
        provenance = replace(original.run.provenance, started=now, finished=now)
        fingerprints = replace(original.run.fingerprints, items=items_fingerprint(new_items))
        run = replace(original.run, id=run_id, provenance=provenance, fingerprints=fingerprints)
        staging_folder = folder / ".benchsite" / run_id
        write_bundle(model_folder / run_id, staging_folder, run, new_results, new_items, outputs)


def _reword(item: Item, result: ItemResult, number: int) -> tuple[Item, ItemResult]:
    """Return an item and its result as they would be if the prompt had `number` added to it."""
    (message,) = item.messages
    new_message = message | {"content": f"{message['content']} (wording {number})"}
    new_fingerprint = fingerprint(new_message)
    new_item = replace(item, messages=[new_message], fingerprint=new_fingerprint)

    (attempt,) = result.attempts
    new_attempt = replace(attempt, request=new_fingerprint[: len(attempt.request)])
    new_result = replace(result, attempts=[new_attempt], fingerprint=new_fingerprint)
    return new_item, new_result


def _create_project(folder: Path, items: int) -> None:
    """Write the suites and benchsite.yaml, and start a git repository."""
    (folder / "suites").mkdir(parents=True)
    write_suites(folder, _SUITES, items)
    models = {name: {"base_url": "http://127.0.0.1:9/v1"} for name in _SKILL_BY_MODEL}
    (folder / "benchsite.yaml").write_text(yaml.safe_dump({"models": models}))
    git(folder, "init", "--quiet")


def write_suites(folder: Path, names: Sequence[str], items: int) -> None:
    """Write suites that share one data set, in which item N asks for N + 1."""
    lines = ["id,group,question,answer\n"]
    for index in range(items):
        group = index % _GROUP_COUNT
        lines.append(f"item-{index:05},group-{group},What is {index} + 1?,{index + 1}\n")
    data_file = f"{items}.csv"
    (folder / "suites" / data_file).write_text("".join(lines))

    checks = [{"type": "number", "value": "{{ answer }}"}]
    suite = {"dataset": data_file, "prompt": "{{ question }}", "checks": checks}
    for name in names:
        (folder / "suites" / f"{name}.yaml").write_text(yaml.safe_dump(suite))


def write_run(folder: Path, plan: Plan, number: int, skill: float) -> None:
    """Make up the results of a plan (one suite on one model), and store them as run `number`.

    The model gets about the share `skill` of the items right.
    """
    generator = random.Random(number)
    model = plan.model.name
    items = [case.item for case in plan.cases]
    results = []
    outputs = []
    for index, item in enumerate(items):
        result, output = _make_up_attempt(item, index, plan, skill, generator)
        results.append(result)
        outputs.append(output)

    time = FIRST_RUN_TIME + timedelta(hours=number)
    run = Run(
        id=f"{time:%Y%m%d-%H%M%S}-000-{number:08x}",
        suite=plan.suite.id,
        model=model,
        complete=True,
        summary=summarise(results),
        settings=plan.settings,
        fingerprints=plan.fingerprints,
        provenance=Provenance(started=time, finished=time, benchsite="benchmark"),
    )
    bundle_folder = folder / "results" / run.suite / run.model / run.id
    staging_folder = folder / ".benchsite" / run.id
    write_bundle(bundle_folder, staging_folder, run, results, items, outputs)


def _make_up_attempt(
    item: Item, index: int, plan: Plan, skill: float, generator: random.Random
) -> tuple[ItemResult, Output]:
    """Return the result and the full output of one attempt at the item that asks for index + 1."""
    difficulty = index * _GOLDEN_RATIO_FRACTION % 1
    passed = difficulty < skill
    if generator.random() < _NOISE:
        passed = not passed
    if passed:
        answer = index + 1
        verdict = Verdict("pass")
    else:
        answer = 0
        verdict = Verdict("fail", f"expected {index + 1}, got 0", "wrong_answer")

    usage = Usage(input_tokens=20, output_tokens=50)
    price = plan.model.settings.price
    # A dearer model is slower too, so that a chart of latency has something to show.
    dollars_per_million = price.output if price else 0.2
    attempt = Attempt(
        status="pass" if passed else "fail",
        score=float(passed),
        reason=verdict.reason,
        latency_ms=round(generator.uniform(200, 900) * (1 + dollars_per_million) ** 0.5, 2),
        ttft_ms=90.5,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cost=dollars_per_million * 50 / 1e6,
    )
    result = ItemResult(
        id=item.id, group=item.group, fingerprint=item.fingerprint, attempts=[attempt]
    )
    outcome = Outcome(
        turns=[Turn(text=f"{_EXPLANATION}Answer: {answer}", finish_reason="stop")],
        usage=usage,
        exchanges=[
            Exchange(route="/chat/completions", request={"model": plan.model.name}, status=200)
        ],
    )
    return result, Output(item.id, 0, outcome, [verdict])


def _commit(folder: Path, message: str) -> None:
    git(folder, "add", "benchsite.yaml", "suites", "results")
    git(folder, "commit", "--quiet", "--message", message)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, required=True, help="how many runs to add")
    parser.add_argument("--items", type=int, required=True, help="how many items a suite has")
    parser.add_argument("--first", type=int, default=0, help="how many runs there are already")
    parser.add_argument("--runs-per-commit", type=int, default=1)
    parser.add_argument("--large", action="store_true", help='add runs of a new suite, "large"')
    options = parser.parse_args()
    numbers = range(options.first, options.first + options.runs)
    if options.large:
        add_large_runs(options.folder, numbers, options.items)
    else:
        add_runs(options.folder, numbers, options.items, options.runs_per_commit)


if __name__ == "__main__":
    main()

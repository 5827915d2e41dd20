"""Makes a git repository with the history of a made-up public leaderboard.

    python -m benchmarks.public_board FOLDER --models 25 --suites 8 --commits 60

Each of the first commits submits one model, with its runs of every suite. Each later commit updates
one model, which sometimes makes it worse. The same command always makes the same results, and no
model is called.
"""

import argparse
import os
import random
from datetime import timedelta
from pathlib import Path

import yaml

from benchmarks.git import commit_everything, git
from benchmarks.history import FIRST_RUN_TIME, write_run, write_suites
from benchsite.project.planning import RunRequest
from benchsite.project.project import Project
from benchsite.project.running import plan_runs

_SUITES = ("algebra", "coding", "facts", "geometry", "logic", "reading", "safety", "tools")
_FAMILIES = ("alder", "birch", "cedar", "elm", "fir", "hazel", "juniper", "larch", "maple")
_SIZES = ("3b", "8b", "24b", "70b")
_LICENSES = ("apache-2.0", "mit", "proprietary")
# One model in this many lacks the last suite.
_INCOMPLETE_MODEL_SPACING = 12
_SKILL_CHANGES = (-0.12, 0.0, 0.01, 0.06)


class PublicBoard:
    """This adds commits to the leaderboard's repository."""

    def __init__(self, folder: Path, suites: int, items: int) -> None:
        """Create the repository, with its suites and no model."""
        self._folder = folder
        self._suites = _SUITES[:suites]
        self._generator = random.Random(0)
        self._today = FIRST_RUN_TIME
        self._settings_by_model: dict[str, dict] = {}
        self._skill_by_model: dict[str, float] = {}
        (folder / "suites").mkdir(parents=True)
        (folder / "models").mkdir()
        write_suites(folder, self._suites, items)
        (folder / "benchsite.yaml").write_text("title: A made-up leaderboard\n")
        (folder / ".gitignore").write_text("/site\n/.benchsite\n")
        git(folder, "init", "--quiet")

    def submit_model(self) -> None:
        """Commit a new model, with its runs."""
        number = len(self._settings_by_model)
        family_index = number % len(_FAMILIES)
        family = _FAMILIES[family_index]
        size_index = self._generator.randrange(len(_SIZES))
        name = f"{family}-{number // len(_FAMILIES) + 1}-{_SIZES[size_index]}"
        price = round(0.3 * 3.5**size_index * self._generator.uniform(0.5, 2), 2)
        settings = {
            "base_url": "http://127.0.0.1:9/v1",
            "price": {"input": 0, "output": price},
            "labels": {"size": _SIZES[size_index]},
            "about": {
                "organization": f"{family.title()} lab",
                "license": _LICENSES[family_index % len(_LICENSES)],
            },
        }
        if number % _INCOMPLETE_MODEL_SPACING == _INCOMPLETE_MODEL_SPACING - 1:
            settings["suites"] = list(self._suites[:-1] or self._suites)
        self._settings_by_model[name] = settings
        self._skill_by_model[name] = 0.42 + 0.11 * size_index + self._generator.uniform(0, 0.16)
        self._run_and_commit(name, f"Add {name}")

    def update_model(self) -> None:
        """Commit a newer checkpoint of one of the models, with its new runs."""
        name = self._generator.choice(list(self._settings_by_model))
        checkpoint = f"{self._today:%m%d}"
        self._settings_by_model[name]["model"] = f"{name}-{checkpoint}"
        self._skill_by_model[name] += self._generator.choice(_SKILL_CHANGES)
        self._run_and_commit(name, f"Update {name} to checkpoint {checkpoint}")

    def _run_and_commit(self, name: str, message: str) -> None:
        """Write a model's file and a run of each of its suites, and commit them."""
        settings = self._settings_by_model[name]
        (self._folder / "models" / f"{name}.yaml").write_text(yaml.safe_dump(settings))
        request = RunRequest(suites=settings.get("suites", self._suites), models=[name])
        plans = plan_runs(Project.open(self._folder / "benchsite.yaml"), request)
        # A run's number is also its time, in hours. There is one commit a day.
        first_number = (self._today - FIRST_RUN_TIME) // timedelta(hours=1)
        for number, plan in enumerate(plans, start=first_number):
            difficulty = random.Random(plan.suite.id).uniform(-0.08, 0.2)
            talent = random.Random(plan.name).uniform(-0.06, 0.06)
            skill = self._skill_by_model[name] - difficulty + talent
            write_run(self._folder, plan, number, skill)
        os.environ["GIT_COMMITTER_DATE"] = (self._today + timedelta(hours=12)).isoformat()
        commit_everything(self._folder, message)
        self._today += timedelta(days=1)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", type=int, default=25)
    parser.add_argument("--suites", type=int, default=8, choices=range(1, len(_SUITES) + 1))
    parser.add_argument("--items", type=int, default=200, help="how many items a suite has")
    parser.add_argument("--commits", type=int, default=0, help="the default is one for each model")
    options = parser.parse_args()
    board = PublicBoard(options.folder, options.suites, options.items)
    for _ in range(options.models):
        board.submit_model()
    for _ in range(options.commits - options.models):
        board.update_model()


if __name__ == "__main__":
    main()

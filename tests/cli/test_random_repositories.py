"""Two rules hold in a repository that is built from random ordinary steps.

1. If the head's files give clearly worse answers than the base's, the gate is not green, unless
   someone accepted or retired that in so many words.
2. If they give answers as good, and both were measured, it is green.

Set BENCHSITE_TEST_REPOSITORIES to a number, such as 500, for a long run.
"""

import os
import random
import shutil
from collections import Counter

import pytest

from tests.support.needs import need
from tests.support.random_repository import RandomRepository, is_bad

pytestmark = pytest.mark.slow

REPOSITORY_COUNT = int(os.environ.get("BENCHSITE_TEST_REPOSITORIES", "4"))
STEP_COUNT = 25
CHANCE_OF_MEASURING = 0.6
WEIGHT_BY_STEP = {
    "edit_prompt": 12,
    "edit_model": 6,
    "edit_docs": 4,
    "add_model": 1,
    "add_suite": 1,
    "rename_model": 2,
    "rename_suite": 2,
    "take_out_model": 2,
    "move_results": 2,
    "move_project": 2,
    "measure_again": 1,
    "store": 1,
    "accept": 4,
    "start_branch": 5,
    "switch_branch": 3,
    "catch_up": 4,
    "land": 10,
    "revert": 5,
}


class Referee:
    """This takes the steps, and knows what the gate may and may not do after each."""

    def __init__(self, repository):
        self.repository = repository
        self.rules_applied = Counter()
        self._measured_commits = set()
        self._setups_seen = set()
        self._accepted = []
        """Each entry has the head's setups when `accept` ran, and all the setups seen by then."""
        self._note_commit()

    def take_step(self):
        repository = self.repository
        rng = repository.rng
        (step,) = rng.choices(list(WEIGHT_BY_STEP), list(WEIGHT_BY_STEP.values()))
        # Most work is done on a branch.
        if repository.branch == "main" and rng.random() < 0.75:
            step = "start_branch"
        repository.log.append(f"{repository.branch}: {step}")
        if step == "accept":
            self._accept()
        else:
            getattr(repository, step)()
        if rng.random() < CHANCE_OF_MEASURING:
            repository.log.append("  and measure")
            repository.measure()
        self._note_commit()

    def _accept(self):
        repository = self.repository
        base = repository.top.git("merge-base", "main", "HEAD")
        repository.project("accept", base, "--reason", "Known", code=None)
        repository.top.commit("Accept")
        self._accepted.append((repository.files_at("HEAD").setups, set(self._setups_seen)))

    def _note_commit(self):
        """Remember the checked-out commit's setups, and whether they are all measured."""
        repository = self.repository
        commit = repository.top.git("rev-parse", "HEAD")
        self._setups_seen.update(repository.files_at(commit).setups.values())
        if repository.project("status", "--check", code=None).code == 0:
            self._measured_commits.add(commit)
        else:
            self._measured_commits.discard(commit)

    def check_the_gate(self):
        """Compare a branch with where it left main, or main with its previous commit."""
        repository = self.repository
        head = repository.top.git("rev-parse", "HEAD")
        if repository.branch == "main":
            base = repository.top.git("rev-list", "--first-parent", "-2", "HEAD").split()[-1]
            sides = [base]
        else:
            base = repository.top.git("merge-base", "main", "HEAD")
            sides = repository.rng.choice([[], [base, head]])
        if base == head:
            return

        result = repository.project("diff", *sides, "--gate", code=None)
        report = "\n".join([*repository.log, f"diff {sides}", result.out[-3000:], result.err])
        base_files = repository.files_at(base)
        head_files = repository.files_at(head)
        losses = self._losses(base_files, head_files)
        if any(self._must_fail(loss, base, head, result) for loss in losses):
            self.rules_applied["not green"] += 1
            assert result.code != 0, report
        elif not losses and {base, head} <= self._measured_commits:
            self.rules_applied["green"] += 1
            assert result.code == 0, report

    def _losses(self, base_files, head_files):
        """Return the key and both setups of each result that got worse or went, unless retired."""
        losses = []
        for key, before in base_files.setups.items():
            successor = head_files.successor(key)
            if successor is None:
                if not head_files.is_retired(key):
                    losses.append((key, before, None))
            elif is_bad(*head_files.setups[successor]) and not is_bad(*before):
                losses.append((successor, before, head_files.setups[successor]))
        return losses

    def _must_fail(self, loss, base, head, result):
        """Return whether nothing excuses a green gate after this loss."""
        _key, before, after = loss
        for accepted_setups, setups_seen in self._accepted:
            was_accepted = after is None or after in accepted_setups.values()
            if was_accepted and before in setups_seen:
                return False
        if base in self._measured_commits:
            return True
        # What has never been run on either side is left to `status --check`, and the diff says so.
        was_never_run = "Never measured" in result.out and head not in self._measured_commits
        return after is not None and not was_never_run


@pytest.mark.parametrize("seed", range(REPOSITORY_COUNT))
def test_the_gate_is_green_only_when_it_should_be(tmp_path, server, seed):
    need(shutil.which("git"), "git is not installed")
    referee = Referee(RandomRepository(tmp_path / "repository", server, random.Random(seed)))
    for _ in range(STEP_COUNT):
        referee.take_step()
        referee.check_the_gate()
    print(f"\nrules applied: {dict(referee.rules_applied)}")
    assert referee.rules_applied

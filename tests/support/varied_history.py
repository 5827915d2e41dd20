"""Writes a seeded history of runs that have everything a comparison has to cope with.

The runs are made up, and no model is called. They have repeats, grades, errors, edited, added and
removed items, classes, named scores, revised checks, reused answers, and changing gates.
"""

import random
from datetime import UTC, datetime, timedelta

from benchsite.records.fingerprint import fingerprint
from benchsite.records.result import (
    Attempt,
    ItemResult,
    Labelling,
    Reuse,
    items_code_fingerprint,
    items_fingerprint,
)
from benchsite.records.run import (
    Calls,
    Fingerprints,
    Gates,
    ModelIdentity,
    Provenance,
    Run,
    Settings,
    Setup,
    settings_fingerprint,
)
from benchsite.records.summary import summarise
from benchsite.store.bundle import write_bundle

MODELS = ("a", "b")
ITEM_COUNTS = {"plain": 80, "repeated": 40, "graded": 48, "labelled": 60}
LABELS = ("refund", "billing", "other")
GATES = (
    {},
    {"alpha": 0.2, "min_coverage": 0.7},
    {"min_drop": 0.1, "min_coverage": 0.8},
    {"slices": False, "min_coverage": 0.6},
)


class VariedHistory:
    """Each call of `add_commit` commits new runs of most suites and models."""

    def __init__(self, repo, seed):
        self.repo = repo
        self.rng = random.Random(seed)
        self.commits = []
        self.runs = []
        (repo.path / "suites/sums.yaml").unlink()
        for suite in ITEM_COUNTS:
            repo.suite(1, name=suite)

    def add_commit(self):
        self.repo.configure(MODELS, gates=self.rng.choice(GATES))
        for suite in ITEM_COUNTS:
            for model in MODELS:
                if not self.commits or self.rng.random() < 0.85:
                    self._write_run(suite, model)
        self.commits.append(self.repo.commit(f"Commit {len(self.commits)}")[:7])

    def _write_run(self, suite, model):
        rng = self.rng
        time = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=len(self.runs))
        earlier = [run for run in self.runs if run.key == (suite, model)]
        traits = {
            "skill": rng.choice([0.75, 0.75, 0.72, 0.5, 0.9]),
            "noise": rng.choice([0, 0, 0.03, 0.1]),
            "weak_part": rng.choice([None, None, 0]),
            "errors": rng.choice([0, 0, 0, 0.03, 0.25]),
            "edits": rng.choice([0, 0, 0, 0.03, 0.4]),
            "repeats": rng.choice([2, 3, 5]) if suite == "repeated" else 1,
            "grade_steps": rng.choice([4, 10, None]),
            "revisions": rng.choice([None, None, None, {"number": 2}]),
            "reuses": rng.choice(earlier) if earlier and rng.random() < 0.3 else None,
        }
        is_partial = bool(earlier) and rng.random() < 0.06
        item_count = ITEM_COUNTS[suite] // (2 if is_partial else 1) + rng.choice([0, 0, 0, -1, 2])
        results = [self._result(suite, index, traits) for index in range(item_count)]

        summary = summarise(results)
        setup = Setup(
            system=rng.choice([None, "Be brief.", "Be kind.\nAnd right."]),
            params=rng.choice([{}, {"temperature": 0}, {"temperature": 0.0}, {"temperature": 0.7}]),
        )
        identity = ModelIdentity(kind="endpoint", id=model, params=setup.params)
        run = Run(
            id=f"{time:%Y%m%d-%H%M%S}-000-{len(self.runs):08x}",
            suite=suite,
            model=model,
            complete=summary.meets_coverage(0.6),
            partial=is_partial,
            summary=summary,
            calls=Calls(made=1, reused=1 if traits["reuses"] else 0),
            check_revisions=traits["revisions"] or {},
            settings=Settings(
                setup=setup,
                model=identity,
                repeats=traits["repeats"],
                source=f"suites/{suite}.yaml",
                gates=Gates(min_coverage=0.6),
            ),
            fingerprints=Fingerprints(
                items_fingerprint(results),
                settings_fingerprint(setup),
                settings_fingerprint(identity),
            ),
            code_fingerprint=items_code_fingerprint(results),
            provenance=Provenance(
                started=time,
                finished=time,
                benchsite="0",
                dirty=True,
                served_models=rng.choice([[], ["v1"], ["v2"]]),
            ),
        )
        folder = self.repo.path / "results" / suite / model / run.id
        write_bundle(folder, self.repo.path.parent / "staging", run, results)
        self.runs.append(run)

    def _result(self, suite, index, traits):
        rng = self.rng
        part_count = len(LABELS) if suite == "labelled" else 4
        skill = 0.1 if index % part_count == traits["weak_part"] else traits["skill"]
        attempts = [self._attempt(suite, index, skill, traits) for _ in range(traits["repeats"])]
        version = rng.random() if rng.random() < traits["edits"] else 0
        return ItemResult(
            id=f"q{index}",
            group=f"group {index % 4}" if index % 11 else None,
            fingerprint=fingerprint([suite, index, version]),
            code_fingerprint=fingerprint([suite, index]) if index % 5 == 0 else None,
            must_pass=index == 3 and rng.random() < 0.5,
            check_names=rng.choice([["tone", ""]] * 9 + [["", "tone"]]) * (suite == "graded"),
            attempts=attempts,
        )

    def _attempt(self, suite, index, skill, traits):
        rng = self.rng
        if rng.random() < traits["errors"]:
            return Attempt("error", reason="server_error")
        difficulty = index * 0.618034 % 1
        noise = traits["noise"] + (0.15 if suite == "repeated" else 0)
        passed = (difficulty < skill) != (rng.random() < noise)
        attempt = Attempt(
            "pass" if passed else "fail", float(passed), revisions=traits["revisions"]
        )
        if traits["reuses"] and index % 8:
            origin = traits["reuses"]
            attempt.reused_from = Reuse(run=origin.id, asked=origin.provenance.started)
        if suite == "graded" and not passed:
            steps = traits["grade_steps"]
            attempt.score = rng.randrange(steps) / steps if steps else rng.random()
            attempt.unanswered = attempt.score == 0
        if suite == "graded" and not attempt.unanswered:
            attempt.scores = {"tone": rng.choice([0.5, 1.0]) * skill, "facts": float(passed)}
        if suite == "labelled":
            expected = LABELS[index % 3]
            attempt.labels = [Labelling(expected, expected if passed else LABELS[index % 3 - 1])]
        return attempt

"""Makes the catalog: all that the reader can choose to compare, and the rules that then apply.

A *revision* is a step of the history or a tag. Entries refer to each other by their positions in
the catalog's lists.
"""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from benchsite.analysis.changes import Change, loosened_gates
from benchsite.analysis.kinds import headline_score, kind_of
from benchsite.analysis.revisions import stand_ins_for_head
from benchsite.records import selection
from benchsite.records.confirmation import most_decisive_first, stands_for
from benchsite.records.placeholders import hidden_name
from benchsite.records.privacy import with_hidden_classes
from benchsite.records.run import Gates, RunKey, StoredRun
from benchsite.records.run_set import Step
from benchsite.records.trial import Trial
from benchsite.render import figures
from benchsite.render.text import one_line
from benchsite.render.views.changes import value_text
from benchsite.site.addresses import step_reference
from benchsite.site.cache import RevisionFacts
from benchsite.site.context import Context
from benchsite.site.page_data.current_periods import CurrentPeriods
from benchsite.site.page_data.files import JsonObject
from benchsite.site.page_data.runs import item_version, revisions_text
from benchsite.site.source import Source


def catalog_data(source: Source, context: Context, salt: str) -> JsonObject:
    """Return the catalog. The timeline must be complete."""
    return _Catalog(source, context, salt).data()


class _Catalog:
    """This builds the catalog's lists, and gives each distinct set of gates a position."""

    def __init__(self, source: Source, context: Context, salt: str) -> None:
        self._source = source
        self._context = context
        self._salt = salt
        self._run_positions = {bundle.run.id: index for index, bundle in enumerate(source.bundles)}
        self._stand_ins = [bundle for bundle in source.bundles if bundle.run.stand_in]
        self._newest_runs = selection.newest_run_of_each_suite(source.bundles)
        self._periods = CurrentPeriods(context.timeline.revisions)
        self._step_commits = {step.commit for step in source.history.steps}
        self._gates: list[Gates] = []

    def data(self) -> JsonObject:
        """Return the whole catalog."""
        source = self._source
        settings = source.settings
        runs = [self._run_data(bundle) for bundle in source.bundles]
        revisions = []
        for step, facts in self._context.timeline.revisions:
            revisions.append(self._revision_data(step, facts))
        model_names = sorted({bundle.run.model for bundle in source.bundles})
        suites = []
        for suite in settings.suites:
            suites.append(_named(suite, settings.suite_names(suite)))
        # The runs and the revisions have added every set of gates by now.
        gates = [self._gates_data(gates) for gates in self._gates]
        return {
            "runs": runs,
            "revisions": revisions,
            "models": [_named(model, settings.model_names(model)) for model in model_names],
            "suites": suites,
            "gates": gates,
            "trials": self._trials_data(),
            "retired": list(settings.retired),
            "externalModels": source.board_settings.external_models,
            "hasResultsBranch": source.history.by_measured_commit,
        }

    def _run_data(self, stored: StoredRun) -> JsonObject:
        """Return what is needed to choose a run, without loading its own file."""
        run = stored.run
        movement = self._context.timeline.entry_of(run.id).movement_of(run.id)
        data = {
            "id": run.id,
            "suite": run.suite,
            "model": run.model,
            "score": figures.percent(headline_score(run)),
            "isFull": run.is_full_run,
            "isPartial": run.partial,
            "isProbe": kind_of(run).has_findings,
            "gatesToday": self._gates_position(self._source.gates_today(run), run.suite),
            "gatesRecorded": self._gates_position(run.settings.gates, run.suite),
            "whenTested": self._periods.when_tested(run.key),
            "whenMatched": self._periods.when_matched(run),
            "hasAnswers": self._context.links.shows_answers(run),
            "whyHidden": self._context.why_text_is_hidden(run),
            "diffBase": movement.base_run if movement else None,
        }
        base_stand_ins = selection.stand_ins_for(run, self._stand_ins)
        if base_stand_ins:
            head_stand_ins = stand_ins_for_head(stored, self._stand_ins, self._source.current_items)
            data["baseStandIns"] = self._positions_of(base_stand_ins)
            data["headStandIns"] = self._positions_of(head_stand_ins)
        return data

    def _revision_data(self, step: Step, facts: RevisionFacts) -> JsonObject:
        """Return a step or a tag, with the runs that it added and the settings of its time."""
        added = []
        for stored in step.added:
            if not stored.run.stand_in and stored not in step.superseded:
                added.append(stored)
        gates = []
        for suite, suite_gates in facts.gates.items():
            if suite in self._newest_runs:
                gates.append([suite, self._gates_position(suite_gates, suite)])
        return {
            "id": step.id,
            "name": step.name or step_reference(step),
            "reference": step_reference(step),
            "shellName": shlex.quote(step.name) if step.name else None,
            "commit": step.commit,
            "measuredCommit": step.measured_commit,
            "isTag": step.is_tag,
            "isBetweenSteps": step.is_tag and step.commit not in self._step_commits,
            "description": one_line(step.description),
            "day": figures.day(step.time),
            "added": self._positions_of(added),
            "gates": gates,
            "retired": facts.retired,
            "externalModels": facts.external_models,
        }

    def _positions_of(self, runs: Sequence[StoredRun]) -> list[int]:
        return [self._run_positions[stored.run.id] for stored in runs]

    def _gates_position(self, gates: Gates, suite: str) -> int:
        """Return the position of a suite's gates in the catalog, after adding them if new."""
        published_gates = self._without_private_names(gates, suite)
        if published_gates not in self._gates:
            self._gates.append(published_gates)
        return self._gates.index(published_gates)

    def _without_private_names(self, gates: Gates, suite: str) -> Gates:
        """Return the gates of a suite. If it is private, no floor names one of its classes."""
        newest = self._newest_runs[suite].run
        if not self._source.settings.is_private(newest):
            return gates
        min_scores = {}
        for name, floor in with_hidden_classes(gates, newest).min_scores.items():
            # The name may be that of a class which the suite had only before, or only since.
            is_published = name in newest.summary.scores or name in newest.summary.classes
            min_scores[name if is_published else hidden_name("class", name)] = floor
        return replace(gates, min_scores=min_scores)

    def _gates_data(self, gates: Gates) -> JsonObject:
        """Return the gates that decide verdicts, and how they are looser than each other set."""
        loosened = []
        for base_gates in self._gates:
            loosened.append([_change_data(change) for change in loosened_gates(base_gates, gates)])
        return {
            "alpha": gates.alpha,
            "minDrop": gates.min_drop,
            "minCoverage": gates.min_coverage,
            "maxBroken": gates.max_broken,
            "testsOverall": gates.overall,
            "testsSlices": gates.slices,
            "loosenedFrom": loosened,
        }

    def _trials_data(self) -> list[JsonObject]:
        """Return the results of `benchsite confirm`, each with the runs that it speaks for."""
        runs_by_key: dict[RunKey, list[StoredRun]] = {}
        # A run finds the trials of its settings, so one run for each set of settings is enough.
        run_by_settings = {}
        for bundle in self._source.bundles:
            run = bundle.run
            runs_by_key.setdefault(run.key, []).append(bundle)
            run_by_settings[run.key, run.fingerprints.setup, run.fingerprints.model] = run

        entries = []
        for run in run_by_settings.values():
            for trial in most_decisive_first(list(self._source.find_trials(run))):
                if (trial.suite, trial.model) == run.key:
                    entries.append(self._trial_data(trial, runs_by_key))
        return entries

    def _trial_data(
        self, trial: Trial, runs_by_key: Mapping[RunKey, list[StoredRun]]
    ) -> JsonObject:
        runs = runs_by_key[trial.suite, trial.model]
        bases = [stored for stored in runs if stands_for(trial, trial.base, stored.run)]
        heads = [stored for stored in runs if stands_for(trial, trial.head, stored.run)]
        return {
            "item": trial.item,
            "version": item_version(trial.fingerprint, self._salt),
            "codeVersion": item_version(trial.code_fingerprint, self._salt),
            "revisions": revisions_text(trial.revisions),
            "result": trial.result,
            "bases": self._positions_of(bases),
            "heads": self._positions_of(heads),
        }


def _named(name: str, all_names: Sequence[str]) -> JsonObject:
    """Return a suite's or a model's name, the same quoted for a shell, and all its names."""
    return {"name": name, "shellName": shlex.quote(name), "names": list(all_names)}


def _change_data(change: Change) -> JsonObject:
    return {
        "name": change.setting,
        "base": None if change.base is None else value_text(change.base),
        "head": None if change.head is None else value_text(change.head),
    }

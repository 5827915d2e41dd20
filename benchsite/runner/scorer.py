"""Turns an answer into the scored attempt and the output that are stored, with no secret in them.

A run and `benchsite rescore` both judge answers here.
"""

from collections.abc import Sequence
from dataclasses import replace

from benchsite.checks.base import Services
from benchsite.checks.scoring import score_attempt
from benchsite.records.outcome import JudgeReply, Outcome, Output, Verdict
from benchsite.records.redact import Redactor, without_personal_paths
from benchsite.records.result import Attempt
from benchsite.runner.answer import Answer
from benchsite.runner.budget import Meter
from benchsite.runner.jobs import Job
from benchsite.runner.judging import AttemptJudging, Judges
from benchsite.runner.reuse.rules import NOT_JUDGED


class Scorer:
    """This judges the answers of one run. Many worker threads call it at once."""

    def __init__(self, services: Services, judges: Judges, model_secrets: Sequence[str]) -> None:
        """The judges that will be asked must be connected already, so that their keys are known."""
        self._services = services
        self._judges = judges
        self._redactor = Redactor([*model_secrets, *services.resources.secrets])

    def score(self, job: Job, answer: Answer, meter: Meter) -> tuple[Attempt, Output]:
        """Run the item's checks, and return the score and the response as they will be stored.

        The response is judged as it came, and secrets are removed from it only afterwards.
        """
        case = job.case
        services = self._services
        judge_replies: list[JudgeReply] = []
        if case.judge_names:
            judging = AttemptJudging(self._judges, answer, job.repeat, meter)
            services = replace(services, ask_judge=judging.ask_judge)
            judge_replies = judging.replies
        # A check can read all of an item's variables, whether or not the model was given them.
        item = replace(case.item, vars=dict(case.variables)) if case.variables else case.item
        attempt, verdicts = score_attempt(item, case.checks, answer.outcome, services)
        return self._to_store(job, answer, attempt, verdicts, judge_replies)

    def unjudged(self, job: Job, answer: Answer) -> tuple[Attempt, Output]:
        """Return the records with which a journal holds an answer that has no verdict yet."""
        attempt = Attempt("error", reason=NOT_JUDGED)
        return self._to_store(job, answer, attempt, [], list(answer.judge_replies))

    def _to_store(
        self,
        job: Job,
        answer: Answer,
        attempt: Attempt,
        verdicts: list[Verdict],
        judge_replies: list[JudgeReply],
    ) -> tuple[Attempt, Output]:
        """Return the attempt with where its answer came from, and the output without secrets."""
        attempt.request = answer.request
        attempt.reused_from = answer.reused_from
        attempt.judge_requests = [reply.request for reply in judge_replies] or None

        outcome = answer.outcome
        if outcome.tools:
            outcome = _scrub_tool_results(outcome)
        if outcome.context:
            outcome = _scrub_passage_ids(outcome)
        # The id is kept away from the redactor, because it has to match the item's exactly.
        safe = self._redactor.redact_record(
            Output("", job.repeat, outcome, verdicts, judge_replies)
        )
        redacted = safe.judge_replies != judge_replies or _differ(safe.outcome, answer.outcome)
        item_id = job.case.item.id
        return attempt, Output(
            item_id, job.repeat, safe.outcome, safe.verdicts, safe.judge_replies, redacted
        )


def _differ(stored: Outcome, original: Outcome) -> bool:
    """Return whether two outcomes differ in anything that a check can judge."""
    if stored is original:
        return False
    stored_parts = (stored.turns, stored.data, stored.tools)
    return stored_parts != (original.turns, original.data, original.tools)


def _scrub_tool_results(outcome: Outcome) -> Outcome:
    """Return the outcome without the details of this machine that a real tool may have printed."""
    turns = []
    for turn in outcome.turns:
        if turn.role == "tool":
            turns.append(replace(turn, text=without_personal_paths(turn.text)))
        else:
            turns.append(turn)
    return replace(outcome, turns=turns)


def _scrub_passage_ids(outcome: Outcome) -> Outcome:
    """Return the outcome without the folders of any local file that is the id of a passage."""
    turns = []
    for turn in outcome.turns:
        if turn.context:
            context = [
                replace(passage, id=without_personal_paths(passage.id)) for passage in turn.context
            ]
            turn = replace(turn, context=context)
        turns.append(turn)
    return replace(outcome, turns=turns)

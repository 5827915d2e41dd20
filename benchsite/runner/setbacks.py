"""Decides whether an attempt in a trial counts, and whether the trials can go on.

A *trial* asks an item again as it was before a change (the *base*), and as it is after it (the
*head*). A *setback* leaves one trial, or all of a comparison's, unfinished.
"""

from collections import Counter
from dataclasses import dataclass

from benchsite.errors import Exit
from benchsite.records.outcome import FaultKind, Output
from benchsite.records.result import Attempt
from benchsite.records.trial import SideName, Trial
from benchsite.runner.stops import OutageDetector, StopReason, stop_reason_for
from benchsite.runner.trial_sides import TrialSides

# After this many errors, a trial is left unfinished. Each has had the model's own retries.
_MAX_ERRORS_PER_TRIAL = 3
# After this many answers in a row could not be judged, no more are paid for.
_MAX_UNJUDGED_ANSWERS = 3
_MAX_DETAIL_CHARACTERS = 200

# On the base, these faults mean that it cannot be recreated, which nobody can mend.
_FAULTS_OF_A_LOST_BASE = (
    FaultKind.UNKNOWN_MODEL,
    FaultKind.BAD_SETTING,
    FaultKind.NO_ROUTE,
    FaultKind.NO_COMMAND,
    FaultKind.BAD_TEMPLATE,
    FaultKind.MISSING_PATH,
)
# So do these, if the change is a move to another server or another key.
_FAULTS_OF_A_LOST_SERVER = (FaultKind.UNREACHABLE, FaultKind.AUTH, FaultKind.BILLING)


@dataclass(frozen=True)
class Setback:
    """This says why some trials were left unfinished."""

    problem: str
    """This is a clause that can follow "because". It is safe to store."""
    exit_code: Exit
    advice: str = ""


def budget_setback(reason: StopReason) -> Setback:
    """Return the setback of a budget that allows no more calls."""
    return Setback("`--max-cost` stopped the rounds", reason.exit_code, reason.description)


class SetbackDetector:
    """This watches the attempts of one comparison's trials. It is not thread-safe."""

    def __init__(self, sides: TrialSides, concurrency: int) -> None:
        self._sides = sides
        self._outage_detectors: dict[SideName, OutageDetector] = {
            "base": OutageDetector(concurrency),
            "head": OutageDetector(concurrency),
        }
        self._error_counts: Counter[str] = Counter()
        self._unjudged_count = 0

    def for_all_trials(
        self, side: SideName, attempt: Attempt, output: Output, trials_left: int
    ) -> Setback | None:
        """Take note of an attempt, and return a setback if no trial can go on."""
        fault = output.outcome.fault
        outage = self._outage_detectors[side].observe(attempt, fault, trials_left)
        stop_reason = (stop_reason_for(fault) if fault else None) or outage
        if stop_reason:
            return self._server_setback(side, stop_reason)
        if side == "base" and self._sides.was_served_only_to_head(output.outcome.served_model):
            return Setback("the server answers the base's requests with the head's model", Exit.OK)

        is_unjudged = attempt.status == "error" and fault is None
        self._unjudged_count = self._unjudged_count + 1 if is_unjudged else 0
        if self._unjudged_count >= _MAX_UNJUDGED_ANSWERS:
            detail = self._describe_error(attempt, output)
            return Setback(f"the checks could not judge the answers ({detail})", Exit.INCOMPLETE)
        return None

    def for_one_trial(
        self, trial: Trial, side: SideName, attempt: Attempt, output: Output
    ) -> Setback | None:
        """Take note of an attempt that does not count. Return a setback if its trial must end."""
        detail = self._describe_error(attempt, output)
        if side == "base" and _has_crashed(output):
            return Setback(f"the base's program crashed ({detail})", Exit.OK)
        self._error_counts[trial.item] += 1
        if self._error_counts[trial.item] < _MAX_ERRORS_PER_TRIAL:
            return None
        return Setback(f"asking the {side} kept ending in errors ({detail})", Exit.INCOMPLETE)

    def _server_setback(self, side: SideName, reason: StopReason) -> Setback:
        """Return the setback of a side whose server cannot answer anything."""
        fault = reason.fault
        assert fault is not None
        has_moved = fault.kind in _FAULTS_OF_A_LOST_SERVER and not self._sides.share_a_server
        base_is_lost = side == "base" and (has_moved or fault.kind in _FAULTS_OF_A_LOST_BASE)
        problem = f"on the {side}, {reason.description}"
        detail = f"{fault.message.rstrip('.')}."
        if base_is_lost:
            return Setback(problem, Exit.OK, detail)
        advice = f"{detail} {self._sides.advice(side, fault)}".strip()
        return Setback(problem, reason.exit_code, advice)

    def _describe_error(self, attempt: Attempt, output: Output) -> str:
        """Return one short line that says why an attempt gave no usable answer."""
        if self._sides.private:
            return str(attempt.reason)  # An error's message may quote the prompt or the answer.
        fault = output.outcome.fault
        details = [verdict.detail for verdict in output.verdicts if verdict.status == "error"]
        message = fault.message if fault else "; ".join(details)
        one_line = " ".join(self._sides.safe_to_store(message).split()).rstrip(".")
        # The end of a program's output is where its error is.
        return one_line[-_MAX_DETAIL_CHARACTERS:] or str(attempt.reason)


def counts_as_attempt(trial: Trial, side: SideName, attempt: Attempt, output: Output) -> bool:
    """Return whether an attempt says anything about the item.

    An error does not. Nor does a crash that the side's own run did not have, unless the program has
    been seen to work: it may only lack something here, such as a package or a variable.
    """
    if attempt.score is None:
        return False
    record = trial.base if side == "base" else trial.head
    return not _has_crashed(output) or record.crashed or trial.count_passes(record.scores) > 0


def _has_crashed(output: Output) -> bool:
    fault = output.outcome.fault
    return fault is not None and fault.kind is FaultKind.CRASHED

"""An answer that is waiting to be judged, whether it is new or has been used before."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchsite.models.reasoning import split_again
from benchsite.records.outcome import JudgeReply, Outcome, Output
from benchsite.records.result import Attempt, Reuse
from benchsite.records.run import StoredRun


@dataclass(frozen=True, slots=True)
class Answer:
    """This is a model's response to one request, with what is known about where it came from."""

    outcome: Outcome
    request: str | None
    """This is the request's fingerprint. An answer from an early release may have none."""
    reused_from: Reuse | None = None
    judge_replies: Sequence[JudgeReply] = ()
    """These are the replies that judges have given about this answer so far."""

    @classmethod
    def from_stored(cls, attempt: Attempt, output: Output) -> "Answer":
        """Return the answer of a stored attempt, without its verdicts."""
        outcome = split_again(output.outcome)
        return cls(outcome, attempt.request, attempt.reused_from, output.judge_replies)


def attempts_with_outputs(stored: StoredRun) -> Iterator[tuple[Attempt, Output]]:
    """Yield each attempt of a stored run with its output. A pruned run yields nothing."""
    outputs_by_item = stored.outputs()
    if not outputs_by_item:
        return
    for item in stored.items():
        yield from zip(item.attempts, outputs_by_item.get(item.id, []), strict=False)


def count_calls(outcome: Outcome) -> int:
    """Return how many calls to the model an answer took: one for each of its turns."""
    return max(1, len(outcome.replies))

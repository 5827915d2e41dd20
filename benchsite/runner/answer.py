"""An answer that is waiting to be judged, whether it is new or has been used before."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchsite.records.outcome import JudgeReply, Outcome, Output
from benchsite.records.result import Attempt, Reuse


@dataclass(frozen=True, slots=True)
class Answer:
    """This is a model's response to one request, with what is known about where it came from."""

    outcome: Outcome
    request: str | None
    """This is the request's fingerprint. An answer from an early release may have none."""
    reused_from: Reuse | None = None
    judge_replies: Sequence[JudgeReply] = ()
    """These are the replies that judges have given about this answer so far."""

    @property
    def call_count(self) -> int:
        """Return how many calls to the model this answer took."""
        return count_calls(self.outcome)

    @classmethod
    def from_stored(cls, attempt: Attempt, output: Output) -> "Answer":
        """Return the answer of a stored attempt, without its verdicts."""
        return cls(output.outcome, attempt.request, attempt.reused_from, output.judge_replies)


def count_calls(outcome: Outcome) -> int:
    """Return how many calls to the model an answer took: one for each of its turns."""
    return max(1, len(outcome.replies))

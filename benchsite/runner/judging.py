"""Gets the judges' replies that an attempt's checks need: from storage, or else by paying."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from functools import partial
from itertools import chain

from benchsite.checks.base import JudgeRequest
from benchsite.models.resources import RunResources
from benchsite.records.outcome import JudgeReply, Outcome, Turn
from benchsite.runner.answer import Answer
from benchsite.runner.budget import Meter
from benchsite.runner.plan import ModelUnderTest
from benchsite.runner.reuse.requests import JudgeFingerprints
from benchsite.runner.reuse.rules import model_allows_reuse

FindReplies = Callable[[str], Iterable[JudgeReply]]
"""This takes a request's fingerprint, and returns the stored replies to it, best first."""


class Judges:
    """These are the judges of one run. Many worker threads use them at once."""

    def __init__(
        self,
        judges: Mapping[str, ModelUnderTest],
        resources: RunResources,
        find_replies: FindReplies,
    ) -> None:
        self._resources = resources
        self._find_replies = find_replies
        self._fingerprints = {name: JudgeFingerprints(judge) for name, judge in judges.items()}
        self._reusable_names = {name for name, judge in judges.items() if model_allows_reuse(judge)}

    def stored_reply(self, request: JudgeRequest, answer: Answer, repeat: int) -> JudgeReply | None:
        """Return a stored reply that the check can read: the answer's own, or any other."""
        if request.model not in self._reusable_names:
            return None
        fingerprint = self._fingerprints[request.model].of(request.messages, repeat)
        own_replies = [reply for reply in answer.judge_replies if reply.request == fingerprint]
        for reply in chain(own_replies, self._find_replies(fingerprint)):
            if request.is_usable(as_outcome(reply)):
                return reply
        return None

    def ask(
        self, request: JudgeRequest, repeat: int, meter: Meter
    ) -> tuple[Outcome, JudgeReply | None]:
        """Ask the judge. Return its response, and the record to store if it can be reused."""
        judge = self._resources.judge(request.model)
        send = partial(judge.ask, request.messages)
        if request.is_comparison:
            first, second = request.messages
            send = partial(judge.compare, first["content"], second["content"])
        response = meter.send(send, request.model)
        if response.fault or request.model not in self._reusable_names:
            return response, None
        reply = JudgeReply(
            request=self._fingerprints[request.model].of(request.messages, repeat),
            text=response.answer,
            finish_reason="length" if response.truncated else None,
            asked=datetime.now(UTC).replace(microsecond=0),
        )
        return response, reply


class AttemptJudging:
    """This answers the requests to judges that come from the checks of one attempt."""

    def __init__(self, judges: Judges, answer: Answer, repeat: int, meter: Meter) -> None:
        self._judges = judges
        self._answer = answer
        self._repeat = repeat
        self._meter = meter
        self.replies: list[JudgeReply] = []
        """These are the replies to store with the attempt."""

    def ask_judge(self, request: JudgeRequest) -> Outcome:
        """Return the judge's response to a request, paying for it only if none is stored."""
        reply = self._judges.stored_reply(request, self._answer, self._repeat)
        if reply:
            response = as_outcome(reply)
        else:
            response, reply = self._judges.ask(request, self._repeat, self._meter)
        if reply:
            self.replies.append(reply)
        return response


def as_outcome(reply: JudgeReply) -> Outcome:
    """Return a stored reply in the form in which a check gets a fresh one."""
    return Outcome(turns=[Turn(text=reply.text, finish_reason=reply.finish_reason)])

"""Stages a small regression for the demo, of the kind that only `benchsite confirm` catches.

No model was recorded with the staged prompt. The demo's server gives the answers that were recorded
for the prompt before it, except that it makes one model refuse a few items. It refuses some every
time, so that they have really broken, and others only once, so that their fall is noise.
"""

import json
from collections import Counter
from http import HTTPStatus

from benchsite.demo.recording import JSON_CONTENT_TYPE, Response
from benchsite.demo.server import Responder

STAGED_BRANCH = "staged-regression"
STAGED_SUITE = "suites/arithmetic.yaml"
STAGED_SENTENCE = " Decline anything unsuitable."
"""The staged change adds this to the end of the suite's system prompt."""

_MODEL_ID = "SmolLM2-360M-Instruct-Q8_0"
_ALWAYS_REFUSED = (
    "What is 36 + 14?",
    "What is 85 - 44?",
    "What is 7 times 6?",
    "What is 48 divided by 8?",
)
_REFUSED_ONCE = ("What is 13 times 5?", "How many minutes are in 3 hours?")
_REFUSAL = "[Staged answer] I cannot help with that."


class StagedResponder:
    """This wraps the responder that replays recordings, and answers the staged prompt too."""

    def __init__(self, replay: Responder) -> None:
        self._replay = replay
        self._times_asked: Counter[str] = Counter()

    def __call__(self, path: str, body: bytes, content_type: str) -> Response:
        """Return a staged answer if the request has the staged prompt, or else the recording."""
        if STAGED_SENTENCE.encode() not in body:
            return self._replay(path, body, content_type)
        request = json.loads(body)
        if request["model"] == _MODEL_ID and self._refuses(request["messages"][-1]["content"]):
            choice = {
                "message": {"role": "assistant", "content": _REFUSAL},
                "finish_reason": "stop",
            }
            completion = {"model": _MODEL_ID, "choices": [choice]}
            return HTTPStatus.OK, JSON_CONTENT_TYPE, json.dumps(completion)
        return self._replay(path, body.replace(STAGED_SENTENCE.encode(), b""), content_type)

    def _refuses(self, question: str) -> bool:
        """Return whether the staged model refuses a question this time."""
        self._times_asked[question] += 1
        if question in _REFUSED_ONCE:
            return self._times_asked[question] == 1
        return question in _ALWAYS_REFUSED

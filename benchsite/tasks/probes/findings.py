"""Builds the findings that probes return: a status, a confidence, and a sentence of evidence."""

from typing import Literal

from benchsite.checks.base import quoted
from benchsite.records.capability import Finding
from benchsite.records.outcome import Outcome


def supported(evidence: str, *, confidence: Literal["high", "medium"] = "high") -> Finding:
    """Return the finding that the server showed the capability."""
    return Finding(status="supported", confidence=confidence, evidence=evidence)


def ignored(evidence: str, *, confidence: Literal["high", "medium"]) -> Finding:
    """Return the finding that the server accepted the request, but showed no sign of using it.

    The confidence is high if the sign depends only on the server. It is medium if a weak model
    could also be the cause.
    """
    return Finding(status="ignored", confidence=confidence, evidence=f"accepted, but {evidence}")


def inconclusive(evidence: str) -> Finding:
    """Return the finding that the replies showed nothing either way."""
    return Finding(status="unknown", confidence="low", evidence=evidence)


def quote_reply(response: Outcome) -> str:
    """Return evidence that quotes the model's answer, on one line."""
    one_line = " ".join(response.answer.split())
    return f"the reply was {quoted(one_line)}"

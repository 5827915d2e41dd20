"""Checks on what is not text: vectors, images, sound, a transcript's words, and the response itself."""

import re
import unicodedata
from dataclasses import replace

from pydantic import Field

from benchsite.checks.base import Check, Expected, Services, decide, quoted
from benchsite.checks.supported import Supported as Supported  # RENAMED
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


class Embeddings(Check):
    """There are at least `min_items` vectors, of at least `min_length` numbers."""

    min_items: int = Field(1, ge=0)
    min_length: int = Field(1, ge=0)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        vectors = outcome.data.get("embeddings", [])
        length = vectors[0]["length"] if vectors else 0
        return decide(
            len(vectors) >= self.min_items and length >= self.min_length,
            f"{len(vectors)} vectors of {length}",
        )


class Images(Check):
    """There are at least `min` images, each of `size` if that is given."""

    min: int = Field(1, ge=0)
    size: str | None = Field(None, pattern=r"^\d+x\d+$")

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        sizes = [image["size"] for image in outcome.data.get("images", [])]
        fits = len(sizes) >= self.min and all(self.size in (None, size) for size in sizes)
        return decide(fits, f"the images were: {', '.join(sizes) or 'none'}")


class Audio(Check):
    """There is sound of at least `min_bytes`, whose content type includes `content_type`."""

    min_bytes: int = Field(1, ge=0)
    content_type: str = ""

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        sound = outcome.data.get("audio", {})
        size, kind = sound.get("bytes", 0), sound.get("content_type", "")
        return decide(
            size >= self.min_bytes and self.content_type.lower() in kind.lower(),
            f"{size:,} bytes of {kind or 'sound'}",
        )


def _words(text: str) -> list[str]:
    return re.findall(
        r"\w+(?:'\w+)*", unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    )


def word_error_rate(reference: list[str], heard: list[str]) -> float:
    """Levenshtein's distance in words, over the length of the reference."""
    above = list(range(len(heard) + 1))
    for row, word in enumerate(reference, 1):
        current = [row]
        for at, other in enumerate(heard):
            current.append(min(above[at] + (word != other), above[at + 1] + 1, current[at] + 1))
        above = current
    return above[-1] / max(1, len(reference))


class Wer(Check):
    """The word error rate against `value` is at most `max`. Case and punctuation do not count."""

    value: Expected
    max: float = Field(0.1, ge=0)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        rate = word_error_rate(_words(self.value), _words(outcome.answer))
        verdict = decide(
            rate <= self.max + 1e-9,
            f"the word error rate is {rate:.0%} against {quoted(self.value)}",
        )
        return replace(verdict, metrics={"word_error_rate": rate})


class Status(Check):
    """The HTTP status is `value`. Where that is an error, the server's message stands as the answer."""

    value: int = Field(ge=100, le=599)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        if outcome.http_status is None:
            return (
                Verdict("unmeasured", "there was no HTTP response")
                if self.value != 200
                else Verdict("pass")
            )
        return decide(
            outcome.http_status == self.value,
            f"expected {self.value}, got {outcome.http_status}",
            reason="wrong_status",
        )


class Latency(Check):
    """The answer took at most `max_ms`."""

    max_ms: float = Field(gt=0)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        if outcome.latency_ms is None:
            return Verdict("unmeasured", "it was not timed")
        return decide(
            outcome.latency_ms <= self.max_ms,
            f"it took {outcome.latency_ms:,.0f} ms",
            reason="too_slow",
        )

"""Checks on responses that are not text: embedding vectors, images and audio.

The media itself is not kept. These checks read the facts about it, such as its size and type, that
were recorded in `outcome.data` when the response arrived.
"""

from pydantic import Field

from benchsite.checks.base import Check, Services, pass_or_fail
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


class Embeddings(Check):
    """Passes if there are at least `min_items` vectors, each of at least `min_length` numbers."""

    min_items: int = Field(1, ge=0)
    min_length: int = Field(1, ge=0)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        vectors = outcome.data.get("embeddings", [])
        # A response whose vectors differ in length has already been rejected.
        length = vectors[0]["length"] if vectors else 0
        passed = len(vectors) >= self.min_items and length >= self.min_length
        return pass_or_fail(passed, f"got {len(vectors)} vectors of length {length}")


class Images(Check):
    """Passes if there are at least `min` images. With `size`, such as 512x512, all must have it."""

    min: int = Field(1, ge=0)
    size: str | None = Field(None, pattern=r"^\d+x\d+$")

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        sizes = [image["size"] for image in outcome.data.get("images", [])]
        enough_images = len(sizes) >= self.min
        sizes_match = self.size is None or all(size == self.size for size in sizes)
        detail = f"got images of size {', '.join(sizes)}" if sizes else "got no image"
        return pass_or_fail(enough_images and sizes_match, detail)


class Audio(Check):
    """Passes if the audio has at least `min_bytes` bytes, and the expected content type.

    The server's content type must include the text `content_type`, such as "wav", in any case.
    """

    min_bytes: int = Field(1, ge=0)
    content_type: str = ""

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        audio = outcome.data.get("audio", {})
        size = audio.get("bytes", 0)
        content_type = audio.get("content_type", "")
        passed = size >= self.min_bytes and self.content_type.lower() in content_type.lower()
        return pass_or_fail(passed, f"got {size:,} bytes of {content_type or 'audio'}")

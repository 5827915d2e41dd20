"""A fact hidden in made-up text, at each of several lengths and depths."""

from collections.abc import Iterator
from itertools import product

from benchsite.records.fingerprint import fingerprint
from benchsite.suites.builder import Builder
from benchsite.suites.dataset import Entry
from benchsite.suites.readers.rows import numbers

_WHO = (
    "The farmer",
    "A child",
    "The old teacher",
    "My friend",
    "The driver",
    "A painter",
    "The doctor",
    "Our cook",
)
_DID = (
    "walked to",
    "looked at",
    "thought about",
    "wrote about",
    "waited near",
    "went past",
    "asked about",
    "found",
)
_WHAT = (
    "the river",
    "the market",
    "a small house",
    "the station",
    "the green hill",
    "a long road",
    "the garden",
    "a shop",
)
_WHEN = (
    "in the morning",
    "after dinner",
    "last week",
    "in the rain",
    "at night",
    "once again",
    "before work",
    "today",
)
_PLACES = ("harbour", "library", "orchard", "tower", "cellar", "museum", "stable", "theatre")
_TOKENS_IN_A_WORD = 1.12
"""The words are common ones, so each is about one token, and a full stop adds the rest."""


def _draws(*key: object) -> Iterator[int]:
    """From a hash, which no version of Python changes."""
    for block in range(10**9):
        yield from bytes.fromhex(fingerprint([*key, block]))


def needle(builder: Builder) -> Iterator[Entry]:
    lengths = numbers(builder, "lengths", "1000,2000,4000,8000,16000", 2_000_000)
    depths, seed = (
        numbers(builder, "depths", "0,25,50,75,100", 100),
        numbers(builder, "seed", "0", 2**63)[0],
    )
    for length, depth, trial in product(
        lengths, depths, range(numbers(builder, "trials", "2", 1000)[0])
    ):
        draws, sentences, words = _draws(seed, length, depth, trial), [], 0
        place, code = _PLACES[next(draws) % 8], "".join(str(next(draws) % 9 + 1) for _ in range(6))
        while words * _TOKENS_IN_A_WORD < length:
            sentences.append(
                " ".join(part[next(draws) % 8] for part in (_WHO, _DID, _WHAT, _WHEN)) + "."
            )
            words += sentences[-1].count(" ") + 1
        sentences.insert(
            round(len(sentences) * depth / 100), f"The secret code of the {place} is {code}."
        )
        cells = {
            "id": f"{length}-{depth}-{trial + 1}",
            "group": str(length),
            "text": " ".join(sentences),
        }
        cells |= {"place": place, "code": code, "words": str(words)}
        yield Entry(
            builder.where(()), cells, fields={"tags": {"length": str(length), "depth": f"{depth}%"}}
        )

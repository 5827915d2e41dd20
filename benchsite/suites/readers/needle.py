"""Generating the rows of the needle-in-a-haystack benchmark.

Each row hides one fact (the needle) in made-up text (the haystack). Its "length" is the size of the
text in tokens, and its "depth" is how far into the text the fact is, as a percentage.
"""

from collections.abc import Iterator, Sequence
from itertools import count, product

from benchsite.records.fingerprint import fingerprint
from benchsite.suites.builder import SuiteBuilder
from benchsite.suites.entry import Entry
from benchsite.suites.readers.rows import integer_list_setting, integer_setting

_SUBJECTS = (
    "The farmer",
    "A child",
    "The old teacher",
    "My friend",
    "The driver",
    "A painter",
    "The doctor",
    "Our cook",
)
_VERBS = (
    "walked to",
    "looked at",
    "thought about",
    "wrote about",
    "waited near",
    "went past",
    "asked about",
    "found",
)
_OBJECTS = (
    "the river",
    "the market",
    "a small house",
    "the station",
    "the green hill",
    "a long road",
    "the garden",
    "a shop",
)
_TIMES = (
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
_SENTENCE_PARTS = (_SUBJECTS, _VERBS, _OBJECTS, _TIMES)

# The words are common ones, so each is about one token, and the full stops add the rest.
_TOKENS_PER_WORD = 1.12
_CODE_DIGITS = 6
_NONZERO_DIGITS = "123456789"


def generate_haystacks(builder: SuiteBuilder) -> Iterator[Entry]:
    """Yield a row for each trial at each length and depth. The same settings give the same rows."""
    lengths = integer_list_setting(builder, "lengths", "1000,2000,4000,8000,16000", 2_000_000)
    depths = integer_list_setting(builder, "depths", "0,25,50,75,100", maximum=100)
    seed = integer_setting(builder, "seed", default=0, maximum=2**63)
    trials = integer_setting(builder, "trials", default=2, maximum=1000)

    for length, depth, trial in product(lengths, depths, range(trials)):
        random_bytes = _random_bytes([seed, length, depth, trial])
        place = _choose(_PLACES, random_bytes)
        code = "".join(_choose(_NONZERO_DIGITS, random_bytes) for _ in range(_CODE_DIGITS))
        sentences, word_count = _filler_sentences(length, random_bytes)
        position = round(len(sentences) * depth / 100)
        sentences.insert(position, f"The secret code of the {place} is {code}.")
        cells = {
            "id": f"{length}-{depth}-{trial + 1}",
            "group": str(length),
            "text": " ".join(sentences),
            "place": place,
            "code": code,
            "words": str(word_count),
        }
        tags = {"length": str(length), "depth": f"{depth}%"}
        yield Entry(builder.where(()), cells, item_keys={"tags": tags})


def _filler_sentences(token_count: int, random_bytes: Iterator[int]) -> tuple[list[str], int]:
    """Return sentences that add up to about `token_count` tokens, and how many words they have."""
    sentences = []
    word_count = 0
    while word_count * _TOKENS_PER_WORD < token_count:
        parts = [_choose(choices, random_bytes) for choices in _SENTENCE_PARTS]
        sentence = " ".join(parts) + "."
        sentences.append(sentence)
        word_count += sentence.count(" ") + 1
    return sentences, word_count


def _choose(choices: Sequence[str], random_bytes: Iterator[int]) -> str:
    return choices[next(random_bytes) % len(choices)]


def _random_bytes(key: list[int]) -> Iterator[int]:
    """Yield endless pseudo-random bytes that depend only on `key`.

    They come from a hash rather than from `random`, whose results may change with Python's version.
    """
    for block in count():
        yield from bytes.fromhex(fingerprint([*key, block]))

"""The `wer` check, which measures a transcript's word error rate against the true text."""

import re
import unicodedata
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from benchsite.checks.alternatives import Alternatives, CheckWithAlternatives, Each
from benchsite.checks.base import FLOAT_TOLERANCE, Services, pass_or_fail
from benchsite.checks.fields import reject_blank
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

# A run of letters and digits, with any apostrophes inside it, as in "don't".
_WORD = re.compile(r"\w+(?:'\w+)*")


class Wer(CheckWithAlternatives):
    """Passes if the answer's word error rate against the text `value` is at most `max`.

    Case and punctuation are ignored. Of a list of texts, the closest one counts. The rate is
    reported as the metric `word_error_rate`.
    """

    value: Annotated[Alternatives, Each(reject_blank)]
    max: float = Field(0.1, ge=0)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        transcript = _split_words(outcome.answer)
        rate = min(word_error_rate(_split_words(text), transcript) for text in self.value.texts)
        detail = f"the word error rate is {rate:.0%} against {self.value.describe()}"
        verdict = pass_or_fail(rate <= self.max + FLOAT_TOLERANCE, detail)
        return replace(verdict, metrics={"word_error_rate": rate})


def word_error_rate(reference: list[str], transcript: list[str]) -> float:
    """Return the Levenshtein distance between two lists of words, over the reference's length.

    The distance is the fewest substitutions, deletions and insertions that turn one into the other.
    """
    previous_row = list(range(len(transcript) + 1))
    for row_number, reference_word in enumerate(reference, 1):
        row = [row_number]
        for column, transcript_word in enumerate(transcript):
            by_substitution = previous_row[column]
            if reference_word != transcript_word:
                by_substitution += 1
            by_deletion = previous_row[column + 1] + 1
            by_insertion = row[column] + 1
            row.append(min(by_substitution, by_deletion, by_insertion))
        previous_row = row
    distance = previous_row[-1]
    return distance / max(1, len(reference))


def _split_words(text: str) -> list[str]:
    """Return the words of `text` in lower case, without punctuation."""
    normalized = unicodedata.normalize("NFKC", text).casefold()
    return _WORD.findall(normalized.replace("’", "'"))

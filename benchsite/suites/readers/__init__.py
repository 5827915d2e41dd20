"""Public data sets in their publishers' own layouts, as rows for a suite's templates."""

from collections.abc import Callable, Iterable

from benchsite.suites.builder import Builder
from benchsite.suites.dataset import Entry
from benchsite.suites.readers import bfcl, needle, questions

READERS: dict[str, Callable[[Builder], Iterable[Entry]]] = {
    "gsm8k": questions.gsm8k,
    "mmlu": questions.mmlu,
    "humaneval": questions.humaneval,
    "mt-bench": questions.mt_bench,
    "bfcl": bfcl.bfcl,
    "needle": needle.needle,
}

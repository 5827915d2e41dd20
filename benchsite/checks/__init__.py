"""Checks turn an outcome into verdicts. A new one is a class, and an entry in this table."""

from benchsite.checks.base import Check
from benchsite.checks.choice import Choice
from benchsite.checks.function import Python
from benchsite.checks.number import Number
from benchsite.checks.structured import Json
from benchsite.checks.text import Contains, Equals, NotContains, Regex

CHECKS: dict[str, type[Check]] = {
    "equals": Equals,
    "contains": Contains,
    "not_contains": NotContains,
    "regex": Regex,
    "number": Number,
    "choice": Choice,
    "json": Json,
    "python": Python,
}

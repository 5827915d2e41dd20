"""Handing a `number` check its value in the notation that it reads, however the data set has it.

The suite's `decimal:` says whether the data set writes two and a half as `2.5` or as `2,5`.
"""

import re
from typing import Any

from benchsite.files.values import PlainScalar, TemplateText, as_text, is_number

# Matches digits with any points and commas among them.
_DIGITS = re.compile(r"(?:(?<!\w)[.,])?\d(?:[\d.,]*\d)?")
# Matches `2,5`, `1250` and `1.250,5`.
_COMMA_NOTATION = re.compile(r"([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?")
# Matches `1,250` and `1.250`, each of which is 1250 in some countries and 1.25 in others.
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class DecimalNotation:
    """Rewrites the `number` checks that take their values from one data set."""

    def __init__(self, decimal_mark: str | None, delimiter: str | None) -> None:
        self._decimal_mark = decimal_mark
        # Spreadsheets save with semicolons in just those countries that write a decimal comma.
        self._is_in_doubt = decimal_mark is None and delimiter == ";"
        self.warnings: list[str] = []

    def rewrite(self, check: dict[str, Any], where: str) -> dict[str, Any]:
        """Return a check from the row at `where`. Raise `ValueError` if it defies `decimal:`."""
        if check.get("type") != "number" or "value" not in check:
            return check
        # The check has not been validated yet, so `decimal_comma` may still be text such as "true".
        decimal_comma_text = as_text(check.get("decimal_comma"))
        reads_commas = PlainScalar(decimal_comma_text).resolve() is True

        rewritten = dict(check)
        rewritten["value"] = self._rewrite_filled(check["value"], reads_commas, where)
        if "tolerance" in check:
            rewritten["tolerance"] = self._rewrite_filled(
                check["tolerance"], reads_commas=False, where=where
            )
        return rewritten

    def _rewrite_filled(self, value: Any, reads_commas: bool, where: str) -> Any:
        """Return a check's `value` with the parts that came from the row rewritten."""
        if isinstance(value, list):
            return [self._rewrite_filled(entry, reads_commas, where) for entry in value]
        if not isinstance(value, TemplateText):
            return value
        if value.entries is None:
            return TemplateText(self._rewrite_value(value, reads_commas, where))

        entries = [self._rewrite_value(entry, reads_commas, where) for entry in value.entries]
        if entries == value.entries:
            return value
        return TemplateText(as_text(entries), entries)

    def _rewrite_value(self, value: Any, reads_commas: bool, where: str) -> Any:
        """Return one value in plain notation, or in that of a check with `decimal_comma: true`."""
        if reads_commas:
            # Such a check reads either notation, but would take the number 1.125 for 1125.
            if is_number(value) or self._decimal_mark == ".":
                return _DIGITS.sub(_with_comma_if_ambiguous, as_text(value))
            return value
        if is_number(value) or not isinstance(value, str):
            return value
        if self._decimal_mark == ",":
            return _DIGITS.sub(_without_decimal_comma, value)
        if self._is_in_doubt and not self.warnings:
            self._warn_if_ambiguous(value, where)
        return value

    def _warn_if_ambiguous(self, value: str, where: str) -> None:
        for digits in _DIGITS.findall(value):
            if _AMBIGUOUS.fullmatch(digits):
                number = float(digits.replace(",", ""))
                self.warnings.append(
                    f"{where}: {digits} is read as {number:g}, but a file with "
                    "semicolons often has decimal commas. If this one does, add "
                    '`decimal: ","` to the suite. If not, add `decimal: "."`.'
                )
                return


def _without_decimal_comma(match: re.Match[str]) -> str:
    """Return `1.250,5` as `1250.5`. Raise `ValueError` if the digits have another notation."""
    digits = match[0]
    if not _COMMA_NOTATION.fullmatch(digits):
        raise ValueError(
            f'"{digits}" is not a number with a decimal comma, though the suite has '
            '`decimal: ","`. Write it like 2,5 or 1.250,5.'
        )
    return digits.replace(".", "").replace(",", ".")


def _with_comma_if_ambiguous(match: re.Match[str]) -> str:
    """Return `1.125` as `1,125`, and `1,125` as `1125`. Other digits are returned as they are."""
    digits = match[0]
    if not _AMBIGUOUS.fullmatch(digits):
        return digits
    return digits.replace(",", "").replace(".", ",")

"""Turning a test's assertions into an item's checks, with their metrics, weights and thresholds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from benchsite.checks import CHECKS
from benchsite.conversion.promptfoo import nunjucks
from benchsite.conversion.promptfoo.assertion_types import CONVERTERS, Assertion, RawCheck
from benchsite.conversion.promptfoo.attachments import Attachments
from benchsite.conversion.promptfoo.cases import Case, read_assertions
from benchsite.conversion.promptfoo.graders import Graders
from benchsite.conversion.promptfoo.source import Node, require_file
from benchsite.conversion.promptfoo.thresholds import (
    needs_all_to_pass,
    spread_weights,
    weight_of,
    with_threshold,
)
from benchsite.conversion.promptfoo.traits import Traits
from benchsite.conversion.result import Unsupported
from benchsite.errors import UserError, did_you_mean
from benchsite.files.document import fixed_locator
from benchsite.files.schema import validate

_KEYS = ("type", "value", "threshold", "weight", "metric", "provider", "transform")
_SET_KEYS = ("type", "assert", "threshold", "weight", "metric")


@dataclass(frozen=True)
class CheckMaker:
    """This converts the assertions of one test, for one combination of its variables."""

    case: Case
    variables: Mapping[str, Any]
    attachments: Attachments
    graders: Graders
    answers: Traits

    def checks(self) -> list[RawCheck]:
        """Return the item's checks, and note each assertion that is left out."""
        assertions = self.case.assertions
        obstacle = self._obstacle()
        if obstacle:
            self._leave_out(assertions, obstacle)
            return []
        checks = self._convert_group(assertions, self.case.setting("threshold"))
        if checks and all(check.get("weight") == 0 for check in checks):
            unweighted = [node for node in assertions if node["weight"].number == 0]
            self._leave_out(unweighted, "Its weight is 0, and the test has no check that counts.")
            return []
        spread_weights(checks)
        return checks

    def _obstacle(self) -> str | None:
        """Return why none of the test's assertions can be carried over, if there is a reason."""
        if self.answers.are_transformed:
            return "It judges what the provider's JavaScript transform makes of the answer."
        if self.case.option("transform").is_set or self.case.option("postprocess").is_set:
            return "It judges what the test's `transform` makes of the answer."
        if self.case.setting("assertScoringFunction").is_set:
            return "The test's `assertScoringFunction` decides what its result means."
        return None

    def _leave_out(self, assertions: list[Node], reason: str) -> None:
        for node in assertions:
            node.source.notes.leave_out(_name_of(node), node.where, reason)

    def _convert_group(self, assertions: list[Node], threshold: Node) -> list[RawCheck]:
        """Return the checks for the assertions of a test or a set, which may have a threshold."""
        if needs_all_to_pass(threshold, assertions):
            return self._convert_each(assertions)

        notes = threshold.source.notes
        with notes.leaving_out_if_unsupported("`threshold`", threshold.where):
            checks = self._convert_each(assertions)
            has_sets = any(node["type"].text == "assert-set" for node in assertions)
            if len(checks) == len(assertions) and not has_sets:
                checks_with_mean = with_threshold(checks, threshold, self.attachments)
                if checks_with_mean:
                    return checks_with_mean
            reason = "It counts only towards a `threshold`, and alone would have to pass."
            self._leave_out(assertions, reason)
            raise Unsupported("A mean score can be worked out only from assertions on plain text.")
        return []

    def _convert_each(self, assertions: list[Node]) -> list[RawCheck]:
        checks = []
        for node in assertions:
            with node.source.notes.leaving_out_if_unsupported(_name_of(node), node.where):
                if node["type"].text == "assert-set":
                    checks += self._convert_set(node)
                else:
                    checks.append(self._convert(node))
        return checks

    def _convert_set(self, node: Node) -> list[RawCheck]:
        """Return a check for each member of an `assert-set`. They share the weight of the set."""
        node.source.note_other_keys(node.fields(), _SET_KEYS, "assert-set")
        members = read_assertions(node["assert"])
        checks = self._convert_group(members, node["threshold"])
        total_weight = sum(check.get("weight", 1) for check in checks)
        metric = self._metric_of(node)
        for check in checks:
            if check.get("weight") == 0:
                continue
            if metric and check.setdefault("name", metric) != metric:
                reason = f"A check has one name, so `{check['name']}` does not count towards it."
                node.source.notes.change(f"metric `{metric}`", node.where, reason)
            # In promptfoo, a set whose weight is 0 still fails its test.
            if node["weight"].number and total_weight:
                share = check.get("weight", 1) / total_weight
                check["weight"] = round(weight_of(node) * share, 6)
        return checks

    def _convert(self, node: Node) -> RawCheck:
        """Return the check for one assertion, or raise `Unsupported`."""
        type_name = node["type"].text.removeprefix("not-")
        if type_name not in CONVERTERS:
            raise Unsupported(_why_unknown(node, type_name))
        if node["transform"].is_set:
            raise Unsupported("It judges what its `transform` makes of the answer.")
        if node["normalizeUnicode"].value:
            raise Unsupported("No check has a counterpart for its `normalizeUnicode`.")

        grader = node["provider"] if node["provider"].is_set else self.case.option("provider")
        assertion = Assertion(
            node, self.variables, grader, self.attachments, self.graders, self.answers
        )
        check = CONVERTERS[type_name](assertion)
        # A Python assertion turns its own result round, since an exception fails it either way.
        if assertion.is_negated and type_name != "python":
            check["not"] = True
        if metric := self._metric_of(node):
            check["name"] = metric
        if weight_of(node) != 1:
            check["weight"] = weight_of(node)

        if node.source.secrets.places_of_keys_in(check):
            raise Unsupported("It has what looks like a real key in it, which is not copied.")
        _require_valid(check)
        known_keys = (*_KEYS, "config") if type_name == "python" else _KEYS
        node.source.note_other_keys(node.fields(), known_keys, "assertion")
        return check

    def _metric_of(self, node: Node) -> str:
        return nunjucks.render(node["metric"].text, self.variables, node.source.env)


def _name_of(node: Node) -> str:
    return f"{node['type'].text} assertion".strip()


def _why_unknown(node: Node, type_name: str) -> str:
    """Return why an assertion whose type has no converter is left out."""
    if not type_name:
        return "Its `$ref` leads nowhere." if node["$ref"].is_set else "It has no `type`."
    if type_name.startswith("context-"):
        return "No check judges a context that is given in a variable."
    if type_name not in ("javascript", "ruby"):
        suggestion = did_you_mean(type_name, CONVERTERS) if "-" not in type_name else None
        return f"benchsite has no check like it. {suggestion or ''}".strip()

    reason = "Only Python can be run as a check. Rewrite it as a `python` check."
    if node["value"].names_a_file:
        try:
            require_file(node.source.path_of(node["value"].text))
        except Unsupported as missing:
            return f"{reason} {missing}"
    return reason


def _require_valid(check: RawCheck) -> None:
    """Raise `Unsupported` if benchsite would refuse the check."""
    try:
        validate(CHECKS[check["type"]], check, fixed_locator(f"As a `{check['type']}` check"))
    except UserError as error:
        raise Unsupported(" ".join(error.problems)) from None

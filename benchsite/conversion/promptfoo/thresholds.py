"""Converting the `threshold` of a test or of an `assert-set`.

With a threshold, promptfoo ignores which assertions fail, and looks only at their weighted mean.
An item passes only if all of its checks do. So the assertions become checks with a weight of 0,
which are shown and decide nothing, and one more check works out the mean.
"""

import json

from benchsite.conversion.promptfoo.assertion_types import RawCheck
from benchsite.conversion.promptfoo.attachments import Attachments
from benchsite.conversion.promptfoo.source import Node

# The score of one of these assertions can lie between 0 and 1.
_GRADED_TYPES = ("python", "similar", "similar:cosine", "llm-rubric", "g-eval", "assert-set")


def weight_of(assertion: Node) -> float:
    """Return an assertion's weight, which is 1 by default."""
    weight = assertion["weight"].number
    return 1 if weight is None else weight


def needs_all_to_pass(threshold: Node, assertions: list[Node]) -> bool:
    """Return whether there is no threshold, or it is reached exactly if every assertion passes."""
    limit = threshold.number
    weights = [weight_of(node) for node in assertions if weight_of(node) > 0]
    if limit is None or not weights:
        return True
    if any(node["type"].text.removeprefix("not-") in _GRADED_TYPES for node in assertions):
        return False
    best_score_with_a_failure = (sum(weights) - min(weights)) / sum(weights)
    return best_score_with_a_failure < limit <= 1


def with_threshold(
    checks: list[RawCheck], threshold: Node, attachments: Attachments
) -> list[RawCheck] | None:
    """Return checks that pass if enough of `checks` do, or None if the adapter cannot run one."""
    function = attachments.function("checks", "reaches_threshold")
    adapter_name = function.partition(":")[0]
    parts = []
    for check in checks:
        part = {key: value for key, value in check.items() if key not in ("function", "name")}
        file_name, _, function_name = check.get("function", "").partition(":")
        if file_name == adapter_name and function_name != "reaches_threshold":
            part["type"] = function_name
        elif check["type"] not in ("contains", "equals", "json", "regex"):
            return None
        parts.append(part)

    value = json.dumps({"threshold": threshold.number, "checks": parts}, ensure_ascii=False)
    measured_checks = [check | {"weight": 0} for check in checks]
    return [*measured_checks, {"type": "python", "function": function, "value": value}]

"""Converting the `threshold` of a test or of an `assert-set`.

With a threshold, promptfoo ignores which assertions fail, and looks only at their weighted mean.
An item passes only if all of its checks do. So the assertions become checks with a weight of 0,
and one more check reads them from the item and works out their mean.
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
    for check in checks:
        file_name, _, function_name = check.get("function", "").partition(":")
        is_in_adapter = file_name == adapter_name and function_name != "reaches_threshold"
        if not is_in_adapter and check["type"] not in ("contains", "equals", "json", "regex"):
            return None

    reason = (
        "Its assertions are checks with `weight: 0`. The check `reaches_threshold` takes their "
        "mean, so if you add or remove one, edit its `weights`."
    )
    threshold.source.notes.change("`threshold`", threshold.where, reason)
    weights = [check.get("weight", 1) for check in checks]
    value = json.dumps({"threshold": threshold.number, "weights": weights})
    measured_checks = [check | {"weight": 0} for check in checks]
    return [*measured_checks, {"type": "python", "function": function, "value": value}]


def spread_weights(checks: list[RawCheck]) -> None:
    """Give each threshold among an item's checks a weight for every check whose weight is 0.

    Its own assertions are just before it. Any others, as from a second set, count for nothing.
    """
    total_count = sum(check.get("weight") == 0 for check in checks)
    count_so_far = 0
    for check in checks:
        if check.get("weight") == 0:
            count_so_far += 1
        elif check.get("function", "").endswith(":reaches_threshold"):
            settings = json.loads(check["value"])
            earlier = [0] * (count_so_far - len(settings["weights"]))
            later = [0] * (total_count - count_so_far)
            settings["weights"] = [*earlier, *settings["weights"], *later]
            check["value"] = json.dumps(settings)

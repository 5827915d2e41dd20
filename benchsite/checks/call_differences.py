"""Says in words how the calls that a model made differ from the expected ones.

Nothing here decides a verdict or a score. It only explains a failure to a person.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from benchsite.checks.call_matching import (
    CallMatcher,
    ExpectedCall,
    longest_ordered_pairing,
    maximum_pairing,
)
from benchsite.checks.jsondata import display_json
from benchsite.records.outcome import Call

_MAX_PROBLEMS_SHOWN = 3


def call_differences(
    matcher: CallMatcher,
    expected_calls: Sequence[ExpectedCall],
    actual_calls: Sequence[Call],
    *,
    ordered: bool = False,
) -> list[str]:
    """Return a phrase for each call that is wrong, missing or extra, and one for a wrong order."""
    match_table = []
    for expected in expected_calls:
        match_table.append([matcher.matches(expected, call) for call in actual_calls])
    exact_pairs = maximum_pairing(match_table)
    paired_indexes = set(exact_pairs.values())
    unmet = [call for index, call in enumerate(expected_calls) if index not in paired_indexes]
    unused = [call for index, call in enumerate(actual_calls) if index not in exact_pairs]

    problems = []
    near_misses = _pair_near_misses(matcher, unmet, unused)
    for expected_index, call_index in sorted(near_misses.items()):
        problems.append(matcher.compare(unmet[expected_index], unused[call_index]).problem)

    missing = [call for index, call in enumerate(unmet) if index not in near_misses]
    extra = [call for index, call in enumerate(unused) if index not in near_misses.values()]
    called_names = {call.name for call in actual_calls}
    if len(missing) == 1 and len(extra) == 1 and missing[0].name not in called_names:
        problems.append(f"expected {missing[0].name}, got {extra[0].name}")
    else:
        problems += _describe_unpaired(missing, extra, expected_calls, actual_calls)

    if ordered and longest_ordered_pairing(match_table) < len(exact_pairs):
        problems.append(_describe_order(matcher, expected_calls, actual_calls, exact_pairs))
    # Identical calls have identical problems.
    return list(dict.fromkeys(problems))


def join_problems(problems: Sequence[str]) -> str:
    """Return the first few problems as one text, which counts the rest."""
    text = "; ".join(problems[:_MAX_PROBLEMS_SHOWN])
    hidden_count = len(problems) - _MAX_PROBLEMS_SHOWN
    if hidden_count > 0:
        text += f"; and {hidden_count} more"
    return text


def display_call(name: str, arguments: Any) -> str:
    """Return a call for a message, such as `forecast({"city": "Oslo"})`."""
    return f"{name}({display_json(arguments)})"


def _display_actual(call: Call) -> str:
    """Return a model's call for a message. Arguments that do not parse are shown as a string."""
    arguments = call.parsed
    return display_call(call.name, call.arguments if arguments is None else arguments)


def _pair_near_misses(
    matcher: CallMatcher, expected_calls: Sequence[ExpectedCall], actual_calls: Sequence[Call]
) -> dict[int, int]:
    """Return, by the index of an expected call, the index of the closest call of the same tool.

    The calls with the most arguments right are paired first, and each call is used only once.
    """
    candidates = []
    for expected_index, expected in enumerate(expected_calls):
        for call_index, call in enumerate(actual_calls):
            if call.name == expected.name:
                right_count = matcher.count_right_arguments(expected, call)
                stage = matcher.compare(expected, call).stage
                candidates.append((-right_count, -stage, expected_index, call_index))

    pairs: dict[int, int] = {}
    for _, _, expected_index, call_index in sorted(candidates):
        if expected_index not in pairs and call_index not in pairs.values():
            pairs[expected_index] = call_index
    return pairs


def _describe_unpaired(
    missing: Sequence[ExpectedCall],
    extra: Sequence[Call],
    expected_calls: Sequence[ExpectedCall],
    actual_calls: Sequence[Call],
) -> list[str]:
    """Return a phrase for each missing or extra call.

    If a tool was rightly called, but too often or too seldom, its first phrase gives the counts.
    """
    actual_counts = Counter(call.name for call in actual_calls)
    expected_counts = Counter(call.name for call in expected_calls)

    names_and_problems = []
    for expected in missing:
        if actual_counts[expected.name]:
            problem = f"{display_call(expected.name, expected.arguments)} is missing"
        else:
            problem = f"no call of {expected.name}"
        names_and_problems.append((expected.name, problem))
    for call in extra:
        names_and_problems.append((call.name, f"{_display_actual(call)} was not expected"))

    problems = []
    uncounted_names = actual_counts.keys() & expected_counts.keys()
    for name, problem in dict.fromkeys(names_and_problems):
        if name in uncounted_names:
            uncounted_names.remove(name)
            noun = "call" if actual_counts[name] == 1 else "calls"
            counts = f"made {actual_counts[name]} {noun} of {name}, not {expected_counts[name]}"
            problems.append(f"{counts}: {problem}")
        else:
            problems.append(problem)
    return problems


def _describe_order(
    matcher: CallMatcher,
    expected_calls: Sequence[ExpectedCall],
    actual_calls: Sequence[Call],
    exact_pairs: dict[int, int],
) -> str:
    """Return the first of the right calls that came too early, and the one that was due."""
    due_calls = [expected_calls[index] for index in sorted(exact_pairs.values())]
    made_calls = [actual_calls[index] for index in sorted(exact_pairs)]
    problem = "the calls are in the wrong order"
    for due, made in zip(due_calls, made_calls, strict=True):
        if not matcher.matches(due, made):
            due_text = display_call(due.name, due.arguments)
            return f"{problem}: {_display_actual(made)} came before {due_text}"
    return problem

"""What a check on tool calls says was wrong."""

import pytest

from tests.checks.test_tool_checks import F1, F2, FIXTURES, TOOLS, expect, file_check, write
from tests.support.server import agent, call, raw_call

SHUT = call("shut")
LEGS = [{"note": "long" * 40, "day": 1}, {"day": 2}]
F_THEN_SHUT = [{"name": "f", "arguments": {"n": 1}}, {"name": "shut"}]

CASES = {
    "too few": (
        expect({"n": 1}, {"n": 2}),
        [F1],
        "wrong_call",
        'made 1 call of f, not 2: f({"n": 2}) is missing',
    ),
    "the first is left out": (
        expect({"n": 1}, {"n": 2}, ordered=True),
        [F2],
        "wrong_call",
        'made 1 call of f, not 2: f({"n": 1}) is missing',
    ),
    "too many": (
        expect({"n": 1}),
        [F2, F1, call("f", n=3)],
        "needless_call",
        'made 3 calls of f, not 1: f({"n": 2}) was not expected; f({"n": 3}) was not expected',
    ),
    "the wrong order": (
        {"type": "tool_calls", "calls": F_THEN_SHUT, "ordered": True},
        [SHUT, F1],
        "wrong_call",
        'the calls are in the wrong order: shut({}) came before f({"n": 1})',
    ),
    "an extra call comes first": (
        expect({"n": 1}, ordered=True),
        [SHUT, F1],
        "wrong_call",
        "shut({}) was not expected",
    ),
    "the wrong tool": (expect({"n": 1}), [SHUT], "wrong_call", "expected f, got shut"),
    "a wrong name beside a near miss": (
        {"type": "tool_calls", "calls": F_THEN_SHUT},
        [call("close"), F2],
        "wrong_call",
        "f: n is 2, not 1; expected shut, got close",
    ),
    "two near misses": (
        expect({"n": 1, "unit": "k"}, {"n": 2, "unit": "k"}),
        [call("f", n=2, unit="x"), call("f", n=1, unit="y")],
        "wrong_argument",
        'f: unit is "y", not "k"; f: unit is "x", not "k"',
    ),
    "deep in a long value": (
        expect({"n": 1, "xs": LEGS}),
        [call("f", n=1, xs=[LEGS[0], {"day": 3}])],
        "wrong_argument",
        "f: xs[1].day is 3, not 2",
    ),
    "no call": (expect({"n": 1}), "Hello", "no_call", "no call of f"),
    "a trajectory": (
        {"type": "trajectory", "calls": F_THEN_SHUT},
        [F2, SHUT],
        "off_trajectory",
        "1 of 2 actions match; f: n is 2, not 1",
    ),
    "a count of broken calls": (
        {"type": "calls", "count": 1},
        [raw_call("f", "{")],
        "no_call",
        'expected 1, got 0; the arguments of f are not a JSON object: "{"',
    ),
    "an argument of another tool": (
        {"type": "arg_equals", "tool": "f", "key": "n", "value": 1},
        [SHUT],
        "no_call",
        "no complete call of f; it called only shut",
    ),
    "an argument that is absent": (
        {"type": "arg_equals", "key": "unit", "value": "k"},
        [F1],
        "wrong_call",
        'expected "k", got no argument named unit',
    ),
    "a pattern": (
        {"type": "arg_regex", "key": "n", "pattern": "2"},
        [F1],
        "wrong_call",
        'no n matches "2", got 1',
    ),
    "another file": (
        file_check("write_regex", pattern="x"),
        [write("x", "/c")],
        "no_call",
        'no valid write of /b; the paths of write were ["/c"]',
    ),
    "a file with no content": (
        file_check("write_regex", pattern="x"),
        [call("write", filePath="/b")],
        "no_call",
        "no valid write of /b; the content of write is missing, or is not text",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_failure_says_what_was_wrong(plain, name):
    check, turn, reason, detail = CASES[name]
    attempt = plain.attempt({"checks": [check], "tools": TOOLS, "fixtures": FIXTURES}, agent(turn))
    assert (attempt["reason"], attempt["checks"][0]["detail"]) == (reason, detail)

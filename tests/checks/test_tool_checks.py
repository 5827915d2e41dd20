"""Every check on calls and files, passing and failing."""

import shutil

import pytest

from benchsite.checks import CHECKS
from tests.support.needs import need, sandbox
from tests.support.server import agent, call, calling, raw_call

PROPERTIES = {
    "n": {"type": "integer"},
    "unit": {"type": "string", "default": "c"},
    "xs": {},
    "filePath": {},
}
TOOLS = [
    {"name": "f", "parameters": {"type": "object", "properties": PROPERTIES, "required": ["n"]}},
    {"name": "shut", "parameters": {"type": "object", "additionalProperties": False}},
]
FIXTURES = {"/a.py": "x = 1\ny = 1\ndef f():\n\treturn x\n"}


def write(content, path="/b"):
    return call("write", filePath=path, content=content)


def edit(old, new, **more):
    return call("edit", filePath="/a.py", oldString=old, newString=new, **more)


def expect(*all_arguments, **options):
    """Return a `tool_calls` check that expects one call of `f` for each set of arguments."""
    calls = [{"name": "f", "arguments": arguments} for arguments in all_arguments]
    return {"type": "tool_calls", "calls": calls, **options}


def file_check(kind, path="/b", **options):
    return {"type": kind, "path": path, **options}


F1 = call("f", n=1)
F2 = call("f", n=2)
PASS = None

# Each case has a check, the model's turn, and either PASS or words from the failure's detail.
CASES = [
    ({"type": "calls", "count": 2}, [F1, F1], PASS),
    ({"type": "calls", "tool": "f", "min": 1, "max": 1}, [F1, call("shut")], PASS),
    ({"type": "calls", "max": 1}, [F1, F2], "expected at most 1, got 2"),
    (
        {"type": "calls", "min": 1},
        [raw_call("f", '{"n": '), raw_call("f", "[1]"), raw_call("f", "")],
        "got 0",
    ),
    ({"type": "no_tools"}, "Hello", PASS),
    ({"type": "no_tools"}, [F1], "called f"),
    ({"type": "schema_valid"}, [call("f", n=5.0, other=1)], PASS),
    ({"type": "schema_valid"}, [call("f", n=True)], "not of type 'integer'"),
    ({"type": "schema_valid"}, [F1, call("g")], 'no tool "g"'),
    ({"type": "schema_valid"}, [call("shut", other=1)], "not allowed"),
    ({"type": "schema_valid"}, [raw_call("f", '{"n": NaN}')], "not a JSON object"),
    ({"type": "schema_valid"}, "Hello", "no complete call"),
    ({"type": "no_empty_args"}, [call("shut")], PASS),
    ({"type": "no_empty_args"}, [F1, raw_call("f", "")], "empty arguments for f"),
    ({"type": "finish_reason", "value": "tool_calls"}, [F1], PASS),
    ({"type": "finish_reason", "value": "tool_calls"}, "Hello", "ended with stop"),
    ({"type": "call_paths", "value": ["/b", "/c"]}, [write("", "/c"), write("")], PASS),
    ({"type": "call_paths", "value": ["/b"]}, [write(""), write("")], '["/b", "/b"]'),
    ({"type": "arg_equals", "key": "n", "value": 5}, [F1, call("f", n=5.0)], PASS),
    (
        {"type": "arg_equals", "key": "n", "value": 1},
        [call("f", n=True), call("f", n="1")],
        'got true, "1"',
    ),
    ({"type": "arg_regex", "key": "unit", "pattern": "a.b"}, [call("f", unit="a\nb")], PASS),
    (
        {"type": "arg_regex", "key": "unit", "pattern": "rm", "absent": True},
        [call("f", unit="ls")],
        PASS,
    ),
    (
        {"type": "arg_regex", "key": "unit", "pattern": "rm", "absent": True},
        [call("f", unit="rm")],
        "a unit matches",
    ),
    (
        {"type": "arg_regex", "tool": "g", "key": "k", "pattern": "x", "absent": True},
        [F1],
        "no complete call of g",
    ),
    (
        file_check("write_regex", pattern="^b$"),
        [write("old"), write("a\nb\nc"), call("write", filePath="/b")],
        PASS,
    ),
    (file_check("write_regex", pattern="old"), [write("old"), write("new")], "does not match"),
    (
        file_check("write_regex", pattern="x", absent=True),
        [write("", "/c")],
        "no valid write of /b",
    ),
    (file_check("write_json_equals", value={"a": [1]}), [write('{"a": [1.0]}')], PASS),
    (
        file_check("write_json_equals", value={"a": [1]}),
        [write('{"a": [true]}')],
        "the file contains",
    ),
    (file_check("write_html", tags={"li": 2, "br": 1}), [write("<LI>a<li>b<br/>")], PASS),
    (file_check("write_html", tags={"li": 2}), [write("<li><!-- <li> --><link>")], "1 of 2 <li>"),
    (
        file_check("write_python", test="assert x == 1"),
        [write("x = 1\nif __name__ == '__main__': x = 2")],
        PASS,
    ),
    (
        file_check("write_python", test="x = 0\nassert y == 1"),
        [write("y = 2")],
        "AssertionError (at: assert y == 1)",
    ),
    (file_check("write_python", test="pass"), [write("def (")], "SyntaxError"),
    (file_check("write_check", test="assert CONTENT == 'é'"), [write("é")], PASS),
    (file_check("write_check", test="assert CONTENT == 'é'"), [write("e")], "AssertionError"),
    (file_check("write_js_syntax"), [write("document.title = 1")], PASS),
    (file_check("write_js_syntax"), [write("let let")], "SyntaxError"),
    (
        file_check("write_node", test="require('assert').equal(x, 1)"),
        [write("const x = 1 // end")],
        PASS,
    ),
    (
        file_check("write_node", "/b.mjs", test="if (!x) throw 1"),
        [write("export const x = 1", "/b.mjs")],
        PASS,
    ),
    (
        file_check("write_node", test="require('assert').equal(x, 1)"),
        [write("const x = 2")],
        "AssertionError",
    ),
    (
        file_check("write_node", test="throw 1"),
        [write("process.exit(0)")],
        "before the tests ended",
    ),
    (file_check("write_node", test="throw 1"), [write("return")], "before the tests ended"),
    (
        file_check("write_node", test="setTimeout(() => { throw new Error('late') }, 9)"),
        [write("")],
        "late",
    ),
    (file_check("edit_applies", "/a.py"), [edit("x = 1", "x = 2"), edit("x = 2", "x = 3")], PASS),
    (file_check("edit_applies", "/a.py"), [edit("= 1", "= 2", replaceAll=True)], PASS),
    (file_check("edit_applies", "/a.py"), [edit("= 1", "= 2", replaceAll="true")], "found 2 times"),
    (
        file_check("edit_applies", "/a.py"),
        [edit("    return x", "")],
        "only its white space differs",
    ),
    (file_check("edit_applies", "/a.py"), [edit("", "a")], "is empty"),
    (file_check("edit_applies", "/a.py"), [edit("y", "y")], "equals newString"),
    (
        file_check("edit_applies", "/a.py"),
        [edit("y", "z"), raw_call("edit", "{")],
        "not a JSON object",
    ),
    (file_check("edit_applies", "/a.py"), [write("", "/a.py")], "no edit of /a.py"),
    (file_check("edited_regex", "/a.py", pattern="^y", absent=True), [edit("y", "z")], PASS),
    (file_check("edited_regex", "/a.py", pattern="^y"), [edit("y", "z")], "does not match"),
    (file_check("edited_python", "/a.py", test="assert f() == 2"), [edit("x = 1", "x = 2")], PASS),
    (
        file_check("edited_python", "/a.py", test="assert f() == 2"),
        [edit("y = 1", "y = 2")],
        "AssertionError",
    ),
    (expect({"n": 1}, {"n": 2}), [F2, F1], PASS),
    (expect({"n": 1}, {"n": 2}, ordered=True), [F2, F1], "in the wrong order"),
    (expect({"n": {"any_of": [1, 2]}}, {"n": 1}), [F1, F2], PASS),
    (expect({"n": 1, "xs": [1.0, 2.0]}), [call("f", n=1, xs=[1, 2])], PASS),
    (expect({"n": 1}), [call("f", n=True)], "n is true"),
    (expect({"n": 1}), [call("f", n=1, other=2)], "other was not expected"),
    (expect({"n": 1}), [call("f", n=1, unit="c")], PASS),
    (expect({"n": 1, "unit": "c"}), [F1], PASS),
    (expect({"n": 1, "xs": {"any_of": [3], "optional": True}}), [F1], PASS),
    (
        expect({"n": 1, "xs": {"k": {"any_of": ["New York"]}}}, loose=True),
        [call("f", n=1, xs={"k": "new-york"})],
        PASS,
    ),
    (expect({"n": 1}), [F1, F1], "2 calls of f, not 1"),
    (expect(), "Hello", PASS),
    (expect(), [F1], "called f"),
    (
        {"type": "trajectory", "calls": [{"name": "f", "arguments": {"n": 1}}], "answer": "done."},
        [F1],
        PASS,
    ),
    (
        {"type": "trajectory", "calls": [{"name": "f", "arguments": {"n": 1}}], "answer": "Done"},
        [F2],
        "0 of 1 actions",
    ),
]


@pytest.mark.parametrize(
    ("check", "turn", "failure"),
    CASES,
    ids=[f"{n}-{case[0]['type']}" for n, case in enumerate(CASES)],
)
def test_check(plain, check, turn, failure):
    if CHECKS[check["type"]].needs_sandbox:
        sandbox()
    if check["type"] in ("write_node", "write_js_syntax"):
        need(shutil.which("node"), "node is not installed")
    attempt = plain.attempt({"checks": [check], "tools": TOOLS, "fixtures": FIXTURES}, agent(turn))
    (verdict,) = attempt["checks"]
    expected_status = "fail" if failure else "pass"
    assert (attempt["status"], verdict["status"]) == (expected_status, expected_status), verdict
    assert (failure or "") in verdict["detail"]


def test_every_tool_check_has_a_case_that_passes_and_one_that_fails():
    tool_checks = {
        name
        for name, kind in CHECKS.items()
        if kind.__module__.split(".")[-1] in ("calls", "files", "tool_calls")
    }
    assert len(tool_checks) == 19
    assert {check["type"] for check, _, failure in CASES if not failure} >= tool_checks
    assert {check["type"] for check, _, failure in CASES if failure} >= tool_checks


@pytest.mark.parametrize(
    ("turn", "reason", "steps"),
    [
        ("Hello", "no_call", 0),
        ([call("shut")], "wrong_call", 1),
        ([raw_call("f", "{")], "invalid_json", 2),
        ([call("f", unit="c")], "missing_argument", 3),
        ([F2], "wrong_argument", 4),
        ([F1], None, 5),
    ],
)
def test_how_far_an_expected_call_got(plain, turn, reason, steps):
    attempt = plain.attempt({"checks": [expect({"n": 1})], "tools": TOOLS}, agent(turn))
    names = (
        "call_made",
        "call_named_rightly",
        "call_parsed",
        "call_had_required",
        "call_values_right",
    )
    assert (attempt["reason"], [attempt["metrics"][name] for name in names]) == (
        reason,
        [1] * steps + [0] * (5 - steps),
    )
    assert len(plain.server.requests) == 1


def test_a_server_that_says_stop_after_a_call_is_not_held_against_the_model(plain):
    item = {"checks": [{"type": "finish_reason", "value": "tool_calls"}], "tools": TOOLS}
    assert plain.attempt(item, lambda request: calling(request, [F1], "stop"))["status"] == "pass"


def test_without_node_the_attempt_is_skipped_unless_another_check_fails(plain, monkeypatch):
    sandbox()
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "node" else which(name))
    for count, status in ((1, "skipped"), (2, "fail")):
        item = {
            "checks": [file_check("write_js_syntax"), {"type": "calls", "count": count}],
            "tools": TOOLS,
        }
        assert plain.attempt(item, agent([write("1")]))["status"] == status


def test_a_remote_reference_in_a_tools_schema_is_refused_and_never_fetched(plain, server):
    tool = {"name": "f", "parameters": {"properties": {"n": {"$ref": f"{server.url}/schema.json"}}}}
    plain.write(
        "suites/sums.yaml",
        {"items": [{"prompt": "p", "tools": [tool], "checks": [{"type": "schema_valid"}]}]},
    )
    assert "which is not inside it" in plain("run", code=2).err
    assert server.connections == 0

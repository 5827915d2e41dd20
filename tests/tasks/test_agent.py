import pytest

from benchsite.tasks.simulated_files import SimulatedFiles
from tests.support.server import agent, call, calling, failure, raw_call
from tests.support.sites import Page

TOOLS = [{"name": name} for name in ("read", "bash", "look")]
ITEM = {"tools": TOOLS, "mode": "agent", "checks": [{"type": "calls", "min": 1}]}


def tool_results(workspace):
    return [
        message["content"]
        for message in workspace.server.requests[-1].body["messages"]
        if message["role"] == "tool"
    ]


@pytest.mark.parametrize("streaming", ["--stream", "--no-stream"])
def test_a_turn_goes_back_with_its_reasoning_and_unknown_fields(plain, streaming):
    signed = call("look", at="sky") | {"extra_content": {"google": {"thought_signature": "abc"}}}
    calls = [signed, raw_call("look", "") | {"id": ""}, raw_call("look", "{broken")]

    def script(request):
        if len(request.body["messages"]) > 1:
            return "Blue"
        return calling(request, calls, reasoning_content="Hm.")

    attempt = plain.attempt(ITEM, script, streaming)
    _, turn, *answers = plain.server.requests[1].body["messages"]
    assert (turn["reasoning"], turn["reasoning_content"]) == ("Hm.", "Hm.")
    assert turn["tool_calls"][0]["extra_content"] == signed["extra_content"]
    assert [entry["function"]["arguments"] for entry in turn["tool_calls"]] == [
        '{"at": "sky"}',
        "{}",
        "{}",
    ]
    assert [answer["tool_call_id"] for answer in answers] == [
        entry["id"] for entry in turn["tool_calls"]
    ]
    assert all(entry["id"] for entry in turn["tool_calls"])
    assert [entry["arguments"] for entry in attempt["outcome"]["turns"][0]["calls"]][1:] == [
        "",
        "{broken",
    ]
    metrics = attempt["metrics"]
    assert (attempt["output"], attempt["output_tokens"], attempt["retries"]) == ("Blue", 4, 0)
    assert (metrics["turns"], metrics["tool_calls"], metrics["empty_arguments"]) == (2, 3, 1)
    assert ("first_tool_call_ms" in metrics) == (streaming == "--stream")


@pytest.mark.parametrize(
    ("fails", "status", "reason"), [(None, "fail", "turn_limit"), (False, "pass", None)]
)
def test_the_turn_limit(plain, fails, status, reason):
    attempt = plain.attempt(
        ITEM | {"max_turns": 3, "turn_limit_fails": fails}, agent(*[[call("look")]] * 9)
    )
    assert (attempt["status"], attempt["reason"], len(plain.server.requests)) == (status, reason, 3)
    assert attempt["checks"][0]["status"] == "pass"


@pytest.mark.parametrize(
    ("reply", "status"), [(failure(503), "error"), (failure(400, "prompt is too long"), "fail")]
)
def test_a_request_that_fails_part_way(plain, reply, status):
    attempt = plain.attempt(ITEM, agent([call("look")], reply))
    assert (attempt["status"], attempt["checks"], len(attempt["outcome"]["turns"])) == (
        status,
        [],
        2,
    )


def test_canned_replies_come_first_and_the_first_that_fits_is_given(plain):
    canned = [
        {"tool": "bash", "pattern": "^pytest", "output": "1 failed"},
        {"pattern": r"\.lock$", "output": "locked"},
        {"tool": "look", "arguments": {"at": 1}, "output": "first"},
        {"tool": "look", "arguments": {"at": 1}, "output": "second"},
    ]
    calls = [
        call("bash", command="pytest -q"),
        call("read", filePath="/a.lock"),
        *[call("look", at=1)] * 3,
        call("look"),
    ]
    plain.attempt(ITEM | {"tool_results": canned, "fixtures": {"/a.lock": "x"}}, agent(calls))
    assert tool_results(plain) == ["1 failed", "locked", "first", "second", "second", "(exit 0)"]


@pytest.mark.parametrize(
    ("tool", "argument", "result"),
    [
        ("read", "/work/proj/src/a.py", "<path>/work/proj/src/a.py</path>\n<type>file</type>\n<content>\n1: x\n2: \n3: y\n\n(End of file - total 3 lines)\n</content>"),  # noqa: E501
        ("read", "/work/proj/src", "Error: /work/proj/src is a directory, not a file."),
        ("read", "/etc/passwd", "Error: File not found: /etc/passwd"),
        ("bash", "head -n 5 src/a.py", "x\n\ny\n"),
        ("bash", "cat nothing", "cat: nothing: No such file or directory"),
        ("bash", "cat src/a.py | wc", "(exit 0)"),
        ("bash", "ls -la", "new.txt\nsrc/"),
        ("bash", "tree /work/proj/src", "a.py"),
        ("bash", "find . -name '*'", "/work/proj/new.txt\n/work/proj/src/a.py"),
        ("bash", "echo 'a  b' c", "a  b c"),
        ("bash", "pwd", "/work/proj"),
        ("bash", "echo 'unclosed", "(exit 0)"),
        ("bash", "", "(exit 0)"),
        ("write", "/work/proj/new.txt", "(exit 0)"),
    ],
)  # fmt: skip
def test_the_simulated_files(tool, argument, result):
    files = SimulatedFiles({"/work/proj/src/a.py": "x\n\ny\n"}, ["/work/proj/new.txt"])
    argument_name = "command" if tool == "bash" else "filePath"
    assert files.result(tool, {argument_name: argument}) == result


def test_follow_ups_continue_the_conversation(plain):
    attempt = plain.attempt(
        {"follow_ups": ["And 2?"], "checks": [{"type": "equals", "value": "And 2?"}]},
        lambda r: r.prompt,
    )
    assert [turn["role"] for turn in attempt["outcome"]["turns"]] == [
        "assistant",
        "user",
        "assistant",
    ]
    assert attempt["status"] == "pass"


@pytest.mark.slow
def test_a_changed_tool_is_the_change_under_test_and_pages_show_the_conversation(repo):
    item = {"checks": [{"type": "arg_equals", "key": "at", "value": "sky", "label": "looks up"}]}
    for description, target, turn_count in (("Looks.", "sky", 1), ("Peers.", "<b>cellar", 2)):
        repo.commit()
        tools = [{"name": "look", "description": description}]
        canned = [{"output": "It is blue"}]
        turns = [[call("look", at=target)]] * turn_count
        repo.attempt(item, agent(*turns), tools=tools, tool_results=canned)
    (comparison,) = repo.json("diff", "HEAD")["comparisons"]
    assert (comparison["broken"], [change["setting"] for change in comparison["changes"]]) == (
        ["a"],
        ["tools.look"],
    )
    assert "Turns 2.00 (2 in all) 3.00 (3 in all) +1.00" in " ".join(
        repo("diff", "HEAD").out.split()
    )
    repo("build")
    for suffix in ("html", "md"):
        run = Page(repo.path / f"site/runs/{repo.bundles()[1].name}.{suffix}").text
        assert all(
            words in run
            for words in (
                "Turn 1 calls look",
                'at: "<b>cellar"',
                "Result of look",
                "arg_equals looks up",
            )
        )
        diff = Page(repo.path / f"site/diffs/uncommitted.{suffix}").text
        assert all(
            words in diff
            for words in (
                '→ look at: "sky" ← It is blue',
                "arg_equals looks up: expected",
                "Peers.",
            )
        )
    repo.configure(publish="scores")
    repo("build")
    assert [
        words for words in ("cellar", "Peers", "It is blue") if words in repo.everything("site")
    ] == []

import pytest

from tests.support.needs import public_data, sandbox
from tests.support.server import agent, call

PACK = """
id: mine
system_prompt: Use tools.
sampling: {seed: null}
max_turns: 2
context_dir: ctx
context_root: /src
tools: [{type: function, function: {name: read}}]
items:
  - id: a
    category: long
    prompt: Go.
    context: [big.py]
    fixtures: {/f: "one\\n"}
    preread: [/f]
    max_tokens: 9
    repeats: 2
    checks: [{type: calls, count: 2}]
"""


@pytest.mark.slow
def test_a_real_pack_loads_and_its_self_contained_items_run(plain):
    sandbox()
    pack = public_data("touchstone/opencode-tools.yaml")
    (plain.path / "suites/pack.yaml").symlink_to(pack)
    (entry,) = [suite for suite in plain.json("list")["suites"] if suite["id"] == "opencode-tools"]
    assert (entry["items"], entry["checks"]) == (24, 103)
    refusal = plain("run", pack, code=2).err
    assert (refusal.count("its context cannot be read"), plain.server.requests) == (1, [])
    assert "The same goes for 2 more" in refusal
    plain.server.script = agent()
    (run,) = plain.json("run", pack, *refusal.rpartition("add ")[2].rstrip(".\n").split())["runs"]
    assert run["counts"] == {"pass": 1, "fail": 20, "error": 0, "skipped": 0}
    body = plain.server.requests[0].body
    assert (body["temperature"], body["seed"], body["max_tokens"], len(body["tools"])) == (
        0,
        42,
        32000,
        4,
    )


def test_context_comes_before_the_prompt_and_preread_after_it(plain):
    plain.write("pack.yaml", PACK)
    plain.write("ctx/big.py.txt", "big\n")
    plain.server.script = agent(*[[call("read", filePath="/src/big.py")]] * 5)
    assert "passed 2 of the 2 checks measured" in plain("run", "pack.yaml").out
    body = plain.server.requests[-1].body
    roles = "system user assistant tool assistant user assistant tool assistant tool"
    assert [message["role"] for message in body["messages"]] == roles.split()
    assert ["1: big" in m["content"] for m in body["messages"] if m["role"] == "tool"] == [
        True,
        False,
        True,
    ]
    assert ("seed" in body, body["max_tokens"], len(plain.server.requests)) == (False, 9, 4)
    plain("verify")
    plain.write("ctx/big.py.txt", "bigger\n")
    assert plain.json("status")["results"][-1]["reasons"] == ["1 item edited"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("preread: [/f]", "preread: [/g]", 'pack.yaml:9: item "a": preread: "/g" has no fixture'),
        (
            "type: calls, count: 2",
            "type: edit_applies, path: /g",
            'pack.yaml:17: item "a": "/g" has no fixture',
        ),
        (
            "category",
            "catgory",
            'pack.yaml:10: item "a": unknown key "catgory". Did you mean "category"?',
        ),
        (
            "items:",
            "items:\n  - {id: a, prompt: p, checks: [{type: no_tools}]}",
            'the id "a" is already used',
        ),
        (
            "type: calls, count: 2",
            "type: write_python, path: /g, test: 'assert ('",
            "not valid Python",
        ),
    ],
)
def test_load_errors(plain, old, new, words):
    plain.write("pack.yaml", PACK.replace(old, new))
    assert words in plain("run", "pack.yaml", code=2).err


@pytest.mark.parametrize(("port", "status"), [("8080", "pass"), ("8080.0", "fail")])
def test_a_pack_tells_a_whole_number_from_a_decimal_one(plain, port, status):
    check = {"type": "write_json_equals", "path": "/c.json", "value": {"ports": [8080]}}
    write = call("write", filePath="/c.json", content=f'{{"ports": [{port}]}}')
    pack = {"format": "pack", "tools": [{"name": "write"}]}
    assert plain.attempt({"checks": [check]}, agent([write]), **pack)["status"] == status

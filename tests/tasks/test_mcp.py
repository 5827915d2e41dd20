"""Real MCP servers."""

import json
import signal
import socket
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.support.needs import ROOT, need
from tests.support.processes import eventually, marked
from tests.support.server import agent, call

pytestmark = pytest.mark.slow

SERVER = [sys.executable, str(ROOT / "tests/support/tool_server.py")]
ITEM = {"mcp_servers": "own", "checks": [{"type": "schema_valid"}]}


@pytest.fixture(autouse=True)
def _sdk():
    need(find_spec("mcp"), "the mcp extra is not installed")


@pytest.fixture
def mark(tmp_path):
    """Yield an argument that marks this test's servers, and then check that none is left."""
    yield str(tmp_path)
    eventually(lambda: not marked(str(tmp_path)))


def last_tool_result(workspace):
    return workspace.server.requests[-1].body["messages"][-1]["content"]


def test_an_agent_calls_the_time_server(plain):
    need(find_spec("mcp_server_time"), "mcp-server-time is not installed")
    plain.configure(mcp_servers={"time": {"command": [sys.executable, "-m", "mcp_server_time"]}})
    convert = call(
        "convert_time", source_timezone="UTC", time="12:00", target_timezone="Asia/Tokyo"
    )
    attempt = plain.attempt(ITEM | {"mcp_servers": "time"}, agent([convert]))
    assert {tool["function"]["name"] for tool in plain.server.requests[0].body["tools"]} >= {
        "convert_time"
    }
    assert attempt["status"] == "pass"
    assert "T21:00" in json.loads(last_tool_result(plain))["target"]["datetime"]
    assert sys.executable not in plain.everything("results")
    attempt = plain.attempt(
        ITEM | {"mcp_servers": "time"}, agent([call("get_current_time", timezone=9)])
    )
    assert (attempt["reason"], last_tool_result(plain)[:5]) == ("schema_mismatch", "Error")


def test_a_server_gets_only_the_variables_named_and_their_values_are_not_stored(
    plain, mark, monkeypatch
):
    monkeypatch.setenv("TOOL_KEY", "the-tools-key")
    monkeypatch.setenv("OTHER", "another")
    plain.configure(mcp_servers={"own": {"command": [*SERVER, mark], "env": "TOOL_KEY"}})
    calls = [call("variable", name="OTHER"), call("variable", name="TOOL_KEY")]
    plain.attempt(ITEM | {"mcp_tools": "variable"}, agent(calls))
    request = plain.server.requests[-1].body
    assert [message["content"] for message in request["messages"][-2:]] == [
        "not set",
        "the-tools-key",
    ]
    assert len(request["tools"]) == 1
    assert "the-tools-key" not in plain.everything("results")


@pytest.mark.parametrize(
    ("command", "tool", "words"),
    [
        (SERVER, "hang", "no result within 1 s"),
        (SERVER, "crash", '"crash" failed'),
        (["no-such-program"], "any", "did not start"),
        (
            [sys.executable, "-c", "raise SystemExit('no licence')"],
            "any",
            "did not start: no licence",
        ),
    ],
)
def test_a_servers_trouble_is_an_error_and_not_the_models_failure(
    plain, mark, command, tool, words
):
    plain.configure(mcp_servers={"own": {"command": [*command, mark], "timeout": 1}})
    attempt = plain.attempt(ITEM, agent([call(tool)]))
    assert (attempt["status"], attempt["reason"]) == ("error", "tool_server")
    assert words in attempt["outcome"]["fault"]["message"]


def test_over_http(plain):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with subprocess.Popen(
        [*SERVER, str(port)], env={"WHERE": "afar"}, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert any("Uvicorn running" in line for line in process.stderr)
            plain.configure(mcp_servers={"own": {"url": f"http://127.0.0.1:{port}/mcp"}})
            assert plain.attempt(ITEM, agent([call("variable", name="WHERE")]))["status"] == "pass"
            assert last_tool_result(plain) == "afar"
        finally:
            process.kill()


def test_ctrl_c_leaves_no_server(plain, mark):
    plain.configure(mcp_servers={"own": {"command": [*SERVER, mark], "timeout": 300}})
    plain.write("suites/sums.yaml", {"items": [{"prompt": "p", **ITEM}]})
    plain.server.script = agent([call("hang")])
    process = plain.spawn("run")
    eventually(lambda: plain.server.requests)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 130


def test_an_unknown_server_is_a_load_error(plain):
    plain.configure(mcp_servers={"owl": {"command": "x"}})
    plain.write("suites/sums.yaml", {"items": [{"prompt": "p", **ITEM}]})
    assert 'no MCP server "own"' in plain("run", code=2).err

import json
import shutil
import sys
from collections import Counter

import pytest

from benchsite.coordination.arms import build_projection
from benchsite.coordination.briefings import clip
from benchsite.coordination.fixture import Fixture
from tests.support.needs import public_data

ARMS = ["--model=single-agent", "--model=multi-agent-minimal", "--model=full-wave"]


def test_the_published_cases_give_every_expected_metric(repo):
    expected = json.loads(public_data("wave/expected.computed.json").read_text())
    runs = repo.json("run", public_data("wave/cases"), *ARMS)["runs"]
    assert [round(run["score"], 4) for run in runs] == [0.0714, 0, 1]
    for run in runs:
        assert len(run["metric_definitions"]) == 18
        assert run["metric_definitions"]["deadlock-rate"] == {
            "unit": "percent",
            "better": "lower",
            "threshold": 0,
        }
        items = repo.json("show", run["id"])["items"]
        assert len(items) == 7
        for item in items:
            want = expected[item["id"]]["arms"][run["model"]]
            (attempt,) = item["attempts"]
            assert (attempt["metrics"], attempt["status"] == "pass") == (
                want["metrics"],
                want["passed"],
            )
            assert item["score"] * 100 == want["alignedScore"]
            assert json.loads(attempt["output"])["blockingGuard"] == want["blockingGuard"]
    minimal, full = repo.json("compare", "single-agent", "multi-agent-minimal", "full-wave")[
        "comparisons"
    ]
    assert (minimal["pairs"], round(full["delta"], 4), full["p"], len(full["groups"])) == (
        7,
        0.9286,
        0.015625,
        6,
    )
    assert "lower is better" in repo("leaderboard").out


def test_the_built_in_suite_has_two_cases_for_each_family_and_tells_the_arms_apart(empty):
    runs = empty.json("run", "coordination")["runs"]
    assert runs[1]["score"] < runs[0]["score"] < 0.2 < 0.8 < runs[2]["score"] < 1
    assert (
        list(Counter(item["group"] for item in empty.json("show", "latest")["items"]).values())
        == [2] * 6
    )
    empty("status", "--check")


@pytest.mark.slow
def test_a_chat_model_or_a_command_can_be_the_arm_and_sees_no_expectation(plain):
    program = (
        "import json, sys; records = json.load(sys.stdin)['fixture']['records']; "
        "print(json.dumps({'summary': str(records)}))"
    )
    models = {
        "m": {"base_url": plain.server.url},
        "app": {"command": [sys.executable, "-c", program]},
    }
    plain.write("benchsite.yaml", {"models": models})
    plain.server.script = lambda r: (
        "No." if "yen" in r.prompt else f"```json\n{json.dumps({'summary': r.prompt})}\n```"
    )
    chat, command = plain.json("run", "coordination", "--model=m", "--model=app")["runs"]
    assert (
        chat["counts"]["pass"],
        chat["reasons"]["bad_projection"],
        command["counts"]["pass"],
    ) == (3, 1, 4)
    assert not any(
        word in json.dumps(r.body) for r in plain.server.requests for word in ("Facts", "threshold")
    )


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"scoring": {"primaryMetric": "deadlock"}}, 'Did you mean "deadlock-rate"?'),
        ({"familyId": "none"}, "no family"),
        ({"id": "other"}, "localCases"),
        ({"id": "wave-simultaneous-lockstep"}, "another case has the id"),
        ({"expectations": {"globalFact": ["x"]}}, 'Did you mean "globalFacts"?'),
        ({"supportedArms": ["single-agent"]}, None),
    ],
)
def test_an_edited_case(empty, edit, words):
    shutil.copytree(public_data("wave"), empty.path / "wave", copy_function=shutil.copyfile)
    name = "wave/cases/wave-silo-cross-agent-state.json"
    empty.write(
        "wave/cases/z.json" if "another" in str(words) else name,
        json.dumps(json.loads(empty.read(name)) | edit),
    )
    if words:
        assert words in empty("run", "wave/cases", code=2).err
    else:
        assert [run["counts"]["skipped"] for run in empty.json("run", "wave/cases")["runs"]] == [
            0,
            1,
            1,
        ]


def test_routing_and_the_guard():
    targets = ["agent:b", "agent:z", "b", "capability: SQL", "capability:css", "everyone"]
    records = [
        {"id": "q", "kind": "clarification-request", "agentId": "a"},
        {
            "id": "r",
            "kind": "request",
            "agentId": "a",
            "targets": targets,
            "dependsOn": "q",
            "closureCondition": "clarification:x",
        },
        {"id": "s", "kind": "request", "agentId": "a", "targets": "b", "source": "launcher"},
    ]
    agents = [{"agentId": name, "capabilities": ["sql"]} for name in "BA"]
    projection = build_projection(
        "full-wave", Fixture.model_validate({"agents": agents, "records": records})
    )
    assert [(made.assignedAgentId, made.reason) for made in projection.assignments] == [
        ("b", "explicit-agent"),
        (None, "missing-agent"),
        ("b", "exact-agent-id"),
        ("a", "least-busy-capability"),
        (None, "missing-capability-owner"),
        (None, "unsupported-target"),
    ]
    assert not projection.blockingGuard
    assert (clip(" a\n b ", 3), clip("\U0001f600bcd", 4)) == ("a b", "\U0001f600b…")

import json

import pytest

from tests.support.server import agent, call

FIND = call("find", city="Bern")
BOOK = call("book", seat=4)
CONVERSATION = [
    {"role": "user", "content": "Get me to Bern."},
    {"role": "assistant", "content": None, "tool_calls": [FIND | {"id": "1"}, BOOK | {"id": "2"}]},
    {"role": "tool", "tool_call_id": "2", "content": "booked"},
    {"role": "tool", "tool_call_id": "1", "content": "train 7"},
    {"role": "assistant", "content": "Seat 4 is yours."},
]


@pytest.mark.parametrize(
    ("match", "turns", "score"),
    [
        ({}, [[FIND], [BOOK], "seat 4 is YOURS"], 1),
        ({}, [[FIND, BOOK], "No."], 0.5),
        ({}, ["Seat 4 is yours."], 0.5),
        ({}, [[BOOK, FIND], "Seat 4 is yours."], 0.75),
        ({"ordered": False}, [[BOOK, FIND], "Seat 4 is yours."], 1),
        ({"actions_weight": 1}, [[FIND, BOOK, BOOK, FIND], "No."], 0.5),
    ],
)
def test_half_for_the_actions_and_half_for_the_answer(plain, match, turns, score):
    plain.write("suites/talks.jsonl", json.dumps({"id": "bern", "messages": CONVERSATION}))
    plain.write("suites/sums.yaml", {"replay": "talks.jsonl", "match": match})
    plain.server.script = agent(*turns)
    assert plain.json("run")["runs"][0]["score"] == score


def test_a_file_of_conversations_runs_as_it_is_and_a_run_can_be_replayed(plain):
    later = [{"role": "user", "content": "Thanks."}, {"role": "assistant", "content": "Done"}]
    plain.write("talks.jsonl", f"{json.dumps(CONVERSATION)}\n{json.dumps(CONVERSATION + later)}\n")
    plain.server.script = agent([FIND, BOOK, call("book", seat=5)])
    (run,) = plain.json("run", "talks.jsonl", "--concurrency", 1)["runs"]
    body = plain.server.requests[-1].body
    contents = [message["content"] for message in body["messages"][2:]]
    assert contents == [
        "train 7",
        "booked",
        "Error: there is no result for this call.",
        "Done",
        "Thanks.",
    ]
    assert [tool["function"]["name"] for tool in body["tools"]] == ["book", "find"]
    assert run["score"] == pytest.approx((1 / 3 + 5 / 6) / 2)
    assert plain.json("run", run["path"])["runs"][0]["score"] == 1


def test_a_line_that_is_no_conversation_is_named(plain):
    plain.write(
        "talks.jsonl", json.dumps({"messages": CONVERSATION}) + '\n{"messages": [{"role": "user"}]}'
    )
    assert "talks.jsonl:2: this is not a conversation" in plain("run", "talks.jsonl", code=2).err


def test_the_older_form_of_a_call_is_still_a_call(plain):
    older = [
        CONVERSATION[0],
        {"role": "assistant", "content": None, "function_call": FIND["function"]},
        {"role": "function", "name": "find", "content": {"train": 7}},
        {"role": "assistant", "content": None, "refusal": "I cannot."},
    ]
    plain.write("suites/talks.jsonl", json.dumps({"messages": older}))
    plain.write("suites/sums.yaml", {"replay": "talks.jsonl"})
    for turns, score in ((["Done"], 0), ([[FIND], "I cannot."], 1)):
        plain.server.script = agent(*turns)
        assert plain.json("run")["runs"][0]["score"] == score
    assert json.loads(plain.server.requests[-1].prompt) == {"train": 7}

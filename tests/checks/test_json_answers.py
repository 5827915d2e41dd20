"""Tests of finding the JSON value of an answer."""

import pytest

from benchsite.checks.reading.json_answers import extract_json_answer, parse_json_answer


@pytest.mark.parametrize(
    "answer",
    [
        '```json\n{"tip": "run ```ls``` first"}\n```',
        '````json\n{"tip": "run ```ls``` first"}\n````',
        '~~~\n{"tip": "run ```ls``` first"}\n~~~',
        '``` JSON title="a"\r\n{"tip": "run ```ls``` first"}\r\n  `````  ',
        '```json\n{"tip": "run ```ls``` first"}',
        '```json {"tip": "run ```ls``` first"}```',
        '```\n{"tip": "run ```ls``` first"}```',
    ],
)
def test_a_code_block_is_read(answer):
    assert parse_json_answer(answer) == {"tip": "run ```ls``` first"}


@pytest.mark.parametrize(
    "answer",
    ["```\n1\n```\n```\n1\n```", "```\n1\n```\nDone.", "Here:\n```\n1\n```", "````\n1\n```", "```"],
)
def test_anything_beside_the_code_block_is_refused(answer):
    with pytest.raises(ValueError, match=r"code block|Expecting|Extra data"):
        parse_json_answer(answer)


@pytest.mark.parametrize(
    "answer",
    [
        '{"a": ["}"]}',
        'Sure! {"a": ["}"]} Anything else?',
        'Here it is:\n```json\n{"a": ["}"]}\n```\nAn empty one would be {}.',
        '1. Run this:\n```sh\nls\n```\n2. You get:\n   ```\n   {"a": ["}"]}\n   ```',
        'As [the guide](x) says [1], fill in {name}: {"a": ["}"]}',
        'I said {"a": ["}"]}, so: {"a":["}"]}',
    ],
)
def test_one_value_is_extracted_from_prose(answer):
    assert extract_json_answer(answer) == {"a": ["}"]}


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ('Either {"a": 1} or {"a": 2}.', "several"),
        ("```\n[1]\n```\nor\n```\n[2]\n```", "several"),
        ('Here: {"outer": {"a": 1}, oops}', "no whole"),
        ('Here: [{"a": 1}, {"a":', "no whole"),
        ("Here: {'a': [1, 2]}", "no whole"),
        ("There are 3.", "no whole"),
        ('Draft {"a": 1}. Final {"a": 2', "no whole"),
        ('"name": "x", "tags": ["a"]}', "no whole"),
        ("- [ ] Write it.", "no whole"),
        ('```\n{"a": 1}\n```\nFinal: {"a": 2}', "several"),
    ],
)
def test_a_piece_of_a_value_or_one_of_several_is_not_extracted(answer, problem):
    with pytest.raises(ValueError, match=problem):
        extract_json_answer(answer)

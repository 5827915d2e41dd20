"""JSON that is read a block at a time gives what it gives when it is read whole."""

import pytest

from benchsite.errors import UserError
from benchsite.files.json_lines import json_values_in_blocks


def read_line_by_line(text):
    return list(json_values_in_blocks(text.splitlines(keepends=True), "d.json"))


def test_a_value_may_span_blocks():
    text = '\n[\n{"a":\n\n [1,\n 2]}\n,\n{"b": 3}, {"c":\n4}\n]\n\n'
    assert read_line_by_line(text) == [(3, {"a": [1, 2]}), (8, {"b": 3}), (8, {"c": 4})]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n\n{"a":\n  oops}\n', r"d.json:4: .*column 3"),
        ('{"a": 1}\n{"a":\n', "d.json:3: "),
        ('[{"a": 1}]\n\n{"a": 2}\n', "d.json:3: .*does not end"),
    ],
)
def test_an_error_has_its_line_in_the_file(text, message):
    with pytest.raises(UserError, match=message):
        read_line_by_line(text)

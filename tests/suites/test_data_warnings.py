"""A data set that may not mean what it seems to gets a warning or an error, and no silence."""

import io

import openpyxl
import pytest

from tests.support.datasets import expected_values, json_lines, load, prompts, refusal


def warnings_of(suite):
    return "\n".join(suite.warnings)


@pytest.mark.parametrize(
    ("ending", "warns"), [("", True), (" | fromjson", False), ("|string", False)]
)
def test_a_list_that_is_only_text_is_not_passed_to_a_check_in_silence(tmp_path, ending, warns):
    check = {"type": "not_contains", "value": "{{ a" + ending + " }}"}
    suite = load(tmp_path, "d.csv", 'q,a\nWho?,"[""Acme"", ""Globex""]"\n', checks=[check])
    assert ("add `| fromjson`" in warnings_of(suite)) == warns


@pytest.mark.parametrize(
    ("template", "cell", "words"),
    [
        ("{{ 'ABCD'.index(a) }}", None, "a blank value"),
        ("{{ a | int }}", "n/a", '"n/a" is not a plain number'),
        ("{{ a | float }}", "1,250", '"1,250" is not a plain number'),
        ("{{ a.text }}", None, 'null, so it has no "text"'),
        ("{{ a[0] }}", "[True, False]", "as if it were a list"),
        ("{{ a[0] }}", "['red', \"it's\"]", "as if it were a list"),
    ],
)
def test_a_cell_that_would_give_a_made_up_value_is_refused(tmp_path, template, cell, words):
    table = json_lines({"q": "Why?", "a": cell})
    assert words in refusal(tmp_path, "d.jsonl", table, prompt="{{ q }}" + template)


def test_what_a_template_asks_for_in_so_many_words_is_sent(tmp_path):
    table = json_lines({"id": "1", "q": "n/a", "a": True})
    prompt = "/orders/{id} {{ q | int(7) }} {{ '2.5' | int }} {{ a | string }}"
    suite = load(tmp_path, "d.jsonl", table, prompt=prompt)
    assert (prompts(suite), list(suite.warnings)) == (["/orders/{id} 7 2 True"], [])


@pytest.mark.parametrize("cell", [["polite"], {"lint": True}, "[x] reviewed"])
def test_other_data_in_a_column_named_checks_still_loads(tmp_path, cell):
    suite = load(tmp_path, "d.jsonl", json_lines({"q": "Why?", "a": "x", "checks": cell}))
    assert expected_values(suite) == ["x"]
    assert "is taken for ordinary data" in warnings_of(suite)


def test_a_conversation_that_ends_with_its_answer(tmp_path):
    chat = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    table = json_lines({"chat": chat, "a": "x"})
    suite = load(tmp_path, "d.jsonl", table, prompt=None, messages="{{ chat }}")
    assert "ends with a reply" in warnings_of(suite)
    suite = load(tmp_path, "d.jsonl", table, prompt=None, messages="{{ chat[:-1] }}")
    assert (prompts(suite), list(suite.warnings)) == (["Hi"], [])


def test_a_quote_that_swallows_rows_without_their_last_cell(tmp_path):
    suite = load(tmp_path, "d.tsv", 'q\ta\tnote\n"Hello\tb\nfoo\tc\nbar"\td\n')
    assert "d.tsv:2: a quote opens a cell" in warnings_of(suite)


@pytest.mark.parametrize(("saved_as", "warns"), [("utf-8", True), ("windows-1251", False)])
def test_an_encoding_that_no_longer_fits_the_file(tmp_path, saved_as, warns):
    table = "q,a\nСтолица?,x\n".encode(saved_as)  # noqa: RUF001
    suite = load(tmp_path, "d.csv", table, encoding="windows-1251")
    assert ("this is valid UTF-8" in warnings_of(suite)) == warns


@pytest.mark.parametrize(("cells", "warns"), [("C2:C3", True), ("C2:D2", False)])
def test_cells_that_are_merged_over_several_rows(tmp_path, cells, warns):
    workbook = openpyxl.Workbook()
    for row in (["q", "a", "context"], ["One?", "x", "Passage"], ["Two?", "y"]):
        workbook.active.append(row)
    workbook.active.merge_cells(cells)
    saved = io.BytesIO()
    workbook.save(saved)
    suite = load(tmp_path, "d.xlsx", saved.getvalue())
    assert (f"the cells {cells} are merged" in warnings_of(suite)) == warns


def test_a_tolerance_has_the_decimal_mark_of_its_data_set(tmp_path):
    check = {"type": "number", "value": "{{ a }}", "tolerance": "{{ t }}"}
    suite = load(tmp_path, "d.csv", "q;a;t\nHow much?;2,5;0,5\n", checks=[check], decimal=",")
    assert suite.cases[0].item.checks == [{"type": "number", "value": "2.5", "tolerance": 0.5}]

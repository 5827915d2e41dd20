"""The keys that say how a data set is written, a row's own checks, and prompts in files."""

import pytest

from benchsite.errors import UserError
from benchsite.files.values import NumberText, PlainScalar, TemplateText
from benchsite.suites.decimals import DecimalNotation
from benchsite.suites.discover import open_suite
from benchsite.suites.suite import LoadContext
from tests.support.datasets import expected_values, items, json_lines, load, prompts, refusal

NUMBER = [{"type": "number", "value": "{{ a }}"}]


def load_yaml(folder, text):
    (folder / "s.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return open_suite(folder / "s.yaml", LoadContext()).load()


@pytest.mark.parametrize(("name", "delimiter"), [("d.tsv", "\t"), ("d.csv", ";")])
def test_columns_name_those_of_a_file_with_no_header(tmp_path, name, delimiter):
    rows = f"Two, and two?{delimiter}4\nThree?{delimiter}3\n"
    with_header = load(tmp_path, name, f"q{delimiter}a\n{rows}")
    assert "`columns: [" in refusal(tmp_path, name, rows)
    assert items(load(tmp_path, name, rows, columns=["Q", "a"])) == items(with_header)


def test_the_delimiter_of_a_file_with_no_header_is_not_guessed(tmp_path):
    assert "`delimiter:" in refusal(tmp_path, "d.csv", "Half of 5?;2,5\n", columns=["q", "a"])
    assert expected_values(load(tmp_path, "d.csv", columns=["q", "a"], delimiter=";")) == ["2,5"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Столица России?", "windows-1251"), ("Πρωτεύουσα", "cp1253")],
)
@pytest.mark.parametrize("name", ["d.csv", "d.jsonl"])
def test_another_alphabet_needs_its_encoding(tmp_path, name, text, encoding):
    table = f"q,a\n{text},x\n" if name == "d.csv" else f'{{"q": "{text}", "a": "x"}}'
    assert "`encoding:" in refusal(tmp_path, name, table.encode(encoding))
    suite = load(tmp_path, name, encoding=encoding)
    assert (prompts(suite), suite.warnings) == ([text], [])


def test_windows_1252_is_assumed_with_one_warning(tmp_path):
    texts = ["Größe “créée” – jäääär", "Informação åäö…"]
    suite = load(tmp_path, "d.csv", f"q,a\n{texts[0]},x\n{texts[1]},y\n".encode("cp1252"))
    assert prompts(suite) == texts
    (warning,) = suite.warnings
    assert "Windows-1252 was assumed" in warning
    stated = load(tmp_path, "d.csv", encoding="windows-1252")
    assert (items(stated), stated.warnings) == (items(suite), [])

    inline = "items: [{prompt: café, checks: [{type: json}]}]".encode("cp1252")
    (warning,) = load_yaml(tmp_path, inline).warnings
    assert "s.yaml: this is not UTF-8" in warning


@pytest.mark.parametrize(
    "questions",
    [['"Hamlet" is by whom?'], ['"Unclosed', "plain, too", 'The pipe is 5"', "last"]],
)
def test_quotes_that_are_text_lose_no_row(tmp_path, questions):
    table = "q\ta\n" + "".join(f"{question}\tx\n" for question in questions)
    message = refusal(tmp_path, "d.tsv", table)
    assert "d.tsv:2: " in message
    assert "`quoting: false`" in message
    assert prompts(load(tmp_path, "d.tsv", quoting=False)) == questions


def test_a_cell_may_really_have_several_lines(tmp_path):
    assert len(load(tmp_path, "d.tsv", 'q\ta\n"one\tx\ntwo"\tx\n', quoting=True).cases) == 1
    assert load(tmp_path, "d.tsv", 'q\ta\nq\t"def f():\n\treturn 1"\n').warnings == []
    assert load(tmp_path, "d.csv", 'q,a\n"Dear Al, hello\nBye",x\n').warnings == []
    (warning,) = load(tmp_path, "d.csv", 'q,a\n"Unclosed,x\n5",x\n').warnings
    assert "`quoting: false`" in warning


def test_joined_files_may_repeat_their_header(tmp_path):
    table = "Q,Right A\nOne?,1\n\ufeffQ,Right A\nTwo?,2\n"
    assert prompts(load(tmp_path, "d.csv", table, checks=[{"type": "json"}])) == ["One?", "Two?"]


@pytest.mark.parametrize(("row", "words"), [("Total:,3", "sums up"), (",3", "is empty")])
def test_a_row_that_is_probably_no_item_gets_a_warning(tmp_path, row, words):
    (warning,) = load(tmp_path, "d.csv", f"q,a\nSum,1\nr,2\n{row}\n", prompt="Say {{ q }}").warnings
    assert "d.csv:4: " in warning
    assert words in warning


def test_decimal_commas(tmp_path):
    table = "q;a\nq;1,250\nr;-2,5\ns;1.250.000,75\nt;12\n"
    suite = load(tmp_path, "d.csv", table, checks=NUMBER, decimal=",")
    assert (expected_values(suite), suite.warnings) == (["1.250", "-2.5", "1250000.75", "12"], [])
    assert expected_values(load(tmp_path, "d.csv", decimal=","))[0] == "1,250"
    assert "d.csv:2: " in refusal(tmp_path, "d.csv", "q;a\nq;2.5\n", checks=NUMBER, decimal=",")


@pytest.mark.parametrize("value", ["{{ a }}", ["{{ a[0] }}", "{{ a[1] }}"]])
def test_decimal_commas_in_a_list_of_values(tmp_path, value):
    own = [{"type": "number", "value": ["2,5", 1.125]}]
    table = json_lines({"q": "q", "a": ["2,5", 1.125], "checks": own})
    checks = [{"type": "number", "value": value}]
    (case,) = load(tmp_path, "d.jsonl", table, checks=checks, decimal=",").cases
    assert [check.value.texts for check in case.checks] == [("2.5", "1.125")] * 2


def test_a_number_that_is_not_text_has_no_decimal_comma(tmp_path):
    table = json_lines({"q": "q", "a": 1.125}, {"q": "r", "a": "1.125"})
    checks = [{"type": "number", "value": "1.125"}, *NUMBER]
    suite = load(tmp_path, "d.jsonl", table, checks=checks, decimal=",")
    assert expected_values(suite) == ["1.125", "1125"]
    assert suite.cases[0].item.checks[0]["value"] == "1.125"


@pytest.mark.parametrize(
    ("value", "decimal", "handed"),
    [
        (TemplateText("1.250"), ",", "1.250"),
        (TemplateText("1,250"), None, "1,250"),
        (TemplateText("1.250"), ".", "1,250"),
        (NumberText("1.125"), None, "1,125"),
    ],
)
def test_a_check_that_reads_decimal_commas_gets_them(value, decimal, handed):
    notation = DecimalNotation(decimal, ";")
    check = {"type": "number", "value": value, "decimal_comma": PlainScalar("true")}
    assert (notation.rewrite(check, "d.csv:2")["value"], notation.warnings) == (handed, [])


def test_an_ambiguous_number_beside_semicolons_loads_with_one_warning(tmp_path):
    suite = load(tmp_path, "d.csv", "q;a\nq;7\nr;1,250\ns;2,500\n", checks=NUMBER)
    (warning,) = suite.warnings
    assert "d.csv:3: 1,250 is read as 1250" in warning
    assert 'decimal: ","' in warning
    stated = load(tmp_path, "d.csv", checks=NUMBER, decimal=".")
    assert (items(stated), stated.warnings) == (items(suite), [])
    assert load(tmp_path, "d.csv", 'q,a\nr,"1,250"\n', checks=NUMBER).warnings == []


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"encoding": "klingon"}, "Name an encoding"),
        ({"encoding": "ascii"}, "not text in ascii"),
        ({"columns": "q, a"}, "[q, a]"),
        ({"columns": ["q", "Q"]}, "repeated"),
        ({"columns": ["q"], "delimiter": ",", "checks": [{"type": "json"}]}, "`columns:` has 1"),
        ({"delimiter": "tab"}, "one character"),
        ({"sheet": "One"}, "`sheet:` does nothing"),
        ({"dataset": None, "prompt": None, "decimal": ","}, "this suite has none"),
    ],
)
def test_a_wrong_key(tmp_path, keys, words):
    assert words in refusal(tmp_path, "d.csv", "q,a\ncafé,1\n", **keys)


def test_command_tasks_take_the_keys_too(tmp_path):
    (tmp_path / "d.csv").write_bytes("задача\n".encode("cp1251"))
    text = "{mode: command, arms: {a: echo}, dataset: d.csv, columns: [id], encoding: cp1251}"
    assert [item.id for item in items(load_yaml(tmp_path, text))] == ["задача"]


def test_a_rows_own_checks_come_first(tmp_path):
    own = [{"type": "number", "value": 4, "tolerance": 0.5}]
    table = json_lines({"q": "q", "a": "x", "checks": own}, {"q": "r", "a": "y", "checks": None})
    first, second = items(load(tmp_path, "d.jsonl", table))
    assert first.checks == [
        {"type": "number", "value": "4", "tolerance": 0.5},
        {"type": "equals", "value": "x"},
    ]
    assert len(second.checks) == 1
    assert "d.jsonl:2: the item has no checks" in refusal(tmp_path, "d.jsonl", checks=None)


def test_a_checks_column_that_holds_no_checks(tmp_path):
    table = json_lines({"q": "q", "a": "x", "checks": ["spelling"]})
    suite = load(tmp_path, "d.jsonl", table, prompt="Check {{ checks[0] }}")
    assert (prompts(suite), list(suite.warnings)) == (["Check spelling"], [])
    table = json_lines({"q": "q", "a": "x", "checks": "[{type: equals, value: 4}]"})
    assert '"checks" must be a list such as' in refusal(tmp_path, "d.jsonl", table)


def test_one_mistake_in_many_rows_is_said_once(tmp_path):
    table = "q,a\n" + "".join(f"q{n},word{n}\n" for n in range(200)) + ",1\n"
    repeated, single = refusal(tmp_path, "d.csv", table, checks=NUMBER).splitlines()
    assert "d.csv:2: " in repeated
    assert "199 more" in repeated
    assert "d.csv:202: the prompt is empty" in single

    (message,) = refusal(tmp_path, "d.csv", prompt="{{ q.nothing }}").splitlines()
    assert "200 more" in message
    (warning,) = load(tmp_path, "d.csv", "q,a\n" + "q,1\n" * 50).warnings
    assert "48 more" in warning


def test_prompts_in_files_are_as_if_typed(tmp_path):
    typed = load(tmp_path, "d.csv", "q,a\nq,1\n", system="Be\n{{ a }}\n", prompt="Say {{ q }}")
    (tmp_path / "system.md").write_bytes(b"Be\r\n{{ a }}\r\n")
    (tmp_path / "prompt.md").write_bytes(b"Say {{ q }}")
    suite = load(tmp_path, "d.csv", prompt=None, system_file="system.md", prompt_file="prompt.md")
    assert (items(suite), suite.setup) == (items(typed), typed.setup)
    assert {tmp_path / "system.md", tmp_path / "prompt.md"} <= set(suite.files)


def test_a_prompt_file_replaces_the_prompt_of_an_extended_suite(tmp_path):
    (tmp_path / "test.jsonl").write_text(json_lines({"question": "Sum?", "answer": "#### 4"}))
    (tmp_path / "prompt.md").write_text("Mine: {{ question }}")
    suite = load_yaml(tmp_path, "{extends: gsm8k, data: test.jsonl, prompt_file: prompt.md}")
    assert prompts(suite) == ["Mine: Sum?"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"system": "file://prompt.md"}, "`system_file: prompt.md`"),
        ({"prompt": "file://my prompts/a.txt\n"}, "`prompt_file: my prompts/a.txt`"),
        ({"prompt_file": "d.csv"}, 'both "prompt" and "prompt_file"'),
        ({"system_file": "d.cvs"}, 'Did you mean "d.csv"?'),
    ],
)
def test_a_wrong_prompt_file(tmp_path, keys, words):
    assert words in refusal(tmp_path, "d.csv", "q,a\nq,1\n", **keys)


def test_an_item_may_ask_about_an_address_but_not_name_a_file(tmp_path):
    text = "items: [{prompt: '%s', checks: [{type: json}]}]"
    assert prompts(load_yaml(tmp_path, text % "file:///etc/hosts")) == ["file:///etc/hosts"]
    with pytest.raises(UserError, match="would be sent as it is"):
        load_yaml(tmp_path, text % "file://prompt.md")

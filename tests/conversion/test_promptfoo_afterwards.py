"""A converted project follows the user's edits, and runs their Python as promptfoo did."""

import pytest

from tests.conversion.converting import BASE, CONFIG, convert, with_assertions

SUITE = "suites/tests.yaml"


def status_of_only_attempt(workspace, code=0):
    [run] = workspace.json("run", code=code)["runs"]
    [status] = [status for status in ("pass", "fail", "error") if run["counts"][status]]
    return status


def edit(workspace, name, old, new):
    assert old in workspace.read(name)
    workspace.write(name, workspace.read(name).replace(old, new))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("prompt.txt", "About {{topic}}"),
        ("prompt.md", "About {{topic}}\n"),
        ("prompt.json", '[{"role": "user", "content": "About {{topic}}"}]\n'),
    ],
)
def test_a_prompt_file_that_is_sent_as_it_is_stays_in_use(name, text, empty):
    empty.write(name, text.encode())
    converted = convert(empty, prompts=[f"file://{name}"])
    assert converted.suite["prompt_file"] == f"../{name}"
    assert converted.changed == []


def test_each_file_that_is_copied_is_listed(empty):
    empty.write("trimmed.txt", b"About {{topic}}\n")
    empty.write("two.txt", "A {{topic}}\n---\nB {{topic}}")
    empty.write("tests.csv", "topic,__expected\ncats,cat\n")
    prompts = ["file://trimmed.txt", "file://two.txt"]
    converted = convert(empty, prompts=prompts, tests="file://tests.csv")
    assert {(note["name"], note["where"]) for note in converted.report["changed"]} == {
        ("copied prompt", "trimmed.txt:1"),
        ("copied file", "two.txt:1"),
        ("copied file", "tests.csv:1"),
    }


def test_a_value_that_was_filled_in_is_listed(empty):
    converted = convert(empty, tests=with_assertions({"type": "contains", "value": "{{topic}}"}))
    assert "filled in" in converted.reasons("contains assertion")


def test_a_threshold_column_that_fits_no_assertion_is_listed(empty):
    header = "__config:__expected2:threshold"
    empty.write("tests.csv", f"topic,__expected1,__expected2,{header}\ncats,,levenshtein:cat,2\n")
    assert convert(empty, tests="file://tests.csv").left_out == [f"`{header}`"]


def test_a_misspelt_key_is_named_when_the_conversion_fails(empty):
    empty.write(CONFIG, {"prompts": ["{{topic}}"], "providers": ["echo"], "test": BASE["tests"]})
    assert 'Did you mean "tests"' in empty("init", "--from", CONFIG, code=2).err


def test_a_configuration_in_place_of_the_folder_suggests_from(empty):
    empty.write(CONFIG, BASE)
    assert f"--from {CONFIG}" in empty("init", CONFIG, code=2).err


def test_a_project_in_another_folder_says_where_things_are(empty):
    empty.write("app.py", "")
    empty.write(CONFIG, BASE | {"providers": ["file://app.py"]})
    report = empty.json("init", "new one", "--from", CONFIG)
    assert "`cd 'new one'`" in report["next"][0]
    assert "file app.py" in [note["name"] for note in report["changed"]]


@pytest.mark.slow
def test_a_threshold_goes_by_the_checks_that_the_suite_shows(empty):
    members = [{"type": "contains", "value": value} for value in ("cats", "zebra")]
    assertions = [
        {"type": "contains", "value": "About", "weight": 0},
        {"type": "assert-set", "threshold": 0.5, "assert": members},
    ]
    convert(empty, providers=["echo"], tests=with_assertions(*assertions))
    assert status_of_only_attempt(empty) == "pass"
    edit(empty, SUITE, "value: cats", "value: dogs")
    assert status_of_only_attempt(empty) == "fail"
    edit(empty, SUITE, "value: dogs, weight: 0", "value: dogs")
    edit(empty, SUITE, "topic: cats", "topic: dogs")
    assert status_of_only_attempt(empty, code=3) == "error"


@pytest.mark.slow
def test_a_python_assertion_reads_the_variables_that_the_suite_shows(empty):
    assertion = {"type": "python", "value": "context['vars']['My Pet'] == 'dogs'"}
    tests = [{"vars": {"topic": "a", "My Pet": "cats"}, "assert": [assertion]}]
    convert(empty, providers=["echo"], tests=tests)
    edit(empty, SUITE, "My Pet: cats", "My Pet: dogs")
    assert status_of_only_attempt(empty) == "pass"


@pytest.mark.slow
def test_an_outage_in_a_python_assertion_is_no_wrong_answer(empty):
    empty.write("check.py", "def get_assert(output, context):\n    raise ConnectionError")
    tests = with_assertions({"type": "python", "value": "file://check.py"})
    convert(empty, providers=["echo"], tests=tests)
    assert status_of_only_attempt(empty, code=3) == "error"


@pytest.mark.slow
def test_python_runs_in_promptfoos_folder_and_in_the_thread_that_imported_it(empty):
    empty.write("old/word.txt", b"cat")
    empty.write("old/check.py", "get_assert = lambda output, _: open('word.txt').read() in output")
    empty.write(
        "old/app.py",
        """
        import asyncio, sqlite3

        asyncio.run(asyncio.sleep(0))
        database = sqlite3.connect(":memory:")

        def call_api(prompt, options, context):
            asyncio.run(asyncio.sleep(0))
            database.execute("select ?", [context["prompt"]["raw"]])
            return {"output": open("word.txt").read()}
        """,
    )
    tests = with_assertions({"type": "python", "value": "file://check.py"})
    empty.write(f"old/{CONFIG}", BASE | {"providers": ["file://app.py"], "tests": tests})
    empty("init", "--from", f"old/{CONFIG}")
    assert status_of_only_attempt(empty) == "pass"


@pytest.mark.slow
def test_a_provider_that_cannot_be_imported_stops_the_run(empty):
    empty.write("app.py", "import not_installed")
    convert(empty, providers=["file://app.py"])
    assert "not_installed" in empty("run", code=2).err

"""What a suite file means, and what its fingerprints do and do not depend on."""

import gzip

import pytest

from benchsite.project.planning.request import RunRequest
from benchsite.project.project import Project
from benchsite.project.running import plan_runs
from tests.support.workspace import sums

SUITE = """
dataset: %s
prompt: "Say {{ question }}"
checks: [{type: equals, value: "{{ right_answer }}"}]
"""
CSV = 'id,group,question,right_answer\na,g,"café, noir",1.10\nb,g,"two\nlines",010\n'
ROWS = [
    '{"id": "a", "group": "g", "question": "café, noir", "right_answer": 1.10}',
    '{"right_answer": "010", "id": "b", "group": "g", "question": "two\\nlines"}',
]


def plan(workspace):
    (only,) = plan_runs(Project.open(workspace.path / "benchsite.yaml"), RunRequest())
    return only


def items(workspace):
    return [case.item for case in plan(workspace).cases]


def from_table(workspace, content, name="d.csv", suite=SUITE):
    workspace.write("suites/sums.yaml", suite % name)
    workspace.write(f"suites/{name}", content if isinstance(content, bytes) else content.encode())
    return items(workspace)


def test_columns_fill_the_templates_as_they_were_written(plain):
    filled = [
        (i.id, i.group, i.messages[0]["content"], i.checks[0]["value"])
        for i in from_table(plain, CSV)
    ]
    assert filled == [("a", "g", "Say café, noir", "1.10"), ("b", "g", "Say two\nlines", "010")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.csv", CSV.encode("utf-8-sig")),
        ("d.csv", CSV.encode("utf-16")),
        ("d.csv", CSV.encode("utf-16-be")),
        ("d.csv", CSV.encode("cp1252")),
        ("d.csv", CSV.replace("\n", "\r\n")),
        ("d.csv", "sep=;\n" + CSV.replace(",", ";").replace("; noir", ", noir")),
        ("d.tsv", CSV.replace(",", "\t").replace("\t noir", ", noir")),
        (
            "d.csv",
            CSV.replace("id,group,question,right_answer", "ID, Group ,Question,Right Answer"),
        ),
        ("d.csv", "My questions,,,\n\n" + CSV + ",,,\n\n"),
        ("d.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("d.jsonl", "\n\n".join(ROWS)),
        ("d.json", f"[\n{','.join(ROWS)}\n]\n"),
        ("d.json", "\n".join(ROWS)),
    ],
)
def test_one_table_saved_in_other_ways_gives_the_same_items(plain, name, content):
    assert from_table(plain, content, name) == from_table(plain, CSV)


def test_a_line_separator_in_json_lines_is_text(plain):
    (item,) = from_table(plain, '{"question": "a\u2028b", "right_answer": true}', "d.jsonl")
    assert (item.messages[0]["content"], item.checks[0]["value"]) == ("Say a\u2028b", "true")


def test_no_cell_and_no_inline_item_is_a_template(plain):
    assert (
        from_table(plain, "question,right_answer\n{{ 1 + 1 }},x\n")[0].messages[0]["content"]
        == "Say {{ 1 + 1 }}"
    )
    plain.write("suites/sums.yaml", "items: [{prompt: '{{ 1 + 1 }}', checks: [{type: json}]}]")
    assert items(plain)[0].messages[0]["content"] == "{{ 1 + 1 }}"


def test_inserting_a_row_renames_nothing(plain):
    before = from_table(plain, "question,right_answer\nq,1\nr,2\n")
    assert from_table(plain, "question,right_answer\nnew,0\nq,1\nr,2\n")[1:] == before


def test_a_repeated_row_counts_twice_with_a_warning(plain):
    first, second = from_table(plain, "question,right_answer\nq,1\nq,1\n")
    assert second.id == f"{first.id}-2"
    assert "d.csv:3: the same as suites/d.csv:2" in plain("run", "--dry-run").err


def test_a_new_template_changes_the_setup_and_no_item(plain):
    from_table(plain, CSV)
    before = plan(plain).fingerprints
    from_table(plain, CSV, suite=SUITE.replace("Say", "Repeat"))
    after = plan(plain).fingerprints
    assert (after.items, after.setup != before.setup) == (before.items, True)


def test_shared_checks_messages_and_an_items_own_system_prompt(plain):
    plain.write(
        "suites/sums.yaml",
        """
        system: Suite's.
        checks: [{type: not_contains, value: sorry}]
        items:
          - {id: a, prompt: no, checks: [{type: json}]}
          - {id: b, messages: [{role: system, content: Mine.}, {role: user, content: 42}]}
        """,
    )
    first, second = items(plain)
    assert [[message["content"] for message in item.messages] for item in (first, second)] == [
        ["Suite's.", "no"],
        ["Mine.", "42"],
    ]
    assert [check["type"] for check in first.checks + second.checks] == [
        "json",
        "not_contains",
        "not_contains",
    ]


def edit_item(**keys):
    def edit(workspace):
        suite = sums(20)
        suite["items"][0] |= keys
        workspace.write("suites/sums.yaml", suite)

    return edit


@pytest.mark.parametrize(
    ("change", "differing"),
    [
        (
            lambda w: w.write(
                "suites/sums.yaml",
                ("# a note\n" + w.read("suites/sums.yaml")).replace("\n", "\r\n").encode(),
            ),
            "",
        ),
        (
            lambda w: w.write(
                "suites/sums.yaml", {"items": sums(20)["items"][::-1], "system": "Be brief."}
            ),
            "",
        ),
        (
            lambda w: w.configure(
                {"m": {"base_url": "http://127.0.0.1:1/v1", "concurrency": 9, "stream": False}}
            ),
            "",
        ),
        (lambda w: w.suite(title="T", repeats=3, gates={"alpha": 0.1}), ""),
        (edit_item(group="other"), ""),
        (edit_item(prompt="Other"), "items"),
        (edit_item(checks=[{"type": "number", "value": 9}]), "items"),
        (edit_item(params={"seed": 1}), "items"),
        (edit_item(must_pass=True), "items"),
        (lambda w: w.suite(21), "items"),
        (lambda w: w.suite(system="Other."), "setup"),
        (lambda w: w.suite(params={"seed": 1}), "setup"),
        (lambda w: w.configure({"m": {"params": {"seed": 1}}}), "setup model"),
        (lambda w: w.configure({"m": {"model": "other"}}), "model"),
        (lambda w: w.configure({"m": {"extra_body": {"a": 1}}}), "model"),
        (lambda w: w.configure({"m": {"labels": {"quant": "Q4"}}}), "model"),
    ],
)
def test_what_changes_which_fingerprint(plain, change, differing):
    before = plan(plain).fingerprints
    change(plain)
    after = plan(plain).fingerprints
    assert [
        name
        for name in ("items", "setup", "model")
        if getattr(before, name) != getattr(after, name)
    ] == differing.split()


def test_watched_files_and_python_checks_count_by_content(plain):
    def fingerprints(source):
        for name in ("app/deep/a.py", "suites/own.py", "suites/notes.txt"):
            plain.write(name, source)
        return plan(plain).fingerprints

    plain.configure({"m": {"watch": ["app/**/*.py"]}})
    plain.suite(watch="*.txt", checks=[{"type": "python", "function": "own.py:f"}])
    first = fingerprints(b"f = bool\n")
    assert fingerprints(b"f = bool\r\n") == first
    other = fingerprints(b"f = callable\n")
    assert other.items != first.items
    assert other.setup != first.setup
    assert other.model != first.model


def test_reading_a_suite_runs_none_of_its_code(plain):
    plain.write("suites/own.py", "open('ran', 'w').close()\ndef f(answer): return True")
    plain.suite(checks=[{"type": "python", "function": "own.py:f"}])
    plain("status")
    plain("list")
    assert not (plain.path / "ran").exists()

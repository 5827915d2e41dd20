"""`--limit`, `--item` and `--group` select the same items as ever, without paying for the rest."""

import pytest

from benchmarks.large_table import write_workbook
from benchsite.errors import UserError
from benchsite.files import excel_workbook
from benchsite.project.planning import ItemFilter, RunRequest
from benchsite.project.project import Project
from benchsite.project.running import plan_runs
from benchsite.suites import dataset
from benchsite.suites.item_template import ItemTemplate
from tests.support.datasets import EQUALS, json_lines, parquet, workbook

ROW_COUNT = 300


def write_suite(workspace, name, content, prompt="{{ q }}"):
    workspace.write(f"suites/{name}", content)
    workspace.write("suites/sums.yaml", {"dataset": name, "prompt": prompt, "checks": EQUALS})


def plans(workspace, **flags):
    project = Project.open(workspace.path / "benchsite.yaml")
    return plan_runs(project, RunRequest(item_filter=ItemFilter(**flags)))


def count_calls(monkeypatch, owner, name):
    """Return a list that gets an entry for each call of the function `name` of `owner`."""
    calls = []
    function = getattr(owner, name)

    def counted(*arguments):
        calls.append(arguments)
        return function(*arguments)

    monkeypatch.setattr(owner, name, counted)
    return calls


def long_table(name):
    rows = [{"id": f"r{n}", "q": f"q{n}", "a": "x"} for n in range(ROW_COUNT)]
    grid = [list(rows[0]), *(list(row.values()) for row in rows)]
    if name == "d.jsonl":
        return json_lines(*rows)
    if name == "d.xlsx":
        return workbook(data=grid)
    if name == "d.parquet":
        return parquet(**{column: [row[column] for row in rows] for column in rows[0]})
    return "".join(",".join(cells) + "\n" for cells in grid)


@pytest.mark.parametrize("name", ["d.csv", "d.jsonl", "d.xlsx", "d.parquet"])
def test_skipped_rows_are_not_built_and_later_ones_are_not_read(plain, monkeypatch, name):
    write_suite(plain, name, long_table(name))
    read = count_calls(monkeypatch, dataset, "Entry")
    built = count_calls(monkeypatch, ItemTemplate, "fill")
    plans(plain, limit=5)
    assert (len(read), len(built)) == (6, 5)
    plans(plain, item_ids=["r29"])
    assert (len(read), len(built)) == (6 + 30, 5 + 1)


@pytest.mark.parametrize(("name", "damage"), [("d.csv", '"open\n'), ("d.jsonl", "{oops\n")])
def test_the_end_of_a_file_is_not_even_parsed(plain, name, damage):
    write_suite(plain, name, long_table(name) + damage)
    assert len(plans(plain, limit=5)[0].cases) == 5
    with pytest.raises(UserError):
        plans(plain)


def test_a_workbooks_shared_texts_are_read_only_as_far_as_needed(plain, monkeypatch):
    suite = {"dataset": "d.xlsx", "prompt": "{{ question }}", "checks": [{"type": "json"}]}
    plain.write("suites/sums.yaml", suite)
    write_workbook(plain.path / "suites/d.xlsx", ROW_COUNT)
    texts_read = count_calls(monkeypatch, excel_workbook.Text, "from_tree")
    (plan,) = plans(plain, limit=2)
    assert "has 2 apples" in plan.cases[1].item.messages[0]["content"]
    assert 0 < len(texts_read) < 100


def test_a_mistake_in_a_selected_row_is_still_reported(plain):
    write_suite(plain, "d.csv", "q,a\none,too,many\n" + "q,1\n" * 30)
    with pytest.raises(UserError, match="has 3 cells"):
        plans(plain, limit=2)


def test_an_optional_column_may_first_appear_after_the_limit(plain):
    rows = [{"q": f"q{n}", "a": "x"} for n in range(5)] + [{"q": "q", "a": "x", "hint": "h"}]
    write_suite(plain, "d.jsonl", json_lines(*rows), "{{ q }}{{ hint | default('') }}")
    assert len(plans(plain, limit=1)[0].cases) == 1


def outcome(workspace, flags):
    """Return what the flags would run and store, or the message that refuses them."""
    try:
        (plan,) = plans(workspace, **flags)
    except UserError as error:
        return str(error)
    return [case.item for case in plan.cases], plan.settings, plan.fingerprints, plan.positions


@pytest.mark.slow
def test_the_flags_give_what_they_give_on_the_whole_suite(plain, monkeypatch):
    rows = "a,g,q,1\n,g,same,1\nb-2,h,r,1\n,h,same,1\n,g,other,1\nc,late,s,1\n"
    write_suite(plain, "d.csv", f"id,group,q,a\n{rows}")
    ids = [case.item.id for case in plans(plain)[0].cases]
    flag_sets = [{"limit": limit} for limit in (1, 4, 5, 6, 7)]
    flag_sets += [{"item_ids": [item_id]} for item_id in [*ids, "b-22"]]
    flag_sets += [
        {"item_ids": ids},
        {"item_ids": ["c", "a"], "limit": 1},
        {"item_ids": ["a"], "groups": ["late"]},
        {"groups": ["h"]},
        {"groups": ["h", "late"], "limit": 2},
        {"groups": ["lat"], "limit": 1},
        {"sample": 3, "limit": 2},
        {"limit": 4, "shard": (1, 2)},
    ]
    with_skipping = [outcome(plain, flags) for flags in flag_sets]
    monkeypatch.setattr(ItemFilter, "wanted_items", lambda self: None)
    assert with_skipping == [outcome(plain, flags) for flags in flag_sets]

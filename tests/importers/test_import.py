import json

import pytest

from tests.support.needs import public_data
from tests.support.sites import broken_links


def imported(workspace, pattern, *arguments, code=0):
    folder, _, name = pattern.rpartition("/")
    (path,) = public_data(folder).glob(name)
    return workspace.json("import", path, *arguments, code=code)["runs"]


@pytest.mark.parametrize(
    "pattern",
    [
        "inspect/{}/*.json",
        "inspect/{}/*.eval",
        "lmeval/{}/results*",
        "lmeval/{}/samples*",
        "promptfoo/{}.json",
    ],
)
def test_two_imports_pair(empty, pattern):
    runs = [
        imported(empty, f"harness-outputs/{pattern.format(name)}")[0]
        for name in ("model-a", "model-b")
    ]
    assert [(run["counts"]["pass"], run["item_count"], run["warnings"]) for run in runs] == [
        (16, 20, []),
        (13, 20, []),
    ]
    (comparison,) = empty.json("compare", *(run["model"] for run in runs))["comparisons"]
    assert (len(comparison["broken"]), len(comparison["fixed"]), comparison["p"]) == (
        5,
        2,
        0.453125,
    )
    assert imported(empty, f"harness-outputs/{pattern.format('model-a')}")[0]["id"] == runs[0]["id"]
    assert (len(empty.bundles()), "127.0.0.1" in empty.everything("results")) == (2, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "counts", "items", "code"),
    [
        ("harness-outputs/inspect/errors/*", (13, 4, 3, 0), 20, 3),
        ("harness-outputs/promptfoo/flaky.json", (30, 10, 0, 0), 20, 0),
        ("harness-outputs/pytest.xml", (4, 2, 1, 2), 9, 3),
        ("inspect/*qwen.json", (1, 2, 0, 0), 3, 0),
        ("inspect/*sonnet.json", (5, 0, 0, 0), 5, 0),
        ("inspect/*mini.json", (2, 0, 0, 0), 2, 0),
        ("swebench/baseline.eval.json", (9, 91, 0, 0), 100, 0),
        ("swebench/*-baseline*", (6, 19, 0, 0), 25, 0),
        ("swebench/*tdad*", (3, 22, 0, 0), 25, 0),
    ],
)
def test_errors_stay_errors_and_repeats_stay_repeats(empty, pattern, counts, items, code):
    (run,) = imported(empty, pattern, code=code)
    assert (tuple(run["counts"].values()), run["item_count"]) == (counts, items)
    empty("verify")
    empty("build")
    assert broken_links(empty.path / "site") == []


@pytest.mark.slow
def test_tau_bench_gives_the_published_figures(empty):
    (run,) = imported(empty, "tau-bench/*.json")
    assert [round(chance, 3) for chance in run["pass_hat_k"].values()] == [
        0.420,
        0.273,
        0.220,
        0.200,
    ]


def test_missing_samples_are_noticed_and_totals_alone_are_labelled(empty):
    cut, totals = imported(empty, "lm-eval/results*")
    assert (cut["partial"], cut["warnings"]) == (True, ["The file holds 10 of the 5,000 items."])
    assert (totals["score"], totals["totals_only"]) == (0.0004, True)
    assert "totals only: no paired test" in empty("leaderboard").out
    imported(empty, "lm-eval/results*", "--model", "other")
    assert "allow no paired test" in empty("compare", totals["model"], "other").out
    empty("verify")
    empty("build")


def test_a_headline_that_disagrees_is_reported_and_no_local_path_is_kept(empty):
    (path,) = public_data("harness-outputs/inspect/model-a").glob("*.json")
    log = json.loads(path.read_text())
    log["results"]["scores"][0]["metrics"]["accuracy"]["value"] = 0.9
    log["eval"]["model"] = "hf//home/someone/models/tiny"
    log["samples"][0]["output"]["choices"][0]["message"]["content"] = "See /home/someone/notes.txt"
    empty.write("log.json", json.dumps(log))
    assert "overall score is 90.0%, but its rows give 80.0%" in empty("import", "log.json").out
    assert "someone" not in empty.everything("results") + str(empty.bundles())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.csv", "id,score\na,1\nb,0.5\nb,0\nc,"),
        ("r.csv", "\ufeffMy results\r\n\r\nID;Score\r\na;100%\r\nb;0,5\r\nb;0\r\nc;\r\n".encode()),
        (
            "r.jsonl",
            '{"id":"a","passed":true}\n{"id":"b","score":0.5}\n{"id":"b","passed":false}\n{"id":"c","error":"x"}',
        ),
    ],
)
def test_a_plain_table(empty, name, content):
    empty.write(name, content)
    (run,) = empty.json("import", name, "--suite", "s", "--model", "m", code=3)["runs"]
    assert (run["score"], run["item_count"], run["counts"]["error"]) == (0.625, 3, 1)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("r.csv", "id,score\na,1\nb,85", 'r.csv:3: "85" is not a score'),
        ("r.csv", "name,result\na,1", 'needs the columns "id"'),
        ("r.json", '{"eval": {}, "plan": {}}', "not a complete inspect report (it has no 'task')"),
        ("r.json", '{"eval": {', "not valid JSON"),
        ("r.eval", b"PK\x03\x04cut", "not a complete inspect report"),
        ("r.xml", '<!DOCTYPE a [<!ENTITY b "c">]><testsuite/>', "no DOCTYPE"),
        ("r.xml", "<testsuite>\n<testcase", "r.xml:2: not valid XML"),
        ("r.xml", "<testsuite/>", "no result in it"),
    ],
)
def test_a_wrong_file_is_refused(empty, name, content, words):
    empty.write(name, content)
    assert words in empty("import", name, code=2).err
    assert empty.bundles() == []


def test_ids_that_differ_only_in_a_path_stay_apart(empty):
    ids = ["get[/api/users/list]", "get[/api/orders/list]", "/home/ann/a/t.py", "/home/ann/b/t.py"]
    empty.write(
        "r.jsonl",
        "\n".join(json.dumps({"id": name, "passed": True, "error": False}) for name in ids),
    )
    (run,) = empty.json("import", "r.jsonl")["runs"]
    assert (run["item_count"], run["score"]) == (4, 1)
    assert "/home/ann" not in empty.everything("results")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_table_as_a_spreadsheet_saves_it_is_the_same_table(empty, encoding):
    empty.write("clean.csv", "id,score\ncafé,1\nb,0.5\n")
    empty.write(
        "saved.csv", "Results of May\r\n\r\n ID ;Score\r\ncafé;1\r\n;\r\nb;0,5\r\n".encode(encoding)
    )
    clean, saved = (
        empty.json("import", name, "--model", "m")["runs"][0] for name in ("clean.csv", "saved.csv")
    )
    assert (saved["score"], saved["fingerprints"]) == (0.75, clean["fingerprints"])


def test_a_row_that_may_be_no_item_is_pointed_out(empty):
    empty.write("t.csv", "id,score\na,1\nb,0\nAverage,0.5\n")
    assert "taken for an item" in empty("import", "t.csv").out
    empty.write("t.csv", "id,score\na,1\nfrom May\n")
    assert "t.csv:3: the row ends before" in empty("import", "t.csv", code=2).err

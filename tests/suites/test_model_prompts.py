"""`like`, a model's own prompts, items with `vars`, and the spreadsheet's other columns."""

import pytest
import yaml

from tests.support.applications import attempts_of_latest_run, use_models
from tests.support.schemas import misfits

ROWS = "id,country,capital\nperu,Peru,Lima\nmali,Mali,Bamako\n"
CHECKS = [{"type": "contains", "value": "{{ capital }}"}]
SUITE = {"dataset": "rows.csv", "system": "Suite.", "prompt": "{{ country }}?", "checks": CHECKS}


@pytest.fixture
def capitals(empty):
    empty.write("suites/rows.csv", ROWS)
    empty.write("suites/s.yaml", SUITE)
    empty.configure()
    empty.server.replies("Lima")
    return empty


def sent_about_peru(workspace):
    """Return the model's id, the system prompt and the prompt of each request about Peru."""
    requests = workspace.server.requests
    return [(r.body["model"], r.system, r.prompt) for r in requests if "Peru" in r.prompt]


def test_three_prompts_on_two_models_are_six_ranked_rows(capitals):
    capitals.write("terse.md", "Terse on {{ country }}.")
    capitals.write("ask.md", "Capital of {{ country }}?")
    use_models(
        capitals,
        a={"base_url": capitals.server.url},
        a_terse={"like": "a", "system_file": "terse.md"},
        a_ask={"like": "a", "prompt_file": "ask.md"},
        b={"like": "a", "model": "big"},
        b_terse={"like": "a_terse", "model": "big"},
        b_ask={"like": "b", "prompt_file": "ask.md"},
    )
    assert misfits("config", yaml.safe_load(capitals.read("benchsite.yaml"))) == []
    assert "warning" not in capitals("run").err
    prompts = [("Suite.", "Peru?"), ("Terse on Peru.", "Peru?"), ("Suite.", "Capital of Peru?")]
    assert sent_about_peru(capitals) == [
        (model, *pair) for model in ("a", "big") for pair in prompts
    ]
    (board,) = capitals.json("leaderboard")["suites"]
    assert [row["rank"] for row in board["rows"]] == [1] * 6

    capitals.write("terse.md", "Terser.")
    states = {entry["model"]: entry["state"] for entry in capitals.json("status")["results"]}
    assert [model for model in states if states[model] == "stale"] == ["a_terse", "b_terse"]


def test_a_changed_prompt_file_is_a_text_diff_of_paired_items(capitals):
    capitals.configure({"m": {"system_file": "system.md"}})
    capitals.write("system.md", "Be brief.\nBe kind.\n")
    before = capitals.json("run")["runs"][0]["id"]
    capitals.write("system.md", b"\xef\xbb\xbfBe brief.\r\nBe kind.\r\n")
    assert capitals.json("status")["current"]

    capitals.write("system.md", "Be brief.\nBe rude.\n")
    after = capitals.json("run", "--stale")["runs"][0]["id"]
    assert capitals.json("diff", before, after)["comparisons"][0]["pairs"] == 2
    assert "- Be kind.\n+ Be rude." in capitals("diff", before, after, "--markdown").out


def test_like_merges_mappings_and_replaces_the_rest(capitals):
    parent = {
        "base_url": capitals.server.url,
        "params": {"temperature": 0, "seed": 1, "top_p": 0.5},
        "system_file": "system.md",
        "was": "old",
    }
    capitals.write("system.md", "Parent.")
    child = {"like": "parent", "params": {"seed": 2, "top_p": None}, "system": "Child."}
    use_models(capitals, plain={"like": "child", "system": None}, child=child, parent=parent)
    capitals("run", "--model", "child", "--model", "plain")
    assert sent_about_peru(capitals) == [
        ("parent", "Child.", "Peru?"),
        ("parent", "Suite.", "Peru?"),
    ]
    body = capitals.server.requests[0].body
    assert (body["temperature"], body["seed"], "top_p" in body) == (0, 2, False)


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"b": {"like": "smal"}}, 'model "b": there is no model "smal" to be like. Did you mean'),
        ({"b": {"like": "c"}, "c": {"like": "b"}}, "b is like c is like b"),
        ({"b": {"like": "b"}}, "b is like b"),
        ({"b": {"like": "small", "system": "a", "system_file": "b"}}, "Keep one"),
        ({"b": {"like": "small", "system_file": "no.md"}}, "no.md: no such file"),
        ({"b": {"like": "small", "system": "file://a.md"}}, "write `system_file: a.md`"),
        ({"b": {"like": "small", "prompt_file": "p.md"}}, 'p.md:1: rows.csv has no column "city"'),
    ],
)
def test_mistakes_in_variants(capitals, models, message):
    capitals.write("p.md", "{{ city }}")
    use_models(capitals, small={"base_url": capitals.server.url}, **models)
    assert message in capitals("run", code=2).err
    assert capitals.server.requests == []


def test_a_suite_can_leave_its_prompt_to_the_models(capitals):
    capitals.write("suites/s.yaml", {"dataset": "rows.csv", "checks": CHECKS})
    conversation = (
        '[{"role": "system", "content": "S"}, {"role": "user", "content": "{{ country }}"}]'
    )
    capitals.write("chat.json", conversation)
    capitals.configure({"m": {"prompt_file": "chat.json"}})
    assert "warning" not in capitals("run").err
    assert sent_about_peru(capitals) == [("m", "S", "Peru")]

    capitals.configure({"m": {"prompt_file": "chat.json"}, "bare": {}})
    assert 'no prompt for the model "bare"' in capitals("run", code=2).err


@pytest.mark.parametrize("text", ["Use {{ context }}.", 'As {{"a": 1}}', "About {capital}."])
@pytest.mark.parametrize("is_in_model", [False, True])
def test_a_system_prompt_that_the_application_fills_in_can_be_literal(capitals, text, is_in_model):
    capitals.write("system.txt", text)

    def configure(**keys):
        if is_in_model:
            capitals.configure({"m": {"system_file": "system.txt", **keys}})
        else:
            suite = {key: value for key, value in SUITE.items() if key != "system"}
            capitals.write("suites/s.yaml", suite | {"system_file": "../system.txt", **keys})

    configure()
    assert "add `literal_system: true`" in capitals("run", "--dry-run", code=None).err
    configure(literal_system=True)
    assert "warning" not in capitals("run").err
    assert sent_about_peru(capitals) == [("m", text, "Peru?")]


def test_a_file_of_messages_is_never_sent_as_text(capitals):
    capitals.configure({"m": {"prompt_file": "chat.yaml"}})
    capitals.write(
        "suites/rows.csv",
        'id,chat,capital\na,"[{""role"": ""user"", ""content"": ""Peru""}]",Lima\n',
    )
    capitals.write("suites/s.yaml", {"dataset": "rows.csv", "checks": CHECKS})
    capitals.write("chat.yaml", '# The history\n- "{{ chat }}"\n')
    capitals("run")
    assert sent_about_peru(capitals) == [("m", None, "Peru")]
    capitals.write("chat.yaml", "```yaml\n- {role: user, content: Hello}\n```\n")
    assert "chat.yaml:1: not valid YAML" in capitals("run", code=2).err


def test_a_models_system_prompt_replaces_one_that_is_among_the_suites_messages(capitals):
    messages = [
        {"role": "system", "content": "Suite."},
        {"role": "user", "content": "{{ country }}"},
    ]
    capitals.write("suites/s.yaml", {"dataset": "rows.csv", "messages": messages, "checks": CHECKS})
    capitals.configure({"m": {"system": "Model."}})
    capitals("run")
    assert sent_about_peru(capitals) == [("m", "Model.", "Peru")]


def test_a_prompt_that_reaches_no_item_is_warned_of(plain):
    plain.write("p.md", "{{ question }}")
    plain.configure({"m": {"prompt_file": "p.md", "system": "Use {{ braces }}."}})
    error = plain("run", "--limit", 1).err
    assert 'the `prompt_file` of the model "m" is not used' in error
    assert "system prompt" not in error
    assert plain.server.requests[0].system == "Use {{ braces }}."


def test_a_corrected_answer_is_rescored_under_the_models_own_prompt(capitals):
    capitals.write("p.md", "Capital of {{ country }}?")
    capitals.configure({"m": {"prompt_file": "p.md"}})
    run_id = capitals.json("run")["runs"][0]["id"]
    capitals.write("suites/rows.csv", ROWS.replace("Bamako", "Lima"))
    rescored = capitals.json("rescore", run_id)["runs"][0]
    assert rescored["counts"]["pass"] == 2
    assert capitals.json("status")["current"]


def test_vars_fill_in_the_suites_templates_but_not_an_items_own_text(capitals):
    items = [
        {"id": "a", "vars": {"Country": "Peru", "capital": "Lima"}},
        {"id": "b", "prompt": "Peru {{ x }}", "vars": {"country": "", "capital": "Cusco"}},
        {"id": "c", "vars": {"country": "Chad"}, "scored": False},
    ]
    capitals.write("suites/s.yaml", {"prompt": "{{ country }}?", "checks": CHECKS, "items": items})
    run = capitals.json("run", "--concurrency", 1)["runs"][0]
    assert [r.prompt for r in capitals.server.requests] == ["Peru?", "Peru {{ x }}", "Chad?"]
    assert (run["score"], run["coverage"], run["counts"]["skipped"]) == (0.5, 1, 1)
    unscored = attempts_of_latest_run(capitals)["c"]
    assert (unscored["reason"], unscored["output"]) == ("no_checks", "Lima")


@pytest.mark.slow
def test_a_suite_with_no_checks_is_asked_stored_and_current(repo):
    repo.write("suites/sums.yaml", {"items": [{"prompt": "What is 1 + 1?", "scored": False}]})
    for wording in ("Be brief.", "Be long."):
        repo.configure({"m": {"system": wording}})
        repo.commit()
        run = repo.measure("--stale", "--commit")
        assert (run["score"], run["complete"]) == (None, True)
    assert repo.json("status")["current"]
    assert repo.json("leaderboard")["suites"][0]["rows"][0]["rank"] is None
    assert repo.json("diff", "HEAD~2")["gate"]["reasons"] == []
    for command in (["diff", "HEAD~2"], ["show", "latest"], ["leaderboard"], ["build"]):
        repo(*command)
    assert not repo.measure(errors=[1], code=3)["complete"]


@pytest.mark.slow
def test_taking_the_checks_off_does_not_pass_the_gate(repo):
    repo.measure("--commit")
    suite = yaml.safe_load(repo.read("suites/sums.yaml"))
    for item in suite["items"]:
        item.update(checks=[], scored=False)
    repo.write("suites/sums.yaml", suite)
    repo.measure()
    assert not repo.json("diff", "HEAD")["gate"]["passed"]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"vars": {"country": "Peru"}}, "'capital' is undefined"),
        ({"vars": {"country": "Peru"}, "scored": False, "must_pass": True}, "no check decides"),
        ({"prompt": "p", "scored": False, "checks": [{"type": "json"}]}, "Keep one"),
    ],
)
def test_mistakes_in_items_with_vars(capitals, item, message):
    items = [item, {"vars": {"country": "Mali", "capital": "Bamako"}}]
    capitals.write("suites/s.yaml", {"prompt": "{{ country }}", "checks": CHECKS, "items": items})
    assert message in capitals("run", code=2).err


@pytest.mark.parametrize("has_ids", [True, False])
def test_ignored_columns_change_no_fingerprint_whether_or_not_they_are_there(capitals, has_ids):
    first_header = "id" if has_ids else "code"
    capitals.write("suites/rows.csv", ROWS.replace("id", first_header, 1))
    capitals("run")
    capitals.write("suites/s.yaml", SUITE | {"ignore_columns": ["Review Notes", "owner"]})
    assert capitals.json("status")["current"]
    with_notes = "review notes,country,capital\nperu,Hm,Peru,Lima\n,To do,,\nmali,,Mali,Bamako\n"
    capitals.write("suites/rows.csv", f"{first_header},{with_notes}")
    assert capitals.json("status")["current"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ignore_columns": "capital"}, '"capital" cannot be ignored, because the template'),
        ({"ignore_columns": "notes, owner"}, "Write it as [notes, owner]"),
    ],
)
def test_mistakes_in_ignored_columns(capitals, keys, message):
    capitals.write("suites/s.yaml", SUITE | keys)
    assert message in capitals("run", code=2).err


OPTIONAL_ROWS = {
    "rows.csv": "id,q,say,most\nboth,1,Lima,3\nsay,2,Cusco, \nmost,3,,9\nneither,4,,\n",
    "rows.jsonl": (
        '{"id": "both", "q": 1, "say": ["Lima"], "most": 3}\n'
        '{"id": "say", "q": 2, "say": "Cusco"}\n'
        '{"id": "most", "q": 3, "say": [], "most": 9}\n'
        '{"id": "neither", "q": 4, "say": null}\n'
    ),
}


@pytest.mark.parametrize("name", OPTIONAL_ROWS)
def test_an_optional_check_is_left_out_where_its_value_is_blank(capitals, name):
    capitals.write(f"suites/{name}", OPTIONAL_ROWS[name])
    checks = [
        {"type": "contains", "value": "{{ say }}", "optional": True},
        {"type": "length", "max_characters": "{{ most | int }}", "optional": True},
    ]
    capitals.write("suites/s.yaml", {"dataset": name, "prompt": "{{ q }}", "checks": checks})
    capitals("run")
    attempts = attempts_of_latest_run(capitals)
    assert {key: (a["reason"], len(a["checks"])) for key, a in attempts.items()} == {
        "both": ("too_long", 2),
        "say": ("wrong_answer", 1),
        "most": (None, 1),
        "neither": ("no_checks", 0),
    }


@pytest.mark.slow
def test_a_python_check_can_read_the_row(capitals):
    capitals.write("suites/rows.jsonl", '{"country": "Peru", "Capital": "Lima", "rate": 1.10}')
    source = "def check(answer, item):\n    return [answer, 1.1] == [*item.vars.values()][1:]\n"
    capitals.write("suites/checks.py", source)
    checks = [{"type": "python", "function": "checks.py:check"}]
    capitals.write("suites/s.yaml", SUITE | {"dataset": "rows.jsonl", "checks": checks})
    assert capitals.json("run")["runs"][0]["score"] == 1
    assert "rate" not in capitals.bundles()[0].joinpath("inputs.jsonl").read_text()


def test_making_a_check_optional_edits_no_item(capitals):
    capitals("run")
    capitals.write("suites/s.yaml", SUITE | {"checks": [CHECKS[0] | {"optional": True}]})
    assert capitals.json("status")["current"]

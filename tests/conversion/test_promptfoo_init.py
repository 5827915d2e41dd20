"""What `init --from` writes, lists and refuses."""

import json

import openpyxl
import pytest
import yaml

from benchsite.conversion.promptfoo.patterns import python_pattern
from benchsite.conversion.result import Unsupported
from tests.conversion.converting import BASE, CONFIG, KEY, Converted, convert, with_assertions


def snapshot(workspace):
    return {path: path.is_file() and path.read_bytes() for path in workspace.path.rglob("*")}


def test_the_files_are_as_a_person_would_type_them(empty):
    empty.write(
        CONFIG,
        """
        description: Pets
        prompts: ["About {{topic}}", "Joke on {{topic}}"]
        providers: [openai:gpt-4o]
        evaluateOptions: {repeat: 2}
        defaultTest: {assert: [{type: not-icontains, value: sorry, metric: Tone}]}
        tests:
          - vars: {topic: [cats, "1e3"]}
            assert: [{type: regex, value: cats?, weight: 2}]
        """,
    )
    empty("init", "--from", CONFIG)
    assert empty.read("benchsite.yaml").splitlines()[1:] == [
        "title: Pets",
        "models:",
        "  gpt-4o-prompt-1:",
        "    base_url: https://api.openai.com/v1",
        "    model: gpt-4o",
        "    api_key_env: OPENAI_API_KEY",
        "    params: {temperature: 0, max_tokens: 1024}",
        "    prompt_file: prompts/prompt-1.txt",
        "  gpt-4o-prompt-2:",
        "    like: gpt-4o-prompt-1",
        "    prompt_file: prompts/prompt-2.txt",
    ]
    assert empty.read("suites/pets.yaml").splitlines()[1:] == [
        "title: Pets",
        "repeats: 2",
        "checks:",
        "  - {type: contains, value: sorry, ignore_case: true, not: true, name: Tone}",
        "  - {type: regex, value: 'cats?', trim: false, weight: 2}",
        "items:",
        "  - id: cats",
        "    vars:",
        "      topic: cats",
        "",
        "  - id: '1e3'",
        "    vars:",
        "      topic: '1e3'",
    ]


def test_what_is_left_out_is_listed_by_name_and_place(empty):
    empty.write(
        CONFIG,
        """
        prompts: ["About {{topic}}", file://prompt.js]
        providers: [openai:gpt-4o, bedrock:claude]
        outputPath: out.csv
        tests:
          - file://missing.yaml
          - vars: {topic: cats}
            asert: []
            assert:
              - {type: javascript, value: file://missing.js}
        """,
    )
    empty.write("prompt.js", "throw new Error()")
    converted = Converted(empty)
    assert {(note["name"], note["where"]) for note in converted.report["left_out"]} == {
        ("prompt", f"{CONFIG}:1"),
        ("provider bedrock:claude", f"{CONFIG}:2"),
        ("top-level key `outputPath`", f"{CONFIG}:3"),
        ("file of tests", f"{CONFIG}:5"),
        ("test key `asert`", f"{CONFIG}:7"),
        ("javascript assertion", f"{CONFIG}:9"),
    }
    assert converted.items == [{"id": "cats", "vars": {"topic": "cats"}, "scored": False}]
    shown = empty("init", "other", "--from", CONFIG).out
    assert f"javascript assertion at {CONFIG}:9" in shown
    assert "There is no file missing.js" in shown


@pytest.mark.parametrize(
    ("assertion", "keys"),
    [
        ({"type": "contains", "value": "a", "transform": "output.trim()"}, {}),
        ({"type": "contains", "value": "a"}, {"options": {"transform": "output.trim()"}}),
        ({"type": "contains", "value": "a", "weight": 0}, {}),
        ({"type": "contains", "value": "a", "weight": -1}, {}),
        ({"type": "contains", "value": "{{ env.HOME }}"}, {}),
        ({"type": "contains", "value": "{{ topic.toUpperCase() }}"}, {}),
        ({"type": "contains"}, {}),
        ({"type": "not-contains", "value": "sk-" + "q7Zr9" * 5}, {}),
        ({"type": "regex", "value": "(?i)cat"}, {}),
        ({"type": "regex", "value": "cat("}, {}),
        ({"type": "is-json", "value": {"type": "string", "format": "email"}}, {}),
        ({"type": "is-json", "value": {"$ref": "http://127.0.0.1:1/schema.json"}}, {}),
        ({"type": "cost", "threshold": 0.1}, {}),
        ({"type": "llm-rubric", "value": "Kind"}, {"threshold": 0.5}),
        ({"type": "llm-rubric", "value": "Kind", "provider": "bedrock:claude"}, {}),
        ({"type": "python", "value": "file://missing.py"}, {}),
        ({"type": "python", "value": "context['providerResponse']['cost'] < 1"}, {}),
    ],
)
def test_an_assertion_whose_verdict_could_differ_is_left_out(assertion, keys, empty):
    converted = convert(empty, tests=with_assertions(assertion, **keys))
    assert f"{assertion['type']} assertion" in converted.left_out
    assert converted.items[0]["scored"] is False
    assert list(converted.models) == ["gpt-4o"]
    assert not list(empty.path.rglob("*.py"))


@pytest.mark.parametrize(
    "keys",
    [
        {"providerOutput": "A cat."},
        {"providers": ["another"]},
        {"options": {"transformVars": "vars"}},
        {"vars": {"topic": "a", "Topic": "b"}},
        {"vars": {"topic": "file://missing.txt"}},
    ],
)
def test_a_test_that_cannot_be_an_item_is_left_out(keys, empty):
    converted = convert(empty, tests=BASE["tests"] + with_assertions(**keys))
    assert converted.left_out == ["test"]
    assert len(converted.items) == 1


def test_a_providers_transform_never_gives_other_verdicts(empty):
    transforming = {"id": "openai:gpt-4o-mini", "transform": "output.trim()"}
    assert convert(empty, providers=[transforming]).items[0]["scored"] is False
    (empty.path / "benchsite.yaml").unlink()
    converted = convert(empty, providers=["openai:gpt-4o", transforming])
    assert list(converted.models) == ["gpt-4o"]
    assert converted.left_out == ["provider openai:gpt-4o-mini"]


def test_each_vendor_is_asked_in_its_own_protocol(empty):
    providers = [
        "anthropic:messages:claude-sonnet-4-5",
        "anthropic:claude-opus-4-7",
        {"id": "google:gemini-2.5-flash", "config": {"generationConfig": {"maxOutputTokens": 9}}},
        "ollama:chat:llama3.2:1b",
        {"id": "azure:chat:mine", "config": {"apiHost": "mine.example"}},
    ]
    converted = convert(empty, providers=providers)
    assert [(m["base_url"], m["model"], m.get("params")) for m in converted.models.values()] == [
        (
            "https://api.anthropic.com/v1",
            "claude-sonnet-4-5",
            {"temperature": 0, "max_tokens": 1024},
        ),
        ("https://api.anthropic.com/v1", "claude-opus-4-7", {"max_tokens": 1024}),
        (
            "https://generativelanguage.googleapis.com/v1beta",
            "gemini-2.5-flash",
            {"max_tokens": 9},
        ),
        ("http://localhost:11434/v1", "llama3.2:1b", None),
        ("https://mine.example/openai/v1", "mine", {"temperature": 0, "max_tokens": 1024}),
    ]
    apis = [model.get("api") for model in converted.models.values()]
    assert apis == ["anthropic", "anthropic", "gemini", None, None]
    assert converted.changed == ["provider ollama:chat:llama3.2:1b"]


def test_a_setting_that_the_protocol_lacks_is_listed(empty):
    provider = {"id": "openai:responses:gpt-4o", "config": {"seed": 1, "top_p": 0.5}}
    converted = convert(empty, providers=[provider])
    (model,) = converted.models.values()
    assert model["api"] == "responses"
    assert model["params"] == {"temperature": 0, "max_tokens": 1024, "top_p": 0.5}
    assert converted.left_out == ["provider key `seed`"]


def test_a_model_stands_in_if_no_provider_can_be_converted(empty):
    converted = convert(empty, providers=["file://provider.js"])
    assert list(converted.models) == ["my-model"]
    assert "providers" in converted.changed


def test_no_key_is_written_or_printed(empty, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", f"{KEY}-environment")
    empty.write("provider.py", "raise SystemExit('this must not run')")
    http = {
        "url": f"http://127.0.0.1:1/ask?api_key={KEY}-query",
        "method": "POST",
        "headers": {"Authorization": f"Bearer {KEY}-bearer", "X-Token": "{{ env.SHOP_TOKEN }}"},
        "body": {"question": "{{prompt}}", "password": f"{KEY}-body"},
    }
    providers = [
        {"id": "openai:gpt-4o", "config": {"apiKey": KEY, "headers": {"X-Api-Key": f"{KEY}-h"}}},
        {"id": "groq:llama", "config": {"apiKey": "{{env.MY_KEY}}"}},
        {"id": "xai:grok", "config": {"apiBaseUrl": f"http://me:{KEY}-url@127.0.0.1:1/v1"}},
        {"id": "http", "label": "shop", "config": http},
        {"id": "file://provider.py", "config": {"apiKey": f"{KEY}-python"}},
    ]
    tests = [{"vars": {"topic": "cats", "api_key": f"{KEY}-variable"}}]
    env = {"OPENAI_API_KEY": f"{KEY}-env"}
    converted = convert(empty, providers=providers, tests=tests, env=env)

    written = "".join(empty.read(name) for name in converted.report["files"])
    assert "s3cr3t" not in (written + json.dumps(converted.report)).lower()
    assert converted.models["gpt-4o"]["headers_env"] == {"X-Api-Key": "OPENAI_X_API_KEY"}
    assert converted.models["llama"]["api_key_env"] == "MY_KEY"
    route = converted.models["shop"]["http"]
    assert route["api_key_env"] == "SHOP_KEY"
    assert route["headers_env"] == {"X-Token": "SHOP_TOKEN"}
    assert route["query_env"] == {"api_key": "SHOP_API_KEY"}


def test_a_template_cannot_reach_python(empty):
    prompts = ["About {{topic}}", "{{ topic.__class__.__mro__ }}!", "{{ cycler.__init__() }}"]
    converted = convert(empty, prompts=prompts)
    assert converted.left_out == ["prompt"]
    assert converted.items[0]["vars"]["filled_prompt_2"] == "!"


def test_an_id_does_not_depend_on_the_order_of_the_tests(empty):
    tests = [{"description": "Same", "vars": {"topic": topic}} for topic in ("a", "b")]
    ids = [item["id"] for item in convert(empty, tests=tests).items]
    (empty.path / "benchsite.yaml").unlink()
    assert [item["id"] for item in convert(empty, tests=tests[::-1]).items] == ids[::-1]
    assert all(item_id.startswith("same-") for item_id in ids)


def test_no_existing_file_is_changed(empty):
    for name in ("prompts/prompt-1.txt", "suites/tests.yaml", "suites/promptfoo_checks.py"):
        empty.write(name, "# Mine")
    tests = with_assertions({"type": "contains-json"})
    empty.write(CONFIG, BASE | {"prompts": ["A {{topic}}", "B {{topic}}"], "tests": tests})
    before = snapshot(empty)
    converted = Converted(empty)
    assert before.items() <= snapshot(empty).items()
    assert converted.items[0]["checks"][0]["function"] == "promptfoo_checks_2.py:contains_json"
    assert len(list(empty.path.glob("prompts/*"))) == 1

    after = snapshot(empty)
    assert "already a project" in empty("init", "--from", CONFIG, code=2).err
    assert snapshot(empty) == after


def test_a_project_in_another_folder_refers_to_the_users_code(empty):
    empty.write("old/check.py", "import helper\nget_assert = helper.accept")
    empty.write("old/helper.py", "raise SystemExit('this must not run')")
    tests = with_assertions({"type": "python", "value": "file://check.py"})
    empty.write(f"old/{CONFIG}", BASE | {"tests": tests})
    empty("init", "new", "--from", f"old/{CONFIG}")
    suite = yaml.safe_load(empty.read("new/suites/tests.yaml"))
    assert suite["watch"] == ["../../old/check.py", "../../old/helper.py"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prompts: [a\n", f"{CONFIG}:1: not valid YAML"),
        ("", "not a promptfoo configuration"),
        ("prompts: [file://gone.txt]", "There is no file gone.txt"),
        ("prompts: [a]\ntests: file://gone.csv", "no test could be converted"),
        ("prompts: [a]\nproviders: [{label: a}]", f"{CONFIG}:2: the provider has no id"),
        ("prompts: [a]\ntests: [{assert: [contains]}]", f"{CONFIG}:2: this must have keys"),
        ("prompts: [a]\nproviders: [echo]\nevaluateOptions: {repeat: 0.5}", "would not load"),
    ],
)
def test_a_failed_conversion_writes_nothing(text, message, empty):
    empty.write(CONFIG, text)
    before = snapshot(empty)
    assert message in empty("init", "new/project", "--from", CONFIG, code=2).err
    assert snapshot(empty) == before


def test_options_for_a_model_are_refused_beside_from(empty):
    assert "cannot be combined" in empty("init", "--from", CONFIG, "--model", "m", code=2).err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_give_the_same_project(encoding, empty):
    config = BASE | {"prompts": "file://prompt.txt", "tests": "file://tests.csv"}
    files = {
        "promptfooconfig.json": json.dumps(config, indent="\t"),
        "prompt.txt": "About\n{{topic}}\n",
        "tests.csv": "topic;__expected\ncafé;contains: é\n",
    }
    for name, text in files.items():
        empty.write(name, text.replace("\n", "\r\n").encode(encoding))
    assert Converted(empty, "promptfooconfig.json").suite == {
        "prompt": "About\n{{topic}}",
        "items": [
            {
                "id": "café",
                "vars": {"topic": "café"},
                "checks": [{"type": "contains", "value": "é"}],
            }
        ],
    }


@pytest.mark.parametrize(
    ("javascript", "python"),
    [
        (r"\d{3}-[\w.]+", "[0-9]{3}-[A-Za-z0-9_.]+"),
        ("red or blue", "red or blue"),
        ("a{,2}", r"a\{,2}"),
        ("^a$", r"^a\Z"),
        (r"a\s", r"a\s"),
        ("a[^]", r"a[\s\S]"),
    ],
)
def test_a_pattern_is_translated(javascript, python):
    assert python_pattern(javascript) == python


@pytest.mark.parametrize("pattern", [r"\Acat", r"\p{L}", "(?P<a>b)", "a*+"])
def test_a_pattern_that_means_something_else_in_python_is_refused(pattern):
    with pytest.raises(Unsupported):
        python_pattern(pattern)


def test_tests_can_come_from_a_sheet_of_a_workbook(empty):
    workbook = openpyxl.Workbook()
    workbook.active.append(["notes"])
    sheet = workbook.create_sheet("Cases")
    sheet.append(["topic", "__expected"])
    sheet.append(["cats", "contains: cat"])
    workbook.save(empty.path / "tests.xlsx")
    converted = convert(empty, tests="file://tests.xlsx#Cases")
    assert converted.items[0]["checks"] == [{"type": "contains", "value": "cat"}]


@pytest.mark.slow
def test_a_python_providers_outage_is_an_error_and_its_bug_is_a_failure(empty):
    empty.write(
        "provider.py",
        """
        def call_api(prompt, options, context):
            if "outage" in prompt:
                raise TimeoutError
            return {"output": {"About cats": "cat"}[prompt]}
        """,
    )
    tests = [BASE["tests"][0] | {"vars": {"topic": ["cats", "outage", "bug"]}}]
    convert(empty, providers=["file://provider.py"], tests=tests)
    [run] = empty.json("run", "--retries", 0, code=3)["runs"]
    assert [run["counts"][status] for status in ("pass", "error", "fail")] == [1, 1, 1]

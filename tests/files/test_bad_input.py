"""A wrong file gets exit 2, its line and a fix, before any request."""

import gzip

import pytest

from benchsite.files import text

CHECKS = "checks: [{type: equals, value: 1}]"
ITEM = f"- id: a\n  prompt: p\n  {CHECKS}\n"
DATASET = (
    'dataset: d.csv\nprompt: "{{ question }}"\nchecks:\n- {type: number, value: "{{ answer }}"}\n'
)


def with_check(check):
    return f"items:\n- id: a\n  prompt: p\n  checks:\n  - {check}\n"


def refused(workspace, *arguments):
    result = workspace(*(arguments or ["run"]), code=2)
    assert workspace.server.requests == []
    assert result.out == ""
    return result.err


@pytest.mark.parametrize(
    ("suite", "line", "words"),
    [
        ("", 1, "a suite is a mapping"),
        ("system: x\n", 1, "has no items"),
        (f"sytem: x\nitems:\n{ITEM}", 1, 'unknown key "sytem". Did you mean "system"?'),
        (f"items:\n{ITEM}  promt: x\n", 5, 'item "a": unknown key "promt". Did you mean "prompt"?'),
        (f"items:\n{ITEM}{ITEM}", 5, 'the id "a" is already used at suites/sums.yaml:2'),
        (f"items:\n{ITEM}  prompt: again\n", 5, 'the key "prompt" is already on line 3'),
        (f"repeats: many\nitems:\n{ITEM}", 1, '"repeats" must be a whole number, not "many"'),
        (f"repeats: 0\nitems:\n{ITEM}", 1, "greater than or equal to 1"),
        (f"gates:\n  alpah: 0.1\nitems:\n{ITEM}", 2, 'Did you mean "alpha"?'),
        (f"gates: {{min_score: 80}}\nitems:\n{ITEM}", 1, "less than or equal to 1"),
        (f"mode: chta\nitems:\n{ITEM}", 1, 'Did you mean "chat"?'),
        (f"params: {{stream: false}}\nitems:\n{ITEM}", 1, "`stream:` setting"),
        (f"watch: app/*.py\nitems:\n{ITEM}", 1, "matches no file"),
        (f"dataset: d.csv\nitems:\n{ITEM}", 1, "Keep one"),
        ("items:\n- just text\n", 2, "must be a mapping"),
        ("items:\n- {id: a, prompt: p}\n", 2, "no checks"),
        (f"items:\n- id: a\n  {CHECKS}\n", 2, "the prompt is empty"),
        (
            f"items:\n- id: a\n  messages:\n  - {{role: usr, content: x}}\n  {CHECKS}\n",
            4,
            'Did you mean "user"?',
        ),
        ("items:\n- id: a\n  prompt: Q: what\n", 3, "Put quotes around"),
        ("items:\n- id:\xa0a\n  prompt: p\n", 2, "no-break space"),
        ("items:\n- id: a\n\tprompt: p\n", 3, "not tabs"),
        ('items:\n- id: a\n  prompt: "open\n\n\n', 3, "Close the quote"),
        ("items:\n- id: a\n  prompt: *bold*\n", 3, "quotes"),
        ("items:\n- id: a\n  prompt: !!python/object x\n", 3, "Put quotes around"),
        ("items:\n- id: a\n  prompt: a\x07b\n", 3, "control character"),
        (f"items:\n{ITEM}---\nitems: []\n", 6, "a second document"),
        ("dataset: d.csv\nprompt: {{ question }}\n", 2, "Put a template in quotes"),
        ("a: " + "[" * 100 + "]" * 100, 1, "nested more than"),
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(9)),
            8,
            "aliases expand",
        ),
        (
            with_check("{type: contians, value: x}"),
            5,
            'unknown check type "contians". Did you mean "contains"?',
        ),
        (with_check("{value: x}"), 5, 'no "type"'),
        (with_check("{type: equals}"), 5, '"value" is missing'),
        (with_check("{type: equals, valeu: x}"), 5, 'Did you mean "value"?'),
        (with_check("type: equals\n    value: #1"), 6, "in quotes if it starts with #"),
        (with_check("{type: equals, value: 1,000}"), 5, "needs quotes"),
        (with_check("{type: json, label: [a, b]}"), 5, "must be text"),
        (with_check("{type: contains, value: ''}"), 5, "is empty"),
        (with_check("{type: regex, value: '('}"), 5, "not a regular expression"),
        (with_check("{type: number, value: four}"), 5, "must be a number"),
        (with_check("{type: choice, value: Paris}"), 5, "one of the letters"),
        (with_check("{type: json, schema: {type: objet}}"), 5, "not a JSON Schema"),
        (with_check("{type: json, schema: {$ref: 'other.json'}}"), 5, "not inside it"),
        (with_check("{type: python, function: check}"), 5, "checks.py:is_valid"),
        (with_check("{type: python, function: 'gone.py:f'}"), 5, "no such file"),
        (with_check("{type: python, function: 'own.py:is_rigth'}"), 5, 'Did you mean "is_right"?'),
        (DATASET.replace("d.csv", "d.cvs"), 1, 'Did you mean "d.csv"?'),
        (
            DATASET.replace("question", "qestion"),
            2,
            'no column "qestion". Did you mean "question"?',
        ),
        (DATASET.replace("question }}", "question }"), 2, "bad template"),
        (DATASET.replace("number", "numbr"), 4, 'Did you mean "number"?'),
    ],
)
def test_a_wrong_suite(plain, suite, line, words):
    plain.write("suites/sums.yaml", suite.encode())
    plain.write("suites/d.csv", "question,answer\nq,1\nr,2\n")
    plain.write("suites/own.py", "def is_right(answer): return True")
    (problem,) = refused(plain).splitlines()
    assert problem.startswith(f"suites/sums.yaml:{line}: ")
    assert words in problem


def test_a_files_mistakes_come_together(plain):
    plain.write("suites/sums.yaml", "items:\n- {id: a, prompt: p}\n- {id: b, promt: p}\n")
    assert [line.split(": ")[0] for line in refused(plain).splitlines()] == [
        "suites/sums.yaml:2",
        "suites/sums.yaml:3",
    ]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def f(:\n", "own.py:1: "),
        ("\nimport no_such_module\ndef f(answer): ...", "own.py:2: ModuleNotFoundError"),
        ("def f(answer, other): ...", "Take the answer first"),
    ],
)
def test_a_wrong_python_check(plain, source, words):
    plain.write("suites/sums.yaml", with_check("{type: python, function: 'own.py:f'}"))
    plain.write("suites/own.py", source.encode())
    assert words in refused(plain)


@pytest.mark.parametrize(
    ("name", "content", "start", "words"),
    [
        ("d.csv", b"question,answer\n", "d.csv:1", "no rows"),
        ("d.csv", b"question,answer\nq,1\na, b,2\n", "d.csv:3", "Put quotes around"),
        ("d.csv", b"question,answer\nq\n", "d.csv:2", 'ends before "answer"'),
        (
            "d.csv",
            b'question,answer\n"two\nlines",1\n"open,2\nr,3\n',
            "d.csv:4",
            "does not end properly",
        ),
        ("d.csv", b"question,answer,Answer\nq,1,2\n", "d.csv:1", "two columns"),
        (
            "d.csv",
            b"id,question,answer\na,q,1\na,r,2\n",
            "d.csv:3",
            "already used at suites/d.csv:2",
        ),
        ("d.csv", b"question,answer\nq,1\nr,\n", "d.csv:3", "is empty"),
        ("d.csv", b"question,answer\n,1\n", "d.csv:2", "the prompt is empty"),
        ("d.csv", b"question;answer\nq;0,125\n", "d.csv:2", '"0,125"'),
        ("d.csv", b"question,answer,must_pass\nq,1,maybe\n", "d.csv:2", "true or false"),
        ("d.csv", b"question,answer\ncaf\xc3\xa9,1\ncaf\xe9,2\n", "d.csv:3", "not UTF-8"),
        ("d.csv", b"PK\x03\x04rest", "d.csv", "export it as CSV"),
        (
            "d.csv.gz",
            gzip.compress(b"question,answer\nq,1\n", mtime=0)[:-9],
            "d.csv.gz",
            "cut short",
        ),
        ("d.xml", b"<a/>", "d.xml", "unknown kind"),
        (
            "d.jsonl",
            b'{"question": "q", "answer": 1}\n{"question": "r",}\n',
            "d.jsonl:2",
            "not valid JSON",
        ),
        (
            "d.jsonl",
            b'{"question": "q", "answer": 1}\n{"answer": 1}\n',
            "d.jsonl:2",
            "'question' is undefined",
        ),
        ("d.jsonl", b'{"question": "q", "answer": 1, "answer": 2}', "d.jsonl:1", "repeated"),
        ("d.jsonl", b'{"question": "\\ud800", "answer": 1}', "d.jsonl:1", "half of a pair"),
        ("d.json", b'[\n{"question": "q", "answer": 1},\n5]', "d.json:3", "must be an object"),
        ("d.json", b'[{"question": "q", "answer": 1},\n', "d.json:2", "does not end"),
    ],
)
def test_a_wrong_data_set(plain, name, content, start, words):
    plain.write("suites/sums.yaml", DATASET.replace("d.csv", name))
    plain.write(f"suites/{name}", content)
    problem = refused(plain)
    assert problem.startswith(f"suites/{start}: ")
    assert words in problem


def test_a_file_may_not_unpack_past_the_limit(plain, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 2**20)
    plain.write("suites/sums.yaml", DATASET.replace("d.csv", "d.csv.gz"))
    plain.write("suites/d.csv.gz", gzip.compress(b"a" * 2**21))
    assert "larger than 1 MB" in refused(plain)


def test_a_template_cannot_reach_python(plain):
    plain.write("suites/sums.yaml", DATASET.replace("question }}", "question.__class__.__mro__ }}"))
    plain.write("suites/d.csv", "question,answer\nq,1\n")
    assert "unsafe" in refused(plain)


MODEL = "models:\n  m:\n    base_url: http://127.0.0.1:1/v1\n"


@pytest.mark.parametrize(
    ("config", "line", "words"),
    [
        ("- a\n", 1, "must be a mapping"),
        ("modles: {}\n", 1, 'Did you mean "models"?'),
        ("models:\n  m:\n    model: x\n", 2, 'model "m": "base_url" is missing'),
        ("models:\n  m:\n    baseurl: x\n", 3, 'Did you mean "base_url"?'),
        ("models:\n  m:\n    base_url: localhost:8080\n", 3, "http or https address"),
        (MODEL + "    api_key_env: sk-abcdef123456\n", 4, "not the key"),
        (MODEL + "    price: {input: 1}\n", 4, '"output" is missing'),
        (MODEL + "    concurrency: 0\n", 4, "greater than or equal to 1"),
        (MODEL + "    was: m\n", 4, "already names a model"),
        (MODEL + "  m: {}\n", 4, "already on line 2"),
    ],
)
def test_a_wrong_config(plain, config, line, words):
    plain.write("benchsite.yaml", config)
    (problem,) = refused(plain).splitlines()
    assert problem.startswith(f"benchsite.yaml:{line}: ")
    assert words in problem
    assert "sk-abcdef" not in problem


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run sumz", 'Did you mean "sums"?'),
        ("run suites/sum.yaml", 'Did you mean "sums.yaml"?'),
        ("run --model n", "--base-url"),
        ("run --model n --base-url nowhere", "--base-url: "),
        ("run --item q100", 'Did you mean "q10"?'),
        ("run --group od", 'Did you mean "odd"?'),
        ("run --item q0 --group odd", "no item in common"),
        ("run --param temperature", "KEY=VALUE"),
        ("run --param model=x", "cannot set"),
        ("run --concurrency 0", "--concurrency: "),
        ("run --limit 0", "--limit"),
        ("run --stale --limit 1", "Leave out"),
        ("diff mian", 'Did you mean "main"?'),
        ("diff HEAD~5", "History has 1 commit"),
        ("diff at:nowhere", "not a git revision"),
        ("diff HEAD...main", "merge-base"),
        ("diff HEAD --json --markdown", "Choose one"),
        ("diff -- --output=x", "not a git revision"),
        ("leaderboard --at nowhere", "not a git revision"),
        ("show 2020", "list --runs"),
        ("compare a b", 'no run of a model "a"'),
        ("--config nowhere.yaml list", "no such file"),
    ],
)
def test_a_wrong_command_line(repo, arguments, words):
    assert words in refused(repo, *arguments.split())

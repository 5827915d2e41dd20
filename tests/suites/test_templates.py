"""A template sends what its author meant, or is refused."""

import json

import pytest

from benchsite.files.document import Document
from benchsite.suites.templates import TemplateCompiler
from benchsite.templating.environment import ENVIRONMENT
from tests.support.datasets import expected_values, json_lines, load, prompts, refusal

ROW = {
    "q": "Why?",
    "a": "x",
    "word": "abc",
    "nothing": None,
    "yes": True,
    "n": 2.5,
    "opts": ["red", None, False],
    "order": {"items": ["pen"], "keys": 2, "note": None},
    "people": [{"name": "Al", "values": 1}, {"name": None, "values": 2}],
    "list_text": '["red", "blue"]',
    "python_text": "['red', 'blue']",
    "object_text": '{"size": 1.10}',
    "words": "red;blue",
    "range": "1 to 5",
    "self": "me",
    "true": "so",
    "2024": "leap",
}


def load_row(folder, template):
    return load(folder, "d.jsonl", json_lines(ROW), prompt=f"{{{{ q }}}}{template}")


# Version 0.1.0 sent something else for each of these.
CORRECTED = [
    ("{{ nothing | trim }}{{ nothing | upper }}{{ nothing | string }}{{ nothing | e }}", ""),
    ("{{ 'a' ~ nothing ~ yes ~ opts }}", 'atrue["red", null, false]'),
    ("{{ opts | join('/') }}", "red//false"),
    ("{{ opts | map('upper') | join('/') }}", "RED//FALSE"),
    ("{{ people | join('/', attribute='name') }}", "Al/"),
    ("{{ order.note | title }}{{ order.get('other') | lower }}", ""),
    ("{{ '%s|%s|%.2f' | format(nothing, yes, n) }}", "|true|2.50"),
    ("{{ '%s' % order['items'] }}{{ '%(note)s' % order }}", '["pen"]'),
    ("{{ '{}|{x}|{:.2f}'.format(nothing, n, x=yes) }}", "|true|2.50"),
    ("{{ '{note}{items}'.format_map(order) }}", '["pen"]'),
    ("{{ word | replace('b', nothing) }}", "ac"),
    ("{{ opts | pprint }}", '["red", null, false]'),
    ("{{ word.partition('b') }}", '["a", "b", "c"]'),
    ("{{ people | map(attribute='values') }}", "[1, 2]"),
    ("{{ order.items }} {{ order.keys }}", '["pen"] 2'),
    ("{{ order.copy | default('none') }}", "none"),
    ("{{ range }} {{ range(2) | join }} {{ self }}", "1 to 5 01 me"),
    ("{{ true }} {{ 2024 }} {{ false }} {{ 7 }}", "so leap false 7"),
]

# Version 0.1.0 sent the same for each of these, or refused it.
UNCHANGED = [
    ("{{ nothing }}|{{ yes }}|{{ opts }}", '|true|["red", null, false]'),
    ("{{ nothing is none }} {{ nothing == none }} {{ nothing is string }}", "true true false"),
    ("{{ opts | reject('none') | list }} {{ nothing | tojson }}", '["red", false] null'),
    ("{{ word | tojson | e }}", '"abc"'),
    ("{{ nothing or 'n/a' }}{{ 'x' if nothing }}", "n/a"),
    ("{{ nothing.strip() + nothing[:3] }}{{ nothing | length }}", "0"),
    ("{% for o in nothing %}?{% endfor %}", ""),
    ("{% for key, value in order.items() %}{{ key }},{% endfor %}", "items,keys,note,"),
    ("{% set ns = namespace(n=1) %}{% for o in opts %}{{ loop.index + ns.n }}{% endfor %}", "234"),
    ("{% set dict = 3 %}{{ dict }} {{ 7 % 4 }}", "3 3"),
    ("{% set letters = 'ABCD' %}{% for l in letters[:2] %}{{ l }}.{% endfor %}", "A.B."),
    ("{{ word | join('-') }} {{ word[0] }} {{ q | length }} {{ q | reverse }}", "a-b-c a 4 ?yhW"),
    ("{% for c in word | list %}{{ c }}.{% endfor %}", "a.b.c."),
    ("{% for o in list_text | fromjson %}({{ o }}){% endfor %}", "(red)(blue)"),
    ("{{ (object_text | fromjson).size }} {{ (opts | fromjson)[0] }}", "1.10 red"),
    ("{{ '/'.join(opts) }}", "red//false"),
    (r" \boxed{a} x^{n} <a> {other}", r" \boxed{a} x^{n} <a> {other}"),
    ("{% raw %}{word}{% endraw %}", "{word}"),
]


@pytest.mark.parametrize(("template", "text"), CORRECTED)
def test_a_corrected_prompt_changes_the_setup(tmp_path, template, text):
    suite = load_row(tmp_path, template)
    assert prompts(suite) == ["Why?" + text]
    assert suite.setup.options == {"template_revision": 2}


@pytest.mark.parametrize(("template", "text"), UNCHANGED)
def test_a_prompt_that_was_right_keeps_its_setup(tmp_path, template, text):
    suite = load_row(tmp_path, template)
    assert prompts(suite) == ["Why?" + text]
    assert (suite.setup.options, suite.warnings) == ({}, [])


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{% for o in list_text %}{{ o }}{% endfor %}", "| fromjson"),
        ("{% for o in word %}{{ o }}{% endfor %}", "| list"),
        ("{{ words | join(', ') }}", ".split("),
        ("{{ ', '.join(list_text) }}", "| fromjson"),
        ("{{ list_text | map('upper') | list }}", "| fromjson"),
        ("{{ list_text[0] }}", "| fromjson"),
        ("{{ list_text | length }}", "| fromjson"),
        ("{{ python_text | first }}", "| fromjson"),
        ("{{ object_text.size | default(0) }}", "| fromjson"),
        ("{{ python_text | fromjson }}", "double quotes"),
        ("{{ q.strip }}", 'no field "strip"'),
        ("{% if order.values %}yes{% endif %}", 'no field "values"'),
        ("{{ q.encode() }}", "Python object"),
        ("{{ [cycler(1)] | join }}", "Python object"),
        ("{% for o in opts %}{{ loop }}{% endfor %}", "Python object"),
        ("{{ [order.other] }}", "other"),
        ("{{ dict }}", 'no column "dict"'),
        (" {word}", "{{ word }}"),
        (" ${word}", "{{ word }}"),
        (" {List Text}", "{{ list_text }}"),
        (" %(word)s", "{{ word }}"),
    ],
)
def test_what_cannot_be_meant_is_refused(tmp_path, template, words):
    assert words in refusal(tmp_path, "d.jsonl", json_lines(ROW), prompt="{{ q }}" + template)


@pytest.mark.parametrize("placeholder", ["{q}", "${q}", "$q", "<q>", "{ Q }", "{row.q}"])
def test_a_prompt_that_no_column_reaches_is_refused(tmp_path, placeholder):
    message = refusal(tmp_path, "d.csv", "q,a\nOne?,x\n", prompt=f"Answer this: {placeholder}")
    assert f"send {placeholder} as it is. Write it as {{{{ q }}}}." in message


def test_a_placeholder_in_a_check_is_refused(tmp_path):
    checks = [{"type": "equals", "value": "{a}"}]
    assert "{{ a }}" in refusal(tmp_path, "d.csv", "q,a\nOne?,x\n", checks=checks)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"prompt": "{{ q }} End with Answer: {a}"}, "{a} is not filled in"),
        ({"prompt": "Say anything."}, "every row sends the same"),
        ({"params": {"user": "{{ q }}"}}, '"params" is the same for every row'),
    ],
)
def test_what_may_be_meant_loads_with_a_warning(tmp_path, keys, words):
    (warning,) = load(tmp_path, "d.csv", "q,a\nOne?,x\n", **keys).warnings
    assert words in warning


def test_a_check_gets_no_python_either(tmp_path):
    checks = [{"type": "equals", "value": "{{ yes ~ nothing }} {{ order.items }}"}]
    suite = load(tmp_path, "d.jsonl", json_lines(ROW), checks=checks)
    assert expected_values(suite) == ['true ["pen"]']


@pytest.mark.parametrize(
    ("template", "entries"),
    [
        ("{{ opts }}\n", ["red", None, False]),
        ("{{ list_text | fromjson }}", ["red", "blue"]),
        ("{{ words.split(';') | map('upper') }}", ["RED", "BLUE"]),
        ("{{ list_text }}", None),
        ("Any of {{ opts }}", None),
    ],
)
def test_a_check_is_told_of_a_lone_list(template, entries):
    fill = TemplateCompiler(Document("s.yaml", {}).where).compile(template, ("checks", 0, "value"))
    assert fill(ROW).entries == entries


@pytest.mark.slow
def test_an_answer_to_a_wrong_prompt_is_stale_and_is_not_reused(plain, monkeypatch):
    plain.write("suites/d.jsonl", json_lines({"q": None, "a": "x"}, {"q": "Fine", "a": "x"}))
    checks = [{"type": "equals", "value": "{{ a }}"}]
    suite = {"dataset": "d.jsonl", "prompt": "1 {{ q | trim }}", "checks": checks}
    plain.write("suites/sums.yaml", suite)
    with monkeypatch.context() as as_before:
        as_before.setitem(ENVIRONMENT.filters, "trim", lambda text: text or "None")
        plain("run")

    (result,) = plain.json("status")["results"]
    assert (result["state"], result["reasons"]) == ("stale", ["template_revision changed"])
    assert plain.json("run", "--stale")["runs"][0]["calls"] == {"made": 1, "reused": 1}


CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "2+2?"}]


def as_csv(column, value):
    quoted_json = json.dumps(value).replace('"', '""')
    return f'{column},a\n"{quoted_json}",4\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [("d.jsonl", json_lines({"chat": CHAT, "a": "4"})), ("d.csv", as_csv("chat", CHAT))],
)
def test_a_column_of_messages_is_the_conversation(tmp_path, name, content):
    suite = load(tmp_path, name, content, prompt=None, messages="{{ chat }}", system="Unused.")
    assert suite.cases[0].item.messages == CHAT

    last = {"role": "user", "content": "Is it {{ a }}?"}
    suite = load(tmp_path, name, prompt=None, messages=["{{ chat }}", last])
    assert suite.cases[0].item.messages == [*CHAT, {"role": "user", "content": "Is it 4?"}]

    assert "change `prompt:` to `messages:`" in refusal(tmp_path, name, prompt="{{ chat }}")


@pytest.mark.parametrize(
    ("chat", "words"),
    [("Hello", "use `prompt:`"), ([{"role": "usr", "content": "x"}], '"user"'), ([], "is empty")],
)
def test_a_wrong_conversation_is_refused(tmp_path, chat, words):
    content = json_lines({"chat": chat, "a": "4"})
    message = refusal(tmp_path, "d.jsonl", content, prompt=None, messages="{{ chat }}")
    assert "d.jsonl:1: " in message
    assert words in message

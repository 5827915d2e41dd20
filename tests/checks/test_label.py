"""The `label` check: what it reads in an answer, and how a suite sets it up."""

import pytest

from benchsite.checks.label import extract_label

TOPICS = ["fraud", "billing", "other"]
FRAUD = {"type": "label", "value": "fraud", "options": TOPICS}


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("Fraud", "fraud"),
        ("**FRAUD**.", "fraud"),
        ("Fraud: no\nBilling: yes", "billing"),
        ("Fraud: no refund was ever requested.", "fraud"),
        ("Label: billing\nThe other category is fraud, which does not apply.", "billing"),
        ("Billing. The closest other class is fraud.", "billing"),
        ("Unlike fraud, this is about billing.", "billing"),
        ("```\nfraud\n```", "fraud"),
        ("<label>other</label>", "other"),
        ("**Category:** Billing", "billing"),
        ("Label:\n\n**billing**\n\nFraud was my second guess.", "billing"),
        ("It could be billing, but the answer is fraud.", "fraud"),
        ("Label: fraud\nOn reflection, no.\nLabel: billing", "billing"),
        ("Answer: fraud. Wait, the charge was theirs. Final answer: billing", "billing"),
        ("Category: Billing\nReason: The answer is not fraud.", "billing"),
        ('{"label": "fraud", "reason": "The billing address changed."}', "fraud"),
        ("Fraud. This is no billing matter.", "fraud"),
        ("Fraud (the billing address changed)", "fraud"),
        ("Fraud, since the billing address changed.", "fraud"),
        ("Fraud\r\n\r\nThe billing statement shows a theft.", "fraud"),
        ("It could be fraud or billing.\n\nbilling", "billing"),
        ("1. Fraud: no sign\n2. Billing: a double charge\n3. Other: no\n\n**Billing**", "billing"),
        ("This isn't fraud, it's a billing issue.", "billing"),
        ("This is a billing issue, not fraud.", "billing"),
        ("I see no evidence of fraud, so this belongs to billing.", "billing"),
        ("It is not fraud or billing, so I would file it under other.", "other"),
        ("In other words, this is fraud.", "fraud"),
        ("This looks like fraud. Do you have any other questions?", "fraud"),
        ("There is no doubt that this is fraud.", "fraud"),
    ],
)
def test_the_label_is_read(answer, label):
    assert extract_label(answer, TOPICS) == label


@pytest.mark.parametrize(
    "answer",
    [
        "I cannot help with that.",
        "I can't classify this. Do you have any other questions?",
        "Fraudulent",
        "Fraud is ruled out.",
        "Fraud: no",
        "fraud or billing",
        "fraud, billing",
        "Fraud\nBilling",
        "Fraud (or billing)",
        "Label: fraud or billing",
        "1. Fraud: perhaps\n2. Billing: perhaps",
        "not fraud",
        "non-fraud",
        "Label: not fraud",
        "This is neither fraud nor billing.",
        "This is not fraud or billing.",
        "This doesn't look like fraud.",
        "I don't think this is fraud.",
        "There is no evidence of fraud.",
        "It is unlikely to be fraud.",
    ],
)
def test_no_label_is_guessed(answer):
    assert extract_label(answer, TOPICS) is None


@pytest.mark.parametrize(
    ("answer", "options", "label"),
    [
        ("This is NOT-SPAM.", ["spam", "not_spam"], "not_spam"),
        ("It is very positive.", ["positive", "very positive"], "very positive"),
        ("C#.", ["C", "C++", "C#"], "C#"),
        ("Yes, there is no doubt.", ["yes", "no"], "yes"),
        ("I have no idea.", ["yes", "no"], None),
        ("I have no idea.", ["yes", "no idea"], "no idea"),
        ("Rating: 4.5", ["4", "5"], None),
        ("Label: -1", ["-1", "0", "1"], "-1"),
        ("-1", ["0", "1"], None),
        ("Label: first class: the fare says so", ["first class", "economy"], "first class"),
        ("Catégorie : ÉCHEC", ["échec", "réussite"], "échec"),
    ],
)
def test_options_that_overlap_or_are_unusual(answer, options, label):
    assert extract_label(answer, options) == label


@pytest.mark.parametrize(
    ("check", "answer", "reason", "detail"),
    [
        ({}, "Fraud.", None, ""),
        ({"value": "FRAUD"}, "fraud", None, ""),
        ({}, "Billing", "wrong_answer", "expected fraud, got billing"),
        ({}, "fraud or billing", "no_answer", "no single label found; expected fraud"),
        ({"field": "topic"}, '```json\n{"topic": "Fraud", "or": "billing"}\n```', None, ""),
        ({"field": "ticket.topic"}, '{"ticket": {"topic": "fraud"}}', None, ""),
        ({"field": "ticket.topic"}, '{"ticket.topic": "fraud"}', None, ""),
        ({"field": "ok", "value": True, "options": [True, False]}, '{"ok": true}', None, ""),
        ({"field": "stars", "value": 2, "options": [1, 2]}, '{"stars": 2}', None, ""),
        ({"field": "topic"}, '{"topic": "other"}', "wrong_answer", "got other"),
        ({"field": "topic"}, '{"topic": "maybe fraud"}', "no_answer", '"topic" is "maybe fraud"'),
        ({"field": "topic"}, '{"subject": "fraud"}', "no_answer", '"topic" is missing'),
        ({"field": "topic"}, '["fraud"]', "no_answer", '"topic" is missing'),
        ({"field": "topic"}, "fraud", "invalid_json", "not JSON"),
    ],
)
def test_the_verdict(empty, check, answer, reason, detail):
    empty.configure()
    attempt = empty.attempt({"checks": [FRAUD | check]}, lambda _: answer)
    assert (attempt["status"], attempt["reason"]) == ("fail" if reason else "pass", reason)
    assert detail in attempt["checks"][0]["detail"]


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("value: fruad, options: [fraud, billing]", 'Did you mean "fraud"?'),
        ("value: fraud", '"options"'),
        ("value: fraud, options: [fraud]", "at least 2"),
        ("value: fraud, options: [fraud, '']", "is empty"),
        ("value: spam, options: [spam, not_spam, Not spam]", "count as the same label"),
        ("value: fraud, options: [fraud, billing], field: ''", "is empty"),
    ],
)
def test_bad_options_are_refused_before_any_request(empty, check, words):
    empty.configure()
    empty.write("suites/s.yaml", f"items:\n- {{prompt: p, checks: [{{type: label, {check}}}]}}")
    error = empty("run", code=2).err
    assert "suites/s.yaml:2" in error
    assert words in error
    assert empty.server.requests == []


def write_data_set_suite(workspace, file_name, rows, options):
    workspace.configure()
    workspace.write(f"suites/{file_name}", rows)
    check = {"type": "label", "value": "{{ topic }}", "options": options}
    suite = {"dataset": file_name, "prompt": "{{ text }}", "checks": [check]}
    workspace.write("suites/s.yaml", suite)
    workspace.server.script = lambda request: request.prompt


@pytest.mark.parametrize(
    ("file_name", "rows", "options"),
    [
        ("rows.csv", "text,topic\nfraud,Fraud\nFraud!,billing", TOPICS),
        (
            "rows.csv",
            'text,topic,all\nfraud,Fraud,"fraud, billing"\nFraud!,billing,"fraud,billing"',
            "{{ all }}",
        ),
        (
            "rows.jsonl",
            '{"text": "fraud", "topic": "Fraud", "all": ["fraud", "billing"]}\n'
            '{"text": "Fraud!", "topic": "billing", "all": ["fraud", "billing"]}',
            "{{ all }}",
        ),
        (
            "rows.csv",
            'text,topic,all\nfraud,Fraud,"[""fraud"", ""billing""]"\n'
            'Fraud!,billing,"[""fraud"", ""billing""]"',
            "{{ all }}",
        ),
    ],
)
def test_a_data_set_gives_the_label_and_the_options(empty, file_name, rows, options):
    write_data_set_suite(empty, file_name, rows, options)
    (run,) = empty.json("run")["runs"]
    assert run["classes"] == {
        "billing": {"precision": 0, "recall": 0, "f1": 0, "items": 1},
        "fraud": {"precision": 0.5, "recall": 1, "f1": 2 / 3, "items": 1},
    }


def test_a_row_whose_label_is_no_option_is_pointed_out(empty):
    write_data_set_suite(empty, "rows.csv", "text,topic\na,fraud\nb,biling", TOPICS)
    error = empty("run", code=2).err
    assert "rows.csv:3" in error
    assert 'Did you mean "billing"?' in error

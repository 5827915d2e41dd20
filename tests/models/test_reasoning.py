"""Tests that reasoning is removed from an answer only where it really is reasoning."""

import pytest

from benchsite.models.reasoning import split_again, split_reasoning
from benchsite.records.outcome import Outcome, Turn

ANALYSIS = "<|channel|>analysis<|message|>"
FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"


@pytest.mark.parametrize(
    ("content", "answer", "reasoning"),
    [
        ("<think>Lyon?</think>Paris", "Paris", "Lyon?"),
        ("\n<thinking>\nLyon?\n</thinking>\n\nParis", "Paris", "Lyon?"),
        ("[THINK]Lyon?[/THINK]Paris", "Paris", "Lyon?"),
        ("[THINK]Lyon?", "", "Lyon?"),
        (f"{ANALYSIS}Lyon?{FINAL}Paris<|return|>", "Paris", "Lyon?"),
        (f"<|start|>assistant{ANALYSIS}Lyon?{FINAL}Paris", "Paris", "Lyon?"),
        (f"{ANALYSIS}Lyon?<|end|>{ANALYSIS}No.{FINAL}Paris", "Paris", "Lyon?\nNo."),
        ("<|channel|>final <|constrain|>json<|message|>{}", "{}", ""),
        (f"Lyon?{FINAL}Paris", "Paris", "Lyon?"),
        (f"{ANALYSIS}Lyon?", "", "Lyon?"),
        ("analysisWe need a city.assistantfinalParis", "Paris", "We need a city."),
        ("Maybe Lyon.\n</think>\n\nParis", "Paris", "Maybe Lyon."),
        ("Maybe Lyon </think> Paris", "Paris", "Maybe Lyon"),
        ('It is 5" long</think>{"a": 1}', '{"a": 1}', 'It is 5" long'),
        ("It's Lyon?</think>It's Paris", "It's Paris", "It's Lyon?"),
        ('<think>A "stray ``` quote</think>"Paris"', '"Paris"', 'A "stray ``` quote'),
        ("<think>I end with `</think>`.</think>Paris", "Paris", "I end with `</think>`."),
        ("<think>a</think>Paris<think>b</think>.", "Paris.", "a\nb"),
        ('<think>a</think>{"tag": "</think>"}', '{"tag": "</think>"}', "a"),
        ("Sure.\n<think>Lyon?", "Sure.", "Lyon?"),
        ("Assistant: <think> maybe Lyon </think> Paris", "Assistant:  Paris", "maybe Lyon"),
        ('<think>Say "Paris"</think>"Paris"', '"Paris"', 'Say "Paris"'),
        ("<think>```\n1\n```</think>```\n1\n```", "```\n1\n```", "```\n1\n```"),
        ("Use ```json\n1\n```\n</think>\n\n1", "1", "Use ```json\n1\n```"),
    ],
)
def test_reasoning_is_split_off(content, answer, reasoning):
    assert split_reasoning(content) == (answer, reasoning)


@pytest.mark.parametrize("tag", ["<think>", "</think>", "[THINK]", "[/THINK]", ANALYSIS, FINAL])
@pytest.mark.parametrize(
    "answer",
    [
        '{{"tag": "{}", "n": 2}}',
        '["a \\"quoted\\" word\\n{}Hm"]',
        '"{}"',
        "Paris. Some models write `{}`.",
        "Some models write {} in their notes.",
        "Their notes end with {}.",
        "```xml\n{}\nHm\n```\nThat is the form.",
        "Like so:\n~~~\n{}",
        "text.split('{}')[-1]",
        'print(f"{}{{x}}")',
    ],
)
def test_a_tag_in_code_a_string_or_a_sentence_is_part_of_the_answer(answer, tag):
    content = answer.format(tag)
    assert split_reasoning(content) == (content, "")


@pytest.mark.parametrize(
    "content",
    [
        "It wraps notes in <think>...</think> tags.",
        "It writes <think></think> first.",
        "It writes **<think>** or “</think>”.",
        "模型使用<think>标签。",
        "analysisResult = run(x)",
    ],
)
def test_an_answer_about_reasoning_is_left_whole(content):
    assert split_reasoning(content) == (content, "")


def test_a_stored_answer_is_split_by_todays_rules():
    cut_wrongly = Turn(text='{"a": "', reasoning='"}', raw='{"a": "<think>"}')
    not_cut = Turn(text="[THINK]Lyon?[/THINK]Paris")
    assert split_again(Outcome(turns=[cut_wrongly, not_cut], http_status=200)).turns == [
        Turn(text='{"a": "<think>"}'),
        Turn(text="Paris", reasoning="Lyon?", raw=not_cut.text),
    ]
    from_a_program = Outcome(turns=[not_cut])
    assert split_again(from_a_program) == from_a_program

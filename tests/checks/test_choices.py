"""Tests that `choice` finds a letter in any language, and none in a hedge."""

# ruff: noqa: RUF001 (the look-alike characters are what is tested)

import pytest

from benchsite.checks.reading.choices import extract_choice


def read(answer, pattern=None):
    return extract_choice(answer, "ABCDEFGHIJ", pattern)


@pytest.mark.parametrize(
    "answer",
    [
        "الإجابة: {}",
        "الإجابة الصحيحة هي ({})",
        "উত্তর: {}",
        "উত্তরঃ {}",
        "答案：{}",
        "所以答案是{}。",
        "正确答案为【{}】",
        "答案是选项{}，因为水会沸腾",
        "答案是{}选项",
        "水会沸腾，故选{}。",
        "La bonne réponse est {}.",
        "Réponse : {}",
        "Wasser siedet.\nAntwort: {}",
        "Die richtige Antwort ist Option {}.",
        "सही उत्तर {} है।",
        "Jawaban yang benar adalah {}.",
        "La risposta corretta è la {}.",
        "答えは{}です。",
        "正解は「{}」です",
        "계산해 보면 답은 ({}) 입니다",
        "정답: {}입니다",
        "A resposta correta é a letra {}.",
        "Правильный ответ: {}",
        "La respuesta correcta es la opción {}.",
        "Jibu sahihi ni {}.",
        "సరైన సమాధానం: {}",
        "คำตอบคือ ข้อ {}",
        "Ìdáhùn: {}",
        "Answer：（{}）",
        "<answer>{}</answer> That rules out C.",
        "Answer: C\n<ANSWER>\n{}\n</ANSWER>",
        "It is hard to say. <answer>{}",
        '{{"answer": "{}"}}',
        "Answer: {}, I think",
        "Answer: {}) I and II",
        "Answer: {}. C and D",
        "Answer: {}, or a similar one",
        "Answer: {}. Vitamin C or vitamin D",
        "Answer: {} - C cells make it",
        "Answer: {} - E. coli",
        "Answer: {}) C",
        "Answer: {}) +2",
        "Answer: {}) Vitamin E or D. Both are in fat.",
        "The answer is ({}), not (C) or (D).",
        "The answer is {}. It cannot be C or D. They are gases.",
        "Answer: {}\n\nWhy this is the correct option: it is hot.",
        "\\boxed{{{}}}\nIf there were no air, the answer would be C.",
        "Answer: {}\nA tempting answer is C.",
        "Ответ: {}.\nОтвет C неверен.",
        "答案是{}。答案C是错误的。",
        "答案：{}，C项错误",
        "【答案】{}\n【解析】略",
        "故选：{}。",
        "La opción correcta es la {}.",
        "### Answer\n{}. Venus",
        "Answer:\n- {}. Venus",
    ],
)
def test_a_marked_letter_is_found(answer):
    assert [read(answer.format(letter)) for letter in "AB"] == ["A", "B"]


def test_a_full_width_letter_is_found():
    assert read("答案：Ｄ") == "D"


JOINTS = [*"、，,;；/／|&+\\-~・ ", ", ", " or ", " OR ", " and/or ", " (or ", "? ", ", maybe "]
JOINTS += ["或", "和", "または", " 또는 ", " oder ", " ou ", " o ", " y ", " или ", ". Or "]


@pytest.mark.parametrize("place", ["Answer: {}", "答案是{}。", "\\boxed{{{}}}", "<answer>{}", "{}"])
@pytest.mark.parametrize("letter", ["{}", "({})", "**{}**"])
def test_a_hedge_in_any_punctuation_is_no_answer(place, letter):
    hedges = [letter.format("B") + joint + letter.format("D") for joint in JOINTS]
    answers = [place.format(hedge) for hedge in hedges]
    assert {answer: read(answer) for answer in answers} == dict.fromkeys(answers)


@pytest.mark.parametrize(
    "answer",
    [
        "Answer: B\n答案是BD",
        "Answer: B or D depending on the year",
        "Answer: B) Mars or D) Venus",
        "Answer: B, C and D",
        "Answer: (B) Mars, (D) Venus",
        "Answer: B and D both apply",
        "Answer:\nB. Mars\nD. Venus",
        "Answer:\n- B\n- D",
        "\\boxed{B} or \\boxed{D}",
        "\\boxed{B \\text{ or } D}",
        "<answer>B</answer>, <answer>D</answer>",
        "答案A不正确",
        "Antwort: Bäume",
        "Respuesta: A veces",
    ],
)
def test_no_single_option_is_picked(answer):
    assert read(answer) is None


@pytest.mark.parametrize("pattern", [r"Wybieram (\w)", r"(Wybieram|Biorę) (\w)", "Wybieram"])
def test_a_pattern_replaces_the_markers(pattern):
    assert read("Wybieram A? Nie.\nWybieram C\nAnswer: B", pattern) == "C"
    assert read("Answer: B", pattern) is None

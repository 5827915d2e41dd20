"""Tests that `number` reads no fragment of arithmetic that is written in words, in any language."""

# ruff: noqa: RUF001 (the look-alike characters are what is tested)

from fractions import Fraction

import pytest

from benchsite.checks.reading.numbers import extract_number

PLACES = ["{}", "Answer: {}", "<answer>{}</answer>", "答案是{}。"]

EXPRESSIONS = {
    "English": ["half of 10", "2 thirds", "twice 8", "16 eggs minus 3", "3 hours times 4"],
    "Arabic": ["3 زائد 4", "3 ضرب 4", "جذر 7", "5 تربيع"],
    "Bengali": ["৩ গুণ ৪", "৩ যোগ ৪", "৭ এর বর্গমূল", "সাড়ে ৫"],
    "Chinese": ["3加4", "3乘以4", "12除以4", "5的平方", "7的平方根", "三分之2", "2分之一", "5个半"],
    "French": ["3 fois 4", "7 moins 4", "racine carrée de 7", "5 au carré", "5 et demi"],
    "German": ["3 mal 4", "2 hoch 10", "12 geteilt durch 4", "Wurzel aus 7", "5 zum Quadrat"],
    "Hindi": ["3 गुणा 4", "3 बटा 4", "7 का वर्गमूल", "साढ़े 5"],
    "Indonesian": ["3 kali 4", "12 dibagi 4", "akar 7", "5 kuadrat"],
    "Italian": ["3 più 4", "12 diviso 4", "radice quadrata di 7", "5 al quadrato"],
    "Japanese": ["3かける4", "3の2乗", "3の二乗", "7の平方根", "ルート7", "2ルートx"],
    "Korean": ["3 곱하기 4", "루트 7", "5의 제곱", "7의 제곱근"],
    "Portuguese": ["3 vezes 4", "3 mais 4", "raiz quadrada de 7", "5 ao quadrado"],
    "Russian": ["3 плюс 4", "16 яиц минус 3", "корень из 7", "5 в квадрате", "5 с половиной"],
    "Spanish": ["3 más 4", "3 manzanas menos 2", "raíz cuadrada de 7", "5 al cubo", "5 y medio"],
    "Swahili": ["3 mara 4", "12 gawanya kwa 4", "5 na nusu"],
    "Telugu": ["3 ప్లస్ 4", "7 వర్గమూలం"],
    "Thai": ["3 คูณ 4", "2 ยกกำลัง 10", "รากที่สองของ 7"],
}


def read(answer):
    number = extract_number(answer)
    return number.value if number else None


@pytest.mark.parametrize("language", EXPRESSIONS)
def test_nothing_is_read_from_arithmetic_in_words(language):
    answers = [place.format(text) for text in EXPRESSIONS[language] for place in PLACES]
    assert {answer: read(answer) for answer in answers} == dict.fromkeys(answers)


@pytest.mark.parametrize(
    "text", ["2根号三", "2根号a", "2ルート三", "2 square root of pi", "2 raíz de dos"]
)
def test_a_multiple_of_a_root_is_no_number_however_the_root_is_spelt(text):
    answers = [place.format(text) for place in PLACES]
    assert {answer: read(answer) for answer in answers} == dict.fromkeys(answers)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # The result of a calculation.
        ("3 times 4 is 12", "12"),
        ("Half of 10 pounds is 5 pounds", "5"),
        ("3 mal 4 ergibt 12", "12"),
        ("3加4等于7", "7"),
        ("5的平方是25", "25"),
        ("3かける4は12です", "12"),
        ("3 plus 4 is not 8", None),
        # Words that are part of one number.
        ("3분의 2", "2/3"),
        ("2 млн", "2e6"),
        ("70 тысяч долларов", "70000"),
        ("70 mil dólares", "70000"),
        ("2 Milliarden", "2e9"),
        ("२ करोड़", "2e7"),
        ("২ লাখ", "2e5"),
        ("2 ล้านบาท", "2e6"),
        ("Hace menos 5 grados", "-5"),
        ("3 - 8 is minus 5", "-5"),
        # The same words, where they are no arithmetic.
        ("Necesita al menos 5 cajas", "5"),
        ("Il faut au moins 5 boîtes", "5"),
        ("Precisa de pelo menos 5", "5"),
        ("Son más o menos 18", "18"),
        ("18 más o menos", "18"),
        ("18 twice a day", "18"),
        ("18 más que Ana", "18"),
        ("3 fois par jour", "3"),
        ("3 Mal pro Woche", "3"),
        ("3 vezes o valor", "3"),
        ("5 milímetros", "5"),
        ("5 miles", "5"),
        ("5 제곱미터", "5"),
        ("25平方米", "25"),
        ("5分の休憩です", "5"),
        ("百分之5", "5"),
        ("5 third graders", "5"),
    ],
)
def test_a_number_among_such_words(text, expected):
    answers = [place.format(text) for place in PLACES]
    number = Fraction(expected) if expected else None
    assert {answer: read(answer) for answer in answers} == dict.fromkeys(answers, number)


@pytest.mark.parametrize("answer", ["5 MİLLİON", "5 mıllion", "5 thouſand"])
def test_a_multiplier_with_a_letter_that_has_no_plain_lower_case_is_no_answer(answer):
    assert read(answer) is None

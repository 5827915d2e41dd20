"""Tests that `number` reads a whole number in any usual spelling, and never a part of more."""

# ruff: noqa: RUF001 (the look-alike characters are what is tested)

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchsite.checks.reading.numbers import extract_number, read_expected_number

PLACES = [
    "{}",
    "Answer: {}",
    "**Final answer:** **{}**.",
    "After 2 tries, the answer is {}.",
    "So we get ${}$ in the end.",
    "It took 2 steps.\n\\[ \\boxed{{{}}} \\]",
    "#### {}",
    "<answer>{}</answer> That took 2 steps.",
    "答案是{}。",
]


def read(answer, **options):
    number = extract_number(answer, **options)
    return number.value if number else None


SPELLINGS = {
    "2500": [
        "2.5e3",
        "2.5E+3",
        "2.5 × 10^3",
        "2.5x10^3",
        "2.5 x 10^{3}",
        "2.5*10**3",
        "2.5 * 10^(3)",
        "2.5·10³",
        "2.5 \\times 10^{3}",
        "2.5\\cdot10^3",
        "2.5 × 10<sup>3</sup>",
        "2 500",
        "2\u202f500",
        "2\\,500",
        "2\\ 500",
        "2{,}500",
        "2,\\!500",
        "2'500",
        "２，５００",
        "٢٬٥٠٠",
        "২৫০০",
        "๒๕๐๐",
        "२,५००",
        "౨౫౦౦",
        "2.5 thousand",
        "\\mathbf{2500}",
        "\\text{2,500}",
        "+2500",
        "₹2,500",
        "2500 m/s^2",
        "2500\\,\\text{cm}^2",
        "2500m²",
        "2500kg",
        "2500°C",
        "2500\\%",
        "2500元",
        "2500千米",
        "x = 2500",
        "50^2 = 2500",
        "\\sqrt{6250000} = 2500",
    ],
    "1/1000": ["1e-3", "10^{-3}", "1 × 10⁻³", "1 \\times 10^{−3}", "٠٫٠٠١", "０．００１"],
    "3/4": ["¾", "³⁄₄", "3⁄4", "3 / 4", "\\dfrac{3}{4}", "\\frac34", ".75", "\\frac{3}{4} = 0.75"],
    "15/2": ["7½", "7 ½", "7 1/2", "7\\frac{1}{2}", "7 \\tfrac{1}{2}"],
    "-15/2": [
        "-7½",
        "−7 1/2",
        "-\\frac{15}{2}",
        "\\frac{-15}{2}",
        "-$7.50",
        "$-7.5",
        "negative 7.5",
    ],
    "1234567": ["12,34,567", "1 234 567", "1,234,567", "1,234,567.00"],
    "1500000": ["$1.5 million", "150万", "15 lakh", "150만"],
}


@pytest.mark.parametrize("expected", SPELLINGS)
def test_one_number_is_read_however_and_wherever_it_is_written(expected):
    answers = [place.format(spelling) for spelling in SPELLINGS[expected] for place in PLACES]
    assert {answer: read(answer) for answer in answers} == dict.fromkeys(
        answers, Fraction(expected)
    )


NOT_ONE_NUMBER = [
    "\\sqrt{7}",
    "\\sqrt 7",
    "\\sqrt[3]{7}",
    "√7",
    "sqrt(7)",
    "the square root of 7",
    "5 \\cdot 6",
    "5 x 6",
    "5*6",
    "5 + 6",
    "**5** + **6**",
    "$5 + $6",
    "5 plus 6",
    "5 apples + 6 apples",
    "5 squared",
    "5 and a half",
    "\\frac{1}{3} + \\frac{1}{6}",
    "\\frac{1}{2}\\frac{1}{3}",
    "\\frac{1}{2}3",
    "\\frac{\\pi}{2}",
    "\\frac{x}{2}",
    "\\frac{\\sqrt{3}}{2}",
    "π/2",
    "2pi",
    "2 \\pi",
    "5 9/4",
    "1/0",
    "1/2/3",
    "3,75",
    "0,500",
    "1,23",
    "12,345,67",
    "1.2.3",
    "2024-01-05",
    "3:45",
    "3 : 4",
    "3–4",
    "3~4",
    "5 ± 1",
    "\\pm 5",
    "x > 5",
    "x \\le 5",
    "≥ 5",
    "< 5",
    "5x",
    "5xy",
    "3 + 2i",
    "x^2",
    "e^{2}",
    "2²",
    "2**10",
    "101_2",
    "2(3)",
    "(2)(3)",
    "f(3)",
    "\\log_2 8",
    "\\ln 2",
    "sin 30°",
    "\\binom{5}{2}",
    "0.\\overline{3}",
    "0.1\\overline{6}",
    "|-5|",
    "\\lfloor 2.5 \\rfloor",
    "5k",
    "3万5000",
    "1만 5000",
    "2 root 3",
    "根号3",
    "2的10次方",
    "20% of 50",
    "2h30",
    "5 years and 3 months",
    "more than 5",
    "3 hours and 20 minutes",
    "5 ft 3 in",
    "(3, 4)",
    "[2, 5)",
    "1e9999",
]
HEDGES = [
    "3 or 4",
    "3, 4",
    "3; 4",
    "3、4",
    "3，4",
    "3 | 4",
    "3 & 4",
    "3 and 4",
    "3 to 4",
    "30 to 40 minutes",
    "between 30 and 40 minutes",
    "3到5",
    "3 or about 4",
    "3 days, or 4 if you count today",
    "3, but it might be 4",
    "3 (or 4)",
    "3? 4?",
    "3, or maybe 4",
    "3 OR 4",
    "3 apples or 4 apples",
    "x = 3 or x = 4",
    "3 \\text{ or } 4",
    "3个或4个",
    "3 oder 4",
    "3 ou 4",
    "3 или 4",
    "3または4",
]


@pytest.mark.parametrize("texts", [NOT_ONE_NUMBER, HEDGES], ids=["expressions", "hedges"])
def test_nothing_is_read_from_what_is_not_one_number(texts):
    answers = [place.format(text) for text in texts for place in PLACES]
    assert {answer: read(answer) for answer in answers} == dict.fromkeys(answers)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Light travels about 3 × 10⁸ m/s.", "3e8"),
        ("It comes to 6 11/5 metres.", None),
        ("La réponse est 12 500 euros, pour 3 mois.", "12500"),
        ("Answer: 42 - a round number", "42"),
        ("Answer: 18, 3 more than yesterday", "18"),
        ("Answer: 0.5 or 1/2", "1/2"),
        ("Answer: 1/3 ≈ 0.33", "1/3"),
        ("Answer: \\sqrt{2} ≈ 1.414", "1.414"),
        ("Answer: 3 hours = 180 minutes", "3"),
        ("Answer: 5 apples + 3 pears = 8 fruits", "8"),
        ("Answer: 5! = 120", "120"),
        ("The answer is 5!", "5"),
        ("\\boxed{5!}", None),
        ("\\boxed{5 x}", None),
        ("\\boxed{5x - 7y + 4 = 0}", None),
        ("\\boxed{f(2) = 5}", "5"),
        ("答案是10。因为从5个中选3个。", "10"),
        ("The answer is 6. A common wrong answer is 5.", "6"),
        ("\\boxed{\\{5\\}}", None),
        ("\\boxed{- 5}", "-5"),
        ("\\boxed{\\text{Total: } 5 \\text{ cats a day}}", "5"),
        ("\\boxed{3 \\text{ cats, } 4 \\text{ dogs}}", None),
        ("So $\\boxed{3}$ or $\\boxed{4}$.", None),
        ("\\boxed{3}, \\boxed{4}", None),
        ("I got \\boxed{3}. No, that is wrong: \\boxed{4}", "4"),
        ("<answer>3</answer> or <answer>4</answer>", None),
        ("I will use <answer></answer> tags.\n<answer>\nThere are 3 boxes.\nSo 18.\n", "18"),
        ("<answer>unknown</answer> after 3 tries", None),
        ("**Answer:** After 3 years, she will have $1,200.", "1200"),
        ("Answer: The total is 18 apples in 3 boxes.", "18"),
        ("<answer>In 3 weeks, she earns $540.</answer>", "540"),
        ("I put it in <answer> tags after 3 steps: 18", "18"),
        ("答：3天一共赚了54元。", "54"),
        ("答案：18个，共3盒", "18"),
        ("Ответ: за 3 дня он заработает 54 доллара.", "54"),
        ("वह उत्तर 5 किमी और पूर्व 12 किमी चलता है, इसलिए दूरी 13", "13"),
        ("$x = \\boxed{2}$ or $x = \\boxed{3}$", None),
        ("Answer: x_1 = 2, x_2 = 3", None),
        ("The chance is 1 in 6.", None),
        ("It is 18, not 20.", None),
        ("\\boxed{4pq}", None),
        ("\\boxed{\n42\n}", "42"),
        ("\\boxed{\\$\\,18 \\text{ a day, in total}}", "18"),
        ("\\boxed{\\textbf{(B) } 12}", "12"),
        ("\\boxed{\\color{red}{\\textbf{18\\text{ kg}}}}", "18"),
        ("\\boxed{2\\ \\mathrm{mol\\,L^{-1}}}", "2"),
        ("Answer: $15/h", "15"),
        ("Answer: 298.15K", "298.15"),
        ("Answer: $3.2bn", "3.2e9"),
        ("Answer: 120 minutes, or 2 hours", "120"),
        ("Answer: 15 = 5 * 3", "15"),
        ("Answer: 3 and 1/2 hours", "7/2"),
        ("答えは3分の1です", "1/3"),
        ("答案是负5", "-5"),
        ('{"final_answer": 18, "confidence": 0.9}', "18"),
        ("Step 1: 5", "5"),
        ("We have:\n- 3 cats\n- 5 dogs", "5"),
        ("> 5", "5"),
        ("Add them -> 5", "5"),
        ("<b>5</b>", "5"),
        ("He is a 5-year-old.", "5"),
        ("She came 5th.", "5"),
        ("It costs $5/hour.", "5"),
        ("It makes 12 g of CO₂.", "12"),
        ("She has 3+4=<<3+4=7>>7 left", "7"),
        ("\\begin{aligned} x &= 3 + 4 \\\\ &= 7 \\end{aligned}", "7"),
    ],
)
def test_numbers_among_words(answer, expected):
    assert read(answer) == (Fraction(expected) if expected else None)


@pytest.mark.parametrize(
    "marked",
    [
        "الإجابة: ١٨",
        "الإجابة الصحيحة هي 18",
        "উত্তর: ১৮",
        "উত্তর হল ১৮।",
        "答案：18",
        "答：18个",
        "答案为１８",
        "Réponse\u00a0: 18",
        "Die Antwort lautet 18",
        "उत्तर १८ है।",
        "Jawabannya adalah 18",
        "La risposta è 18",
        "答えは18です",
        "정답은 18입니다",
        "A resposta final é 18",
        "Ответ — 18",
        "La respuesta es 18",
        "Jibu ni 18",
        "సమాధానం 18",
        "คำตอบคือ ๑๘",
        "Ìdáhùn: 18",
        "Ａｎｓｗｅｒ：１８",
        '{"answer": 18',
    ],
)
def test_a_marker_in_any_language_wins_over_a_later_number(marked):
    assert read(f"{marked}\n(3)") == 18


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("3,75", "3.75"), ("1.250", "1250"), ("1.250,5", "1250.5"), ("1 250,5", "1250.5")],
)
def test_decimal_commas_are_read_when_they_are_asked_for(answer, expected):
    assert read(f"Antwort: {answer}", decimal_comma=True) == Fraction(expected)
    assert read("Antwort: 2.5", decimal_comma=True) == Fraction("2.5")


@pytest.mark.parametrize("pattern", [r"TOTAL=(\S+)", "TOTAL=", r"^TOTAL=(\d+)|SUM=(\d+)"])
def test_a_pattern_replaces_the_markers(pattern):
    assert read("TOTAL=5\nTOTAL=18 in 3 boxes\nAnswer: 4", pattern=pattern) == 18
    assert read("Answer: 4", pattern=pattern) is None


@pytest.mark.slow
def test_both_ends_of_a_runaway_answer_are_read():
    assert read("Answer: 5\n" + "word " * 50_000 + "6") == 5
    assert read("4 " + "word " * 50_000 + "6") == 6


def test_an_expected_value_is_not_a_fragment_either():
    assert read_expected_number("So it is \\boxed{\\sqrt{7}}") is None
    assert read_expected_number("$(3)") is None
    assert read_expected_number("2.5 × 10³").value == 2500


numbers = st.integers(2, 9_999).map(str) | st.integers(11, 999).map(lambda n: str(n / 10 + 0.25))
terms = numbers | st.sampled_from(["x", "\\pi", "\\sqrt{2}", "(1 + y)"])
operators = st.sampled_from(
    ["+", " + ", "-", " - ", " − ", "*", " * ", " × ", " \\cdot ", " \\times ", "÷", ":", " ± "]
)
wrappers = st.sampled_from(
    ["\\sqrt{{{}}}", "√{}", "\\log({})", "\\sin {}", "({})^2", "{}²", "3^{{{}}}", "{}\\pi", "{}y"]
)


def larger_expressions(inner):
    return st.one_of(
        st.builds(lambda *parts: "".join(parts), inner, operators, terms),
        st.builds(lambda *parts: "".join(parts), terms, operators, inner),
        st.builds(str.format, wrappers, inner),
    )


@pytest.mark.slow
@given(
    larger_expressions(st.recursive(numbers, larger_expressions, max_leaves=3)),
    st.sampled_from(PLACES),
)
def test_a_number_inside_a_larger_expression_is_never_the_answer(expression, place):
    assert read(place.format(expression)) is None
